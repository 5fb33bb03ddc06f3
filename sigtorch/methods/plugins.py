"""A user's own classifiers and codings, made as predictable as the built-in ones.

Each fit starts from a fresh copy under a seed, so that no split leaks into the next and a run repeats. Scoring is in
evaluation mode and without gradients. A mistake becomes one message.
"""

import copy
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any

import numpy as np
import torch
from torch import Tensor

from sigtorch.errors import SigtorchError, blaming
from sigtorch.models import Classifier, Coding, Model
from sigtorch.seeding import seeded


def is_built_in(part: object) -> bool:
    return type(part).__module__.partition(".")[0] == "sigtorch"


def name_of(part: object) -> str:
    """A plug-in's name in tables and messages: that of its function or class."""
    part = getattr(part, "func", part)
    return getattr(part, "__name__", type(part).__name__).strip("<>")


def look_in_current_folder() -> None:
    """`python -m` does so by itself, and an installed command doesn't."""
    if "" not in sys.path:
        sys.path.append("")


def import_plugin(name: str) -> Any:
    look_in_current_folder()
    with blaming(f"plug-in {name}"):
        return resolve_name(name)


def guarded_classifier(classifier: Classifier, seed: int) -> Classifier:
    return classifier if is_built_in(classifier) else _OwnClassifier(classifier, seed)


def guarded_coding(coding: Coding) -> Coding:
    return coding if is_built_in(coding) else _OwnCoding(coding)


@dataclass(frozen=True)
class _OwnClassifier:
    classifier: Any
    seed: int

    def fit(self, features: Tensor, writers: Tensor) -> Model:
        name = f"classifier {name_of(self.classifier)}"
        with blaming(name), seeded(self.seed), torch.enable_grad():
            fresh = _fresh(self.classifier)
            if _is_scikit_learn(fresh):
                return _ScikitModel(fresh.fit(_as_array(features), _as_array(writers)), name)
            model = _on(features.device, fresh).fit(features, writers)
        if not hasattr(model, "score"):
            raise SigtorchError(f"{name}: fit must return a model with a score method, such as self; got {model!r:.60}")
        for module in _modules(model):
            module.eval()
        return _OwnModel(model, name, self.seed)


@dataclass(frozen=True)
class _OwnModel:
    model: Any
    name: str
    seed: int

    def score(self, features: Tensor) -> Tensor:
        with blaming(self.name), seeded(self.seed), torch.no_grad():
            return torch.as_tensor(self.model.score(features))


@dataclass(frozen=True)
class _ScikitModel:
    estimator: Any
    name: str

    def score(self, features: Tensor) -> Tensor:
        """Margins where the estimator has them, since probabilities round to 0 and 1."""
        scorer = getattr(self.estimator, "decision_function", None) or getattr(self.estimator, "predict_proba", None)
        if scorer is None or not hasattr(self.estimator, "classes_"):
            raise SigtorchError(f"{self.name} must be a classifier with decision_function or predict_proba")
        with blaming(self.name):
            scores = torch.as_tensor(scorer(_as_array(features)))
        return torch.stack([-scores, scores], 1) if scores.ndim == 1 else scores  # two writers share one margin


@dataclass(frozen=True)
class _OwnCoding:
    coding: Any

    def fit(self, features: Tensor, seed: int) -> Callable[[Tensor], Tensor]:
        name = f"coding {name_of(self.coding)}"
        with blaming(name), seeded(seed):
            code = _fresh(self.coding).fit(features, seed)

        def guarded(rows: Tensor) -> Tensor:
            with blaming(name), torch.no_grad():
                return torch.as_tensor(code(rows)).to(rows.device).reshape(len(rows), -1)

        return guarded


def _is_scikit_learn(classifier: object) -> bool:
    """By its interface, which XGBoost and others share. Its own `score` is an accuracy, and no use here."""
    return hasattr(classifier, "get_params") and hasattr(classifier, "predict")


def _fresh(part: Any) -> Any:
    try:
        return copy.deepcopy(part)
    except TypeError:  # it holds something that has no copy, such as an open file
        return copy.copy(part)


def _modules(part: object) -> list[torch.nn.Module]:
    return [value for value in (part, *getattr(part, "__dict__", {}).values()) if isinstance(value, torch.nn.Module)]


def _on(device: torch.device, part: Any) -> Any:
    for module in _modules(part):
        module.to(device)
    return part


def _as_array(values: Tensor) -> np.ndarray:
    return values.cpu().numpy()
