"""The `sigtorch` command. Exit status: 0 if all went well, 1 for a rejected signature, 2 on an error."""

import argparse
import json
import sys
import traceback
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

from filelock import FileLock

import sigtorch
from sigtorch.errors import SigtorchError
from sigtorch.process import run_command

if TYPE_CHECKING:
    from sigtorch.enrolment.bank import Bank, Identity, Verdict


def main(argv: Sequence[str] | None = None) -> int:
    args = _parser().parse_args(argv)
    try:
        return run_command(lambda: args.run(args))
    except Exception:
        traceback.print_exc()
        return 2  # Python's own status, 1, would read as a rejection


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="sigtorch", description="Enrol, verify and identify signatures. For error rates: python -m sigtorch.sweep"
    )
    parser.add_argument("--version", action="version", version=sigtorch.__version__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    parsers = {}
    for run in (enrol, remove, writers, verify, identify, inspect):
        parsers[run] = commands.add_parser(run.__name__, help=run.__doc__, description=run.__doc__)
        parsers[run].set_defaults(run=run)
        parsers[run].add_argument("--device", default="auto", help="auto, cpu, cuda or cuda:N")
        if run is not inspect:
            parsers[run].add_argument("--model", type=Path, required=True, help="the model file")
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
    parsers[inspect].add_argument("image", type=Path)
    parsers[inspect].add_argument("--out", type=Path, help="the PNG to write (default: NAME.stages.png, here)")
    return parser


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


def inspect(args: argparse.Namespace) -> int:
    """Draw each stage of one scan: ink, skeleton and grid."""
    from sigtorch.reporting.stages import draw_stages

    out = args.out or Path(f"{args.image.stem}.stages.png")
    if out.exists() and out.samefile(args.image):
        raise SigtorchError(f"--out {out} is the scan itself")
    draw_stages(args.image, out, device=args.device)
    print(f"Wrote {out}")
    return 0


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
