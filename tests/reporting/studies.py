"""Studies of made-up scores, for tests of reports that need no images."""

from dataclasses import replace

import numpy as np

from sigtorch.evaluation.measures import measure
from sigtorch.evaluation.results import CellResult, Data, Study
from sigtorch.evaluation.scores import Enrolled
from sigtorch.evaluation.summary import summarise
from sigtorch.reporting.presentation import Presentation
from sigtorch.reporting.runs import write_run
from sigtorch.reporting.score_files import ScoreFiles
from tests.evaluation.simulated_scores import World
from tests.scans import CPU

DATA = Data(name="made up", layout="none", found={"writers": 8, "genuine": 128, "forged": 64}, fingerprint="0")


def repeats(gain=0.0, *, seed=0, count=2):
    """The same seed gives the same trials, whatever the gain."""
    (drawn,) = World(8).draw(np.random.default_rng(seed), repeats=count, methods=(gain,))
    return [replace(scores, enrolled=Enrolled(np.arange(24), np.arange(24) // 3)) for scores in drawn]


def result(scores=None, features="mine", protocol="holdout", **options):
    summary = summarise([measure(repeat) for repeat in scores or repeats()])
    return CellResult(features=features, classifier="knn", protocol=protocol, summary=summary, **options)


def study(*results):
    return Study(data=DATA, results=list(results))


def finished_run(out, scores, features="mine"):
    files = ScoreFiles(out)
    for number, repeat in enumerate(scores):
        files.add(features, number, repeat)
    row = result(scores, features, scores_file=files.path(features))
    write_run(out, [study(row)], Presentation(), backend=CPU, settings={"overrides": [f"x={features}"]}, seconds={})
    return out
