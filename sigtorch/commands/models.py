"""The commands that make, edit and use a model."""

import argparse
import json
import sys
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

from filelock import FileLock

import sigtorch
from sigtorch.commands import Commands, add_command
from sigtorch.errors import SigtorchError

if TYPE_CHECKING:
    from sigtorch.enrolment.bank import Bank, Identity, Verdict


def register(commands: Commands) -> None:
    parsers = {run: add_command(commands, run) for run in (enrol, remove, writers, verify, identify)}
    for parser in parsers.values():
        parser.add_argument("--model", type=Path, required=True, help="the model file")
    parsers[enrol].add_argument("folder", help="scans in any layout that the sweep reads, or a manifest")
    parsers[enrol].add_argument("--method", choices=("strokes", "azzopardi", "fannas"), help="default: strokes")
    parsers[enrol].add_argument("--writer", help="the folder holds this one writer's genuine scans")
    existing = parsers[enrol].add_mutually_exclusive_group()
    existing.add_argument("--add", action="store_true", help="add these writers or references to the model")
    existing.add_argument("--overwrite", action="store_true", help="replace the model")
    for run in (remove, verify):
        parsers[run].add_argument("--writer", required=True)
    for run in (verify, identify):
        parsers[run].add_argument("images", nargs="+")
        parsers[run].add_argument("--threshold", type=float, help="in place of the model's; higher is stricter")
        parsers[run].add_argument("--json", action="store_true", help="print a JSON list")
    parsers[identify].add_argument("--top", type=int, default=3, help="how many candidates (default: 3)")


def enrol(args: argparse.Namespace) -> int:
    """Make a model from genuine signatures, or add to one."""
    with _editing(args.model):
        if args.add and args.method:
            raise SigtorchError("--method cannot be used with --add: a model keeps its method")
        from sigtorch.enrolment.inputs import one_writer

        signatures = one_writer(args.folder, args.writer) if args.writer else args.folder
        if args.add:
            bank = _load(args).adding(signatures)
        elif args.model.exists() and not args.overwrite:
            raise SigtorchError(f"{args.model} exists. Use --add to add to it, or --overwrite to replace it.")
        else:
            bank = sigtorch.Bank.enrol(signatures, method=args.method or "strokes", device=args.device)
        for file in bank.skipped:
            print(f"Skipped {file.file}: {file.reason}", file=sys.stderr)
        return _save(bank, args.model)


def remove(args: argparse.Namespace) -> int:
    """Take a writer out of a model."""
    with _editing(args.model):
        return _save(_load(args).without(args.writer), args.model)


def writers(args: argparse.Namespace) -> int:
    """List a model's writers."""
    for writer, count in _load(args).writers.items():
        print(f"{writer}\t{count} references")
    return 0


def verify(args: argparse.Namespace) -> int:
    """Accept or reject signatures as one writer's. Exits 0 if all are accepted, 1 if any is rejected, 2 on an error."""
    verdicts = _load(args).verify_many(args.writer, args.images, threshold=args.threshold)
    lines = [
        f"{v.file}: {'accept' if v else 'reject'} (score {v.score:.3f}, threshold {v.threshold:.3f})"
        for v in verdicts
        if not v.error
    ]
    return _answer(args, verdicts, lines, all(verdicts))


def identify(args: argparse.Namespace) -> int:
    """Name the writer of each signature, or say unknown."""
    identities = _load(args).identify_many(args.images, top=args.top, threshold=args.threshold)
    lines = [
        f"{i.file}: {'unknown' if i.writer is None else f'writer {i.writer}'} (threshold {i.threshold:.3f}; "
        f"best: {', '.join(f'{c.writer} at {c.score:.3f}' for c in i.candidates)})"
        for i in identities
        if not i.error
    ]
    return _answer(args, identities, lines, True)


def _load(args: argparse.Namespace) -> "Bank":
    return sigtorch.Bank.load(args.model, device=args.device)


def _editing(model: Path) -> FileLock:
    """Two edits at once would each drop the other's change."""
    return FileLock(model.resolve().with_name(f".{model.resolve().name}.lock"))


def _save(bank: "Bank", model: Path) -> int:
    bank.save(model, overwrite=True)
    method, counts = f"{bank.method.features_name} with {bank.method.classifier_name}", bank.writers.values()
    print(f"{model}: {len(counts)} writer(s), {sum(counts)} references, {method}, threshold {bank.threshold:.3f}")
    return 0


def _answer(args: argparse.Namespace, answers: "Sequence[Verdict | Identity]", lines: list[str], passed: bool) -> int:
    if args.json or lines:
        print(json.dumps([asdict(answer) for answer in answers], indent=2) if args.json else "\n".join(lines))
    errors = [f"error: {answer.file}: {answer.error}" for answer in answers if answer.error]
    if errors:
        print("\n".join(errors), file=sys.stderr)
    return 2 if errors else 0 if passed else 1
