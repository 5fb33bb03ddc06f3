import shutil

import numpy as np
import pytest
import torch

from sigtorch.launching import CONF
from sigtorch.reporting.folder import claimed
from tests.scans import QUICK

OPTIONS = [
    f"{path.parent.name}={path.stem}" for axis in ("features", "classifier") for path in sorted(CONF.glob(f"{axis}/*"))
]


@pytest.mark.draws
def test_the_demo_runs_every_cell_and_says_it_is_synthetic(sweep, capsys):
    run = sweep("data.synthetic.writers=8")
    assert len({(row["features"], row["protocol"]) for row in run.rows}) == 21
    assert {row["dataset"] for row in run.rows} == {run.record["dataset"]} == {"synthetic"}
    assert 0 < max(float(row["eer_random_pct"]) for row in run.rows) < 25
    assert all(row["far_unseen_pct"] and row["eer_skilled_pct"] for row in run.rows)
    assert run.record["found"] == {"writers": 8, "genuine": 320, "forged": 64}
    assert not any(cue["leaks"] for cue in run.record["trivia"])
    assert "tensorboard --logdir" in capsys.readouterr().out
    assert all("synthetic" in (run.out / name).read_text() for name in ("report.html", "results.md", "results.tex"))


@pytest.mark.parametrize("option", [option for option in OPTIONS if "backbone" not in option])
def test_every_config_runs(evaluate, option):
    axis, name = option.split("=")
    other = {"classifier": "grnn"} if axis == "features" else {"features": "strokes"}
    (row,) = evaluate(protocol="tata", **other, **{axis: name}).rows
    assert row[axis] == name
    assert row["mer_pct"] < 50
    assert row["rank1_pct"] > 35


@pytest.mark.draws
def test_fannas_shows_two_databases_beside_the_paper(sweep, scans, capsys):
    run = sweep("experiment=fannas", "data.synthetic.writers=10", f"data.compare={scans}", "repeats=2")
    cells = [(row["dataset"], row["writers"], row["genuine_tests"]) for row in run.rows if row["features"] == "angle2"]
    assert cells == [
        ("synthetic", "5", "25"),
        ("synthetic", "10", "50"),
        (scans.name, "5", "25"),
        (scans.name, "6", "30"),
    ]
    shown = capsys.readouterr().out
    assert all(text in shown for text in ("Case study 1", "Case study 2", "Case study 3", "other, private data"))


def test_how_it_runs_changes_no_measure(sweep, scans, tmp_path):
    cell = f"data.root={scans}", "features=global+grid+texture", "protocol=tata"
    expected = sweep(*cell).measures
    for number, change in enumerate(["batch_size=5", "threads=1", "cache=false"]):
        assert sweep(*cell, change, f"cache_dir={tmp_path}/{number}").measures == expected, change


def test_conv_thinning_gives_the_same_results(sweep, scans):
    cell = f"data.root={scans}", "features=grid", "protocol=tata", "width=96"
    conv = sweep(*cell, "thinning.engine=conv")
    assert conv.measures == sweep(*cell).measures
    assert conv.record["kernels"]["thinning"] == "conv"


@pytest.mark.parametrize(
    ("overrides", "cause"),
    [
        (["data.root=/no/such/folder"], "/no/such/folder does not exist"),
        (["protocol=holdout", "references=40"], "Too few samples for protocol holdout"),
        (["protocol=given"], "split column"),
        (["device=cuda:99"], "CUDA GPU"),
        (["data.root="], "data.root is empty"),
        (["classifier=matcher"], "needs features=strokes"),
        (["device=tpu"], "device must be"),
        (["repeats=0"], "repeats must be"),
        (["writers=9"], "writers=9"),
        (["quantisation.vectors=rows"], "quantisation.vectors must be"),
        (["classifier=grnn", "grnn.sigma=-1"], "grnn.sigma must be"),
        (["+classifier._target_=no.Such"], "no.Such"),
        (["refrences=3"], "Did you mean references?"),
        (["+refrences=3"], "Did you mean references?"),
        (["-m", "+data.patern=x"], "Did you mean data.pattern?"),
        (["experiment=skiled"], "experiment/skiled"),
        (["width=100000"], "width must be"),
        (["writers=[]"], "writers"),
        (["matcher.threshold=abc"], "matcher.threshold must be a finite number"),
        (["seed=nan"], "seed must be"),
        (["frames=3"], "frames is a section"),
        (["data=foo"], "data"),
        (["method=nothing.sig"], "method must be one of strokes, azzopardi, fannas"),
        (["data.root=${x}"], "'x' not found"),
        (["out=null"], "out must name a folder"),
    ],
)
def test_mistakes_get_a_short_message(refusal, scans, overrides, cause):
    assert cause in refusal(f"data.root={scans}", *overrides)


def test_an_empty_folder_is_named(refusal, tmp_path):
    assert f"{tmp_path} holds no images" in refusal(f"data.root={tmp_path}")


def test_a_finished_or_busy_folder_is_refused(sweep, refusal, scans, tmp_path):
    with claimed(tmp_path):
        assert "Another run" in refusal(f"data.root={scans}", *QUICK, out=tmp_path)
    before = sweep(f"data.root={scans}", *QUICK, out=tmp_path).rows
    for mode in ([], ["-m"]):
        assert "finished run" in refusal(*mode, f"data.root={scans}", "seed=1", out=tmp_path)
    assert (tmp_path / "results.csv").read_text().count("\n") == len(before) + 1


def test_a_users_own_file_is_not_overwritten(refusal, scans, tmp_path):
    (tmp_path / "results.tex").write_text("mine")
    assert "results.tex would be overwritten" in refusal(f"data.root={scans}", *QUICK, out=tmp_path)


def test_one_writer_is_a_hint_to_write_a_manifest(refusal, scans):
    assert "path,writer,kind" in refusal(f"data.root={scans}/001")


@pytest.mark.parametrize("name", ["подписи (2), it's 署名", "${x} caf\udce9"], ids=["scripts", "not text"])
@pytest.mark.draws
def test_paths_may_hold_anything(sweep, scans, tmp_path, name):
    shutil.copytree(scans, tmp_path / name)
    assert sweep(f"data.root={tmp_path}/{name}", *QUICK, out=tmp_path / "résultats [1]").rows


def test_a_pattern_survives_the_command_line(sweep, scans):
    assert sweep(f"data.root={scans}", "data.pattern={writer}/{kind}/{*}.png", *QUICK).record["found"]["forged"] == 24


def test_the_reference_curve_has_the_rows_own_tests(evaluate):
    result = evaluate(features="angle8", references=3, tests=2, repeats=2, reference_curve=[3])
    assert result.studies[0].by_references[0].eer_pct == pytest.approx(result.rows[0]["eer_skilled_pct"])


@pytest.mark.draws
def test_embeddings_are_evaluated_directly(sweep, tmp_path):
    random, writers, forged = np.random.default_rng(0), np.repeat(range(5), 20), np.tile(np.arange(20) >= 15, 5)
    features = random.normal(size=(5, 32))[writers] + random.normal(size=(100, 32)) * (0.2 + forged[:, None])
    np.savez(tmp_path / "own.npz", features=features, y=writers, yforg=forged)
    (row,) = sweep("experiment=skilled", f"data.root={tmp_path}/own.npz", "references=5", "reference_curve=[1]").rows
    assert (row["features"], row["skilled_tests"], row["eer_skilled_pct"]) == ("embeddings", "25", "0")


def test_a_users_own_extractor_and_classifier(sweep, scans):
    own = "+features._target_=tests.plugins.Thumbnail", "+classifier._target_=tests.plugins.NearestMean"
    (row,) = sweep("experiment=skilled", f"data.root={scans}", "references=5", "repeats=1", *own).rows
    assert (row["features"], row["classifier"]) == ("Thumbnail", "NearestMean")
    assert float(row["rank1_pct"]) > 80


def test_the_backbone_example_takes_local_weights(sweep, refusal, scans, tmp_path):
    from torchvision.models import resnet18

    torch.manual_seed(0)
    torch.save(resnet18().state_dict(), tmp_path / "weights.pt")
    cell = f"data.root={scans}", "features=backbone", "classifier=ridge", "protocol=holdout", "references=6"
    (row,) = sweep(*cell, f"backbone.weights={tmp_path}/weights.pt", "backbone.stage=layer1").rows
    assert float(row["rank1_pct"]) > 80
    assert "missing.pt cannot be loaded" in refusal(*cell, "backbone.weights=missing.pt")


def test_real_scans_are_verified_and_their_leak_is_found(sweep, public):
    run = sweep(f"data.root={public}/cedar", "features=global+grid", "protocol=holdout", "references=15", "repeats=3")
    assert float(run.rows[0]["eer_random_pct"]) < 2.5
    assert "paper level" in {cue["name"] for cue in run.record["trivia"] if cue["leaks"]}


@pytest.mark.draws
def test_the_skilled_method_leads_its_experiment(sweep, scans):
    run = sweep("experiment=skilled", f"data.root={scans}", "references=6", "repeats=2", "reference_curve=[1,6,12]")
    ours, papers = run.rows
    assert (ours["features"], papers["features"]) == ("strokes", "global+grid")
    assert float(ours["eer_skilled_pct"]) < float(papers["eer_skilled_pct"])
    curve = {row["references"]: row["eer_pct"] for row in run.table("references.csv")}
    assert (list(curve), curve["6"]) == (["1", "6"], ours["eer_skilled_pct"])
    assert (run.out / "figures/references.png").exists()


@pytest.mark.draws
def test_one_reference_is_enough(sweep, scans):
    ours, papers = sweep(
        "experiment=skilled", f"data.root={scans}", "references=1", "repeats=1", "reference_curve=[]"
    ).rows
    assert float(ours["eer_random_pct"]) < 5
    assert (bool(ours["mer_pct"]), bool(papers["eer_skilled_pct"]), papers["mer_pct"]) == (True, True, "")
