"""How often 95% intervals hold the truth: `python -m tests.evaluation.interval_coverage`."""

import numpy as np

from sigtorch.evaluation.intervals import interval, paired_interval
from sigtorch.evaluation.measures import measure
from sigtorch.evaluation.summary import summarise
from tests.evaluation.simulated_scores import World

DESIGNS = {
    "all of 55 writers": (World(55, tests=12), None, 1),
    "all of 10 writers": (World(10), None, 1),
    "30 of 160 writers, 5 repeats": (World(160, tests=5), 30, 5),
    "5 of 55 writers, 5 repeats": (World(55, tests=5), 5, 5),
    "all of 30 very unequal writers": (World(30, tests=20, gap=5, differences=1), None, 1),
}


def coverage(world, chosen, repeats, simulations):
    """By measure: the share for one method's intervals, and for paired ones. The truth is the mean of all draws."""
    random = np.random.default_rng(0)
    draws = [
        [summarise(list(map(measure, method))).rates for method in methods]
        for methods in (
            world.draw(random, chosen=chosen, repeats=repeats, methods=(0, 0.3)) for _ in range(simulations)
        )
    ]
    single, paired = {}, {}
    for name in draws[0][0]:
        truths = np.mean([[method[name].value for method in draw] for draw in draws], axis=0)
        single[name] = _share_holding([[interval(method[name]) for method in draw] for draw in draws], truths)
        paired[name] = _share_holding([paired_interval(a[name], b[name]) for a, b in draws], truths[0] - truths[1])
    return single, paired


def _share_holding(intervals, truth):
    low, high = np.moveaxis(intervals, -1, 0)
    return np.mean((low <= truth) & (truth <= high))


if __name__ == "__main__":
    for design, settings in DESIGNS.items():
        spans = [f"{min(one.values()):.1%} to {max(one.values()):.1%}" for one in coverage(*settings, 500)]
        print(f"{design}: single {spans[0]}, paired {spans[1]}", flush=True)
