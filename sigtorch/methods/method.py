"""A method: how scans are cleaned, described and scored, and what it has learnt from other writers."""

from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Any

import numpy as np
import torch

from sigtorch.extraction.work import Request
from sigtorch.imaging.ink import Cleaning
from sigtorch.kernels.backend import Backend
from sigtorch.methods.calibration import Calibration
from sigtorch.methods.fitted import Fitted
from sigtorch.methods.rows import FeatureKind, Rows
from sigtorch.models import Classifier
from sigtorch.models.development import Development

NOTHING = np.empty(0, np.uint64)


@dataclass(frozen=True, eq=False)
class Method:
    """`seen` identifies by their pixels the scans that `train` was given, and `trained_on` names their data sets."""

    features: tuple[FeatureKind, ...]
    classifier: Classifier
    classifier_name: str
    _: KW_ONLY
    classifier_settings: dict[str, Any] | None = None  # what it was built from, if it was built from settings
    cleaning: Cleaning = field(default_factory=Cleaning)
    calibration: Calibration = field(default_factory=Calibration)
    seed: int = 0
    seen: np.ndarray = field(default_factory=lambda: NOTHING)
    trained_on: str = ""

    @property
    def features_name(self) -> str:
        return "+".join(kind.name for kind in self.features)

    @property
    def label(self) -> str:
        return f"{self.features_name} with {self.classifier_name}"

    @property
    def requests(self) -> list[Request]:
        return [Request(kind.name, kind.extractor, kind.settings) for kind in self.features]

    @property
    def per_writer(self) -> bool:
        """Whether a claim needs no more than that writer's references. If not, the method needs two writers."""
        return self.compares_pairs and not any(kind.learns for kind in self.features)

    @property
    def cohort_writers(self) -> int:
        """Such a method may still set a writer against this many others: the first that it is given."""
        return getattr(self.classifier, "cohort_writers", 0) if self.per_writer else 0

    @property
    def independent(self) -> bool:
        """Whether who else is enrolled can't move a writer's scores."""
        return self.per_writer and not self.cohort_writers

    @property
    def compares_pairs(self) -> bool:
        """Whether the classifier can be fitted on one reference. The codings may still need other writers."""
        return getattr(self.classifier, "per_writer", False)

    @property
    def likelihood_ratios(self) -> bool:
        """Whether scores are natural logarithms of likelihood ratios."""
        return getattr(self.classifier, "likelihood_ratios", False)

    @property
    def unlisted(self) -> float:
        """Among the scores for all writers, those below this are not the claims' own."""
        return getattr(self.classifier, "unlisted", -np.inf)

    @property
    def trainable(self) -> bool:
        return hasattr(self.classifier, "train") and not isinstance(self.classifier, torch.nn.Module)

    @property
    def preset_on(self) -> np.ndarray:
        """The scans that the classifier's shipped weights were fitted on, identified as in `seen`."""
        return getattr(self.classifier, "seen", NOTHING)

    def train(self, development: Development) -> "Method":
        """The method after learning from other writers, their forgeries too. Most have nothing to learn."""
        if not self.trainable:
            return self
        development = replace(development, requests=tuple(self.requests), cleaning=self.cleaning)
        return replace(
            self,
            classifier=self.classifier.train(development),  # type: ignore[attr-defined]
            seen=np.union1d(self.seen, development.identities),
            trained_on=" and ".join(dict.fromkeys(filter(None, (self.trained_on, development.name)))),
        )

    def fit(
        self, references: Rows, writers: np.ndarray, backend: Backend, *, repeat: int = 0, coded_on: Rows | None = None
    ) -> Fitted:
        """Fit on genuine samples, whose writers are numbered from 0 with none missing. Work waits until it is needed.

        Codings are fitted on the references too, unless `coded_on` gives other rows.
        """
        return Fitted(self, references, writers, backend, repeat, references if coded_on is None else coded_on)
