"""A row's worst errors in report.html: each probe beside a reference of the writer that it claimed to be."""

from collections.abc import Iterator
from math import isnan

from sigtorch.evaluation.results import Mistake, Pictures
from sigtorch.evaluation.scores import REFUSED
from sigtorch.reporting.captions import data_name
from sigtorch.reporting.page.markup import escape, image, paragraph
from sigtorch.reporting.pictures import QUALITY_COLOURS, match_tiles, png
from sigtorch.reporting.presentation import Entry

KINDS = {
    "genuine": "Genuine, but rejected",
    "skilled": "Skilled forgeries accepted",
    "simple": "Simple forgeries accepted",
    "random": "Other writers accepted",
}


def worst_errors(entry: Entry) -> Iterator[str]:
    result, pictures = entry.result, entry.study.pictures
    if not pictures:
        return
    yield f"<h2>Worst errors of {escape(entry.method)}</h2>"
    threshold = ", at its equal-error threshold" if isnan(result.measures.threshold) else ""
    yield paragraph(
        f"From the first split of {result.protocol} on {data_name([entry])}{threshold}. Each probe, on the left, is "
        f"beside {'the nearest' if result.explain else 'a'} reference of the writer that it claimed to be.",
        "note",
    )
    shown = {kind: [one for one in result.summary.mistakes.get(kind, []) if one.references] for kind in KINDS}
    if not any(shown.values()):
        yield paragraph("There were none.")
    elif result.explain:
        gradient = ", ".join("rgb({}, {}, {})".format(*colour) for colour in QUALITY_COLOURS)
        key = f'<span class="key" style="background: linear-gradient(to right, {gradient})"></span>'
        yield f'<p class="note">Strokes: no match {key} close match</p>'
    for kind, mistakes in shown.items():
        if mistakes:
            cards = "".join(_card(entry, pictures, mistake) for mistake in mistakes)
            yield f'<h3>{KINDS[kind]}</h3><div class="cards">{cards}</div>'


def _card(entry: Entry, pictures: Pictures, mistake: Mistake) -> str:
    explain = entry.result.explain
    match = explain(mistake.sample, mistake.references) if explain else None
    samples = mistake.sample, mistake.references[match.reference if match else 0]
    tiles = match_tiles(pictures.ink(samples[0]), pictures.ink(samples[1]), match)
    images = "".join(image(png(tile), pictures.keys[sample]) for tile, sample in zip(tiles, samples, strict=True))
    writer = entry.result.summary.names[mistake.claimed]
    score = "no signature found" if mistake.score <= REFUSED else f"score {mistake.score:z.4g}"
    verdict = f"As writer {writer}: {score}, threshold {mistake.threshold:z.4g}"
    names = " beside ".join(pictures.keys[sample] for sample in samples)
    caption = f"<figcaption><b>{escape(verdict)}</b><br>{escape(names)}</figcaption>"
    return f'<figure class="mistake"><div class="pair">{images}</div>{caption}</figure>'
