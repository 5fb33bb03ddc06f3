"""The methods that a model can use, to and from plain settings. A file can name only the classes listed here."""

from dataclasses import asdict
from typing import Any

from sigtorch.features.angle import AngleFeatures
from sigtorch.features.global_shape import GlobalFeatures
from sigtorch.features.grid import GridFeatures
from sigtorch.features.strokes import StrokeFeatures
from sigtorch.methods import FeatureKind, Method
from sigtorch.models.coding import MinMax, Quantiser
from sigtorch.models.grnn import Grnn
from sigtorch.models.matcher import Matcher
from sigtorch.models.rbfnn import Rbfnn

PRESETS = {
    "strokes": Method((FeatureKind("strokes", StrokeFeatures()),), Matcher(), "matcher"),
    "azzopardi": Method(
        (FeatureKind("global", GlobalFeatures(), MinMax()), FeatureKind("grid", GridFeatures(), Quantiser())),
        Rbfnn(),
        "rbfnn",
    ),
    "fannas": Method((FeatureKind("angle2_smooth", AngleFeatures(block=2, smoothing=2.0)),), Grnn(), "grnn"),
}
_PARTS: dict[str, Any] = {
    "strokes": StrokeFeatures,
    "global": GlobalFeatures,
    "grid": GridFeatures,
    "angle": AngleFeatures,
    "minmax": MinMax,
    "quantiser": Quantiser,
    "matcher": Matcher,
    "rbfnn": Rbfnn,
    "grnn": Grnn,
}


def to_settings(method: Method) -> dict[str, Any]:
    def describe(part: Any) -> dict[str, Any]:
        return {"type": next(name for name, kind in _PARTS.items() if type(part) is kind)} | asdict(part)

    features = [
        {"name": kind.name, "extractor": describe(kind.extractor), "coding": kind.coding and describe(kind.coding)}
        for kind in method.features
    ]
    return {"features": features, "classifier": describe(method.classifier)}


def from_settings(settings: dict[str, Any]) -> Method:
    def build(part: dict[str, Any]) -> Any:
        return _PARTS[part["type"]](**{key: value for key, value in part.items() if key != "type"})

    features = [
        FeatureKind(kind["name"], build(kind["extractor"]), kind["coding"] and build(kind["coding"]))
        for kind in settings["features"]
    ]
    return Method(tuple(features), build(settings["classifier"]), settings["classifier"]["type"])
