"""Settings to methods. The built-in ones are declared in conf/, once, and a user's own come as settings or objects."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import Any, NoReturn

from omegaconf import DictConfig

from sigtorch.errors import SigtorchError
from sigtorch.experiments.corpus import EMBEDDINGS
from sigtorch.imaging.ink import Cleaning
from sigtorch.launching.config import as_list, compose, hydra_errors
from sigtorch.launching.parts import Settings, build, idle_settings, option, resolved
from sigtorch.methods import Calibration, FeatureKind, Method
from sigtorch.methods.files import load_method
from sigtorch.methods.plugins import name_of
from sigtorch.methods.rows import Memo
from sigtorch.models.coding import Pca

DEFAULT_METHOD = "strokes"


@dataclass(frozen=True)
class Own:
    """What a caller gave as Python objects, which a config cannot hold. Extractors are keyed by name."""

    features: Mapping[str, Any] = field(default_factory=dict)
    classifier: Any = None
    method: Method | None = None
    plugins: Sequence[object] = ()  # those that a method's file needs

    @staticmethod
    def take_from(keys: dict[str, Any]) -> "Own":
        """Removes the objects from `keys`, and leaves the names."""
        features, classifier, method = keys.get("features"), keys.get("classifier"), keys.get("method")
        if not isinstance(features, Mapping):
            listed = features if isinstance(features, list | tuple) else [] if features is None else [features]
            names = [item for item in listed if isinstance(item, str)]
            features = _by_name([item for item in listed if not isinstance(item, str)])
        else:
            names = []
        keys["features"] = names or None
        return Own(
            features,
            None if isinstance(classifier, str | None) else keys.pop("classifier"),
            keys.pop("method") if isinstance(method, Method) else None,
            keys.pop("plugins", ()),
        )


def _by_name(extractors: Sequence[Any]) -> dict[str, Any]:
    names = [name_of(extractor) for extractor in extractors]
    numbered = [f"{name}{at + 1}" if names.count(name) > 1 else name for at, name in enumerate(names)]
    return dict(zip(numbered, extractors, strict=True))


def make_method(
    method: str | os.PathLike[str] | Method | None = None, overrides: Sequence[str] = (), **keys: Any
) -> Method:
    """One method, by name or file, with any of the sweep's settings: as `key=value` text, or as Python values."""
    keys["method"] = method
    own = Own.take_from(keys)
    with hydra_errors():
        config = compose(overrides, keys)
        methods = MethodMaker(config, own).chosen({"method": [DEFAULT_METHOD]}, "ridge")
    if len(methods) != 1:
        raise SigtorchError(f"method must name one method; got {method!r}")
    if idle := idle_settings(config, methods):
        raise SigtorchError(idle[0])
    return methods[0]


@dataclass(frozen=True, eq=False)
class _Classifier:
    classifier: Any
    name: str
    settings: Settings | None


class MethodMaker:
    """Each part is built once, so methods from one maker share their features, which are extracted and coded once.

    A `group` is an entry of an experiment's cells. `stand_in` names the classifier for features that the group's own
    cannot read.
    """

    def __init__(self, config: DictConfig, own: Own) -> None:
        self._config, self._own, self._made = config, own, Memo()

    def declared(self, group: Mapping[str, Any], stand_in: str) -> list[Method]:
        return [self._method(self._kinds(f), self._classifier(c), stand_in) for f, c in self._declarations(group)]

    def chosen(self, group: Mapping[str, Any], stand_in: str) -> list[Method]:
        """The group's methods, with the method, features or classifier that the user chose put in."""
        features, classifier = self._chosen_kinds, self._chosen_classifier

        def filled(declared: Mapping[str, Any]) -> list[Method]:
            return [
                self._method(
                    features or self._kinds(f), classifier or self._classifier(c), None if classifier else stand_in
                )
                for f, c in self._declarations(declared)
            ]

        def whole(method: Method) -> Method:
            if features or classifier:
                raise SigtorchError("A trained method keeps its features and classifier: choose either it, or them.")
            return method

        methods = [whole(self._own.method)] if self._own.method else []
        for name in map(str, as_list(self._config.method)):
            methods += filled({"method": [name]}) if name in self._config.methods else [whole(self._from_file(name))]
        return methods or filled(group)

    def _declarations(self, group: Mapping[str, Any]) -> list[tuple[str, str]]:
        if "method" not in group:
            return list(product(group["features"], group["classifier"]))
        declared = [self._config.methods[name] for name in group["method"]]
        return [(method.features, method.classifier) for method in declared]

    def _from_file(self, name: str) -> Method:
        path = Path(name).expanduser()
        if not path.is_file():
            names = ", ".join(map(str, self._config.methods))
            raise SigtorchError(f"method must be one of {names}, or a file from `sigtorch train`; got {name!r}")
        return self._made.once(path, lambda: load_method(path, self._own.plugins))

    def _method(self, kinds: tuple[FeatureKind, ...], part: _Classifier, stand_in: str | None) -> Method:
        """A classifier that `reads` one extractor's rows gets them in the form that it names, and uncoded."""
        if reads := getattr(part.classifier, "reads", None):
            (first, *others) = kinds
            if others or type(first.extractor) is not type(reads):
                if stand_in is None:
                    raise SigtorchError(f"classifier={part.name} needs features=strokes. For others, try ridge.")
                return self._method(kinds, self._classifier(stand_in), None)
            kinds = (self._made.once((first, reads), lambda: FeatureKind(first.name, reads)),)
        config = self._config
        method = Method(
            kinds,
            part.classifier,
            part.name,
            classifier_settings=part.settings,
            cleaning=Cleaning(despeckle=config.despeckle, forms=config.forms),
            calibration=Calibration(folds=config.folds),
            seed=config.seed,
        )
        return self._made.setdefault((kinds, part), method)

    def _classifier(self, name: str) -> _Classifier:
        return self._built(option(self._config, "classifier", name))

    @cached_property
    def _chosen_classifier(self) -> _Classifier | None:
        if (own := self._own.classifier) is None:
            return (
                self._built(resolved(self._config.classifier, self._config)) if "classifier" in self._config else None
            )
        if isinstance(own, type) or not hasattr(own, "fit"):
            raise SigtorchError(f"classifier must be a name, or an object with a fit method; got {own!r}")
        return _Classifier(own, name_of(own), None)

    def _built(self, settings: Settings) -> _Classifier:
        recipe, seed = _without(settings, "name"), self._config.seed
        return self._made.once(
            repr(settings), lambda: _Classifier(build(recipe, "classifier", seed), _name(settings), recipe)
        )

    def _kinds(self, names: str) -> tuple[FeatureKind, ...]:
        if names == EMBEDDINGS:
            return (self._kind(EMBEDDINGS, _no_images),)
        parts = [option(self._config, "features", name) for name in names.split("+")]
        return tuple(self._kind(name, settings) for part in parts for name, settings in part.items())

    @cached_property
    def _chosen_kinds(self) -> tuple[FeatureKind, ...]:
        chosen = resolved(self._config.features, self._config) if "features" in self._config else {}
        if "_target_" in chosen:
            chosen = {_name(chosen): _without(chosen, "name")}
        return tuple(self._kind(name, given) for name, given in {**chosen, **self._own.features}.items())

    def _kind(self, name: str, given: Any) -> FeatureKind:
        def make() -> FeatureKind:
            kind, pca = _feature_kind(name, given, self._config.seed), self._config.pca
            return kind if pca is None else replace(kind, coding=Pca(components=pca, first=kind.coding))

        return self._made.once((name, repr(given) if isinstance(given, dict) else id(given)), make)


def _feature_kind(name: str, given: Any, seed: int) -> FeatureKind:
    if callable(given) and not isinstance(given, type):
        return FeatureKind(name, given)
    if not isinstance(given, dict):
        raise SigtorchError(f"features.{name} must be callable, or hold a _target_ and its settings; got {given!r}")
    recipe, coding = _without(given, "coding"), given.get("coding")
    extractor = build(recipe, f"features.{name}", seed)
    return FeatureKind(name, extractor, coding and build(coding, f"features.{name}.coding", seed), recipe, coding)


def _no_images(batch: object) -> NoReturn:
    raise SigtorchError("Embeddings can only be compared with other embeddings, not with scans")


def _name(settings: Settings) -> str:
    return str(settings.get("name") or settings["_target_"].rpartition(".")[2])


def _without(settings: Settings, key: str) -> Settings:
    return {name: value for name, value in settings.items() if name != key}
