"""The picture of a decision: the probe beside its nearest reference."""

from pathlib import Path

from sigtorch.enrolment.inputs import Location
from sigtorch.enrolment.resemblance import Judge
from sigtorch.enrolment.scans import Read, Scans
from sigtorch.errors import SigtorchError
from sigtorch.models.fusion.explaining import match_strokes
from sigtorch.reporting.pictures import draw_match, save_picture


def draw_decisions(picture: Location, read: Read, references: Scans, judge: Judge) -> None:
    """One picture for each usable probe."""
    paths = _paths(Path(picture).expanduser(), len(read.samples))
    known = references.select(list(references.inked))
    if not known:
        raise SigtorchError("This writer was enrolled in a format 1 model, which holds no ink to draw. Enrol again.")
    if not read.rows:
        return
    probes, strokes = judge.strokes(read.scans), judge.strokes(known)
    for index, row in read.rows.items():
        match = match_strokes(probes[row], strokes)
        image = draw_match(read.extracted.inks[index].pixels(), known.inked[match.reference].pixels(), match)
        save_picture(paths[index], image)


def _paths(picture: Path, count: int) -> list[Path]:
    if picture.suffix.lower() != ".png":
        raise SigtorchError(f"The picture's name must end in .png; got {picture}")
    return [picture] if count == 1 else [picture.with_stem(f"{picture.stem}-{n + 1}") for n in range(count)]
