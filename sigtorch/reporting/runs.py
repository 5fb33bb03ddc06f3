"""Everything that a finished sweep leaves in its folder."""

import json
import time
from collections.abc import Mapping, Sequence
from pathlib import Path

from sigtorch.evaluation.results import Study
from sigtorch.kernels.backend import Backend
from sigtorch.reporting import folder
from sigtorch.reporting.outputs import write_report, write_results
from sigtorch.reporting.presentation import Presentation
from sigtorch.reporting.record import run_record
from sigtorch.reporting.stored import summaries_text
from sigtorch.storage import write_whole


def write_run(
    out: Path,
    studies: Sequence[Study],
    presentation: Presentation,
    *,
    backend: Backend,
    settings: Mapping[str, object],
    seconds: Mapping[str, float],
) -> None:
    """`seconds` are those of the stages so far; the report's own are added."""
    start = time.perf_counter()
    write_report(out, studies, presentation)
    write_whole(out / folder.SUMMARIES, summaries_text([one.summary for study in studies for one in study.results]))
    record = run_record(studies, presentation, backend, settings, {**seconds, "report": time.perf_counter() - start})
    write_whole(out / folder.RECORD, json.dumps(record, indent=2, ensure_ascii=False))
    write_results(out, studies)
