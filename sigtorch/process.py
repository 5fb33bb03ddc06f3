"""How both commands start, and how they end: an expected error as one message and status 2, Ctrl-C as status 130."""

import atexit
import gc
import io
import sys
import warnings
from collections.abc import Callable

from sigtorch.errors import EXPECTED

YOUNG_OBJECTS = 200_000  # between collections. At Python's 700, importing torch spends a third of its time in them


def set_up_process() -> None:
    # What Pillow warns of is either harmless or reported as a skipped file. A missing glyph only mars a plot's label.
    warnings.filterwarnings("ignore", module=r"PIL\.")
    warnings.filterwarnings("ignore", message="Glyph .* missing|Matplotlib currently does not support")
    gc.set_threshold(YOUNG_OBJECTS)
    atexit.register(gc.freeze)  # spares the last collection, which takes most of a second
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a name may hold what the terminal's encoding lacks


def run_command[T](command: Callable[[], T]) -> T:
    set_up_process()
    try:
        return command()
    except EXPECTED as error:
        print(f"error: {error}", file=sys.stderr)
        raise SystemExit(2) from None
    except KeyboardInterrupt:
        print("Interrupted.", file=sys.stderr)
        raise SystemExit(130) from None
