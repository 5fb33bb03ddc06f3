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
from sigtorch.reporting.tables import Table

WIDTH = 100  # of tables: a narrower terminal may wrap a row, but no digit is cut off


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
    """Long names are folded, so that the figures keep their room."""
    drawn = RichTable(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, padding=(0, 0, 0, 1))
    for column, heading in enumerate(map(_shown, table.headings)):
        if column < table.labels:
            drawn.add_column(heading, overflow="fold")
        else:
            width = max(len(text) for text in (*heading.split(), *(row[column] for row in table.rows)))
            marked = any(column == at for _, at in table.best)
            drawn.add_column(
                Text("\n".join(wrap(heading, max(width, 8)))),
                justify="right",
                no_wrap=True,
                min_width=width + 2 * marked,
            )
    for row in table.cells():
        drawn.add_row(*(Text(f"* {text}", "bold") if best else Text(_shown(text)) for text, best in row))
    say("")
    show_paragraph(table.title, "bold")
    show_paragraph(table.setting)
    _console().print(drawn)
    show_paragraph(f"* The best. {table.note}" if table.best else table.note, "dim")
