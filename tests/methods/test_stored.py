import json
import sys

import numpy as np
import pytest

from sigtorch import SigtorchError
from sigtorch.launching import CONF
from sigtorch.launching.methods import make_method
from sigtorch.methods.files import load_method, save_method
from sigtorch.methods.stored import describe, rebuild
from tests.plugins import NearestMean, Thumbnail

CHOICES = [{axis: path.stem} for axis in ("features", "classifier") for path in sorted(CONF.glob(f"{axis}/*"))]
OWN = "+features._target_=tests.plugins.Thumbnail", "+features.size=5", "+classifier._target_=tests.plugins.NearestMean"


@pytest.mark.parametrize("choice", [c for c in CHOICES if c.get("features") != "backbone"] + [{"pca": 4}], ids=str)
def test_each_built_in_part_comes_back_from_a_file(tmp_path, choice):
    method = make_method("azzopardi" if "pca" in choice else None, width=200, despeckle=False, **choice)
    save_method(tmp_path / "mine.sig", method)
    (before, arrays), (after, loaded) = describe(method), describe(make_method(tmp_path / "mine.sig"))
    assert "plugin" not in json.dumps(before)
    assert after == before
    assert all(np.array_equal(loaded[name], values) for name, values in arrays.items())
    assert (tmp_path / "mine.sig").stat().st_mode & 0o077 == 0


def test_a_plug_in_is_built_only_when_its_user_names_it():
    stored = describe(make_method(None, OWN))
    with pytest.raises(SigtorchError, match=r"--plugin tests\.plugins\.NearestMean"):
        rebuild(*stored, [Thumbnail])
    method = rebuild(*stored, ["tests.plugins.Thumbnail", NearestMean])
    assert (method.features[0].extractor.size, type(method.classifier)) == (5, NearestMean)
    assert rebuild(*stored, [own := Thumbnail(5), NearestMean()]).features[0].extractor is own


def test_a_file_cannot_name_code_within_a_plug_ins_settings(tmp_path, monkeypatch):
    (tmp_path / "never_imported.py").write_text("def make(): return 5")
    monkeypatch.syspath_prepend(tmp_path)
    description, arrays = describe(make_method(None, OWN))
    description["features"][0]["extractor"]["settings"]["size"] = {"_target_": "never_imported.make"}
    with pytest.raises(SigtorchError, match=r"needs the plug-in never_imported\.make"):
        rebuild(description, arrays, [Thumbnail, NearestMean])
    assert "never_imported" not in sys.modules


@pytest.mark.parametrize("damage", [lambda b: b[:-9], lambda b: b.replace(b"384", b"385")])
def test_a_damaged_file_is_named(tmp_path, damage):
    save_method(tmp_path / "mine.sig", make_method("azzopardi"))
    (tmp_path / "mine.sig").write_bytes(damage((tmp_path / "mine.sig").read_bytes()))
    with pytest.raises(SigtorchError, match=r"mine\.sig is damaged"):
        load_method(tmp_path / "mine.sig")


def test_a_setting_of_another_classifier_is_not_dropped_silently(evaluate):
    with pytest.raises(SigtorchError, match=r"matcher\.threshold has no effect here"):
        make_method(None, ["matcher.threshold=0.2"])
    assert make_method(None, ["matcher.threshold=0.2", "classifier=matcher"]).classifier.threshold == 0.2
    assert "grnn.sigma has no effect" in evaluate(features="angle8", references=5, grnn={"sigma": 2}).notes[0]
