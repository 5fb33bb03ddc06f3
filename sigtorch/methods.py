"""A method is some kinds of features and a classifier. Sweeps and enrolled models fit them the same way."""

from dataclasses import dataclass, field

from sigtorch.features import Extractor
from sigtorch.models import Classifier, Coding


@dataclass(frozen=True)
class FeatureKind:
    name: str
    extractor: Extractor
    coding: Coding | None = None
    settings: object = field(default=None, compare=False)  # what the extractor was built from


@dataclass(frozen=True)
class Method:
    features: tuple[FeatureKind, ...]
    classifier: Classifier
    classifier_name: str

    @property
    def features_name(self) -> str:
        return "+".join(kind.name for kind in self.features)
