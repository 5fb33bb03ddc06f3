"""summaries.json: what a later report needs of each row of results.csv, for its curves and paired intervals."""

import json
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from sigtorch.evaluation.intervals import Rate
from sigtorch.evaluation.results import FAR_STEPS, Histogram, Summary


def summaries_text(summaries: Sequence[Summary]) -> str:
    rows = [
        {
            "pairs": summary.pairs,
            "names": summary.names,
            "trials": summary.trials,
            "rates": {measure: vars(rate) for measure, rate in summary.rates.items()},
            "curves": summary.curves,
            "cmc": summary.cmc,
            "histogram": summary.histogram and vars(summary.histogram),
        }
        for summary in summaries
    ]
    return json.dumps({"far_steps": FAR_STEPS, "rows": rows}, default=np.ndarray.tolist, separators=(",", ":"))


def restored(summaries: Sequence[Summary], text: str) -> list[Summary]:
    """The summaries that results.csv gives, completed, and with the digits that it rounded off."""
    return [_restored(summary, row) for summary, row in zip(summaries, json.loads(text)["rows"], strict=True)]


def _restored(summary: Summary, row: dict[str, Any]) -> Summary:
    histogram = row["histogram"]
    return replace(
        summary,
        measures=replace(summary.measures, **{name: 100 * rate["value"] for name, rate in row["rates"].items()}),
        pairs=row["pairs"],
        names=row["names"],
        trials=row["trials"],
        rates={
            measure: Rate(**rate | {"pulls": np.array(rate["pulls"]), "shares": np.array(rate["shares"])})
            for measure, rate in row["rates"].items()
        },
        curves=_arrays(row["curves"]),
        cmc=row["cmc"] and np.array(row["cmc"]),
        histogram=histogram and Histogram(np.array(histogram["edges"]), _arrays(histogram["shares"])),
    )


def _arrays(lists: dict[str, list[float]]) -> dict[str, np.ndarray]:
    return {name: np.array(values) for name, values in lists.items()}
