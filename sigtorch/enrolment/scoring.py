"""Scores against a bank's writers: each fitted alone or beside a cohort where the method allows, else all together."""

import heapq
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, lru_cache

import numpy as np
import torch

from sigtorch.enrolment.answers import Candidate
from sigtorch.enrolment.gists import directions
from sigtorch.enrolment.roster import Roster
from sigtorch.enrolment.scans import Scans
from sigtorch.errors import SigtorchError
from sigtorch.extraction.inks import StoredInk
from sigtorch.methods import Fitted, Method, Rows

# A threshold set against other writers lets most skilled forgeries in, so it is raised until this share of references
# would fail.
MIN_FRR = 0.1
LONE_WRITER_REFERENCES = 3  # for a method that compares writers, and yet has a threshold of its own
WRITERS_KEPT = 256  # unpacked and fitted, at about 1 MB each
# `identify` scores in full at most so many writers, and only those whose likeness is this near to the best one's.
SHORTLIST, SHORTLIST_MARGIN = 10, 0.15
PROBES_AT_ONCE = 256


@dataclass(frozen=True)
class _Fit:
    fitted: Fitted
    columns: dict[str, int]


class Scorer:
    """Nothing is read or fitted until a score needs it."""

    def __init__(self, roster: Roster) -> None:
        self._roster, self._method = roster, roster.reader.method
        self.references: Callable[[str], Scans] = lru_cache(WRITERS_KEPT)(roster.references)
        self._alone = lru_cache(WRITERS_KEPT)(self._fit_alone)
        self._together, self._cohort = cache(self._fit_together), cache(self._fit_cohort)

    def original_of(self, name: str, ink: StoredInk) -> str | None:
        """The reference that `ink` is a copy of, under any of this person's names."""
        names = self._roster.people[self._roster.writers[name].person]
        return next(filter(None, (self.references(each).original_of(ink) for each in names)), None)

    def claims(self, name: str, probes: Scans) -> np.ndarray:
        fit = self._fit_for(name)
        return fit.fitted.score_claims(Rows(probes.features), np.full(len(probes), fit.columns[name]))

    def objection(self, name: str, probe: Scans, score: float) -> str | None:
        """What the method has against one probe, if it gives reasons and would reject it at its own threshold."""
        fit = self._fit_for(name)
        if not hasattr(fit.fitted.model, "reasons") or score >= getattr(self._method.classifier, "threshold", np.inf):
            return None
        features = fit.fitted.features(Rows(probe.features))
        return fit.fitted.model.reasons(features, torch.tensor([fit.columns[name]], device=features.device))[0]

    def candidates(self, probes: Scans, top: int) -> list[list[Candidate]]:
        """For each probe, the best writers first."""
        names, ranked = list(self._roster.writers), []
        for start in range(0, len(probes), PROBES_AT_ONCE):
            some = probes.select(range(start, min(start + PROBES_AT_ONCE, len(probes))))
            scores = self._shortlisted(some, top) if self._method.per_writer else self._all(some)
            for row, best in zip(scores, np.argsort(-scores, stable=True)[:, :top], strict=True):
                ranked.append([Candidate(names[column], float(row[column])) for column in best])
        return ranked

    def default_threshold(self) -> float:
        """The classifier's own, or else one found from the references. Raises if they are too few for the method."""
        counts = [self._roster.writers[names[0]].count for names in self._roster.people.values()]
        has = f"this leaves {len(counts)} writer(s) with {sum(counts)} references"
        if len(counts) < len(self._roster.writers):
            has += ", when names that look like one person count once"
        if not counts:
            raise SigtorchError("A model needs at least one writer; this leaves none")
        if (own := getattr(self._method.classifier, "threshold", None)) is None:
            if len(counts) < 2 or max(counts) < 2:
                raise SigtorchError(
                    f"{self._method.classifier_name.upper()} needs two writers, and two references of one to set its "
                    f"threshold; {has}. The default method works with one reference of one writer."
                )
            return self._together(0).fitted.threshold
        if not self._method.per_writer and len(counts) < 2 and sum(counts) < LONE_WRITER_REFERENCES:
            raise SigtorchError(
                f"{self._method.label} needs two writers, or one with {LONE_WRITER_REFERENCES} distinct references; "
                f"{has}. The default method works with one reference of one writer."
            )
        return float(np.float32(own))

    def _fit_for(self, name: str) -> _Fit:
        return self._alone(name) if self._method.per_writer else self._together(self._turn(name))

    def _turn(self, name: str) -> int:
        return self._roster.people[self._roster.writers[name].person].index(name)

    def _taking(self, turn: int) -> list[str]:
        """Two names of one person would take score from each other, so they take turns and never meet in a fit."""
        return [names[turn if turn < len(names) else 0] for names in self._roster.people.values()]

    def _fit_together(self, turn: int) -> _Fit:
        return self._fit(self._method, self._taking(turn))

    def _fit_cohort(self, turn: int) -> _Fit:
        """The writers who would come first in a fit of all, so that scores are that fit's."""
        writers, count = self._roster.writers, self._method.cohort_writers
        return self._fit(self._method, heapq.nsmallest(count, self._taking(turn), lambda n: min(writers[n].digests())))

    def _fit_alone(self, name: str) -> _Fit:
        if self._method.independent or self._roster.writers[name].count == 1:
            return self._fit(self._method, [name])
        cohort = self._cohort(self._turn(name))
        if name in cohort.columns:
            return cohort
        among = cohort.fitted.model.as_cohort()  # type: ignore[attr-defined]
        return self._fit(replace(self._method, classifier=among), [name])

    def _fit(self, method: Method, names: Sequence[str]) -> _Fit:
        parts = [self.references(name) for name in names]
        references = Scans.joined(parts)
        order = references.training_order
        owners = [name for name, part in zip(names, parts, strict=True) for _ in range(len(part))]
        owners = [owners[row] for row in order]
        columns = {name: column for column, name in enumerate(dict.fromkeys(owners))}
        calibration = replace(method.calibration, min_frr=max(method.calibration.min_frr, MIN_FRR))
        fitted = replace(method, calibration=calibration).fit(
            Rows(references.features, order), np.array([columns[name] for name in owners]), self._roster.reader.backend
        )
        return _Fit(fitted, columns)

    def _all(self, probes: Scans) -> np.ndarray:
        turns = {name: self._turn(name) for name in self._roster.writers}
        rows = Rows(probes.features)
        scores = {turn: self._together(turn).fitted.score_all(rows) for turn in set(turns.values())}
        return np.stack([scores[turn][:, self._together(turn).columns[name]] for name, turn in turns.items()], 1)

    def _shortlisted(self, probes: Scans, top: int) -> np.ndarray:
        """Minus infinity for all but the writers with the references most like the probe."""
        names, (shapes, owners) = list(self._roster.writers), self._index
        alike = directions(probes.gists) @ shapes.T
        nearest = alike.new_full((len(probes), len(names)), -1).scatter_reduce(
            1, owners.expand_as(alike), alike, "amax"
        )
        best, listed = (part.numpy() for part in nearest.topk(min(max(top, SHORTLIST), len(names))))
        wanted = (best >= best[:, :1] - SHORTLIST_MARGIN) | (np.arange(best.shape[1]) < top)
        scores = np.full(nearest.shape, -np.inf, np.float32)
        for column in np.unique(listed[wanted]):
            rows = (wanted & (listed == column)).any(1).nonzero()[0]
            scores[rows, column] = self.claims(names[column], probes.select(rows))
        return scores

    @cached_property
    def _index(self) -> tuple[torch.Tensor, torch.Tensor]:
        gists = list(self._roster.gists.values())
        return directions(np.concatenate(gists)), torch.repeat_interleave(torch.tensor(list(map(len, gists))))
