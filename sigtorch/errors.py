"""Errors whose message is meant for the user, and is shown without a traceback."""

import math
import traceback
from collections.abc import Iterator
from contextlib import contextmanager


class SigtorchError(Exception):
    """The input or the settings cannot be used; the message names the file or key."""


class UnusableImage(SigtorchError):
    """One image holds no readable signature. The message is the reason; the caller knows the file."""


def require_choice(key: str, value: object, *choices: object) -> None:
    if value not in choices:
        raise SigtorchError(f"{key} must be one of {', '.join(map(str, choices))}; got {value!r}")


def require_count(key: str, value: object, least: int = 1) -> None:
    if not isinstance(value, int) or isinstance(value, bool) or value < least:
        raise SigtorchError(f"{key} must be a whole number of at least {least}; got {value!r}")


def require_number(key: str, value: object) -> None:
    if not isinstance(value, int | float) or isinstance(value, bool) or not math.isfinite(value):
        raise SigtorchError(f"{key} must be a finite number; got {value!r}")


def require_share(key: str, value: object) -> None:
    if not isinstance(value, int | float) or not 0 <= value <= 1:
        raise SigtorchError(f"{key} must be a number from 0 to 1; got {value!r}")


EXPECTED = (SigtorchError, OSError)  # a full disk or a locked folder needs no traceback either

_GO_BETWEENS = ("sigtorch", "contextlib", "importlib", "pkgutil", "torch", "hydra")  # between us and a plug-in


@contextmanager
def blaming(plugin: str) -> Iterator[None]:
    """Turn a plug-in's exception into one message, with the last line of its own code that ran."""
    try:
        yield
    except Exception as error:
        if isinstance(error, SigtorchError) or "OutOfMemory" in type(error).__name__:
            raise
        raise SigtorchError(f"{plugin}: {describe_failure(error)}") from error


def describe_failure(error: BaseException) -> str:
    frames = traceback.walk_tb(error.__traceback__)
    calls = [(str(frame.f_globals.get("__name__")).partition(".")[0], frame, line) for frame, line in frames]
    outside = [call for call in calls if call[0] not in _GO_BETWEENS]
    own = [f" ({frame.f_code.co_filename}, line {line})" for name, frame, line in outside if name == outside[0][0]]
    return f"{type(error).__name__}: {error}".splitlines()[0] + "".join(own[-1:])
