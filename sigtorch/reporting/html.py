"""report.html: one file with no outside links, to hand to someone else."""

from base64 import b64encode
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from html import escape

from sigtorch.evaluation.study import Study
from sigtorch.reporting import notes
from sigtorch.reporting.pictures import png, thumbnail
from sigtorch.reporting.tables import Table, caption, featured

STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; color: #1c2128; max-width: 1320px; margin: 2em auto; padding: 0 1em }
h2 { border-bottom: 1px solid #d0d7de; margin-top: 1.8em }
.scroll { overflow-x: auto }
table { border-collapse: collapse; font-size: 13px; font-variant-numeric: tabular-nums }
th, td { padding: 3px 7px; text-align: right; vertical-align: bottom }
td { white-space: nowrap; border-top: 1px solid #e4e8ec }
.name { text-align: left }
tbody tr:hover { background: #f3f6f9 }
img { max-width: 100% }
.note, figcaption { color: #57606a; font-size: 13px; overflow-wrap: anywhere }
.warning { background: #fff6dd; padding: .5em .8em }
.mistake { display: grid; grid-template-columns: repeat(4, 1fr); gap: 12px; margin-bottom: 12px }
figure { margin: 0; padding: 6px; border: 1px solid #e4e8ec }
figure:first-child { border: 2px solid #c93c37 }
"""
MISTAKES = {
    "genuine": "false rejects",
    "forged": "false accepts of forgeries",
    "random": "false accepts of other writers",
}
SHOWN_REFERENCES = 3


def report(
    studies: Sequence[Study], tables: Sequence[Table], figures: Sequence[Mapping[str, bytes]], footer: str
) -> str:
    title = escape(f"sigtorch results on {caption(studies)}")
    parts = [f'<!doctype html><html lang="en"><meta charset="utf-8"><title>{title}</title>']
    parts += [
        '<meta name="viewport" content="width=device-width">',
        f"<style>{STYLE}</style><h1>{title}</h1><h2>Data</h2>",
    ]
    for study in studies:
        parts += _data(study)
    parts += ["<h2>Results</h2>", *(f"<h3>{escape(table.title)}</h3>{_table(table)}" for table in tables)]
    for study, pictures in zip(studies, figures, strict=True):
        parts.append(f"<h2>Figures: {escape(study.dataset.name)}</h2>")
        parts += [_image(content, name) for name, content in pictures.items()]
        if study.dataset.embeddings is None:
            parts += _mistakes(study)
    return "\n".join([*parts, f'<p class="note">{escape(footer)}</p></html>'])


def _data(study: Study) -> Iterator[str]:
    for note in (notes.found(study.dataset), *notes.caveats(study)):
        yield f"<p{' class=warning' * note.startswith('Warning')}>{escape(note)}</p>"
    skipped = notes.skipped(study.dataset, study.screened)
    if not skipped:
        yield "<p>No file was skipped.</p>"
    for name, files in {"Skipped files": skipped, "Extra copies": study.screened.copies}.items():
        if files:
            table = _table(Table(name, ["file", "reason"], [[file.file, file.reason] for file in files], 2))
            yield f"<details{' open' * (len(files) <= 12)}><summary>{name}: {len(files)}</summary>{table}</details>"


def _table(table: Table) -> str:
    def line(tag: str, cells: Sequence[str]) -> str:
        return "<tr>" + "".join(
            f"<{tag}{' class=name' * (at < table.labels)}>{escape(cell)}</{tag}>" for at, cell in enumerate(cells)
        )

    body = "".join(line("td", row) for row in table.rows)
    note = f"<p class=note>{escape(table.note)}</p>"
    return f"<div class=scroll><table><thead>{line('th', table.headings)}<tbody>{body}</table></div>{note}"


def _image(content: bytes, name: str) -> str:
    return f'<img alt="{escape(name)}" src="data:image/png;base64,{b64encode(content).decode()}">'


def _mistakes(study: Study) -> Iterator[str]:
    result, samples = featured(study), study.dataset.samples

    @cache
    def picture(row: int) -> str:
        return _image(png(thumbnail(samples[row], (300, 150)).point(lambda level: level | 7)), samples[row].key)

    def figure(row: int, text: str) -> str:
        return f"<figure>{picture(row)}<figcaption>{escape(text)}<br>{escape(samples[row].key)}</figcaption></figure>"

    yield f"<h2>Worst errors: {escape(result.label)}, on {escape(caption([study], [result]))}</h2>"
    yield "<p class=note>From the first split. Each probe, in red, is beside the claimed writer's references.</p>"
    for kind, name in MISTAKES.items():
        yield f"<h3>Worst {name}</h3>" + "<p>None.</p>" * (not result.mean.mistakes[kind])
        for mistake in result.mean.mistakes[kind]:
            writer = result.names[mistake.claimed]
            text = f"As writer {writer}: score {mistake.score:.3f}, threshold {mistake.threshold:.3f}"
            references = "".join(figure(row, "Reference") for row in mistake.references[:SHOWN_REFERENCES])
            yield f"<div class=mistake>{figure(mistake.sample, text)}{references}</div>"
