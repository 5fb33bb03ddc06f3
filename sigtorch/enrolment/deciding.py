"""From scores to decisions, each with its reason."""

from dataclasses import dataclass

from sigtorch.enrolment.answers import Identity, Verdict
from sigtorch.enrolment.resemblance import Judge
from sigtorch.enrolment.scans import Scans
from sigtorch.enrolment.scoring import Scorer

FEW_REFERENCES = 3  # with fewer, nothing shows how much a writer's own signatures vary
FAR = "another shape: it is far from every reference"
NOT_CLOSE = "not close enough for this threshold"
COPY = (
    "a copy of the reference {}: no one signs twice exactly alike, so this is the same signing again. "
    "To test, use a signature that is not a reference"
)


@dataclass(frozen=True)
class Decider:
    scorer: Scorer
    judge: Judge
    threshold: float

    def verdicts(self, writer: str, probes: Scans) -> list[Verdict]:
        references, scores = self.scorer.references(writer), self.scorer.claims(writer, probes).tolist()
        far = self.judge.far(probes, references)
        verdicts = []
        for row, ink in probes.inked.items():
            original, accepted = self.scorer.original_of(writer, ink), False
            if original is not None:
                reason = COPY.format(original)
            elif far[row]:
                reason = FAR
            elif accepted := scores[row] >= self.threshold:
                reason = "it matches the references" if len(references) > 1 else "it matches the reference"
            else:
                reason = self.scorer.objection(writer, probes.select([row]), scores[row]) or NOT_CLOSE
                if len(references) < FEW_REFERENCES:
                    reason += f"; too few references ({len(references)}) to know how this writer varies"
            verdicts.append(Verdict(probes.names[row], accepted, scores[row], self.threshold, None, reason, original))
        return verdicts

    def identities(self, probes: Scans, top: int) -> list[Identity]:
        identities = []
        for (row, ink), candidates in zip(probes.inked.items(), self.scorer.candidates(probes, top), strict=True):
            best = candidates[0]
            references = self.scorer.references(best.writer)
            named = best.score >= self.threshold and not self.judge.far(probes.select([row]), references)[0]
            writer, original = best.writer if named else None, self.scorer.original_of(best.writer, ink)
            identities.append(Identity(probes.names[row], writer, candidates, self.threshold, None, original))
        return identities
