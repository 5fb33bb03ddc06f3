"""TensorBoard: a run a row, so that curves overlay and can be filtered by name.

It sorts cards by their tags and opens the first groups, so the groups are numbered and the main ROC is number 1.
Events are written directly, one for all the tags of a step. `SummaryWriter` costs a thread a run and an event a value.
"""

import io
import math
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from PIL import Image
from tensorboard.compat.proto.event_pb2 import Event
from tensorboard.compat.proto.summary_pb2 import Summary, SummaryMetadata
from tensorboard.plugins.hparams.summary_v2 import HParam, Metric, hparams_config_pb, hparams_pb
from tensorboard.summary.writer.record_writer import RecordWriter

from sigtorch.evaluation.results import FAR_STEPS
from sigtorch.reporting.captions import UNITS, differs, marks, printable
from sigtorch.reporting.contents import Contents, Figure
from sigtorch.reporting.figures.curves import ROC_SPAN
from sigtorch.reporting.presentation import HEADINGS, Entry, altered, distinct, grouped, kind_of, known
from sigtorch.reporting.score_files import safe_name
from sigtorch.reporting.tables.answers import forged_accepted, heading
from sigtorch.storage import write_whole

CURVES = {
    "skilled": "skilled forgeries",
    "simple": "simple forgeries",
    "random": "random forgeries",
    "random_averaged": "random forgeries, mean of writers",
}
# A step must be a whole number, so each ROC comes twice: in percent, and its start in finer steps.
# A card shows about 20 letters of its tag, so the rest is said by its group.
IN_PERCENT, ZOOMED = "x: FAR in %", "x: FAR per 10,000"
STEPS_A_PERCENT, ZOOMED_STEPS = 100, 200
LEAST_FAR = 10  # percent that a ROC reaches; further if the EERs are high
Point = tuple[str, int, float]  # tag, step, value


def write_board(folder: Path, contents: Contents, figures: Sequence[Figure], *, private: bool) -> None:
    """`private` if any of the figures shows signatures."""
    entries, main = contents.entries, kind_of(contents.lead)
    admitted = f" ({marks(entries)})" if marks(entries) else ""
    groups = {
        curve: f"{1 if curve == main else 4} ROC: genuine accepted %, {words}{admitted}"
        for curve, words in CURVES.items()
    }
    ends = {curve: _far_limit(entries, f"eer_{kind_of(curve)}_pct") for curve in CURVES}
    for entry, run in zip(entries, _run_names(entries), strict=True):
        labels = {label: printable(value) for label, value in entry.labels.items()}
        row = hparams_pb(labels | {"writers": entry.result.writers, "frames": entry.result.frames}, trial_id=str(run))
        points = [*_roc(entry, groups, ends), *_ranks_and_measures(entry, admitted)]
        if entry.result.condition and not altered(entry):
            points += _by_strength(entry, entries)
        _write_run(folder / run, [(0, row), *_by_step(points)])
    measures = known(entries, list(dict.fromkeys([*contents.measures, *HEADINGS])))  # it shows the first five
    columns = hparams_config_pb(
        [
            HParam(label)
            for label in entries[0].labels
            if differs(entries, label) or label in ("features", "classifier")
        ],
        [Metric(f"table/{name}", display_name=heading(name)) for name in measures],
    )
    images = [_image(f"3 figures/{figure.name}", figure) for figure in figures]
    _write_run(folder / "figures", [(0, columns), (0, Summary(value=images))], private=private)


def _run_names(entries: Sequence[Entry]) -> list[Path]:
    """Only what tells the rows apart, since the list of runs is narrow."""
    folders = [label for label in ("source", "dataset", "protocol", "condition") if differs(entries, label)]
    if "source" in folders:
        folders = [
            label
            for label in folders
            if label == "source" or any(differs(rows, label) for rows in grouped(entries, "source"))
        ]
    words = ["features", "classifier", *(["writers"] if differs(entries, "writers") else [])]
    if "condition" in folders and len(distinct(entries, *words)) == 1:
        words = []
    names: list[Path] = []
    for entry in entries:
        name = " ".join(entry.labels[word] + UNITS.get(word, "") for word in words if entry.labels[word])
        parts = [safe_name(part) for part in (*(entry.labels[label] for label in folders), name) if part]
        taken = Path(*parts) in names or parts == ["figures"]
        names.append(Path(*parts[:-1], f"{parts[-1]} ({len(names) + 1})" if taken else parts[-1]))
    return names


def _far_limit(entries: Sequence[Entry], eer: str) -> float:
    return max([LEAST_FAR, *(ROC_SPAN * entry.value(eer) for entry in entries if math.isfinite(entry.value(eer)))])


def _roc(entry: Entry, groups: dict[str, str], ends: dict[str, float]) -> Iterator[Point]:
    for curve, rejects in entry.result.summary.curves.items():
        for step, frr in zip(FAR_STEPS.tolist(), rejects.tolist(), strict=True):
            if step % STEPS_A_PERCENT == 0 and step <= ends[curve] * STEPS_A_PERCENT:
                yield f"{groups[curve]}/{IN_PERCENT}", step // STEPS_A_PERCENT, 100 - frr
            if step <= ZOOMED_STEPS:
                yield f"{groups[curve]}/{ZOOMED}", step, 100 - frr


def _ranks_and_measures(entry: Entry, admitted: str) -> Iterator[Point]:
    cmc = entry.result.summary.cmc
    for rank, rate in enumerate([] if cmc is None else cmc.tolist(), 1):
        yield f"5 CMC: identified %{admitted}/x: rank", rank, rate
    for name in HEADINGS:
        yield f"table/{name}", 0, entry.value(name)


def _by_strength(plain: Entry, entries: Sequence[Entry]) -> Iterator[Point]:
    """A method's curves against each condition's strength go in the run of its plain probes."""
    own = [entry for entry in entries if altered(entry) and entry.study is plain.study and entry.method == plain.method]
    measures = known(own, ["genuine_accepted_pct", forged_accepted(own)]) or known(own, ["eer_skilled_pct"])
    for entry in own:
        condition, strength = printable(entry.result.condition), entry.result.strength
        whole = all(other.result.strength % 1 == 0 for other in own if other.result.condition == condition)
        unit = printable(entry.result.strength_unit or "strength") + ("" if whole else ", in hundredths")
        for name in measures:
            step = round(strength if whole else 100 * strength)
            yield f"2 {condition}, x: {unit}/{heading(name)}", step, entry.value(name)


def _by_step(points: Iterable[Point]) -> list[tuple[int, Summary]]:
    steps: dict[int, Summary] = defaultdict(Summary)
    for tag, step, value in points:
        if math.isfinite(value):
            steps[step].value.add(tag=tag, simple_value=value)
    return sorted(steps.items())


def _image(tag: str, figure: Figure) -> Summary.Value:
    width, height = Image.open(io.BytesIO(figure.png)).size
    image = Summary.Image(width=width, height=height, colorspace=3, encoded_image_string=figure.png)
    return Summary.Value(tag=tag, image=image, metadata=SummaryMetadata(summary_description=printable(figure.caption)))


def _write_run(folder: Path, summaries: Iterable[tuple[int, Summary]], *, private: bool = False) -> None:
    content, now = io.BytesIO(), time.time()
    records = RecordWriter(content)
    records.write(Event(wall_time=now, file_version="brain.Event:2").SerializeToString())
    for step, summary in summaries:
        records.write(Event(wall_time=now, step=step, summary=summary).SerializeToString())
    write_whole(folder / "events.out.tfevents.0.sigtorch", content.getvalue(), private=private)
