"""From one split's scores to its measures, and from several splits to their mean."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict

import numpy as np

from sigtorch.data.samples import Kind
from sigtorch.evaluation.curves import Trials, by_writer
from sigtorch.evaluation.intervals import eer_draws, ratio_draws, resample_weights
from sigtorch.evaluation.population import Population
from sigtorch.evaluation.protocols import Split, writer_tickets
from sigtorch.evaluation.results import FAR_STEPS, MAX_RANK, Measures, Mistake, Outcome
from sigtorch.evaluation.scoring import Scores

WORST = 4
_FARS = FAR_STEPS / 10_000


def genuine_rows(split: Split, scores: np.ndarray) -> np.ndarray:
    return by_writer(scores, split.column[split.genuine], len(split.writers), np.inf)


def forgery_trials(population: Population, split: Split, genuine: np.ndarray, forged: np.ndarray, kind: Kind) -> Trials:
    chosen = population.kind[split.forged] == kind.value
    impostors = by_writer(forged[chosen], split.column[split.forged[chosen]], len(split.writers), -np.inf)
    return Trials(genuine_rows(split, genuine), impostors)


def random_trials(scores: Scores) -> Trials:
    impostors = _against_others(scores).T.copy()
    impostors.sort()
    return Trials(genuine_rows(scores.split, scores.genuine), impostors)


def _against_others(scores: Scores) -> np.ndarray:
    own = scores.split.column[scores.probes, None] == np.arange(scores.matrix.shape[1])
    return np.where(own, np.float32(-np.inf), scores.matrix)


def pooled_eer(trials: Trials) -> float:
    return 100 * float(trials.pooled.curves.eer()[0])


def measure(population: Population, scores: Scores, *, seed: int) -> Outcome:
    split, threshold = scores.split, scores.threshold
    weights = resample_weights(writer_tickets(population, "bootstrap", seed)[split.writers])
    random = random_trials(scores)
    (far,), (frr,) = 100 * np.array(random.pooled.rates(threshold))
    values = {"far_pct": far, "frr_pct": frr, "ter_pct": far + frr, "mer_pct": (far + frr) / 2, "threshold": threshold}
    values |= {"eer_random_pct": pooled_eer(random), "auc_random": random.pooled.curves.auc()[0]}
    curves = {"random": random.pooled.curves.frr_at(_FARS)[0], "random_averaged": random.curves.frr_at(_FARS).mean(0)}
    own = dict(zip(("far_pct", "frr_pct"), random.rates(threshold), strict=True))
    draws = {"eer_random_pct": eer_draws(weights, random)}
    if np.isfinite(threshold):
        errors = zip(random.errors(np.array([threshold])), random.sizes, strict=True)
        draws["mer_pct"] = np.mean([ratio_draws(weights, count, size)[:, 0] for count, size in errors], axis=0)
    counts = {"references": len(split.train) / len(split.writers), "genuine_tests": len(split.genuine)}
    counts["random_tests"] = random.sizes[0].sum()

    for kind in (Kind.SKILLED, Kind.SIMPLE):
        trials = forgery_trials(population, split, scores.genuine, scores.forged, kind)
        counts[f"{kind}_tests"] = trials.sizes[0].sum()
        if not trials.tested.any():
            continue
        values |= {f"eer_{kind}_pct": pooled_eer(trials), f"far_{kind}_pct": 100 * trials.pooled.rates(threshold)[0][0]}
        if kind == Kind.SKILLED:
            eers = _spread_over(trials.tested, trials.curves.eer())
            at_1, at_01 = 100 * trials.pooled.curves.frr_at(np.array([0.01, 0.001]))[0]
            values |= {"eer_skilled_user_pct": 100 * np.nanmean(eers), "auc_skilled": trials.curves.auc().mean()}
            values |= {"frr_at_far1_skilled_pct": at_1, "frr_at_far01_skilled_pct": at_01}
            draws["eer_skilled_pct"] = eer_draws(weights, trials)
            draws["eer_skilled_user_pct"] = ratio_draws(weights, np.nan_to_num(eers), trials.tested)[:, 0]
            curves["skilled"] = trials.pooled.curves.frr_at(_FARS)[0]
            own |= {"far_skilled_pct": trials.rates(threshold)[0], "eer_skilled_pct": eers}

    if unseen := scores.unseen:
        strangers = unseen.matrix[len(unseen.split.genuine) :].reshape(1, -1)
        trials = Trials(np.sort(unseen.genuine)[None], np.sort(strangers))
        values |= {"far_unseen_pct": 100 * trials.rates(threshold)[0][0], "eer_unseen_pct": pooled_eer(trials)}

    # A tie counts against the true writer.
    truth, rivals = split.column[split.genuine], _against_others(scores)[: len(split.genuine)]
    ranks = 1 + (rivals >= scores.genuine[:, None]).sum(1)
    cmc = 100 * (ranks[:, None] <= np.arange(1, MAX_RANK + 1)).mean(0)
    values |= {"rank1_pct": cmc[0], "rank5_pct": cmc[4]}
    draws["rank1_pct"] = ratio_draws(weights, np.bincount(truth, ranks == 1, len(split.writers)), random.sizes[1])[:, 0]
    confused = split.writers[np.stack([truth, rivals.argmax(1)], 1)[ranks > 1]]

    return Outcome(
        measures=Measures(**{name: float(value) for name, value in values.items()}),
        counts=counts,
        draws={name: 100 * value for name, value in draws.items()},
        curves={name: 100 * value for name, value in curves.items()},
        cmc=cmc[: len(split.writers)],
        by_writer={name: _spread_over(split.writers, 100 * rate, len(population.names)) for name, rate in own.items()},
        confusions=Counter(map(tuple, confused.tolist())),
        mistakes=_worst(scores, rivals),
    )


def _spread_over(where: np.ndarray, values: np.ndarray, size: int | None = None) -> np.ndarray:
    spread = np.full(size or len(where), np.nan)
    spread[where] = values
    return spread


def _worst(scores: Scores, rivals: np.ndarray) -> dict[str, list[Mistake]]:
    split = scores.split
    candidates = {
        "genuine": (split.genuine, split.column[split.genuine], scores.genuine),
        "forged": (split.forged, split.column[split.forged], scores.forged),
        "random": (split.genuine, rivals.argmax(1), rivals.max(1)),
    }
    worst = {}
    for kind, (samples, claims, values) in candidates.items():
        wrong = np.flatnonzero(values < scores.threshold if kind == "genuine" else values >= scores.threshold)
        worst[kind] = [
            Mistake(
                int(samples[at]),
                int(split.writers[claims[at]]),
                float(values[at]),
                scores.threshold,
                split.train[split.column[split.train] == claims[at]].tolist(),
            )
            for at in wrong[np.argsort(-abs(values[wrong] - scores.threshold))[:WORST]]
        ]
    return worst


def average(outcomes: Sequence[Outcome]) -> tuple[Outcome, Measures]:
    """The mean outcome, and the measures' sample standard deviation."""
    measures = [asdict(outcome.measures) for outcome in outcomes]
    spread = {name: np.array([row[name] for row in measures]) for name in measures[0]}
    mean = Outcome(
        measures=Measures(**{name: float(value) for name, value in _means(measures).items()}),
        counts={name: float(value) for name, value in _means([outcome.counts for outcome in outcomes]).items()},
        draws=_means([outcome.draws for outcome in outcomes]),
        curves=_means([outcome.curves for outcome in outcomes]),
        cmc=np.mean([outcome.cmc for outcome in outcomes], axis=0),
        by_writer=_means([outcome.by_writer for outcome in outcomes]),
        confusions=sum((outcome.confusions for outcome in outcomes), Counter()),
        mistakes=outcomes[0].mistakes,
    )
    known = {name: values[np.isfinite(values)] for name, values in spread.items()}
    return mean, Measures(**{name: float(values.std(ddof=1)) for name, values in known.items() if len(values) > 1})


def _means(repeats: Sequence[dict]) -> dict[str, np.ndarray]:
    """Each name's mean over the repeats in which it is known."""
    means = {}
    for name in dict.fromkeys(name for repeat in repeats for name in repeat):
        values = np.array([repeat[name] for repeat in repeats if name in repeat], float)
        known = np.isfinite(values).sum(0)
        means[name] = np.nansum(values, 0) / np.where(known > 0, known, np.nan)
    return means
