"""The terms that the fusion weighs: cues, and products of them with how comparable the captures are."""

import numpy as np

from sigtorch.models.fusion.cues import Columns, Cues


def terms(cues: Cues, typical: dict[str, float]) -> Columns:
    pen, size = (np.median(cues.changes[name], 1) for name in ("pen", "size"))
    same = ((0.38 - abs(pen)) / 0.2).clip(0, 1)
    found = {"constant": np.ones(len(pen)), "same": same}
    for name, distance in cues.distances.items():
        trust = same if "patterns" in name else 1
        usual = (cues.usual[name] - typical[name]).clip(-1, 1) if cues.usual else 0
        found[f"{name} distance"] = trust * (distance - typical[name] - usual)
        if cues.usual:
            found[f"usual {name}"] = trust * usual
    found["size"] = same * size.clip(-0.4, 0.4)
    if cues.usual:
        found["few"] = np.full(len(pen), 1 / cues.references)
    return found
