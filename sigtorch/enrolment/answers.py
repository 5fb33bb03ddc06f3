"""What a bank answers. The fields' names are those of the commands' JSON."""

from dataclasses import dataclass


class LeftOutWarning(UserWarning):
    """Enrolling passed over some of the scans that it was given."""


@dataclass(frozen=True)
class Verdict:
    """True in a condition only if accepted. A file that can't be used has an `error` and no score.

    A score that reaches the threshold is accepted, unless the probe is a copy of the reference named in `copy_of`, or
    is far from all of the writer's references.
    """

    file: str
    accepted: bool
    score: float | None
    threshold: float
    error: str | None = None
    reason: str | None = None
    copy_of: str | None = None

    def __bool__(self) -> bool:
        return self.accepted


@dataclass(frozen=True)
class Candidate:
    writer: str
    score: float


@dataclass(frozen=True)
class Identity:
    """`writer` is None, for unknown, if the best candidate scores too low or its references are far from the probe.

    A copy of a reference is named as that writer's, and `copy_of` says so.
    """

    file: str
    writer: str | None
    candidates: list[Candidate]
    threshold: float
    error: str | None = None
    copy_of: str | None = None


@dataclass(frozen=True)
class Calibrated:
    """How a threshold was set. Rates are in per cent, as found on the given scans, with their 95% intervals."""

    target: str  # FAR or FRR
    wanted: float
    enough: bool  # whether there were enough scans to aim at that rate
    impostors: str  # what FAR was counted on
    far: float | None
    far_low: float | None
    far_high: float | None
    far_trials: int
    frr: float | None
    frr_low: float | None
    frr_high: float | None
    frr_trials: int
