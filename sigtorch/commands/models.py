"""The commands that make, edit and list a model."""

import argparse
import math
import os
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import sigtorch
from sigtorch.commands import Commands, add_command
from sigtorch.errors import SigtorchError

if TYPE_CHECKING:
    from sigtorch.enrolment.answers import Calibrated
    from sigtorch.enrolment.bank import Bank

TO_CONFIRM = 369  # after n scans with no error, the 95% interval ends at about this many per cent over n


def register(commands: Commands) -> None:
    parsers = {run: add_command(commands, run) for run in (enrol, remove, writers, calibrate)}
    for parser in parsers.values():
        add_model(parser)
    for run in (enrol, calibrate):
        parsers[run].add_argument("folder", help="scans in any layout that the sweep reads, or a manifest")
        parsers[run].add_argument("--pattern", help="how file names give writer and kind, if the layout is unknown")
    add_method(parsers[enrol])
    parsers[enrol].add_argument("--writer", help="the folder, or a single scan, is this one writer's")
    parsers[enrol].add_argument("--insist", action="store_true", help="also enrol scans that look like someone else's")
    existing = parsers[enrol].add_mutually_exclusive_group()
    existing.add_argument("--add", action="store_true", help="add these writers or references to the model")
    existing.add_argument("--overwrite", action="store_true", help="replace the model")
    parsers[remove].add_argument("--writer", required=True)
    target = parsers[calibrate].add_mutually_exclusive_group(required=True)
    target.add_argument("--far", type=float, metavar="PERCENT", help="the share of forgeries that may be accepted")
    target.add_argument("--frr", type=float, metavar="PERCENT", help="the share of genuine scans that may be rejected")


def add_model(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--model", type=lambda text: Path(os.path.expanduser(text)), required=True, help="the model file"
    )
    add_plugin(parser)


def add_plugin(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--plugin", action="append", default=[], metavar="MODULE.NAME", help="code of your own that the file needs"
    )


def add_method(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--method", help="strokes (default), azzopardi, fannas, or a file from `sigtorch train`")
    parser.add_argument(
        "--set", action="append", default=[], metavar="KEY=VALUE", help="a setting of the method, as a sweep takes it"
    )


def enrol(args: argparse.Namespace) -> int:
    """Make a model from genuine signatures, or add to one."""
    if args.add and (args.method or args.set):
        raise SigtorchError("--method and --set cannot be used with --add: a model keeps its method")
    with _editing(args.model):
        if args.model.exists() and not (args.add or args.overwrite):
            raise SigtorchError(f"{args.model} exists. Use --add to add to it, or --overwrite to replace it.")
        scans = {"writer": args.writer, "pattern": args.pattern, "insist": args.insist}
        if args.add:
            return _save(open_model(args).adding(args.folder, **scans), args.model)
        method = {"method": args.method, "settings": args.set} | ({"plugins": args.plugin} if args.plugin else {})
        return _save(sigtorch.Bank.enrol(args.folder, device=args.device, **scans, **method), args.model)


def remove(args: argparse.Namespace) -> int:
    """Take a writer out of a model."""
    with _editing(args.model):
        return _save(open_model(args).without(args.writer), args.model)


def writers(args: argparse.Namespace) -> int:
    """List a model's writers."""
    from sigtorch.enrolment.container import read_writers

    for writer, count in read_writers(args.model).items():
        print(f"{writer}\t{count} references")
    return 0


def calibrate(args: argparse.Namespace) -> int:
    """Set a model's threshold for a wanted error rate, from labelled scans of its writers."""
    with _editing(args.model):
        bank = open_model(args).calibrated(args.folder, far=args.far, frr=args.frr, pattern=args.pattern)
        _save(bank, args.model)
    assert bank.calibration is not None
    print(*_rates(bank.calibration), sep="\n")
    return 0


def open_model(args: argparse.Namespace) -> "Bank":
    return _heard(sigtorch.Bank.load(args.model, plugins=args.plugin, device=args.device))


def _heard(bank: "Bank") -> "Bank":
    for line in (*(f"Skipped {file.file}: {file.reason}" for file in bank.skipped), *bank.notes):
        print(line, file=sys.stderr)
    return bank


@contextmanager
def _editing(model: Path) -> Iterator[None]:
    """Two edits at once would each drop the other's change."""
    from filelock import FileLock

    from sigtorch.enrolment.answers import LeftOutWarning

    path = model.resolve()
    with FileLock(path.with_name(f".{path.name}.lock")), warnings.catch_warnings():
        warnings.simplefilter("ignore", LeftOutWarning)  # each file is listed instead
        yield


def _save(bank: "Bank", model: Path) -> int:
    _heard(bank).save(model, overwrite=True)
    counts, threshold = bank.writers.values(), f"threshold {bank.threshold:z.3f}"
    if (calibration := bank.calibration) and calibration.enough:
        threshold += f", calibrated for {calibration.target} {calibration.wanted:g}%"
    print(f"{model}: {len(counts)} writer(s), {sum(counts)} references, {bank.method.label}, {threshold}")
    return 0


def _rates(found: "Calibrated") -> Iterator[str]:
    for name, rate, low, high, trials, what in (
        ("FAR", found.far, found.far_low, found.far_high, found.far_trials, found.impostors),
        ("FRR", found.frr, found.frr_low, found.frr_high, found.frr_trials, "genuine scans"),
    ):
        if trials:
            yield f"{name} {rate:.2f}% (95% interval {low:.2f} to {high:.2f}) on {trials} {what}"
    if found.far_trials and found.impostors != "forgeries":
        yield "These scans hold no forgeries. A practised forger will be accepted more often than this FAR says."
    if not found.enough:
        yield (
            f"Too few scans for {found.target} {found.wanted:g}%, which takes at least "
            f"{math.ceil(100 / found.wanted) - 1}. The threshold moves only if some of these err at it."
        )
    elif (found.far_trials if found.target == "FAR" else found.frr_trials) < TO_CONFIRM / found.wanted:
        yield (
            f"Too few scans to confirm {found.target} {found.wanted:g}%: even with no error, "
            f"the interval would reach above it until there are about {math.ceil(TO_CONFIRM / found.wanted)}."
        )
