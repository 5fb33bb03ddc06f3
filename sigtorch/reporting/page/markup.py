"""The pieces of report.html: its style, and text, tables and pictures as HTML."""

import html
from base64 import b64encode

from sigtorch.reporting.captions import printable
from sigtorch.reporting.tables.table import Table

# On a phone, each row of a wide table becomes a card.
STYLE = """
body { font: 15px/1.45 system-ui, sans-serif; color: #1c2128; max-width: 1240px; margin: 1.2em auto; padding: 0 14px;
       overflow-wrap: anywhere }
h1 { font-size: 1.5em; margin: 0 }
h2 { font-size: 1.25em; border-bottom: 1px solid #d0d7de; margin: 1.4em 0 .5em }
h3 { font-size: 1.05em; margin: 1.1em 0 .2em }
p { margin: .35em 0 }
table { border-collapse: collapse; font-size: 14px; font-variant-numeric: tabular-nums; margin: .5em 0 }
th, td { padding: 3px 10px; text-align: right; overflow-wrap: normal }
th { vertical-align: bottom; font-weight: 600 }
td { border-top: 1px solid #e4e8ec; vertical-align: top }
.name { text-align: left }
td.name { overflow-wrap: anywhere }
td small { color: #57606a; font-weight: normal; white-space: nowrap; display: inline-block; min-width: 9em;
           text-align: left }
td:not(.name) { white-space: nowrap }
.best { font-weight: 700; background: #dff3e4 }
img { max-width: 100%; display: block }
.note, figcaption { color: #57606a; font-size: 13px }
.warning { background: #fff6dd; padding: .5em .8em }
.cards { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(100%, 370px), 1fr)); gap: 14px }
figure { margin: 0 }
.lead { display: flex; flex-wrap: wrap; gap: 0 24px }
.lead > div { flex: 1 1 780px }
.lead > figure { flex: 0 1 380px; margin-top: 1em }
.mistake { border: 1px solid #e4e8ec; padding: 8px }
.pair { display: grid; grid-template-columns: 1fr 1fr; gap: 10px; align-items: center; height: 124px }
.pair img { max-height: 120px; margin: auto }
.key { display: inline-block; width: 7em; height: .6em }
summary { cursor: pointer; margin: .6em 0; font-weight: 600 }
@media (max-width: 1000px) {
  th, td { padding: 3px 4px; font-size: 13px }
  td:not(.name) { white-space: normal }
  td small { display: block; min-width: 0; text-align: inherit }
  .wide thead { display: none }
  .wide, .wide tbody { display: block }
  .wide tr { display: grid; grid-template-columns: repeat(auto-fill, minmax(105px, 1fr)); padding: 5px 0;
             border-top: 1px solid #d0d7de }
  .wide td { border: 0; text-align: left }
  .wide td::before { content: attr(data-heading); display: block; color: #57606a; font-size: 11px; font-weight: normal }
  .wide td:empty { display: none }
}
"""


def escape(text: str) -> str:
    return html.escape(printable(text))


def paragraph(text: str, style: str = "") -> str:
    style = "warning" if text.startswith("Warning") else style
    return f'<p class="{style}">{escape(text)}</p>' if text else ""


def image(content: bytes, description: str) -> str:
    return f'<img alt="{escape(description)}" src="data:image/png;base64,{b64encode(content).decode()}">'


def folded(title: str, content: str, *, open_: bool = False) -> str:
    return f"<details{' open' if open_ else ''}><summary>{escape(title)}</summary>{content}</details>"


def titled(table: Table) -> str:
    return f"<h3>{escape(table.title)}</h3>{tabulated(table)}"


def tabulated(table: Table) -> str:
    head = "".join(
        f'<th class="{"name" if column < table.labels else ""}">{_heading(heading)}</th>'
        for column, heading in enumerate(table.headings)
    )
    body = "".join(
        f"<tr>{''.join(_cell(table, column, *cell) for column, cell in enumerate(row))}</tr>" for row in table.cells()
    )
    style = "wide" if table.wide else ""
    note = f"The best is shaded. {table.note}" if table.best else table.note
    grid = f'<table class="{style}"><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>'
    return paragraph(table.setting) + grid + paragraph(note, "note")


def _heading(text: str) -> str:
    return escape(text).replace(" %", "&nbsp;%")


def _cell(table: Table, column: int, text: str, best: bool) -> str:
    if column < table.labels:
        style, content = "name", escape(text).replace("+", "+<wbr>")
    else:
        value, _, interval = escape(text).partition(" ")
        aligned = value and any(" " in row[column] for row in table.rows)  # with the figures that have an interval
        style, content = "best" if best else "", f"{value} <small>{interval}</small>" if aligned else value
    return f'<td class="{style}" data-heading="{_heading(table.headings[column])}">{content}</td>'
