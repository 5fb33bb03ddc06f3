"""The terms that a fusion weighs: cues, and their products with how far each can be trusted.

A term whose name ends in `distance` grows as the probe moves away from the references, and is never given a positive
weight. The limits keep a writer or a scan unlike any in training within the range that the weights were fitted on.
"""

from typing import NamedTuple

import numpy as np

from sigtorch.features.strokes.measures import FLUENCY
from sigtorch.models.fusion.cohort import Styles
from sigtorch.models.fusion.cues import Columns, Cues
from sigtorch.models.fusion.gallery import ENCODER, ENCODER_HABITS

# All but the tilt are natural logarithms of ratios.
SAME_PEN, OTHER_PEN = 0.2, 0.38  # one pen's strokes vary by up to the first; 1.5 times the pen or resolution is 0.41
SIZE_WITNESS = 0.35  # another resolution shows in the size too, where a lighter stroke hides it from the width
OWN_SIZE = 0.4  # a hand doesn't change its size by more: the scanner has
OWN_ELONGATION, OWN_FLUENCY = 0.3, 0.4  # beyond these, the distances say all that there is to say
MOST_PEN_CHANGE, MOST_SCATTER = 0.8, 0.4  # the widest that the training alters a probe, and mixes references
LITTLE_INK, MUCH_INK = 3.5, 4.9  # edge over size, of a bare flourish and of a long name
MOST_USUAL = 0.8  # how much steadier or more variable than a typical writer the references may make one
TILTED = 8  # degrees, from which the pixel grid shows in the patterns
SCALES_SHARE = 0.25, 0.75  # of a change in stroke width: below, the pen made it, and above, the resolution
LEANING_LIMITS = -0.5, 3.0  # a probe earns little by looking less forged than the references
TEXTURES = "patterns", "grain"  # words in the names of distances that another pen or resolution spoils

Table = dict[str, float]


class Capture(NamedTuple):
    """How each probe's pen and scanner compare with its references'. The three shares add up to 1."""

    same: np.ndarray
    rescaled: np.ndarray
    repenned: np.ndarray
    tilted: np.ndarray
    size: np.ndarray  # the change in the ink's size
    pen: np.ndarray  # and in the strokes' width beside that size

    @staticmethod
    def of(cues: Cues) -> "Capture":
        width, size = (np.median(cues.changes[name], 1) for name in ("pen", "size"))
        pen = width - size
        change = np.maximum(abs(width), abs(width - SIZE_WITNESS * pen))
        same = np.interp(change, (SAME_PEN, OTHER_PEN), (1, 0))
        rescaled = (1 - same) * np.interp(abs(size) / (abs(size) + abs(pen)).clip(1e-9), SCALES_SHARE, (0, 1))
        return Capture(same, rescaled, 1 - same - rescaled, 1.0 * (cues.tilt >= TILTED), size, pen)

    def texture_terms(self, name: str, values: np.ndarray) -> Columns:
        return {
            f"upright {name} distance": self.same * (1 - self.tilted) * values,
            f"tilted {name} distance": self.same * self.tilted * values,
        }

    def shape_terms(self, name: str, values: np.ndarray) -> Columns:
        return {f"{how} {name} distance": getattr(self, how) * values for how in ("same", "rescaled", "repenned")}


def forger_terms(cues: Cues, typical: Table) -> Columns:
    """For the ratio of the writer to a skilled forger."""
    capture, ink = Capture.of(cues), np.interp(cues.length, (LITTLE_INK, MUCH_INK), (0, 1))
    excess, usual = _against_usual(cues, typical)
    found = {"constant": np.ones(len(ink)), "much ink": ink} | _of_measures(cues, capture, ink)
    for name, values in excess.items():
        if any(word in name for word in TEXTURES):
            found |= capture.texture_terms(name, values)
        elif name == "backward" or name.startswith("learnt"):
            found[f"{name} distance"] = values
        else:
            found |= capture.shape_terms(name, values)
    found |= {f"much ink {name} distance": ink * excess[name] for name in ("forward", "backward")}
    found |= _of_leanings(cues, capture)
    if usual:
        found |= _of_references(cues, usual, capture.same)
    return found | _of_styles(cues.styles, capture) if cues.styles else found


def _of_measures(cues: Cues, capture: Capture, ink: np.ndarray) -> Columns:
    """Another pen or resolution adds to the distances, and these terms allow for it."""
    same, other, size = capture.same, 1 - capture.same, capture.size
    thicker, thinner = (other * (sign * capture.pen).clip(0, MOST_PEN_CHANGE) for sign in (1, -1))
    fluency = {name: cues.changes[name].mean(1).clip(-OWN_FLUENCY, OWN_FLUENCY) for name in FLUENCY}
    return {
        "same capture": same,
        "rescaled": capture.rescaled,
        "tilted": capture.tilted,
        "stroke width change": same * abs(size + capture.pen),  # which explains some of the patterns' distance
        "thicker pen": thicker,
        "thinner pen": thinner,
        "much ink in another pen": ink * (thicker + thinner),
        "larger size distance": same * size.clip(0, OWN_SIZE),
        "smaller size distance": same * (-size).clip(0, OWN_SIZE),
        "repenned size distance": capture.repenned * size.clip(0, OWN_SIZE),
        "size and pen distance": other * np.minimum(abs(size), abs(capture.pen)).clip(0, OWN_SIZE),
        "elongation": np.median(cues.changes["elongation"], 1).clip(-OWN_ELONGATION, OWN_ELONGATION),
        **{f"same {name}": same * values for name, values in fluency.items()},
        **{f"other {name}": other * values for name, values in fluency.items()},
    }


def _of_leanings(cues: Cues, capture: Capture) -> Columns:
    """Either image of a pair may be the forgery, so there only the size of the change counts."""
    found: Columns = {}
    for name, change in cues.leanings.items():
        gated = capture.texture_terms if name in TEXTURES else capture.shape_terms
        found |= gated(f"leaning of {name}", (abs(change) if cues.references == 1 else change).clip(*LEANING_LIMITS))
    return found


def _of_styles(styles: Styles, capture: Capture) -> Columns:
    """How far the probe's style falls short of a held-out reference's, and how distinct the writer's is at all."""
    lacks = {kind: styles.usual[kind] - scores for kind, scores in styles.scores.items()}
    return {
        **capture.shape_terms("style", lacks["edges"]),
        **capture.texture_terms("style of grain", lacks["grain"]),
        "usual style": styles.usual["edges"].clip(0, 1),
        "small cohort": styles.others**-0.5,
    }


def _against_usual(cues: Cues, typical: Table) -> tuple[Columns, Columns]:
    """How far each distance is above the references' usual one, and how far that is above a typical writer's."""
    names = [name for name in cues.distances if name not in (ENCODER, ENCODER_HABITS)]
    usual = {name: (cues.usual[name] - typical[name]).clip(-MOST_USUAL, MOST_USUAL) for name in names if cues.usual}
    return {name: cues.distances[name] - typical[name] - usual.get(name, 0) for name in names}, usual


def _of_references(cues: Cues, usual: Columns, same: np.ndarray) -> Columns:
    """What several references say about themselves. The fewer they are, the less of it holds for the writer."""
    few, pens, sizes = np.full(len(same), 1 / cues.references), cues.changes["pen"], cues.changes["size"]
    trusted = {name: same * each if any(word in name for word in TEXTURES) else each for name, each in usual.items()}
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
        for name in ("forward", "backward", "outline", "habits", "edges")
    }
    if cues.styles:
        found["style distance"] = 1 - cues.styles.scores["edges"]
    return found | {"constant": np.ones(len(cues.tilt)), "few": np.full(len(cues.tilt), 1 / cues.references)}


def encoder_terms(cues: Cues, typical: Table, scores: np.ndarray) -> Columns:
    """For a second stage, over the `scores` of the forger's terms."""
    found = {"constant": np.ones(len(scores)), "strokes distance": -scores}
    for name in (ENCODER, ENCODER_HABITS):
        if name in cues.distances:
            found[f"{name} distance"] = cues.distances[name] - cues.usual.get(name, typical[name])
    if ENCODER in cues.usual:
        found["usual encoder"] = cues.usual[ENCODER] - typical[ENCODER]
        found["few"] = np.full(len(scores), 1 / cues.references)
    return found


def captures(terms: Columns) -> np.ndarray:
    """For each claim, a number for how the probe differs from its references: not, tilted, rescaled, or either pen."""
    if "same capture" not in terms:
        return np.zeros(len(terms["constant"]), int)
    same = terms["same capture"]
    kinds = [same >= 0.5, terms["rescaled"] > (1 - same) / 2, terms["thicker pen"] > 0]
    return np.select(kinds, [terms["tilted"], 2, 3], 4).astype(int)
