"""A bank of enrolled writers: the public Python interface."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from sigtorch.data.samples import Sample, Skipped
from sigtorch.enrolment.inputs import Location, Picture, Signatures, as_samples, reference_samples
from sigtorch.enrolment.presets import PRESETS
from sigtorch.enrolment.references import References, read_model, write_model
from sigtorch.errors import SigtorchError, require_choice, require_count
from sigtorch.evaluation.fitting import fit, fit_coding, join, score_all, score_claims, training_threshold
from sigtorch.extraction.pipeline import Extracted, Options, Request, extract
from sigtorch.extraction.screening import require_few_failures, screen
from sigtorch.extraction.warmup import sample_scan
from sigtorch.kernels.backend import Backend
from sigtorch.methods import Method
from sigtorch.models import Model

LONE_WRITER_REFERENCES = 3
# The papers' threshold lets most skilled forgeries in, so theirs is raised until this share of references would fail.
PAPERS_MIN_FRR = 0.1


@dataclass(frozen=True)
class Verdict:
    """True in a condition only if accepted. A file that can't be used has an `error` and no score."""

    file: str
    accepted: bool
    score: float | None
    threshold: float
    error: str | None = None

    def __bool__(self) -> bool:
        return self.accepted


@dataclass(frozen=True)
class Candidate:
    writer: str
    score: float


@dataclass(frozen=True)
class Identity:
    """`writer` is None, for unknown, when even the best candidate scores below the threshold."""

    file: str
    writer: str | None
    candidates: list[Candidate]
    threshold: float
    error: str | None = None


class Bank:
    """Made by `enrol` or `load`. It never changes: `adding` and `without` return a new one."""

    def __init__(
        self,
        method: Method,
        references: References,
        backend: Backend,
        threshold: float | None = None,
        skipped: Sequence[Skipped] = (),
    ) -> None:
        self.method, self._references, self._backend, self._threshold = method, references, backend, threshold
        self.skipped = list(skipped)  # by the call that made this bank
        self._names = list(dict.fromkeys(references.writers))
        columns = {name: column for column, name in enumerate(self._names)}
        self._labels = np.array([columns[writer] for writer in references.writers])

    @staticmethod
    def enrol(signatures: Signatures, *, method: str = "strokes", device: str = "auto") -> "Bank":
        """From a folder or manifest, whose forgeries are ignored, or from a mapping of writers to their images."""
        require_choice("method", method, *PRESETS)
        return Bank(PRESETS[method], References(), Backend.choose(device)).adding(signatures)

    @staticmethod
    def load(path: Location, *, device: str = "auto") -> "Bank":
        method, references, threshold = read_model(Path(path))
        bank = Bank(method, references, Backend.choose(device), threshold)
        bank.identify(sample_scan())  # fits the model and loads its kernels, so that the first real call is quick
        return bank

    def save(self, path: Location, *, overwrite: bool = False) -> None:
        if Path(path).exists() and not overwrite:
            raise SigtorchError(f"{path} exists. Pass overwrite=True to replace it.")
        write_model(Path(path), self.method, self._references, self.threshold)

    @property
    def writers(self) -> dict[str, int]:
        """Each writer's number of references."""
        return dict(sorted(Counter(self._references.writers).items()))

    @cached_property
    def threshold(self) -> float:
        if self._threshold is not None:
            return self._threshold
        features = self._coded(self._references.features)
        return training_threshold(self.method.classifier, features, self._labels, min_frr=PAPERS_MIN_FRR)

    def adding(self, signatures: Signatures) -> "Bank":
        """With more writers, or more references of known ones."""
        samples, left_out = reference_samples(signatures)
        extracted = self._extract(samples)
        screened = screen(samples, extracted)
        require_few_failures(screened, len(samples))
        if not screened.kept:
            raise SigtorchError("There is no usable genuine signature to enrol")
        digests = [extracted.facts[index].digest if index in extracted.facts else b"" for index in range(len(samples))]
        features = {name: rows for (name, _), rows in extracted.tables.items()}
        new = References([sample.writer for sample in samples], digests, features).select(screened.kept)
        return self._refitted(self._references.merged(new), [*screened.failed, *screened.conflicts, *left_out])

    def without(self, writer: str) -> "Bank":
        column = self._column(writer)
        return self._refitted(self._references.select(np.flatnonzero(self._labels != column).tolist()), [])

    def verify(self, writer: str, image: Picture, *, threshold: float | None = None) -> Verdict:
        (verdict,) = self.verify_many(writer, [image], threshold=threshold)
        if verdict.error:
            raise SigtorchError(f"{verdict.file}: {verdict.error}")
        return verdict

    def verify_many(self, writer: str, images: Iterable[Picture], *, threshold: float | None = None) -> list[Verdict]:
        column, limit = self._column(writer), self.threshold if threshold is None else threshold
        samples = as_samples(images)
        scores, errors = self._score(
            samples, lambda rows: score_claims(self._model, rows, np.full(len(rows), column), len(self._names))
        )
        return [
            Verdict(sample.key, False, None, limit, errors[index])
            if index in errors
            else Verdict(sample.key, float(scores[index]) >= limit, float(scores[index]), limit)
            for index, sample in enumerate(samples)
        ]

    def identify(self, image: Picture, *, top: int = 3, threshold: float | None = None) -> Identity:
        (identity,) = self.identify_many([image], top=top, threshold=threshold)
        if identity.error:
            raise SigtorchError(f"{identity.file}: {identity.error}")
        return identity

    def identify_many(
        self, images: Iterable[Picture], *, top: int = 3, threshold: float | None = None
    ) -> list[Identity]:
        require_count("top", top)
        samples, limit = as_samples(images), self.threshold if threshold is None else threshold
        scores, errors = self._score(samples, lambda rows: score_all(self._model, rows, len(self._names)))
        identities = []
        for index, sample in enumerate(samples):
            ranked = np.argsort(-scores[index], stable=True)[:top].tolist() if index in scores else []
            best = [Candidate(self._names[column], float(scores[index][column])) for column in ranked]
            writer = best[0].writer if best and best[0].score >= limit else None
            identities.append(Identity(sample.key, writer, best, limit, errors.get(index)))
        return identities

    def _refitted(self, references: References, skipped: Sequence[Skipped]) -> "Bank":
        bank = Bank(self.method, references, self._backend, skipped=skipped)
        counts, name = list(bank.writers.values()), self.method.classifier_name
        if name != "matcher" and (len(counts) < 2 or max(counts) < 2):
            raise SigtorchError(
                f"The {name.upper()} needs two writers, and two references of one to set its threshold; "
                f"this leaves {len(counts)} writer(s) with {sum(counts)} references. "
                "The default method works with one writer."
            )
        if len(counts) < 2 and sum(counts) < LONE_WRITER_REFERENCES:
            raise SigtorchError(
                f"A model needs two writers, or one with {LONE_WRITER_REFERENCES} distinct references; "
                f"this leaves {sum(counts)}"
            )
        return bank

    def _column(self, writer: str) -> int:
        if str(writer) not in self._names:
            known = ", ".join(list(self.writers)[:10]) + ", ..." * (len(self._names) > 10)
            raise SigtorchError(f"Writer {writer} is not enrolled. The model has: {known}")
        return self._names.index(str(writer))

    def _extract(self, samples: Sequence[Sample]) -> Extracted:
        requests = [Request(kind.name, kind.extractor) for kind in self.method.features]
        return extract(samples, requests, Options(backend=self._backend))

    def _score(
        self, samples: Sequence[Sample], scorer: Callable[[Tensor], np.ndarray]
    ) -> tuple[dict[int, np.ndarray], dict[int, str]]:
        extracted = self._extract(samples)
        usable = sorted(extracted.facts)
        features = {name: rows[usable] for (name, _), rows in extracted.tables.items()}
        scores = dict(zip(usable, scorer(self._coded(features)), strict=True)) if usable else {}
        return scores, extracted.failures

    def _on_device(self, rows: np.ndarray) -> Tensor:
        return torch.from_numpy(rows).to(self._backend.device)

    @cached_property
    def _codings(self) -> dict[str, Callable[[Tensor], Tensor]]:
        raw = self._references.features
        return {kind.name: fit_coding(kind, self._on_device(raw[kind.name]), seed=0) for kind in self.method.features}

    def _coded(self, features: dict[str, np.ndarray]) -> Tensor:
        return join([code(self._on_device(features[name])) for name, code in self._codings.items()])

    @cached_property
    def _model(self) -> Model:
        return fit(self.method.classifier, self._coded(self._references.features), self._labels)
