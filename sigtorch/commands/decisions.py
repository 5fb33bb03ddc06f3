"""The commands that decide on signatures."""

import argparse
import json
import sys
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sigtorch.commands import Commands, add_command
from sigtorch.commands.models import add_method, add_model, add_plugin, open_model
from sigtorch.errors import require_number

if TYPE_CHECKING:
    from sigtorch.enrolment.answers import Identity, Verdict

BOX = "X,Y,W,H"


def register(commands: Commands) -> None:
    parsers = {run: add_command(commands, run) for run in (verify, identify, compare)}
    for run in (verify, identify):
        add_model(parsers[run])
        parsers[run].add_argument("images", nargs="+")
    parsers[verify].add_argument("--writer", required=True)
    parsers[identify].add_argument("--top", type=int, default=3, help="how many candidates (default: 3)")
    parsers[compare].add_argument("reference", help="a genuine signature")
    parsers[compare].add_argument("probe", help="the signature in question")
    add_method(parsers[compare])
    add_plugin(parsers[compare])
    for parser in parsers.values():
        parser.add_argument("--threshold", type=float, help="in place of the usual one; higher is stricter")
        parser.add_argument("--json", action="store_true", help="print a JSON list")
        parser.add_argument("--box", metavar=BOX, help="where the signature in question lies, in pixels")
        parser.add_argument("--page", type=int, help="its page in a PDF or TIFF, from 1")
    parsers[compare].add_argument("--reference-box", metavar=BOX, help="as --box, for the reference")
    parsers[compare].add_argument("--reference-page", type=int, metavar="PAGE", help="as --page, for the reference")
    for run in (verify, compare):
        parsers[run].add_argument("--picture", type=Path, metavar="PNG", help="draw it beside its nearest reference")


def verify(args: argparse.Namespace) -> int:
    """Accept or reject signatures as one writer's. Exits 0 if all are accepted, 1 if any is rejected, 2 on an error."""
    options = _probe_options(args)
    return _report(args, open_model(args).verify_many(args.writer, args.images, picture=args.picture, **options))


def compare(args: argparse.Namespace) -> int:
    """Say whether two signatures are by one writer, with no model. Exits 0 if so, 1 if not, 2 on an error."""
    options = _probe_options(args)
    from sigtorch.enrolment.choosing import choose_method
    from sigtorch.enrolment.pairs import WRITER, bank_of_one

    method = choose_method(args.method, args.set, {"plugins": args.plugin} if args.plugin else {})
    bank = bank_of_one(args.reference, method, args.threshold, args.reference_box, args.reference_page, args.device)
    return _report(args, bank.verify_many(WRITER, [args.probe], picture=args.picture, **options))


def identify(args: argparse.Namespace) -> int:
    """Name the writer of each signature, or say unknown."""
    options = _probe_options(args)
    identities = open_model(args).identify_many(args.images, top=args.top, **options)
    return _answer(args, identities, [_named(identity) for identity in identities if not identity.error], True)


def _probe_options(args: argparse.Namespace) -> dict[str, Any]:
    if args.threshold is not None:
        require_number("--threshold", args.threshold)
    return {"threshold": args.threshold, "box": args.box, "page": args.page}


def _named(identity: "Identity") -> str:
    writer = "unknown" if identity.writer is None else f"writer {identity.writer}"
    best = ", ".join(f"{candidate.writer} at {candidate.score:z.3f}" for candidate in identity.candidates)
    copied = f": a copy of the reference {identity.copy_of}" if identity.copy_of else ""
    return f"{identity.file}: {writer} (threshold {identity.threshold:z.3f}; best: {best}){copied}"


def _report(args: argparse.Namespace, verdicts: "Sequence[Verdict]") -> int:
    lines = [
        f"{v.file}: {'accept' if v else 'reject'} (score {v.score:z.3f}, threshold {v.threshold:z.3f}): {v.reason}"
        for v in verdicts
        if not v.error
    ]
    return _answer(args, verdicts, lines, all(verdicts))


def _answer(args: argparse.Namespace, answers: "Sequence[Verdict | Identity]", lines: list[str], passed: bool) -> int:
    if args.json or lines:
        print(json.dumps([asdict(answer) for answer in answers], indent=2) if args.json else "\n".join(lines))
    errors = [f"error: {answer.file}: {answer.error}" for answer in answers if answer.error]
    if errors:
        print("\n".join(errors), file=sys.stderr)
        return 2
    return 0 if passed else 1
