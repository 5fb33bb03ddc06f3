"""The method that a caller asks for. Only enrolling and comparing import this, and with it Hydra."""

from collections.abc import Sequence
from functools import cache
from typing import Any

from sigtorch.enrolment.inputs import Location
from sigtorch.errors import SigtorchError
from sigtorch.launching.methods import make_method
from sigtorch.methods import Method

# A method would ignore these, and its user would believe that they had counted.
_ELSEWHERE = {
    "data": "Give the scans as the first argument, and a pattern with --pattern or pattern=.",
    "device": "Use --device.",
    "threads": "Use OMP_NUM_THREADS, or torch.set_num_threads.",
}
_OF_SWEEPS = (
    *_ELSEWHERE,
    *("experiment", "protocol", "launcher", "beside", "out", "scores", "repeats", "references", "tests", "writers"),
    *("development", "unseen", "impostors", "reference_curve", "conditions", "frames"),
    *("cache", "cache_dir", "cache_limit_gb", "batch_size", "kernels", "thinning"),
)


def choose_method(method: Location | Method | None, settings: Sequence[str], keys: dict[str, Any]) -> Method:
    if isinstance(settings, str) or not all("=" in setting for setting in settings):
        raise SigtorchError(f"Settings must be a list of KEY=VALUE; got {settings!r}")
    for key in (*(setting.partition("=")[0].lstrip("+~") for setting in settings), *keys):
        if (section := key.partition(".")[0]) in _OF_SWEEPS:
            raise SigtorchError(
                f"{key} is a setting of a sweep, not of a method. {_ELSEWHERE.get(section, '')}".strip()
            )
        if key == "method":
            raise SigtorchError("Choose the method with --method, or method= in Python")
    if isinstance(method, Method):
        if settings or set(keys) - {"plugins"}:
            raise SigtorchError("A Method object keeps its own settings: give either it, or them")
        return method
    if method is None and not settings and not keys:
        return _default_method()
    return make_method(method, settings, **keys)


@cache
def _default_method() -> Method:
    """Composing the settings takes many times as long as comparing two signatures."""
    return make_method()
