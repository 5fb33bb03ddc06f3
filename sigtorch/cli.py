"""The `sigtorch` command. Exit status: 0 if all went well, 1 for a rejected signature, 2 on an error."""

import argparse
import traceback
from collections.abc import Sequence

import sigtorch
from sigtorch.commands import cache, check, cut, decisions, inspect, models, report, train
from sigtorch.process import run_command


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
    for module in (models, decisions, train, cut, report, inspect, cache, check):
        module.register(commands)
    return parser
