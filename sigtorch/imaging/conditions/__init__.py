"""Conditions: what a signature's ink would have been with another pen, scanner or form."""

from sigtorch.errors import require_choice
from sigtorch.imaging.conditions.base import Condition, Rescan
from sigtorch.imaging.conditions.capture import Compression, Noise, Pen, Resolution, Thumbnail, Tilt
from sigtorch.imaging.conditions.printing import Box, Caption, Line
from sigtorch.imaging.conditions.squeeze import Squeeze

__all__ = ["CONDITIONS", "Condition", "Squeeze", "make_condition"]

CONDITIONS: dict[str, type[Rescan]] = {
    kind.name: kind for kind in (Pen, Resolution, Tilt, Compression, Thumbnail, Noise, Line, Box, Caption)
}


def make_condition(name: str, strength: float) -> Rescan:
    """`CONDITIONS[name]` has the `unit` of the strength, its `limits` and its `standard` values."""
    require_choice("condition", name, *CONDITIONS)
    return CONDITIONS[name](strength)
