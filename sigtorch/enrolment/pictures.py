"""The picture of a decision: the probe beside its nearest reference."""

from pathlib import Path

from sigtorch.enrolment.gists import likeness
from sigtorch.enrolment.inputs import Location
from sigtorch.enrolment.scans import Read, Reader, Scans
from sigtorch.errors import SigtorchError
from sigtorch.reporting.pictures import draw_match, save_picture


def draw_decisions(picture: Location, read: Read, references: Scans, reader: Reader) -> None:
    """One picture for each usable probe."""
    paths = _paths(Path(picture).expanduser(), len(read.samples))
    known = references.select(list(references.inked))
    if not known:
        raise SigtorchError("This writer was enrolled in a format 1 model, which holds no ink to draw. Enrol again.")
    for index, row in read.rows.items():
        nearest = int(likeness(read.scans.gists[[row]], known.gists).argmax())
        image = draw_match(read.extracted.inks[index].pixels(), known.inked[nearest].pixels())
        save_picture(paths[index], image)


def _paths(picture: Path, count: int) -> list[Path]:
    if picture.suffix.lower() != ".png":
        raise SigtorchError(f"The picture's name must end in .png; got {picture}")
    return [picture] if count == 1 else [picture.with_stem(f"{picture.stem}-{n + 1}") for n in range(count)]
