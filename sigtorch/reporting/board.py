"""TensorBoard: a run a cell, so that curves overlay and can be filtered by name.

Events are written directly, one for all the tags of a step. `SummaryWriter` costs a thread a run and an event a value.
"""

import io
import math
import time
from collections import defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path

from PIL import Image
from tensorboard.compat.proto.event_pb2 import Event
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.plugins.hparams.summary_v2 import HParam, Metric, hparams_config_pb, hparams_pb
from tensorboard.summary.writer.record_writer import RecordWriter

from sigtorch.evaluation.results import FAR_STEPS, CellResult
from sigtorch.evaluation.study import Study
from sigtorch.reporting.rows import cell_columns
from sigtorch.reporting.score_files import safe_name
from sigtorch.reporting.tables import HEADINGS, caption
from sigtorch.storage import write_whole

CURVES = {
    "random": "random forgeries, pooled",
    "random_averaged": "random forgeries, writer average",
    "skilled": "skilled forgeries",
}
# TensorBoard shows the first five until more are ticked.
TABLE = list(dict.fromkeys(["eer_random_pct", "mer_pct", "eer_skilled_pct", "rank1_pct", "far_unseen_pct", *HEADINGS]))
ZOOM = 1000  # steps: FAR up to 10%


def write_board(folder: Path, study: Study, figures: Mapping[str, bytes]) -> None:
    several = len({result.writers for result in study.results}) > 1
    for result in study.results:
        name = f"{result.features} {result.classifier}" + f" {result.writers} writers" * several
        run = Path(*map(safe_name, (caption([study], [result]), result.protocol, name)))
        # The folder's name keeps a multirun's jobs apart in the table.
        row = hparams_pb(cell_columns(result), trial_id=f"{folder.parent.name}/{run}")
        _write_run(folder / run, [(0, row), *_curves(result)])
    images = []
    for name, content in figures.items():
        width, height = Image.open(io.BytesIO(content)).size
        image = Summary.Image(width=width, height=height, colorspace=3, encoded_image_string=content)
        images.append(Summary.Value(tag=f"figures/{name}", image=image))
    columns = hparams_config_pb(
        [HParam(name) for name in ("features", "protocol", "classifier", "writers", "dataset", "frames")],
        [Metric(f"table/{name}", display_name=f"{HEADINGS[name]} %") for name in TABLE],
    )
    _write_run(folder / safe_name(caption([study])) / "figures", [(0, columns), (0, Summary(value=images))])


def _curves(result: CellResult) -> list[tuple[int, Summary]]:
    steps: dict[int, Summary] = defaultdict(Summary)
    for name, rejects in result.mean.curves.items():
        for step, frr in zip(FAR_STEPS.tolist(), rejects.tolist(), strict=True):
            if name == "skilled" or step <= ZOOM:
                tag = f"ROC, genuine accepted % by FAR in 0.01%/{CURVES[name]}"
                steps[step].value.add(tag=tag, simple_value=100 - frr)
    for rank, rate in enumerate(result.mean.cmc.tolist(), 1):
        steps[rank].value.add(tag="CMC/identified % by rank", simple_value=rate)
    for name in HEADINGS:
        if math.isfinite(value := getattr(result.mean.measures, name)):
            steps[0].value.add(tag=f"table/{name}", simple_value=value)
    return sorted(steps.items())


def _write_run(folder: Path, summaries: Iterable[tuple[int, Summary]]) -> None:
    content, now = io.BytesIO(), time.time()
    records = RecordWriter(content)
    records.write(Event(wall_time=now, file_version="brain.Event:2").SerializeToString())
    for step, summary in summaries:
        records.write(Event(wall_time=now, step=step, summary=summary).SerializeToString())
    write_whole(folder / "events.out.tfevents.0.sigtorch", content.getvalue())
