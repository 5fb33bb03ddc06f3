"""Each experiment beside its peer, on all cores."""

from dataclasses import replace
from itertools import combinations

import numpy as np

from sigtorch import Bank
from sigtorch.data.load import load_dataset
from sigtorch.data.samples import Kind
from sigtorch.enrolment.presets import PRESETS
from sigtorch.evaluation.grid import Grid
from sigtorch.evaluation.population import Population
from sigtorch.evaluation.protocols import FrameProtocol, Holdout, Rules, make_split
from sigtorch.evaluation.results import Cell
from sigtorch.evaluation.study import features_for
from sigtorch.extraction.pipeline import Options
from sigtorch.extraction.screening import screen
from sigtorch.features.angle import AngleFeatures
from sigtorch.features.texture import TextureFeatures
from sigtorch.methods import FeatureKind
from sigtorch.models.coding import Quantiser
from sigtorch.models.matcher import Matcher
from tests.benchmarks import peer_features, peer_models
from tests.benchmarks.extraction import peer_pool


def make_grid(bench, dataset, cells, repeats=1):
    extracted = features_for(dataset, cells, Options(backend=bench.backend), lambda count: None)
    population = Population.of(dataset, extracted, screen(dataset.samples, extracted).kept)
    return Grid(population, extracted.tables, Rules(repeats=repeats), bench.backend.device)


def _splits(grid, protocol):
    return [make_split(grid.population, protocol, None, seed=0, repeat=repeat) for repeat in range(grid.rules.repeats)]


def _genuine(dataset):
    writers = {}
    for sample in dataset.samples:
        if sample.kind == Kind.GENUINE:
            writers.setdefault(sample.writer, []).append(sample)
    return writers


def azzopardi(bench):
    """21 cells from features."""
    kinds = *PRESETS["azzopardi"].features, FeatureKind("texture", TextureFeatures(), Quantiser())
    methods = [
        replace(PRESETS["azzopardi"], features=chosen) for size in (1, 2, 3) for chosen in combinations(kinds, size)
    ]
    shares = {"tntn": (0.64, 0, False), "tata": (0.64, 0.6, True), "tnta": (0.6, 0, True)}
    protocols = [
        FrameProtocol(name=name, train_free=a, train_framed=b, test_framed=c) for name, (a, b, c) in shares.items()
    ]
    cells = [Cell(method, protocol) for method in methods for protocol in protocols]
    grid = make_grid(bench, load_dataset(bench.root), cells)
    tables = {name: table for (name, _), table in grid.tables.items()}
    splits, names = [_splits(grid, p)[0] for p in protocols], [method.features_name.split("+") for method in methods]
    peer = {"scikit-learn and NumPy": lambda: peer_models.rbfnn_cells(tables, splits, names)}
    bench.versus("21 cells", lambda: grid.evaluate(cells), peer)


def fannas(bench):
    """The second paper's largest case, from files to result."""
    dataset = load_dataset(bench.root)
    dataset = replace(dataset, samples=[s for own in list(_genuine(dataset).values())[:30] for s in own[:10]])
    method = replace(PRESETS["fannas"], features=(FeatureKind("angle2", AngleFeatures(block=2)),))
    cells, files = [Cell(method, Holdout(name="holdout", references=5))], [s.source.path for s in dataset.samples]
    with peer_pool(files) as pool:
        for repeats in (1, 10):
            splits = _splits(make_grid(bench, dataset, cells, repeats), cells[0].protocol)

            def peer(splits=splits):
                rows = np.array(pool.map(peer_features.angle2, files))
                return [
                    peer_models.cell(peer_models.grnn_scores, rows, rows, s, len(s.writers) * 3 // 4) for s in splits
                ]

            def ours(repeats=repeats):
                return make_grid(bench, dataset, cells, repeats).evaluate(cells)

            bench.versus(f"{len(files)} images, angle2, {repeats} split(s)", ours, {"OpenCV and NumPy": peer})


def skilled(bench):
    """The skilled method from files to result. The peer is another method: gradient histograms and an SVM a writer."""
    dataset, eers = load_dataset(bench.root), {}
    files, cells = (
        [sample.source.path for sample in dataset.samples],
        [Cell(PRESETS["strokes"], Holdout(name="holdout", references=12))],
    )
    splits = _splits(make_grid(bench, dataset, cells, 10), cells[0].protocol)

    def ours():
        fresh = [replace(cells[0], method=replace(cells[0].method, classifier=Matcher(remember_pairs=1_500_000)))]
        eers["ours"] = make_grid(bench, dataset, fresh, 10).evaluate(fresh)[0].mean.measures.eer_skilled_pct

    def peer():
        rows = np.array(pool.map(peer_features.gradients, files))
        eers["peer"] = 100 * np.mean(pool.starmap(peer_models.svm_eer, [(rows, split) for split in splits]))

    with peer_pool(files) as pool:
        replace(bench, rounds=1).versus(f"{len(files)} images, 10 splits", ours, {"an SVM a writer": peer})
    print("skilled EER: ours {ours:.2f}%, the peer's {peer:.2f}%".format(**eers))


def verify(bench):
    """One signature, from its file, with a loaded model of 12 references a writer."""
    writers = {name: [sample.source.path for sample in own] for name, own in _genuine(load_dataset(bench.root)).items()}
    for method in PRESETS:
        bank = Bank.enrol(
            {name: paths[:12] for name, paths in writers.items()}, method=method, device=str(bench.backend.device)
        )
        claims = [(name, paths[-1]) for name, paths in writers.items()][:50]
        work = f"verify, {method}, {len(writers)} writers"
        bench.versus(
            work, lambda bank=bank, claims=claims: [bank.verify(*claim) for claim in claims], {}, each=len(claims)
        )
