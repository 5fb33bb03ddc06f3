"""Each experiment beside its peer, on all cores."""

import subprocess
import sys
from contextlib import contextmanager
from dataclasses import replace

import numpy as np

import sigtorch
from sigtorch.data.samples import Kind
from sigtorch.experiments.corpus import Corpus
from sigtorch.experiments.grid import requests_of
from sigtorch.experiments.study import carry_out
from sigtorch.experiments.watcher import Watcher
from sigtorch.launching.config import compose
from sigtorch.launching.plan import make_plan
from sigtorch.threads import thread_count
from tests.benchmarks import peer_features, peer_models
from tests.benchmarks.extraction import peer_pool


def _plan(bench, **keys):
    return make_plan(compose(keys=bench.keys | keys), [], device=str(bench.backend.device))


def _corpus(plan):
    return Corpus.read(plan.datasets[0], requests_of([cell.method for cell in plan.cells]), plan.reading, Watcher())


def _splits(plan, population, cell=0):
    return [plan.cells[cell].protocol.split(population, None, seed=0, repeat=r) for r in range(plan.rules.repeats)]


def _first_row(plan):
    return carry_out(plan, Watcher())[0].results[0]


def azzopardi(bench):
    """21 cells from stored features."""
    plan = _plan(bench, cache=True)
    corpus = _corpus(plan).with_frames(plan.frames)
    splits = [_splits(plan, corpus.population, cell)[0] for cell in range(3)]
    names = [cell.method.features_name.split("+") for cell in plan.cells[::3]]
    peer = {"scikit-learn and NumPy": lambda: peer_models.rbfnn_cells(corpus.extracted.tables, splits, names)}
    bench.versus("21 cells", lambda: _first_row(plan), peer)


def fannas(bench):
    """The second paper's largest case, from files to result."""
    plan, writers = _plan(bench, features="angle2", classifier="grnn", protocol="holdout", references=5), {}
    for sample in plan.datasets[0].samples:
        if sample.kind == Kind.GENUINE:
            writers.setdefault(sample.writer, []).append(sample)
    samples = [sample for own in list(writers.values())[:30] for sample in own[:10]]
    files = [sample.source.path for sample in samples]
    with peer_pool(files) as pool:
        for repeats in (1, 10):
            rules = replace(plan.rules, repeats=repeats)
            small = replace(plan, datasets=[replace(plan.datasets[0], samples=samples)], rules=rules)
            splits = _splits(small, _corpus(small).population)

            def peer(splits=splits):
                rows = np.array(pool.map(peer_features.angle2, files))
                for split in splits:
                    peer_models.cell(peer_models.grnn_scores, rows, rows, split, len(split.writers) * 3 // 4)

            work = f"{len(files)} images, angle2, {repeats} split(s)"
            bench.versus(work, lambda small=small: _first_row(small), {"OpenCV and NumPy": peer})


def skilled(bench):
    """The default method from files to result. The peer is another method: gradient histograms and an SVM a writer."""
    plan, eers = _plan(bench, experiment="skilled", method="strokes", reference_curve=[], **bench.references), {}
    splits = _splits(plan, _corpus(plan).population)

    def ours():
        eers["ours"] = _first_row(plan).measures.eer_skilled_pct

    def peer():
        rows = np.array(pool.map(peer_features.gradients, bench.files))
        eers["peer"] = 100 * np.mean(pool.starmap(peer_models.svm_eer, [(rows, split) for split in splits]))

    with peer_pool(bench.files) as pool:
        replace(bench, rounds=1).versus(f"{len(bench.files)} images, 10 splits", ours, {"an SVM a writer": peer})
    print("skilled EER: ours {ours:.2f}%, the peer's {peer:.2f}%".format(**eers))


@contextmanager
def _busy_cores():
    spinners = [subprocess.Popen([sys.executable, "-c", "while True: pass"]) for _ in range(thread_count())]
    try:
        yield
    finally:
        for spinner in spinners:
            spinner.kill()
            spinner.wait()


def shared(bench):
    """From stored features, while another process spins on each core."""
    skilled = {"experiment": "skilled", "repeats": 2, "reference_curve": [], **bench.references}
    for work, own in {"21 cells": {}, "experiment=skilled, 2 splits": skilled}.items():
        keys = bench.keys | own | {"cache": True}
        with _busy_cores():
            one_thread = {"threads=1": lambda keys=keys: sigtorch.evaluate(threads=1, **keys)}
            bench.versus(work, lambda keys=keys: sigtorch.evaluate(**keys), one_thread)
