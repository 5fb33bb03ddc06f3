"""A threshold for a wanted error rate, from labelled scans of a bank's writers."""

import math
from collections import defaultdict
from dataclasses import dataclass, field, replace
from itertools import cycle

import numpy as np
from scipy.special import betaincinv

from sigtorch.data.names import find_writer
from sigtorch.data.samples import Dataset, Kind, Skipped
from sigtorch.enrolment.answers import Calibrated
from sigtorch.enrolment.resemblance import Judge
from sigtorch.enrolment.roster import Roster
from sigtorch.enrolment.scans import Read
from sigtorch.enrolment.scoring import Scorer
from sigtorch.errors import SigtorchError

TAIL = 0.025  # on either side of a 95% interval
FORGERIES, OTHER_WRITERS = "forgeries", "other writers' signatures"
Claims = dict[str, list[int]]  # the samples that claim to be each writer


@dataclass(frozen=True)
class Trials:
    """Each claimed writer's scores. A probe that no threshold would accept has minus infinity."""

    genuine: list[np.ndarray]
    forged: list[np.ndarray]
    impostors: str


@dataclass
class TrialMaker:
    roster: Roster
    scorer: Scorer
    skipped: list[Skipped] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def trials(self, dataset: Dataset) -> Trials:
        """With no forgeries, each genuine scan also claims to be one of the other enrolled people."""
        names = {name: find_writer(name, self.roster.writers) for name in {s.writer for s in dataset.samples}}
        unknown = set(names.values()).difference(self.roster.writers)
        if len(unknown) == len(names):
            raise SigtorchError(f"No writer of {dataset.name} is enrolled. Calibrate on scans of the model's writers.")
        if unknown:
            self.notes.append(f"{len(unknown)} writer(s), such as {min(unknown)}, are not enrolled and do not count.")
        samples = [replace(s, writer=names[s.writer]) for s in dataset.samples if names[s.writer] not in unknown]
        read = self.roster.reader.read(samples)
        self.skipped += read.failed()
        genuine, forged = self._distinct(read)
        impostors = FORGERIES if forged else OTHER_WRITERS
        return Trials(self._scores(read, genuine), self._scores(read, forged or self._rotated(genuine)), impostors)

    def _distinct(self, read: Read) -> tuple[Claims, Claims]:
        """The genuine and the forged. A signing counts once, and never if it is a reference or has two labels."""
        genuine: Claims = defaultdict(list)
        forged: Claims = defaultdict(list)
        references = 0
        for signing in read.signings():
            copies, index = [read.samples[index] for index in signing], read.original(signing)
            sample = read.samples[index]
            if len({(copy.writer, copy.kind == Kind.GENUINE) for copy in copies}) > 1:
                self.skipped += [Skipped(copy.key, "the same signing has another label too") for copy in copies]
            elif self.scorer.original_of(sample.writer, read.extracted.inks[index]) is not None:
                references += len(copies)
            else:
                (genuine if sample.kind == Kind.GENUINE else forged)[sample.writer].append(index)
                self.skipped += [Skipped(copy.key, f"a copy of {sample.key}") for copy in copies if copy is not sample]
        if references:
            self.notes.append(f"{references} scan(s) are references or copies of them, and do not count.")
        return genuine, forged

    def _rotated(self, genuine: Claims) -> Claims:
        people, claims = list(self.roster.people.values()), defaultdict(list)
        for place, names in enumerate(people):
            own = [index for name in names for index in genuine.get(name, [])]
            for index, step in zip(own, cycle(range(1, len(people))), strict=False):
                claims[people[(place + step) % len(people)][0]].append(index)
        return claims

    def _scores(self, read: Read, claims: Claims) -> list[np.ndarray]:
        judge, scores = Judge(self.roster.reader), []
        for name, indices in claims.items():
            probes = read.select(indices)
            far = judge.far(probes, self.scorer.references(name))
            scores.append(np.where(far, -np.inf, self.scorer.claims(name, probes).astype(np.float64)))
        return scores


def choose_threshold(trials: Trials, target: str, wanted: float, current: float) -> tuple[float, Calibrated]:
    """The threshold at which new scans like these are expected to err at most `wanted` per cent of the time.

    A new score is as likely to fall into any of the n + 1 gaps among n known ones, so passing k of them risks
    (k + 1) / (n + 1). If even none is too many, the `current` threshold stays unless these scans err at it.
    """
    genuine, forged = (np.concatenate([np.empty(0), *scores]) for scores in (trials.genuine, trials.forged))
    # Signed so that a higher score is nearer to being an error, and a higher threshold is safer.
    sign, aimed = (1, forged) if target == "FAR" else (-1, genuine)
    if not len(aimed):
        kind = "forgeries" if target == "FAR" else "genuine scans"
        raise SigtorchError(f"There are no {kind} to measure {target} on. References and their copies do not count.")
    allowed = math.floor(round(wanted / 100 * (len(aimed) + 1), 9)) - 1
    last_right = np.sort(sign * aimed)[::-1][max(allowed, 0)]
    if last_right == np.inf:
        share = 100 * np.mean(genuine == -np.inf)
        raise SigtorchError(
            f"No threshold gives an FRR of {wanted:g}%: {share:.1f}% of the genuine scans are far from every reference "
            "of their writer. Check their labels, or enrol more references."
        )
    signed = _just_above(last_right, sign * np.concatenate([genuine, forged]), sign * current)
    if allowed < 0 and sign * current > last_right:
        signed = sign * current
    threshold = float(sign * signed)
    far = _rate([scores >= threshold for scores in trials.forged])
    frr = _rate([scores < threshold for scores in trials.genuine])
    return threshold, Calibrated(target, wanted, allowed >= 0, trials.impostors, *far, *frr)


def _just_above(score: float, scores: np.ndarray, default: float) -> float:
    """Half-way to the next score, which costs none of them. Any threshold is above minus infinity."""
    higher = scores[(scores > score) & np.isfinite(scores)]
    if score == -np.inf:
        return default
    return (score + higher.min()) / 2 if len(higher) else np.nextafter(score, np.inf)


def _rate(errors: list[np.ndarray]) -> tuple[float | None, float | None, float | None, int]:
    """Per cent, its Clopper-Pearson interval, and the trials. Errors that cluster in writers count as fewer trials."""
    counts, sizes = np.array([own.sum() for own in errors]), np.array([len(own) for own in errors])
    if not (total := int(sizes.sum())):
        return None, None, None, 0
    rate = float(counts.sum() / total)
    between_writers = np.square(counts - rate * sizes).sum() / total**2 * len(sizes) / max(len(sizes) - 1, 1)
    trials = min(total, rate * (1 - rate) / between_writers) if between_writers > 0 else total
    wrong, right = rate * trials, (1 - rate) * trials
    low = betaincinv(wrong, right + 1, TAIL) if wrong else 0
    high = betaincinv(wrong + 1, right, 1 - TAIL) if right else 1
    return 100 * rate, 100 * float(low), 100 * float(high), total
