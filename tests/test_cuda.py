"""Whole runs on a GPU against the CPU: on a real one where there is one, and otherwise on the simulated device."""

import numpy as np
import pytest
import torch

from sigtorch import Bank
from sigtorch.cli import main
from sigtorch.data.load import load_dataset
from sigtorch.extraction.streaming import extract, features_of
from sigtorch.extraction.work import Options
from sigtorch.features.backbone import Backbone
from sigtorch.imaging.batch import Batch
from sigtorch.kernels.backend import Backend
from sigtorch.launching.methods import make_method
from tests.scans import CPU, ink, write_scans
from tests.simulated_cuda import gpu, simulated
from tests.stand_ins import stand_ins

# Each is cut down to a few cells, which between them still run all of its features, classifiers and protocols.
EXPERIMENTS = {
    "azzopardi": {"features": "global+grid+texture"},
    "fannas": {"writers": "all", "references": 3, "tests": 2},
    "skilled": {"references": 3, "reference_curve": [1]},
    "pairs": {},
    "robustness": {"references": 3, "tests": 1, "forgeries": 1, "conditions": ["pen", "tilt", "noise", "box"]},
}
SKILLED = {"experiment": "skilled", "references": 3, "reference_curve": []}


@pytest.fixture(scope="module")
def few(tmp_path_factory):
    return write_scans(tmp_path_factory.mktemp("few"), writers=4, genuine=8, forged=2)


@pytest.fixture
def run(evaluate, few):
    """Nothing is taken from the store, whose features would spare the device its work."""
    return lambda device, root=few, **keys: evaluate(root, device=device, cache=False, **{"repeats": 1} | keys)


def assert_alike(found, expected):
    assert len(found.rows) == len(expected.rows) > 0
    for ours, theirs in zip(found.scores, expected.scores, strict=True):
        assert ours["probe"].tolist() == theirs["probe"].tolist()
        assert ours["score"] == pytest.approx(theirs["score"], abs=1e-4 * float(np.ptp(theirs["score"])))
    for ours, theirs in zip(found.rows, expected.rows, strict=True):
        rates = [name for name, value in theirs.items() if name.endswith("_pct") and isinstance(value, float)]
        assert {name: ours[name] for name in rates} == pytest.approx(
            {name: theirs[name] for name in rates}, abs=0.01, nan_ok=True
        )


@pytest.mark.parametrize("experiment", EXPERIMENTS)
def test_an_experiment_gives_the_cpus_results_whatever_tf32_is_set_to(run, experiment):
    keys = {"experiment": experiment, **EXPERIMENTS[experiment]}
    with gpu(tf32=False) as device:
        exact = run(device, **keys)
    with gpu(tf32=True) as device:
        rounding = run(device, **keys)
    assert_alike(exact, run("cpu", **keys))
    assert [own["score"].tolist() for own in rounding.scores] == [own["score"].tolist() for own in exact.scores]


def test_real_scans_give_the_cpus_results(run, public, tmp_path):
    samples = load_dataset(public / "cedar").samples
    lines = ["path,writer,kind"]
    for writer in sorted({sample.writer for sample in samples})[:3]:
        for kind, count in (("genuine", 6), ("skilled", 2)):
            own = [sample for sample in samples if (sample.writer, sample.kind) == (writer, kind)]
            lines += [f"{sample.source.path},{writer},{kind}" for sample in own[:count]]
    (tmp_path / "manifest.csv").write_text("\n".join(lines))
    with gpu(tf32=True) as device:
        found = run(device, tmp_path / "manifest.csv", **SKILLED)
    assert_alike(found, run("cpu", tmp_path / "manifest.csv", **SKILLED))


def test_running_out_of_memory_changes_no_result(run, monkeypatch):
    monkeypatch.setattr("sigtorch.experiments.study.load_kernels", lambda *_: None)  # its one scan can't be halved
    expected = run("cpu", **SKILLED)
    for stage, after in (("extract", 100), ("evaluate", 0), ("evaluate", 60)):
        with simulated() as log:
            log.run_out_of_memory(stage, after=after)
            found = run("cuda:1", **SKILLED)
        assert log.count("out_of_memory", stage) == 1
        assert_alike(found, expected)


@pytest.mark.parametrize("method", [None, "azzopardi", "fannas"])
def test_a_bank_enrolled_on_a_gpu_decides_as_on_the_cpu(few, tmp_path, method):
    writers = {folder.name: sorted(folder.glob("genuine/*"))[:4] for folder in sorted(few.iterdir())}
    probes = [few / "001/genuine/07.png", few / "001/forged/08.png", few / "002/genuine/07.png"]

    def answers(bank):
        verdicts, identities = bank.verify_many("001", probes), bank.identify_many(probes)
        decisions = [*map(bool, verdicts), *(identity.writer for identity in identities)]
        return decisions, [bank.threshold, *(verdict.score for verdict in verdicts)]

    with gpu(tf32=True) as device:
        Bank.enrol(writers, method=method, device=device).save(tmp_path / "bank.sig")
        decisions, scores = answers(Bank.load(tmp_path / "bank.sig", device=device))
    expected = answers(Bank.enrol(writers, method=method, device="cpu"))
    assert (decisions, scores) == (expected[0], pytest.approx(expected[1], rel=1e-4, abs=1e-4))


@pytest.mark.parametrize("keys", [{"features": "global+grid+texture"}, {}, {"classifier": "matcher"}], ids=str)
def test_a_batch_takes_under_256_launches_and_at_most_5_waits(few, keys):
    """Neither count depends on a batch's size up to 512, so a few scans stand for 256."""
    requests = make_method(**keys).requests
    expected = extract(load_dataset(few).samples[:6], requests, Options(backend=CPU))
    counts = []
    with simulated(tf32=True) as log:
        options = Options(backend=Backend.choose("cuda:1"))
        for size in (1, 2, 6):  # the first also uploads the constants
            log.clear()
            tables = features_of([expected.inks[index] for index in range(size)], requests, options).tables
            counts.append((log.count("launch"), log.count("blocking")))
    assert counts[1] == counts[2] and counts[2][0] < 256 and counts[2][1] <= 5
    assert all((tables[name] == table).all() for name, table in expected.tables.items())


def test_the_plain_forms_give_the_same_features_on_a_gpu():
    inks = [ink(1)[::3, ::3], ink(2).T[::4, ::3]]
    requests = [*make_method(features="global+grid+texture", width=96).requests, *make_method().requests]
    with gpu(tf32=True) as device:
        batch = Batch(inks, Backend.choose(device, kernels="torch"))
        found = [request.extractor(batch).cpu().numpy() for request in requests]
    for rows, request in zip(found, requests, strict=True):
        assert (rows == request.extractor(Batch(inks, CPU)).numpy()).all(), request.name


def test_the_backbone_gets_whole_batches_and_ignores_tf32(tmp_path):
    from torchvision.models import resnet18

    torch.save(resnet18().state_dict(), tmp_path / "weights.pt")
    backbone = Backbone(model="resnet18", weights=str(tmp_path / "weights.pt"), stage="layer1", height=16, width=32)
    inks, sizes = [ink(1), ink(2), ink(3)], []
    with torch.no_grad():
        expected = backbone(Batch(inks, CPU)).numpy()
        backbone.network.register_forward_pre_hook(lambda _, images: sizes.append(len(images[0])))
        with gpu(tf32=True) as device:
            found = backbone(Batch(inks, Backend.choose(device))).cpu().numpy()
    assert len(sizes) == 1
    assert found == pytest.approx(expected, abs=1e-6)


def test_the_check_command_passes_a_sound_gpu(few, capsys):
    with gpu() as device:
        assert main(["check", str(few), "--device", device, "--scans", "8"]) == 0
    assert "All agree" in capsys.readouterr().out


def test_the_check_command_finds_a_faulty_kernel(few, capsys, monkeypatch):
    with simulated():
        monkeypatch.setitem(stand_ins(), "join_kernel", lambda *_, **__: None)
        assert main(["check", str(few), "--scans", "6"]) == 1
    assert "DIFFERENT: global" in capsys.readouterr().out


def test_the_check_command_names_what_it_cannot_use(few, capsys):
    for arguments, reason in (([few / "001"], "001"), ([few / "missing"], "missing"), (["--scans", 2], "--scans")):
        with pytest.raises(SystemExit, match="2"):
            main(["check", "--device", "cpu", *map(str, arguments)])
        assert reason in capsys.readouterr().err
