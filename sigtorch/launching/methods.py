"""Settings to methods. The built-in ones are declared in conf/, once, and a user's own come as settings or objects."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from pathlib import Path
from typing import Any, NoReturn

from hydra.errors import InstantiationException
from hydra.utils import instantiate
from omegaconf import DictConfig, OmegaConf

from sigtorch.errors import SigtorchError, describe_failure
from sigtorch.imaging.ink import Cleaning
from sigtorch.launching import CONF
from sigtorch.launching.config import as_list, compose, hydra_errors
from sigtorch.methods import Calibration, FeatureKind, Method
from sigtorch.methods.files import load_method
from sigtorch.methods.plugins import look_in_current_folder, name_of
from sigtorch.models.coding import Pca
from sigtorch.seeding import seeded

Settings = dict[str, Any]
DEFAULT_METHOD = "strokes"
EMBEDDINGS = "embeddings"  # the features that a data set brings with it, in place of images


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
        methods = MethodMaker(compose(overrides, keys), own).chosen({"method": [DEFAULT_METHOD]})
    if len(methods) != 1:
        raise SigtorchError(f"method must name one method; got {method!r}")
    return methods[0]


class MethodMaker:
    """Methods from one maker share their kinds of features, which are then extracted and coded once."""

    def __init__(self, config: DictConfig, own: Own) -> None:
        self._config, self._own = config, own
        self._kinds: dict[tuple[str, bool], FeatureKind] = {}

    def declared(self, group: Mapping[str, Any]) -> list[Method]:
        """The methods of one of an experiment's groups of cells."""
        return [self._method(self._named_kinds(f), self._named(c), group) for f, c in self._declarations(group)]

    def chosen(self, group: Mapping[str, Any]) -> list[Method]:
        """The same, with the method, features or classifier that the user chose put in."""
        features, classifier = self._chosen_kinds(), self._chosen_classifier()
        methods = [self._own.method] if self._own.method else []
        declarations = [] if methods or self._config.method else self._declarations(group)
        for name in map(str, as_list(self._config.method)):
            if name in self._config.methods:
                declarations += self._declarations({"method": [name]})
            else:
                methods.append(self._from_file(name))
        if methods and (features or classifier):
            raise SigtorchError("A trained method keeps its features and classifier: choose either it, or them.")
        return methods + [
            self._method(features or self._named_kinds(f), classifier or self._named(c), None if classifier else group)
            for f, c in declarations
        ]

    def _declarations(self, group: Mapping[str, Any]) -> list[tuple[str, str]]:
        if "method" not in group:
            return list(product(group["features"], group["classifier"]))
        return [
            (self._config.methods[name].features, self._config.methods[name].classifier) for name in group["method"]
        ]

    def _from_file(self, name: str) -> Method:
        path = Path(name).expanduser()
        if not path.is_file():
            names = ", ".join(map(str, self._config.methods))
            raise SigtorchError(f"method must be one of {names}, or a file from `sigtorch train`; got {name!r}")
        return load_method(path, self._own.plugins)

    def _method(self, kinds: Sequence[FeatureKind], part: "_Classifier", group: Mapping[str, Any] | None) -> Method:
        """A classifier that `reads` one extractor's rows gets them raw. With others, a stand-in takes its place."""
        if reads := getattr(part.classifier, "reads", None):
            if len(kinds) > 1 or not isinstance(kinds[0].extractor, reads):
                if group is None:
                    raise SigtorchError(f"classifier={part.name} needs features=strokes. For others, try ridge.")
                return self._method(kinds, self._named(group.get("stand_in", "ridge")), None)
            kinds = [self._kinds.setdefault((kinds[0].name, False), replace(kinds[0], coding=None))]
        config = self._config
        return Method(
            tuple(kinds),
            part.classifier,
            part.name,
            classifier_settings=part.settings,
            cleaning=Cleaning(despeckle=config.despeckle, forms=config.forms),
            calibration=Calibration(folds=config.folds),
            seed=config.seed,
        )

    def _named(self, name: str) -> "_Classifier":
        return self._classifier(option(self._config, "classifier", name))

    def _chosen_classifier(self) -> "_Classifier | None":
        if (own := self._own.classifier) is not None:
            if isinstance(own, type) or not hasattr(own, "fit"):
                raise SigtorchError(f"classifier must be a name, or an object with a fit method; got {own!r}")
            return _Classifier(own, name_of(own), None)
        return (
            self._classifier(resolved(self._config.classifier, self._config)) if "classifier" in self._config else None
        )

    def _classifier(self, settings: Settings) -> "_Classifier":
        recipe = _without(settings, "name")
        return _Classifier(build(recipe, "classifier", self._config.seed), _name(settings), recipe)

    def _named_kinds(self, names: str) -> list[FeatureKind]:
        if names == EMBEDDINGS:
            return [self._kind(EMBEDDINGS, _no_images)]
        parts = [option(self._config, "features", name) for name in names.split("+")]
        return [self._kind(name, settings) for part in parts for name, settings in part.items()]

    def _chosen_kinds(self) -> list[FeatureKind]:
        chosen = resolved(self._config.features, self._config) if "features" in self._config else {}
        if "_target_" in chosen:
            chosen = {_name(chosen): _without(chosen, "name")}
        return [self._kind(name, given) for name, given in {**chosen, **self._own.features}.items()]

    def _kind(self, name: str, given: Any) -> FeatureKind:
        if (name, True) not in self._kinds:
            kind, pca = self._new_kind(name, given), self._config.pca
            coded = kind if pca is None else replace(kind, coding=Pca(components=pca, first=kind.coding))
            self._kinds[name, True] = coded
        return self._kinds[name, True]

    def _new_kind(self, name: str, given: Any) -> FeatureKind:
        if callable(given) and not isinstance(given, type):
            return FeatureKind(name, given)
        if not isinstance(given, dict):
            raise SigtorchError(f"features.{name} must be callable, or hold a _target_ and its settings; got {given!r}")
        recipe, coding, seed = _without(given, "coding"), given.get("coding"), self._config.seed
        extractor = build(recipe, f"features.{name}", seed)
        return FeatureKind(
            name, extractor, build(coding, f"features.{name}.coding", seed) if coding else None, recipe, coding
        )


@dataclass(frozen=True)
class _Classifier:
    classifier: Any
    name: str
    settings: Settings | None


def option(config: DictConfig, axis: str, name: str) -> Settings:
    path = CONF / axis / f"{name}.yaml"
    if not path.exists():
        raise SigtorchError(f"There is no {axis} named {name}")
    return resolved(OmegaConf.load(path), config)


def resolved(node: Any, config: DictConfig) -> Any:
    if not OmegaConf.is_dict(node):
        raise SigtorchError(f"Expected a _target_ and its settings; got {node!r}")
    return OmegaConf.to_container(OmegaConf.create(OmegaConf.to_container(node), parent=config), resolve=True)


def build(settings: Settings, key: str, seed: int = 0) -> Any:
    """Under the seed, so that a network with random weights is the same one every time."""
    if "_target_" not in settings:
        raise SigtorchError(f"{key} needs a _target_")
    if not str(settings["_target_"]).startswith("sigtorch."):
        look_in_current_folder()
    try:
        with seeded(seed):
            return instantiate(settings, _convert_="all")
    except InstantiationException as error:
        cause = error.__cause__ or error
        plain = isinstance(cause, SigtorchError | ImportError | InstantiationException)
        raise SigtorchError(f"{key}: {cause if plain else describe_failure(cause)}") from None


def _no_images(batch: object) -> NoReturn:
    raise SigtorchError("Embeddings can only be compared with other embeddings, not with scans")


def _name(settings: Settings) -> str:
    return str(settings.get("name") or settings["_target_"].rpartition(".")[2])


def _without(settings: Settings, key: str) -> Settings:
    return {name: value for name, value in settings.items() if name != key}
