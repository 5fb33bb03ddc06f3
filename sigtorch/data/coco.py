"""COCO annotations of sheets or letters: a sample for each signature's box."""

import json
import math
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sigtorch.data.boxes import Box, parse_box
from sigtorch.data.columns import YES_OR_NO, hidden_label
from sigtorch.data.decode import upright_size
from sigtorch.data.files import folder_of
from sigtorch.data.marks import KIND_TOKENS, KIND_WORDS, marked_as_forged, suggests_forgery
from sigtorch.data.names import printable
from sigtorch.data.patterns import Pattern
from sigtorch.data.samples import Dataset, FileSource, Kind, Sample, by_sheet
from sigtorch.data.tables import read_text
from sigtorch.errors import SigtorchError

WRITER_FIELDS = ("writer", "writer_id", "person", "person_id")
_COCO_FIELDS = {
    *("id", "image_id", "category_id", "segmentation", "area", "bbox", "iscrowd", "attributes"),
    *("file_name", "width", "height", "license", "flickr_url", "coco_url", "date_captured"),
}
_SIGNATURE = re.compile(r"signature|(?<![a-z])sig(n|s|ns)?(?![a-z])")
_TRUE_MEANS_FORGED = {"forged": True, "is_forged": True, "forgery": True, "genuine": False, "is_genuine": False}
Json = dict[str, Any]


@dataclass(frozen=True)
class Annotation:
    where: str  # for messages
    image: str
    image_size: tuple[int, int] | None
    box: Box
    category: str
    fields: dict[str, str]  # its own and its image's, beyond those that COCO defines


def read_coco(path: Path, pattern: Pattern | None = None) -> Dataset:
    everything = _annotations(path)
    annotations = _signatures(path, everything)
    folder = folder_of([annotation.image for annotation in annotations], path)
    for image, size in {annotation.image: annotation.image_size for annotation in annotations}.items():
        if size and (actual := upright_size(folder / image)) and actual != size:
            raise SigtorchError(
                f"{path}: the boxes of {image} were drawn on {size[0]}x{size[1]} pixels, "
                f"but upright it has {actual[0]}x{actual[1]}"
            )
    labelled = [(annotation, *labels) for annotation in annotations if (labels := _labels(annotation, pattern))]
    if unstated := [(annotation, writer) for annotation, writer, kind in labelled if kind is None]:
        _require_no_forgeries(unstated, folder, some_stated=len(unstated) < len(labelled))
    samples = []
    for annotation, writer, kind in labelled:
        source = FileSource(folder / annotation.image, annotation.box)
        framed = YES_OR_NO.get(annotation.fields.get("framed", "").lower())
        samples.append(Sample(printable(annotation.image + source.part), writer, kind or Kind.GENUINE, source, framed))
    others = sorted({other.category for other in everything} - {annotation.category for annotation in annotations})
    notes = [f"Annotations of {', '.join(others)} are not signatures, and are left out."] if others else []
    return Dataset(printable(path.resolve().parent.name), "COCO annotations", by_sheet(samples), notes=notes)


def _annotations(path: Path) -> list[Annotation]:
    try:
        coco = json.loads(read_text(path))
        images = {image["id"]: image for image in coco["images"]}
        categories = {category["id"]: category["name"].lower() for category in coco["categories"]}
        return [
            _annotation(path, entry, images[entry["image_id"]], categories[entry["category_id"]])
            for entry in coco["annotations"]
        ]
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        problem = f"nothing is found for {error}" if isinstance(error, KeyError) else error
        raise SigtorchError(f"{path} must be COCO JSON, with images, annotations and categories: {problem}") from None


def _annotation(path: Path, entry: Json, image: Json, category: str) -> Annotation:
    name = image["file_name"].replace("\\", "/")
    where = f"{path}, annotation {entry.get('id')} of {name}"
    fields = {
        key.lower(): str(int(value) if isinstance(value, float) and value.is_integer() else value).strip()
        for key, value in (image | entry | (entry.get("attributes") or {})).items()
        if key not in _COCO_FIELDS and value is not None
    }
    box = parse_box(entry["bbox"], where)
    if turn := math.radians(float(fields.get("rotation") or 0)):  # CVAT turns a box about its centre
        x, y, width, height = box
        cos, sin = abs(math.cos(turn)), abs(math.sin(turn))
        wide, high = width * cos + height * sin, width * sin + height * cos
        box = parse_box([x + (width - wide) / 2, y + (height - high) / 2, wide, high], where)
    size = (int(image["width"]), int(image["height"])) if image.get("width") and image.get("height") else None
    return Annotation(where, name, size, box, category, fields)


def _signatures(path: Path, annotations: list[Annotation]) -> list[Annotation]:
    categories = {annotation.category for annotation in annotations}
    chosen = {name for name in categories if _SIGNATURE.search(name) or name in KIND_WORDS or suggests_forgery(name)}
    if not chosen and len(categories) != 1:
        found = ", ".join(sorted(categories)) or "no annotations"
        raise SigtorchError(f"{path} has no category named as a signature; it has {found}")
    return [annotation for annotation in annotations if annotation.category in (chosen or categories)]


def _labels(annotation: Annotation, pattern: Pattern | None) -> tuple[str, Kind | None] | None:
    """The writer, and the kind if anything states it. None if the pattern says to skip the image."""
    kinds = _stated_kinds(annotation)
    writer = next((annotation.fields[key] for key in WRITER_FIELDS if annotation.fields.get(key)), None)
    if pattern:
        [place] = pattern.place([Path(annotation.image)])
        if place is None:
            raise SigtorchError(f"{annotation.where}: the pattern {pattern.text!r} does not fit the image's name")
        if place.kind is None:
            return None
        writer = place.writer
        kinds |= {place.kind} if pattern.states_kind else set()
    if writer is None:
        raise SigtorchError(
            f"{annotation.where} names no writer. Give it an attribute writer, or read writers from the images' names "
            "with data.pattern (for a command, --pattern), such as '{writer}_{*}'."
        )
    if Kind.GENUINE in kinds and len(kinds) > 1:
        raise SigtorchError(f"{annotation.where} is marked both as genuine and as forged")
    return writer, Kind.SIMPLE if Kind.SIMPLE in kinds else next(iter(kinds), None)


def _stated_kinds(annotation: Annotation) -> set[Kind]:
    kinds = {KIND_TOKENS[word] for word in re.findall("[a-z]+", annotation.category) if word in KIND_TOKENS}
    if suggests_forgery(annotation.category):  # as "not genuine" does
        kinds.discard(Kind.GENUINE)
    for field, value in annotation.fields.items():
        if field == "kind" and value.lower() in KIND_TOKENS:
            kinds.add(KIND_TOKENS[value.lower()])
        elif field in _TRUE_MEANS_FORGED and value.lower() in YES_OR_NO:
            kinds.add(Kind.SKILLED if YES_OR_NO[value.lower()] == _TRUE_MEANS_FORGED[field] else Kind.GENUINE)
        elif field == "kind" or field in _TRUE_MEANS_FORGED:
            raise SigtorchError(f"{annotation.where}: cannot tell what {field} = {value!r} means")
    return kinds


def _require_no_forgeries(unstated: list[tuple[Annotation, str]], folder: Path, *, some_stated: bool) -> None:
    """Annotations without a kind are taken as genuine, so nothing may say otherwise."""
    annotations, writers = zip(*unstated, strict=True)
    marks = marked_as_forged([folder / annotation.image for annotation in annotations], folder)
    suspect = annotations[marks.index(True) if any(marks) else 0]
    field = hidden_label([{**one.fields, "category": one.category} for one in annotations], writers)
    if some_stated or any(marks) or field:
        reason = "others have one" if some_stated else f"its {field or 'image'} may mark forgeries"
        raise SigtorchError(
            f"{suspect.where} has no kind, and {reason}. Give each annotation an attribute forged (true or false)."
        )
