"""Errors whose message is meant for the user, and is shown without a traceback."""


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


def require_share(key: str, value: object) -> None:
    if not isinstance(value, int | float) or not 0 <= value <= 1:
        raise SigtorchError(f"{key} must be a number from 0 to 1; got {value!r}")


EXPECTED = (SigtorchError, OSError)  # a full disk or a locked folder needs no traceback either
