"""The terms that a fusion weighs: cues, and their products with how far each can be trusted.

A term whose name ends in `distance` grows as the probe moves away from the references, and is never given a positive
weight. The limits keep a writer or a scan unlike any in training within the range that the weights were fitted on.
"""

import numpy as np

from sigtorch.models.fusion.cues import Columns, Cues
from sigtorch.models.fusion.gallery import ENCODER

# All but the tilt are natural logarithms of ratios.
SAME_PEN, OTHER_PEN = 0.18, 0.38  # one pen's strokes vary by up to the first; 1.5 times the pen or resolution is 0.41
OWN_SIZE = 0.4  # a hand doesn't change its size by more: the scanner has
OWN_ELONGATION = 0.3  # beyond this, the distances say all that there is to say
MOST_PEN_CHANGE, MOST_SCATTER = 0.8, 0.4  # the widest that the training alters a probe, and mixes references
LITTLE_INK, MUCH_INK = 3.5, 4.9  # edge over size, of a bare flourish and of a long name
MOST_USUAL = 0.8  # how much steadier or more variable than a typical writer the references may make one
TILTED = 8  # degrees, from which the pixel grid shows in the patterns

Table = dict[str, float]


def forger_terms(cues: Cues, typical: Table) -> Columns:
    """For the ratio of the writer to a skilled forger."""
    pen, size, elongation = (np.median(cues.changes[name], 1) for name in ("pen", "size", "elongation"))
    same = np.interp(abs(pen), (SAME_PEN, OTHER_PEN), (1, 0))
    other, ink, tilted = 1 - same, np.interp(cues.length, (LITTLE_INK, MUCH_INK), (0, 1)), cues.tilt >= TILTED
    excess, usual = _against_usual(cues, typical)
    found = {
        "constant": np.ones(len(pen)),
        "same capture": same,
        "stroke width change": same * abs(pen),  # which explains some of the patterns' distance
        "much ink": ink,
        "tilted": 1.0 * tilted,
        "rescaled": other * np.interp(abs(pen - size), (0, SAME_PEN), (1, 0)),
        "thicker pen": other * (pen - size).clip(0, MOST_PEN_CHANGE),
        "thinner pen": other * (size - pen).clip(0, MOST_PEN_CHANGE),
        "larger size distance": same * size.clip(0, OWN_SIZE),
        "smaller size distance": same * (-size).clip(0, OWN_SIZE),
        "elongation": elongation.clip(-OWN_ELONGATION, OWN_ELONGATION),
        "backward distance": excess["backward"],
        "much ink forward distance": ink * excess["forward"],
    }
    for name in ("forward", "outline", "habits"):
        found |= {f"same {name} distance": same * excess[name], f"other {name} distance": other * excess[name]}
    if "learnt habits" in excess:
        found["learnt habits distance"] = excess["learnt habits"]
    for name in [name for name in excess if "patterns" in name]:
        found[f"upright {name} distance"] = same * ~tilted * excess[name]
        found[f"tilted {name} distance"] = same * tilted * excess[name]
    return found | (_of_references(cues, usual, same) if usual else {})


def _against_usual(cues: Cues, typical: Table) -> tuple[Columns, Columns]:
    """How far each distance is above the references' usual one, and how far that is above a typical writer's."""
    names = [name for name in cues.distances if name != ENCODER]
    usual = {name: (cues.usual[name] - typical[name]).clip(-MOST_USUAL, MOST_USUAL) for name in names if cues.usual}
    return {name: cues.distances[name] - typical[name] - usual.get(name, 0) for name in names}, usual


def _of_references(cues: Cues, usual: Columns, same: np.ndarray) -> Columns:
    """What several references say about themselves. The fewer they are, the less of it holds for the writer."""
    few, pens, sizes = np.full(len(same), 1 / cues.references), cues.changes["pen"], cues.changes["size"]
    trusted = {name: same * values if "patterns" in name else values for name, values in usual.items()}
    return {f"usual {name}": values for name, values in trusted.items()} | {
        "few": few,
        "usual forward of few": few * trusted["forward"],
        "usual patterns of few": few * trusted["patterns"],
        "usual scatter of stroke widths": pens.std(1).clip(0, MOST_SCATTER),
        "usual scatter of pens": (pens - sizes).std(1).clip(0, MOST_SCATTER),
        "usual scatter of sizes": same * sizes.std(1).clip(0, OWN_SIZE / 2),
    }


def stranger_terms(cues: Cues, typical: Table) -> Columns:
    """For the ratio of the writer to anyone else. No term is the references' own, so they can't loosen it."""
    found = {
        f"{name} distance": cues.distances[name] - typical[name]
        for name in ("forward", "backward", "outline", "habits")
    }
    return found | {"constant": np.ones(len(cues.tilt)), "few": np.full(len(cues.tilt), 1 / cues.references)}


def encoder_terms(cues: Cues, typical: Table, scores: np.ndarray) -> Columns:
    """For a second stage, over the `scores` of the forger's terms."""
    found = {"constant": np.ones(len(scores)), "strokes distance": -scores}
    if ENCODER in cues.distances:
        found["encoder distance"] = cues.distances[ENCODER] - cues.usual.get(ENCODER, typical[ENCODER])
    if ENCODER in cues.usual:
        found["usual encoder"] = cues.usual[ENCODER] - typical[ENCODER]
        found["few"] = np.full(len(scores), 1 / cues.references)
    return found


def captures(terms: Columns) -> np.ndarray:
    """For each claim, 0 if the probe was captured like its references, 1 if it is only tilted, and else 2."""
    if "same capture" not in terms:
        return np.zeros(len(terms["constant"]), int)
    return np.where(terms["same capture"] < 0.5, 2, terms["tilted"]).astype(int)
