"""A table for people, and its Markdown and LaTeX forms."""

import math
import re
import unicodedata
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace

from sigtorch.reporting.captions import printable

LATEX_PREAMBLE = "% Needs \\usepackage{booktabs,graphicx}\n"
NARROW_COLUMNS = 4  # fit a phone, or one column of a paper
ROWS_A_PAGE = 32  # a LaTeX float can't be broken across pages
_SYMBOLS = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "ß": r"\ss{}"}
_SYMBOLS |= {char: f"\\{char}" for char in "&%$#_{}"} | {char: f"${char}$" for char in "<>|"}
_SYMBOLS |= {char: f"{{{char}}}" for char in "[]*"} | {'"': "''", "ø": r"\o{}", "ł": r"\l{}"}
_ACCENTS = dict(zip("\u0300\u0301\u0302\u0303\u0307\u0308\u030a\u030c\u0327", "`'^~.\"rvc", strict=True))


@dataclass(frozen=True, kw_only=True)
class Table:
    title: str
    setting: str = ""  # a sentence on the data and the protocol
    headings: Sequence[str]
    rows: Sequence[Sequence[str]]
    labels: int = 1  # leading columns that are names, not numbers
    spare: int = 0  # trailing columns that may be left out where there is no room
    best: Collection[tuple[int, int]] = ()  # (row, column) of the figures to mark
    note: str = ""

    @property
    def wide(self) -> bool:
        return len(self.headings) > NARROW_COLUMNS

    def markdown(self) -> str:
        rule = ["---"] * self.labels + ["--:"] * (len(self.headings) - self.labels)
        body = [[f"**{_markdown(text)}**" if best else _markdown(text) for text, best in row] for row in self.cells()]
        lines = [f"| {' | '.join(row)} |" for row in (map(_markdown, self.headings), rule, *body)]
        parts = f"**{_markdown(self.title)}**", _markdown(self.setting), "\n".join(lines), _markdown(self.note)
        return "\n\n".join(filter(None, parts)) + "\n"

    def latex(self) -> str:
        """ASCII, so that any engine compiles it. A wide table shrinks to the line, and a long one is continued."""
        body = [" & ".join(self._latex_cells(row)) + r" \\" for row in self.cells()]
        pages = [body[start : start + ROWS_A_PAGE] for start in range(0, len(body), ROWS_A_PAGE)]
        continued = replace(self, title=f"{self.title}, continued", note="")
        return "\n".join((continued if number else self)._float(page) for number, page in enumerate(pages))

    def cells(self) -> list[list[tuple[str, bool]]]:
        """Each cell's text, and whether it is marked."""
        return [
            [(printable(text), (row, column) in self.best) for column, text in enumerate(texts)]
            for row, texts in enumerate(self.rows)
        ]

    def _latex_cells(self, row: Sequence[tuple[str, bool]]) -> Iterator[str]:
        for column, (text, best) in enumerate(row):
            cell = _latex(text) if column < self.labels else re.sub(r"-(?=\d)", "$-$", _latex(text))
            yield rf"\textbf{{{cell}}}" if best else cell

    def _float(self, body: Sequence[str]) -> str:
        caption = " ".join(filter(None, (f"{self.title}.", self.setting, self.note)))
        environment = "table*" if self.wide else "table"  # across both columns of a paper that has two
        lines = [
            rf"\begin{{{environment}}}[tp]",
            r"\centering",
            rf"\caption{{{_latex(caption)}}}\smallskip",
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            rf"\begin{{tabular}}{{{'l' * self.labels}{'r' * (len(self.headings) - self.labels)}}}",
            r"\toprule",
            " & ".join(map(_stacked, self.headings)) + r" \\",
            r"\midrule",
            *body,
            r"\bottomrule",
            r"\end{tabular}}",
            rf"\end{{{environment}}}",
        ]
        return "\n".join(lines) + "\n"


def said_once(tables: Sequence[Table]) -> list[Table]:
    """For tables that are read in a row: without a setting that the one before has just stated."""
    before = ["", *(table.setting for table in tables)]
    return [
        replace(table, setting="") if table.setting == last else table
        for table, last in zip(tables, before, strict=False)
    ]


def number(value: float, measure: str = "_pct", *, signed: bool = False) -> str:
    """Percentages get two decimals and other measures three. What rounds to zero has no minus sign."""
    decimals = 2 if measure.endswith("_pct") else 3
    return "" if math.isnan(value) else f"{value:{'+' if signed else ''}z.{decimals}f}"


def _markdown(text: str) -> str:
    return re.sub(r"([\\`*_|<>\[\]$&])", r"\\\1", printable(text))


def _latex(text: str) -> str:
    return "".join(map(_latex_letter, unicodedata.normalize("NFC", printable(text))))


def _latex_letter(char: str) -> str:
    if char in _SYMBOLS or char.isascii():
        return _SYMBOLS.get(char, char)
    parts = unicodedata.normalize("NFD", char)
    if parts[0].isascii() and parts[1:] in _ACCENTS:
        return f"\\{_ACCENTS[parts[1:]]}{{{parts[0]}}}"
    return f"(U+{ord(char):04X})"  # pdflatex stops at a letter that it has no font for


def _stacked(heading: str) -> str:
    """On two lines if it is long, so that it is no wider than its figures."""
    words = _latex(heading).split()
    if len(heading) <= 8 or len(words) < 2:
        return " ".join(words)
    half = len(words) // 2
    return rf"\shortstack[r]{{{' '.join(words[:half])}\\{' '.join(words[half:])}}}"
