"""Let paths hold any character. Unquoted, Hydra's grammar rejects most scripts and brackets, and reads 007 as 7."""

from collections.abc import Sequence

from hydra.core.override_parser.types import Quote, QuotedString

PATH_KEYS = ("data.root", "data.compare", "out", "cache_dir", "backbone.weights")


def quote_paths(arguments: Sequence[str]) -> list[str]:
    multirun = bool({"-m", "--multirun"} & set(arguments))
    quoted = []
    for argument in arguments:
        key, _, value = argument.partition("=")
        if key in PATH_KEYS and value not in ("", "null") and not value.startswith(("'", '"')) and "${" not in value:
            paths = value.split(",") if multirun and key != "out" else [value]
            argument = f"{key}={','.join(QuotedString(path, Quote.single).with_quotes() for path in paths)}"
        quoted.append(argument)
    return quoted
