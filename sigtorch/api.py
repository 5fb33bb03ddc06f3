"""A sweep as one Python call."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from sigtorch.evaluation.results import FAR_STEPS, Study
from sigtorch.evaluation.scores import Claims, Matrix, Scores
from sigtorch.experiments.study import carry_out
from sigtorch.experiments.watcher import Watcher
from sigtorch.launching.config import compose, hydra_errors
from sigtorch.launching.methods import Own
from sigtorch.launching.plan import make_plan
from sigtorch.reporting import notes
from sigtorch.reporting.rows import result_row

Columns = dict[str, np.ndarray]


@dataclass(frozen=True)
class Evaluation:
    """`rows` has results.csv's columns. `curves` and `scores` have an entry a row. All suit `pandas.DataFrame`."""

    rows: list[dict[str, Any]]
    notes: list[str]  # what to know about the data before trusting the figures
    studies: list[Study] = field(repr=False)
    repeats: list[list[Scores]] = field(repr=False)

    @cached_property
    def curves(self) -> list[Columns]:
        """`far_pct`, and the mean FRR there against each kind of impostor, such as `frr_skilled_pct`."""
        found = [result.summary.curves for study in self.studies for result in study.results]
        return [{"far_pct": FAR_STEPS / 100} | {f"frr_{kind}_pct": frr for kind, frr in own.items()} for own in found]

    @cached_property
    def scores(self) -> list[Columns]:
        """Every trial: `repeat`, the claimed `writer`, `probe`, `kind` and `score`, and for pairs the `reference`."""
        return [_joined([part for repeat in enumerate(own) for part in _trials(*repeat)]) for own in self.repeats]


def evaluate(root: str | os.PathLike[str] | None = None, **keys: Any) -> Evaluation:
    """Run a sweep on the scans at `root`, or on the synthetic set. Nothing is printed.

    `keys` are the sweep's settings; a section is a dict, as in `data={"duplicates": "keep"}`. `features` and
    `classifier` may also be your own objects. With `references` and no `protocol` or `experiment`, the protocol is
    `holdout`. Files are written only for `out=DIR`, and ink is stored only for `cache=True` or a `cache_dir`.

    >>> from sklearn.svm import LinearSVC
    >>> demo = {"synthetic": {"writers": 4}}
    >>> result = evaluate(data=demo, features="angle8", classifier=LinearSVC(), references=5)
    >>> [(row["classifier"], row["references"], row["rank1_pct"] > 80) for row in result.rows]
    [('LinearSVC', 5, True)]
    >>> len(result.scores[0]["score"]) == sum(result.rows[0][f"{k}_tests"] for k in ("genuine", "random", "skilled"))
    True
    """
    own, defaults = Own.take_from(keys), {"cache": keys.get("cache_dir") is not None}
    if "references" in keys and "experiment" not in keys:
        defaults["protocol"] = "holdout"  # type: ignore[assignment]
    out, watcher, kept = keys.get("out"), Watcher(), defaultdict(list)
    watcher.listeners.append(lambda row, repeat, scores: kept[row].append(scores))
    with hydra_errors():
        config = compose(keys=defaults | keys | ({} if root is None else {"data.root": root}))
        plan = make_plan(config, list(keys), device=config.device, own=own)
    if out is None:
        studies = carry_out(plan, watcher)
    else:
        from sigtorch.run import run  # only a report needs Matplotlib and TensorBoard

        studies = run(plan, watcher, Path(out).expanduser(), config, [])
    return Evaluation(
        rows=[result_row(study, result) for study in studies for result in study.results],
        notes=[note for study in studies for note in notes.caveats(study)],
        studies=studies,
        repeats=[kept[name] for name in watcher.rows],
    )


def _trials(repeat: int, scores: Scores) -> Iterator[Columns]:
    writers, samples = np.array(scores.roster.writers, object), np.array(scores.roster.samples, object)
    for kind, trials in ({"genuine": scores.genuine} | scores.impostors).items():
        claims = _as_claims(trials) if isinstance(trials, Matrix) else trials
        yield {
            "repeat": np.full(len(claims), repeat),
            "writer": writers[claims.writers],
            "probe": samples[claims.probes],
            "kind": np.full(len(claims), kind, object),
            "score": claims.scores,
        } | ({} if claims.references is None else {"reference": samples[claims.references]})


def _as_claims(matrix: Matrix) -> Claims:
    rows, columns = np.nonzero(matrix.own[:, None] != np.arange(len(matrix.writers)))
    return Claims(scores=matrix.scores[rows, columns], writers=matrix.writers[columns], probes=matrix.probes[rows])


def _joined(parts: Sequence[Columns]) -> Columns:
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
