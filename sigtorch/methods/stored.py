"""A method as JSON and arrays, and back. Stored text can name only the classes in `PARTS`, and plug-ins that the
caller names too, so opening a file never runs code of the file's choosing."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, fields, is_dataclass
from functools import partial
from pkgutil import resolve_name
from typing import Any

import numpy as np

from sigtorch.errors import SigtorchError, blaming
from sigtorch.imaging.ink import Cleaning
from sigtorch.methods.calibration import Calibration
from sigtorch.methods.method import Method
from sigtorch.methods.plugins import import_plugin, is_built_in, name_of
from sigtorch.methods.rows import FeatureKind
from sigtorch.seeding import seeded

# Files hold the names on the left, which therefore never change.
PARTS = {
    "global": "sigtorch.features.global_shape.GlobalFeatures",
    "grid": "sigtorch.features.grid.GridFeatures",
    "texture": "sigtorch.features.texture.TextureFeatures",
    "angle": "sigtorch.features.angle.AngleFeatures",
    "dct": "sigtorch.features.dct.DctFeatures",
    "strokes": "sigtorch.features.strokes.StrokeFeatures",
    "encoder": "sigtorch.features.encoder.Encoder",
    "minmax": "sigtorch.models.coding.MinMax",
    "quantiser": "sigtorch.models.coding.Quantiser",
    "pca": "sigtorch.models.coding.Pca",
    "without_patches": "sigtorch.models.matcher.WithoutPatches",
    "rbfnn": "sigtorch.models.rbfnn.Rbfnn",
    "grnn": "sigtorch.models.grnn.Grnn",
    "ridge": "sigtorch.models.ridge.KernelRidge",
    "distance": "sigtorch.models.distance.Distance",
    "matcher": "sigtorch.models.matcher.Matcher",
    "fusion": "sigtorch.models.fusion.Fusion",
    "fusion_weights": "sigtorch.models.fusion.weights.Weights",
    "fusion_regression": "sigtorch.models.fusion.weights.Regression",
    "fusion_metric": "sigtorch.models.fusion.metric.Metric",
}
BACKBONE = "sigtorch.features.backbone.Backbone"  # built as a plug-in is, but ours
# What format 1 left unsaid, since it had no choice.
FORMAT_1_SETTINGS: dict[str, dict[str, Any]] = {"strokes": {"upright": True}}
FORMAT_1_CLEANING = Cleaning(forms=False)

Json = dict[str, Any]
Arrays = dict[str, np.ndarray]


def describe(method: Method) -> tuple[Json, Arrays]:
    """The arrays' names all start with `method.`."""
    arrays: Arrays = {"method.seen": method.seen}
    features = [
        {
            "name": kind.name,
            "extractor": describe_part(kind.extractor, kind.settings, arrays),
            "coding": None if kind.coding is None else describe_part(kind.coding, kind.coding_settings, arrays),
        }
        for kind in method.features
    ]
    description = {
        "features": features,
        "classifier": describe_part(method.classifier, method.classifier_settings, arrays),
        "classifier_name": method.classifier_name,
        "cleaning": asdict(method.cleaning),
        "calibration": asdict(method.calibration),
        "seed": method.seed,
        "trained_on": method.trained_on,
    }
    return description, arrays


def describe_part(part: object, settings: Json | None, arrays: Arrays) -> Json:
    path = f"{type(part).__module__}.{type(part).__qualname__}"
    if not (is_built_in(part) and is_dataclass(part)):
        return {"plugin": settings["_target_"] if settings else name_of(part), "settings": settings}
    (name,) = (name for name, known in PARTS.items() if known == path)
    return {"type": name} | {f.name: _plain(getattr(part, f.name), arrays) for f in fields(part) if f.init}


def _plain(value: Any, arrays: Arrays) -> Any:
    if isinstance(value, np.ndarray):
        name = f"method.{len(arrays)}"
        arrays[name] = value.copy(order="C")
        return {"array": name}
    if isinstance(value, Mapping):
        return {"mapping": {key: _plain(item, arrays) for key, item in value.items()}}
    if isinstance(value, tuple | list):
        return [_plain(item, arrays) for item in value]
    return value if isinstance(value, str | int | float | None) else describe_part(value, None, arrays)


def rebuild(description: Json, arrays: Arrays, plugins: Sequence[object] = ()) -> Method:
    """`plugins` are the user's own parts that the method needs: dotted names, classes, functions or objects."""
    builder = _Builder(arrays, plugins, description["seed"])
    return Method(
        tuple(builder.kind(kind) for kind in description["features"]),
        builder.value(description["classifier"]),
        description["classifier_name"],
        classifier_settings=description["classifier"].get("settings"),
        cleaning=Cleaning(**description["cleaning"]),
        calibration=Calibration(**description["calibration"]),
        seed=description["seed"],
        seen=arrays["method.seen"],
        trained_on=description["trained_on"],
    )


def from_format_1(settings: Json) -> Method:
    """The method of a format 1 model file, in today's settings."""

    def completed(part: Json) -> Json:
        return FORMAT_1_SETTINGS.get(part["type"], {}) | part

    builder = _Builder({}, (), 0)
    features = tuple(builder.kind(kind | {"extractor": completed(kind["extractor"])}) for kind in settings["features"])
    classifier = completed(settings["classifier"])
    return Method(features, builder.value(classifier), classifier["type"], cleaning=FORMAT_1_CLEANING)


class _Builder:
    def __init__(self, arrays: Arrays, plugins: Sequence[object], seed: int) -> None:
        self._arrays, self._seed = arrays, seed
        self._plugins = [import_plugin(plugin) if isinstance(plugin, str) else plugin for plugin in plugins]

    def kind(self, kind: Json) -> FeatureKind:
        extractor, coding = kind["extractor"], kind["coding"]
        recipes = extractor.get("settings"), coding and coding.get("settings")
        return FeatureKind(kind["name"], self.value(extractor), self.value(coding), *recipes)

    def value(self, value: Any) -> Any:
        if isinstance(value, list):
            return tuple(map(self.value, value))
        if not isinstance(value, dict):
            return value
        if "type" in value:
            if value["type"] not in PARTS:
                raise ValueError(f"its part {value['type']!r} is unknown, and may need a newer sigtorch")
            settings = {key: self.value(item) for key, item in value.items() if key != "type"}
            return resolve_name(PARTS[value["type"]])(**settings)
        if "array" in value:
            return self._arrays[value["array"]]
        if "mapping" in value:
            return {key: self.value(item) for key, item in value["mapping"].items()}
        with blaming(f"plug-in {value['plugin']}"), seeded(self._seed):
            return self._plugin(value["plugin"], value["settings"])

    def _plugin(self, target: str, settings: Json | None) -> Any:
        """An object is used as it is given, and in turn if there are several. A class is built as the file says."""
        named = self._named(target)
        if not (isinstance(named, type) or hasattr(named, "__code__")):
            self._plugins = [plugin for plugin in self._plugins if plugin is not named] + [named]
            return named
        if settings is None:
            return named() if isinstance(named, type) else named
        options = {key: self._argument(item) for key, item in settings.items() if not key.startswith("_")}
        call = partial(named, *self._argument(settings.get("_args_", [])), **options)
        return call if settings.get("_partial_") else call()

    def _argument(self, value: Any) -> Any:
        if isinstance(value, list):
            return list(map(self._argument, value))
        if not isinstance(value, dict):
            return value
        if "_target_" in value:
            return self._plugin(value["_target_"], value)
        return {key: self._argument(item) for key, item in value.items()}

    def _named(self, target: str) -> Any:
        if target == BACKBONE or target in PARTS.values():
            return resolve_name(target)
        for plugin in self._plugins:
            if name_of(plugin) == target.rpartition(".")[2]:
                return plugin
        raise SigtorchError(
            f"This method needs the plug-in {target}, and sigtorch runs no code that only a file names. "
            f"If you trust it, name it yourself: --plugin {target if '.' in target else f'MODULE.{target}'} "
            "on the command line, or plugins=[...] in Python."
        )
