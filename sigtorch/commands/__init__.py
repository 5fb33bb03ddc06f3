"""The subcommands of `sigtorch`. Each module has a `register`, and imports nothing heavy until it runs."""

import argparse
from collections.abc import Callable

type Commands = argparse._SubParsersAction[argparse.ArgumentParser]


def add_command(
    commands: Commands, run: Callable[[argparse.Namespace], int], *, device: bool = True
) -> argparse.ArgumentParser:
    """A parser named and described by the function that runs it, which returns the exit status."""
    parser = commands.add_parser(run.__name__, help=run.__doc__, description=run.__doc__)
    parser.set_defaults(run=run)
    if device:
        parser.add_argument("--device", default="auto", help="auto, cpu, cuda or cuda:N")
    return parser
