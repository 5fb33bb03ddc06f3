"""`sigtorch report`."""

import argparse
import math
from pathlib import Path

from sigtorch.commands import Commands, add_command
from sigtorch.errors import SigtorchError


def register(commands: Commands) -> None:
    parser = add_command(commands, report, device=False)
    parser.add_argument("inputs", nargs="*", type=Path, metavar="RUN_OR_SCORE_FILE")
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="a new folder for the report")
    files = parser.add_argument_group("score files", "These never change a finished run.")
    files.add_argument(
        "--lists",
        nargs=2,
        action="append",
        default=[],
        type=Path,
        metavar=("GENUINE", "IMPOSTOR"),
        help="two lists of scores whose names don't say which is which",
    )
    files.add_argument(
        "--distances",
        nargs="*",
        action="extend",
        type=Path,
        metavar="FILE",
        help="lower is more genuine: in these further files, or in all if none follows",
    )
    files.add_argument(
        "--impostors", choices=["random", "skilled"], default="random", help="their kind, where a file doesn't say"
    )
    files.add_argument("--threshold", type=float, help="measure FAR and FRR at this score")
    files.add_argument("--likelihood-ratios", action="store_true", help="scores are their natural logarithms: add Cllr")


def report(args: argparse.Namespace) -> int:
    """Set finished runs and other tools' score files side by side: one table, joint curves and paired intervals."""
    paths = _inputs(args)
    from sigtorch.reporting.folder import claimed
    from sigtorch.reporting.joint import read_all
    from sigtorch.reporting.outputs import show_report, write_report, write_results
    from sigtorch.reporting.reading.outside import score_sets, stated_lists
    from sigtorch.reporting.reading.trials import Meaning

    listed = {path for pair in args.lists for path in pair}
    sets = score_sets([path for path in paths if not path.is_dir() and path not in listed])
    files = []
    for scores in [*sets, *(stated_lists(*pair) for pair in args.lists)]:
        meaning = Meaning(
            distances=args.distances == [] or any(path in (args.distances or []) for path in scores.files.values()),
            impostors=args.impostors,
            threshold=math.nan if args.threshold is None else args.threshold,
            likelihood_ratios=args.likelihood_ratios,
        )
        files.append((scores, meaning))
    studies, presentation = read_all([path for path in paths if path.is_dir()], files)
    out = args.out.expanduser()
    with claimed(out) as draft:
        write_report(draft, studies, presentation)
        write_results(draft, studies)
    show_report(out, studies, presentation)
    return 0


def _inputs(args: argparse.Namespace) -> list[Path]:
    """Each once. A run's results.csv stands for its folder."""
    paths = [*args.inputs, *(args.distances or []), *(path for pair in args.lists for path in pair)]
    if not paths:
        raise SigtorchError("Give at least one finished run or score file")
    if missing := [path for path in paths if not path.exists()]:
        raise SigtorchError(f"{missing[0]} does not exist")
    if args.threshold is not None and not math.isfinite(args.threshold):
        raise SigtorchError(f"--threshold must be a finite number; got {args.threshold}")
    runs = [
        path.parent if path.name == "results.csv" and path.with_name("run.json").exists() else path for path in paths
    ]
    return list({path.resolve(): path for path in runs}.values())
