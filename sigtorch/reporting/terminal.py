"""What a run shows while it works."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import groupby

from rich import box
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress
from rich.table import Table as RichTable

from sigtorch.data.samples import Skipped
from sigtorch.reporting.notes import some
from sigtorch.reporting.tables import Table


def _console(width: int | None = None) -> Console:
    return Console(markup=False, highlight=False, emoji=False, width=width)


def say(text: str, style: str | None = None) -> None:
    _console().print(text.encode(errors="backslashreplace").decode(), style=style, soft_wrap=True)


@contextmanager
def progress(description: str, total: int) -> Iterator[Callable[[int], object]]:
    console, columns = Console(stderr=True), (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task(description, total=total)
        yield lambda count: bar.advance(task, count)


def show_skipped(files: Sequence[Skipped]) -> None:
    for reason, group in groupby(sorted(files, key=lambda file: file.reason), key=lambda file: file.reason):
        say(f"Skipped {some([file.file for file in group], 20)}: {reason}", "yellow")


def show_table(table: Table) -> None:
    drawn = RichTable(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, padding=(0, 0, 0, 1))
    for index, heading in enumerate(table.headings):
        drawn.add_column(heading.replace(" ", "\n", 2), justify="left" if index < table.labels else "right")
    for row in table.rows:
        drawn.add_row(*row)
    say(f"\n{table.title}", "bold")
    _console(width=1000).print(drawn)  # a narrow terminal may wrap a row, but no digit is cut off
    if table.note:
        say(table.note, "dim")
