"""A method fitted on references. Every score in sigtorch comes from here."""

import logging
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import torch
from torch import Tensor

from sigtorch.errors import SigtorchError
from sigtorch.kernels.backend import Backend
from sigtorch.kernels.transfer import upload
from sigtorch.methods.plugins import guarded_classifier, guarded_coding
from sigtorch.methods.rows import FeatureKind, Memo, Rows
from sigtorch.models import Classifier, Model
from sigtorch.seeding import stream

if TYPE_CHECKING:
    from sigtorch.methods.method import Method

PROBES_AT_ONCE = 2048
ROW_NUMBERS_AT_ONCE = 1 << 16  # a classifier over shared tables gets only numbers, and batches its own work
log = logging.getLogger(__name__)


class Fitted:
    """Scores are float32 on the host, higher for more genuine, and don't depend on the other probes."""

    def __init__(
        self, method: "Method", references: Rows, writers: np.ndarray, backend: Backend, repeat: int, coded_on: Rows
    ) -> None:
        self.method, self.references, self.writers = method, references, writers
        self._backend, self._repeat, self._count = backend, repeat, int(writers.max()) + 1
        self._shared = references.shared if hasattr(method.classifier, "over") else None
        self._coded_on, self._memo = coded_on, Memo()

    def score_all(self, probes: Rows) -> np.ndarray:
        """(probes, writers)."""
        return self._with_room(lambda: self._matrix(self.model, probes, np.arange(len(probes))))

    def score_claims(self, probes: Rows, writers: np.ndarray) -> np.ndarray:
        """Each probe's score for the one writer that it claims to be."""
        return self._with_room(lambda: self._claims(probes, writers))

    @cached_property
    def threshold(self) -> float:
        """The classifier's own, or else the method's calibration finds one. NaN if there are too few references."""
        if (own := getattr(self.method.classifier, "threshold", None)) is not None:
            return float(np.float32(own))

        def score_held_out(held: np.ndarray) -> np.ndarray:
            return self._matrix(self._fit(np.flatnonzero(~held)), self.references, np.flatnonzero(held))

        return self._with_room(lambda: self.method.calibration.threshold(self.writers, score_held_out))

    @property
    def model(self) -> Model:
        return self._memo.once(self._backend, lambda: self._fit(np.arange(len(self.references))))

    def features(self, rows: Rows, positions: np.ndarray | None = None) -> Tensor:
        """What the model is given for these rows: their coded kinds side by side, or their numbers in shared tables."""
        positions = np.arange(len(rows)) if positions is None else positions
        if self._shared is not None:
            return torch.from_numpy(rows.numbers(positions))[:, None]
        return _joined([self._coded(kind, rows, positions) for kind in self.method.features])

    def _with_room[T](self, work: Callable[[], T]) -> T:
        try:
            return work()
        except torch.OutOfMemoryError:
            if self._backend.device.type == "cpu":
                raise SigtorchError(f"There is too little memory to evaluate {self.method.label}") from None
        # Outside the handler, whose traceback would keep the failed attempt's tensors alive.
        log.warning(
            "%s ran out of memory, so this fit of %s goes on on the CPU", self._backend.device, self.method.label
        )
        self._memo.clear()
        self._backend = Backend.choose("cpu")
        return self._with_room(work)

    def _fit(self, positions: np.ndarray) -> Model:
        features = self.features(self.references, positions)
        return self._classifier().fit(features, upload(self.writers[positions], features.device))

    def _classifier(self) -> Classifier:
        method = self.method
        if self._shared is None:
            return guarded_classifier(method.classifier, stream("classifier", method.seed, self._repeat))

        def over_tables() -> Classifier:
            table = _joined(
                [torch.from_numpy(self.references.tables[kind.name]).flatten(1) for kind in method.features]
            )
            return method.classifier.over(table, self._backend)  # type: ignore[attr-defined]

        return self._shared.once((method, self._backend), over_tables)

    def _coded(self, kind: FeatureKind, rows: Rows, positions: np.ndarray) -> Tensor:
        """The rows keep their codings and their coded values, for the other methods of a sweep."""
        device, coding = self._backend.device, kind.coding
        if coding is None:
            return rows.values(kind, positions, device).flatten(1)

        def fit_coding() -> Callable[[Tensor], Tensor]:
            raw = self._coded_on.values(kind, np.arange(len(self._coded_on)), device)
            return guarded_coding(coding).fit(raw, stream("coding", kind.name, self.method.seed, self._repeat))

        def code_rows() -> Tensor:
            return torch.cat([code(rows.values(kind, chunk, device)) for chunk in _chunks(firsts, PROBES_AT_ONCE)])

        code = self._coded_on.memo.once((kind, device, self.method.seed, self._repeat), fit_coding)
        firsts, slots = rows.distinct
        return rows.memo.once(code, code_rows).index_select(0, upload(slots[positions], device))

    def _matrix(self, model: Model, probes: Rows, positions: np.ndarray) -> np.ndarray:
        scores = np.empty((len(positions), self._count), np.float32)
        for chunk in _chunks(np.arange(len(positions)), PROBES_AT_ONCE):
            scores[chunk] = self._checked(model.score(self.features(probes, positions[chunk])), len(chunk), self._count)
        return scores

    def _claims(self, probes: Rows, writers: np.ndarray) -> np.ndarray:
        scores, size = (
            np.empty(len(writers), np.float32),
            PROBES_AT_ONCE if self._shared is None else ROW_NUMBERS_AT_ONCE,
        )
        for chunk in _chunks(writers.argsort(stable=True), size):  # few writers a chunk, since each has a fixed cost
            if hasattr(self.model, "score_claims"):
                features = self.features(probes, chunk)
                claimed = upload(writers[chunk], features.device)
                scores[chunk] = self._checked(self.model.score_claims(features, claimed), len(chunk))
            else:
                scores[chunk] = np.take_along_axis(self._matrix(self.model, probes, chunk), writers[chunk, None], 1)[
                    :, 0
                ]
        return scores

    def _checked(self, scores: Tensor, *shape: int) -> np.ndarray:
        values = scores.detach().float().cpu().numpy()
        if values.shape != shape or not np.isfinite(values).all():
            found = "NaN or infinity" if values.shape == shape else values.shape
            raise SigtorchError(f"{self.method.classifier_name} must give finite scores of shape {shape}; got {found}")
        return values


def _joined(parts: Sequence[Tensor]) -> Tensor:
    return parts[0] if len(parts) == 1 else torch.cat(list(parts), 1)


def _chunks(values: np.ndarray, size: int) -> Iterator[np.ndarray]:
    return (values[start : start + size] for start in range(0, len(values), size))
