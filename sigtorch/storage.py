"""Files that appear whole or not at all."""

import hashlib
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from uuid import uuid4

# A mark of the file that it was to become, which release 0.1.0 left out, and a random part.
PARTIAL = re.compile(r"\.(?:(?P<mark>[0-9a-f]{16})-)?[0-9a-f]{32}\.partial")


@contextmanager
def replacing(path: Path, *, private: bool = False) -> Iterator[Path]:
    """Yields a temporary path, which takes the place of `path` if the block succeeds.

    Whatever holds or shows signatures is `private`: its owner's alone. What a killed save of `path` left is deleted
    first, since it may hold what this save removes. So of two saves of one path at once, the earlier fails.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    mark = hashlib.sha256(os.fsencode(path.name)).hexdigest()[:16]
    temporary = path.with_name(f".{mark}-{uuid4().hex}.partial")
    try:
        _delete_partials(path.parent, mark)
        temporary.touch(0o600 if private else 0o666)
        yield temporary
        if private:
            temporary.chmod(0o600)  # some writers make the file anew
        os.replace(temporary, path)
    except OSError as error:
        if error.errno and error.filename in (None, temporary, str(temporary)):
            raise OSError(error.errno, error.strerror, str(path)) from None
        raise
    finally:
        with suppress(OSError):
            temporary.unlink()


def write_whole(path: Path, content: bytes | str, *, private: bool = False) -> None:
    with replacing(path, private=private) as temporary:
        temporary.write_bytes(content.encode(errors="backslashreplace") if isinstance(content, str) else content)


def _delete_partials(folder: Path, mark: str) -> None:
    for name in os.listdir(folder):
        if (partial := PARTIAL.fullmatch(name)) and partial["mark"] in (mark, None):
            with suppress(OSError):  # gone already, or another user's
                (folder / name).unlink()
