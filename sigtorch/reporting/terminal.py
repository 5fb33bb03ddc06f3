"""What a run shows while it works."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import groupby
from textwrap import wrap

from rich import box
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress
from rich.table import Table as RichTable
from rich.text import Text

from sigtorch.data.samples import Skipped
from sigtorch.reporting.captions import printable, some
from sigtorch.reporting.tables.table import Table

WIDTH = 100  # of tables: a narrower terminal may wrap a row, but no digit is cut off
GAP = 2  # between columns
HEADING_WIDTH = 9  # a longer heading takes more lines, unless its figures are as wide


def _console() -> Console:
    return Console(markup=False, highlight=False, emoji=False, width=WIDTH)


def _shown(text: str) -> str:
    """What the output's encoding lacks is spelt out as an escape."""
    encoding = _console().encoding
    return printable(text).encode(encoding, "backslashreplace").decode(encoding)


def say(text: str, style: str | None = None) -> None:
    _console().print("\n".join(map(_shown, text.split("\n"))), style=style, soft_wrap=True)


@contextmanager
def progress(description: str, total: int) -> Iterator[Callable[[int], object]]:
    console, columns = Console(stderr=True), (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task(description, total=total)
        yield lambda count: bar.advance(task, count)


def show_skipped(files: Sequence[Skipped]) -> None:
    for reason, group in groupby(sorted(files, key=lambda file: file.reason), key=lambda file: file.reason):
        say(printable(f"Skipped {some([file.file for file in group], 20)}: {reason}"), "yellow")


def show_paragraph(text: str, style: str | None = None) -> None:
    if text:
        _console().print(_shown(text), style=style)


def show_table(table: Table) -> None:
    """If it is too wide, it loses its spare columns first. Then names are folded, so that figures keep their room."""
    headings = list(map(_shown, table.headings))
    rows = [[Text(f"* {text}", "bold") if best else Text(_shown(text)) for text, best in row] for row in table.cells()]
    widths = [
        max(*map(len, heading.split()), min(len(heading), HEADING_WIDTH), *(row[column].cell_len for row in rows))
        for column, heading in enumerate(headings)
    ]
    shown = len(headings)
    while shown > len(headings) - table.spare and sum(widths[:shown]) + GAP * (shown - 1) > WIDTH:
        shown -= 1
    drawn = RichTable(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, padding=(0, 0, 0, GAP - 1))
    for column, (heading, width) in enumerate(zip(headings[:shown], widths, strict=False)):
        if column < table.labels:
            drawn.add_column(heading, overflow="fold")
        else:
            drawn.add_column("\n".join(wrap(heading, width)), justify="right", no_wrap=True)
    for row in rows:
        drawn.add_row(*row[:shown])
    say("")
    show_paragraph(table.title, "bold")
    show_paragraph(table.setting)
    _console().print(drawn)
    show_paragraph(f"* The best. {table.note}" if table.best else table.note, "dim")
