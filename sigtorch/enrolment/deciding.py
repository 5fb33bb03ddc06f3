"""From scores to decisions, each with its reason."""

from dataclasses import dataclass

import numpy as np

from sigtorch.enrolment.answers import Identity, Verdict
from sigtorch.enrolment.resemblance import Judge
from sigtorch.enrolment.scans import Scans
from sigtorch.enrolment.scoring import Scorer

FEW_REFERENCES = 3  # with fewer, nothing shows how much a writer's own signatures vary
ANOTHER_SHAPE = "another shape: it is far from every reference"


@dataclass(frozen=True)
class Decider:
    scorer: Scorer
    judge: Judge
    threshold: float

    def verdicts(self, writer: str, probes: Scans) -> list[Verdict]:
        references = self.scorer.references(writer)
        scores, own_reasons = self.scorer.claims(writer, probes).tolist(), self.scorer.reasons(writer, probes)
        passed = np.array(scores) >= self.threshold
        # A method that gives reasons needs no second opinion on what it rejects.
        asked = np.flatnonzero(passed | (own_reasons is None))
        far = set(asked[self.judge.far(probes.select(asked), references)].tolist())
        verdicts = []
        for row, ink in probes.inked.items():
            original, own_reason = references.original_of(ink), own_reasons[row] if own_reasons else None
            accepted = bool(passed[row]) and row not in far and original is None
            if original is not None:
                reason = _copied(original)
            elif row in far:
                reason = ANOTHER_SHAPE
            else:
                reason = _by_score(accepted, own_reason, len(references))
            verdicts.append(Verdict(probes.names[row], accepted, scores[row], self.threshold, None, reason, original))
        return verdicts

    def identities(self, probes: Scans, top: int) -> list[Identity]:
        identities = []
        for (row, ink), candidates in zip(probes.inked.items(), self.scorer.candidates(probes, top), strict=True):
            best = candidates[0]
            references = self.scorer.references(best.writer)
            named = best.score >= self.threshold and not self.judge.far(probes.select([row]), references)[0]
            writer, original = best.writer if named else None, references.original_of(ink)
            identities.append(Identity(probes.names[row], writer, candidates, self.threshold, None, original))
        return identities


def _copied(reference: str) -> str:
    return (
        f"a copy of the reference {reference}: no one signs twice exactly alike, so this is the same signing again. "
        "To test, use a signature that is not a reference"
    )


def _by_score(accepted: bool, own_reason: str | None, references: int) -> str:
    if accepted:
        return "it matches the references" if references > 1 else "it matches the reference"
    reason = own_reason or "a like shape, but not close enough"
    if references < FEW_REFERENCES:
        return f"{reason}; too few references ({references}) to know how this writer varies"
    return reason
