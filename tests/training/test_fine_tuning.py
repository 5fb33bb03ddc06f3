from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy.spatial.distance import cdist
from sklearn.metrics import roc_auc_score
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from sigtorch.errors import SigtorchError
from sigtorch.extraction.work import Options
from sigtorch.features.encoder import canvases_of, points
from sigtorch.imaging.batch import Batch
from sigtorch.kernels.backend import Backend
from sigtorch.kernels.matching import DEPTH, STEP, UNIT
from sigtorch.training import augmentation, objective
from sigtorch.training.episodes import GENUINE, Episodes, held_out
from sigtorch.training.fine_tuning import fine_tune
from sigtorch.training.learner import Learner, choose_precision
from sigtorch.training.start import pretrained_weights, standardised
from tests.scans import CPU, ink
from tests.simulated_cuda import gpu


def same(first, second):
    return all(np.array_equal(values, second.weights[name]) for name, values in first.weights.items())


def test_resuming_changes_nothing(development, settings, tmp_path):
    counts = []

    def interrupt_in_step_three(count):
        counts.append(count)
        if counts == [0, 1, 1, 1]:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        fine_tune(development, settings, folder=tmp_path, advance=interrupt_in_step_three)
    resumed = fine_tune(development, settings, folder=tmp_path, advance=counts.append)
    assert counts[4:] == [2, 1, 1]
    assert same(resumed, fine_tune(development, settings))
    assert [point.step for point in EventAccumulator(str(tmp_path)).Reload().Scalars("loss/held_out")] == [2, 4]
    assert (tmp_path / "checkpoint.pt").stat().st_mode & 0o077 == 0

    with pytest.raises(SigtorchError, match=r"checkpoint\.pt is from a run with other"):
        fine_tune(replace(development, seed=1), settings, folder=tmp_path)
    (tmp_path / "checkpoint.pt").write_bytes(b"PK")
    with pytest.raises(SigtorchError, match=r"checkpoint\.pt is damaged"):
        fine_tune(development, settings, folder=tmp_path)


def test_held_out_writers_teach_nothing(development, settings):
    held, brief = held_out(development), replace(settings, steps=2, batch_writers=2)
    assert len(set(development.writers[held])) == 2
    assert not set(development.writers[held]) & set(development.writers[~held])
    inks = [development.inks[0] if out else own for own, out in zip(development.inks, held, strict=True)]
    assert same(fine_tune(development, brief), fine_tune(replace(development, inks=inks), brief))


def test_other_writers_stand_in_for_missing_forgeries(development):
    some = development.subset(development.genuine | (development.writers > 0))
    rows = Episodes(some, np.ones(len(some), bool)).draw(6, np.random.default_rng(0))
    writers, genuine = some.writers[rows], some.genuine[rows]
    assert sorted(writers[:, 0]) == list(range(6))
    assert (genuine & (writers == writers[:, :1])).tolist() == [[True] * GENUINE + [False] * 3] * 6
    assert not genuine[writers[:, 0] > 0, GENUINE:].any()


def test_too_few_writers_are_refused(development, settings):
    with pytest.raises(SigtorchError, match="at least 6 writers"):
        fine_tune(development.subset(development.writers < 5), settings)


@pytest.mark.parametrize("precision", ["bfloat16", "float32"])
def test_steps_lower_the_loss(settings, precision):
    canvas = canvases_of(Batch([ink(1, index) for index in range(6)], CPU)).float()[:, 30:90, 60:180]
    start = standardised(pretrained_weights(settings.weights, 0), canvas)
    learner, cells = Learner(start, replace(settings, steps=6, precision=precision)), points(canvas)
    losses = [learner.step(canvas, cells, cells) for _ in range(6)]
    assert losses[-1] < losses[0] / 2


def test_divergence_is_an_error_and_is_not_saved(development, settings, tmp_path):
    with pytest.raises(SigtorchError, match="diverged"):
        fine_tune(development, replace(settings, learning_rate=1e30), folder=tmp_path)
    assert not (tmp_path / "checkpoint.pt").exists()


def test_distances_against_scipy():
    random = np.random.default_rng(0)
    looks, positions = random.normal(size=(12, 20, DEPTH)), random.uniform(0, 60, (12, 20, 2))
    genuine, forged = objective.pair_distances(torch.from_numpy(looks), torch.from_numpy(positions))
    looks /= np.linalg.norm(looks, axis=2, keepdims=True)
    located = np.concatenate([looks, positions * STEP / UNIT], 2)

    def one_way(source, target):
        costs = cdist(located[source, :: objective.SOURCE_STRIDE], located[target])
        apart = looks[source, :: objective.SOURCE_STRIDE] - looks[target, costs.argmin(1)]
        return (costs.min(1) + np.linalg.norm(apart, axis=1)).mean()

    for found, (first, second) in ((genuine[1, 0], (6, 7)), (forged[1, -1], (8, 11))):
        assert float(found) == pytest.approx(np.log((one_way(first, second) + one_way(second, first)) / 2), abs=1e-3)
    area = roc_auc_score([0] * 6 + [1] * 18, np.r_[genuine.flatten(), forged.flatten()])
    assert float(objective.misranked(genuine, forged)) == pytest.approx(1 - area)


def test_a_writer_shares_one_warp_and_tilts_are_undone_in_the_positions(monkeypatch):
    for name, value in {"TILTED_SHARE": 1, "BEND": 0, "SHIFT": 0}.items():
        monkeypatch.setattr(augmentation, name, value)
    line = torch.zeros(3, 6, 120, 240, dtype=torch.uint8)
    line[:, :, 59:61, 40:200] = 255
    _, cells, positions = augmentation.augment(line, np.random.default_rng(0), mirrored=0.5)
    tilted, level = (
        np.array([np.polyfit(p[:, 1], p[:, 0], 1)[0] for p in found.numpy()]) for found in (cells, positions)
    )
    assert tilted.reshape(3, 6).std(1).min() > 0.05
    assert level.reshape(3, 6).std(1).max() < 0.01
    assert level[::6].std() > 0.02


@pytest.mark.parametrize(("generation", "expected"), [(6, "float32"), (7, "float16"), (9, "bfloat16")])
def test_a_gpus_precision(monkeypatch, generation, expected):
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda device: (generation, 0))
    assert choose_precision("auto", torch.device("cuda")) == expected


def test_a_cpu_without_bfloat16_keeps_float32(monkeypatch):
    monkeypatch.setattr(torch.cpu, "_is_avx512_bf16_supported", lambda: False)
    assert choose_precision("auto", torch.device("cpu")) == "float32"


@pytest.mark.parametrize("precision", ["float32", "float16"])
def test_a_gpus_run_resumes_on_the_cpu(development, settings, tmp_path, precision):
    brief = replace(settings, steps=2, batch_writers=2)
    with gpu() as device:
        there = replace(development, options=Options(backend=Backend.choose(device)))
        encoder = fine_tune(there, replace(brief, precision=precision), folder=tmp_path)
    assert same(encoder, fine_tune(development, brief, folder=tmp_path))
    start = pretrained_weights(settings.weights, 0)["layer2.0.conv1.weight"]
    assert 0 < np.abs(encoder.weights["layer2.0.conv1.weight"] - start.numpy()).max() < 0.01
