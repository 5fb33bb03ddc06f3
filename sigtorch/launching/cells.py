"""The cells that a config describes: the experiment's, with any axis that the user chose put in."""

from dataclasses import replace
from itertools import product
from typing import Any, NoReturn

from hydra.errors import InstantiationException
from hydra.utils import instantiate
from omegaconf import DictConfig, ListConfig, OmegaConf

from sigtorch.errors import SigtorchError, require_count
from sigtorch.evaluation.results import Cell
from sigtorch.evaluation.study import EMBEDDINGS
from sigtorch.features.strokes import StrokeFeatures
from sigtorch.launching import CONF
from sigtorch.methods import FeatureKind, Method
from sigtorch.models.matcher import Matcher, WithoutPatches

Settings = dict[str, Any]


def make_cells(config: DictConfig, *, embeddings: bool) -> list[Cell]:
    counts = list(config.writers) if isinstance(config.writers, ListConfig) else [config.writers]
    for count in counts:
        require_count("writers", 2 if count == "all" else count, 2)
    groups = config.experiment.cells
    if embeddings:
        groups = [{"features": [EMBEDDINGS], "protocol": ["holdout"], "classifier": ["ridge"]}]
    kinds = {EMBEDDINGS: FeatureKind(EMBEDDINGS, _no_images)} if embeddings else {}
    cells = {}
    for group in groups:
        axes = [_options(config, axis, group[axis]) for axis in ("features", "classifier", "protocol")]
        for features, classifier, protocol in product(*axes):
            if "_target_" in features:
                features = {_name(features): _without(features, "name")}
            kinds |= {name: _feature_kind(name, settings) for name, settings in features.items() if name not in kinds}
            method = _method(config, tuple(kinds[name] for name in features), classifier)
            for count in counts:
                cell = Cell(method, _build(protocol, "protocol"), None if count == "all" else count)
                cells[method.features_name, method.classifier_name, cell.protocol, count] = cell
    return list(cells.values())


def _method(config: DictConfig, kinds: tuple[FeatureKind, ...], settings: Settings) -> Method:
    """The matcher and the stroke features are made for each other. Each has a stand-in beside other partners."""
    classifier = _build(_without(settings, "name"), "classifier")
    strokes = [isinstance(kind.extractor, StrokeFeatures) for kind in kinds]
    if not isinstance(classifier, Matcher):
        kinds = tuple(
            replace(kind, coding=WithoutPatches()) if is_strokes else kind
            for kind, is_strokes in zip(kinds, strokes, strict=True)
        )
    elif strokes != [True]:
        if "classifier" in config:
            raise SigtorchError("classifier=matcher needs features=strokes. For other features, try classifier=ridge.")
        return _method(config, kinds, _options(config, "classifier", ["ridge"])[0])
    return Method(kinds, classifier, _name(settings))


def _options(config: DictConfig, axis: str, names: list[str]) -> list[Settings]:
    if axis in config:
        return [_resolved(config[axis], config)]
    options = []
    for name in names:
        settings: Settings = {}
        for part in name.split("+"):
            path = CONF / axis / f"{part}.yaml"
            if part != EMBEDDINGS and not path.exists():
                raise SigtorchError(f"experiment.cells names an unknown {axis}: {part}")
            settings |= {part: {}} if part == EMBEDDINGS else _resolved(OmegaConf.load(path), config)
        options.append(settings)
    return options


def _resolved(node: Any, config: DictConfig) -> Any:
    return OmegaConf.to_container(OmegaConf.create(OmegaConf.to_container(node), parent=config), resolve=True)


def _name(settings: Settings) -> str:
    return str(settings.get("name") or settings["_target_"].rpartition(".")[2])


def _without(settings: Settings, key: str) -> Settings:
    return {name: value for name, value in settings.items() if name != key}


def _feature_kind(name: str, settings: Settings) -> FeatureKind:
    if not isinstance(settings, dict):
        raise SigtorchError(f"features.{name} must hold a _target_ and its settings; got {settings!r}")
    coding = settings.get("coding") and _build(settings["coding"], f"features.{name}.coding")
    settings = _without(settings, "coding")
    return FeatureKind(name, _build(settings, f"features.{name}"), coding, settings)


def _build(settings: Settings, key: str) -> Any:
    if "_target_" not in settings:
        raise SigtorchError(f"{key} needs a _target_")
    try:
        return instantiate(settings, _convert_="all")
    except InstantiationException as error:
        raise SigtorchError(f"{key}: {error.__cause__ or error}") from None


def _no_images(batch: object) -> NoReturn:
    raise SigtorchError("Embeddings can only be compared with other embeddings, not with scans")
