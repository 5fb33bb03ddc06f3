"""Scores of a made-up method, whose true error rates are known from a very large draw."""

from dataclasses import dataclass

import numpy as np

from sigtorch.evaluation.scores import Claims, Matrix, Roster, Scores

THRESHOLD = 1.5


@dataclass(frozen=True)
class World:
    """Writers differ in how steady they are, how easily they are matched, and how well they match others."""

    writers: int
    tests: int = 8
    gap: float = 3.0  # between genuine and random scores; forgeries lie a fifth of the way up
    differences: float = 0.5  # among writers, against a trial's own noise of 1

    def draw(self, random, *, chosen=None, repeats=1, methods=(0.0,)):
        """For each method, given by what it adds to the gap, a list of repeats. Each draws `chosen` writers anew."""
        count, tests = self.writers, self.tests
        roster = Roster([f"w{n}" for n in range(count)], [f"s{n}" for n in range(count * tests * 3)])
        steady, forgeable, matched, matching = self.differences * random.normal(size=(4, count))
        alike = self.differences * random.normal(size=(count, count))
        alike = (alike + alike.T) / 2 + (matched + matching[:, None]) / 2
        np.fill_diagonal(alike, self.gap + steady)
        # Each split tests half of a writer's samples, and a sample keeps most of its luck across splits and methods.
        luck = 0.8 * random.normal(size=(count, 2 * tests, count))
        forgers_luck = self.gap / 5 + forgeable[:, None] + 0.8 * random.normal(size=(count, tests))
        drawn = [[] for _ in methods]
        for _ in range(repeats):
            writers = random.permutation(count)[:chosen]
            signers, own = writers.repeat(tests), np.eye(len(writers)).repeat(tests, 0)
            samples = random.random((len(writers), 2 * tests)).argsort()[:, :tests].ravel()
            shared = (alike[signers] + luck[signers, samples])[:, writers]
            for scores, gain in zip(drawn, methods, strict=True):
                values = np.float32(shared + gain * own + 0.6 * random.normal(size=shared.shape))
                probes = signers * 2 * tests + samples
                matrix = Matrix(scores=values, writers=writers, probes=probes, signers=signers, tests=len(probes))
                forged = np.float32(forgers_luck[writers].ravel() + 0.6 * random.normal(size=len(probes)))
                numbers = (2 * count + signers) * tests + np.tile(np.arange(tests), len(writers))
                skilled = Claims(scores=forged, writers=signers, probes=numbers)
                scores.append(
                    Scores(roster=roster, genuine=matrix.genuine, random=matrix, skilled=skilled, threshold=THRESHOLD)
                )
        return drawn
