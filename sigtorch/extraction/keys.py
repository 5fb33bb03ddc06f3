"""Fingerprints of the code, settings and weights behind an entry, so that the store never serves a stale one."""

import hashlib
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache, partial
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

import numpy as np
import torch

import sigtorch
from sigtorch.extraction.parts import (
    PLAIN,
    Opaque,
    home_of,
    is_foundation,
    is_installed,
    module_of,
    parts_of,
    source_of,
)

_PACKAGE = Path(sigtorch.__file__).parent
_INK_CODE = "data", "imaging", "kernels", "extraction"
_LIBRARIES = "numpy", "numba", "pillow", "pillow-heif", "pypdfium2", "scipy", "kornia", "torch"


def code_fingerprint() -> str:
    """Of all that comes before features: decoding, cleaning and the search for copies."""
    return _engine(_INK_CODE)


def feature_fingerprint(extractor: object, settings: object, context: object) -> str | None:
    """Covers all that the three hold, the files that settings name, and a user's source.

    None if that is not enough to know the extractor again: it was typed into a notebook, or holds something opaque.
    """
    digest = hashlib.sha256(_engine((*_INK_CODE, "features")).encode())
    files, modules = set(_named_files(extractor, settings)), set()
    for part, count in parts_of((extractor, settings, context)):
        if part is Opaque or (own := _own_bytes(part)) is None:
            return None
        digest.update(f"{type(part).__name__} {count} {len(own)} ".encode())
        digest.update(own)
        modules.add(home_of(part))
    users = sorted(module for module in modules if module and not is_installed(module))
    if any(module in ("__main__", module_of(extractor)) and source_of(module) is None for module in users):
        return None
    files.update(file for module in {*users, module_of(extractor)} for file in _sources(module))
    packages = sorted({module.partition(".")[0] for module in modules if module})
    digest.update(repr([getattr(sys.modules.get(package), "__version__", None) for package in packages]).encode())
    try:
        return digest.hexdigest() + _hash_files(sorted(files))
    except OSError:
        return None


@cache
def _engine(stages: tuple[str, ...]) -> str:
    # The pattern takes in both .py and .npy files.
    sources = [path for stage in stages for path in sorted(_PACKAGE.glob(f"{stage}/**/*py"))]
    return f"{_hash_files([_PACKAGE / 'seeding.py', *sources])} {[_version(name) for name in _LIBRARIES]}"


@cache
def _version(library: str) -> str | None:
    with suppress(PackageNotFoundError):
        return version(library)
    return None


def _hash_files(paths: Iterable[Path]) -> str:
    digest = hashlib.sha256()
    for path in paths:
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()


def _own_bytes(part: object) -> bytes | None:
    """What a part is, apart from the parts that it holds. None for a tensor that has no values yet."""
    if isinstance(part, torch.Tensor):
        if torch.nn.parameter.is_lazy(part) or part.is_meta:
            return None
        dense = part.detach().cpu().to_dense()
        values = (dense.dequantize() if dense.is_quantized else dense).contiguous().view(-1).view(torch.uint8)
        return f"{part.dtype} {part.shape}".encode() + values.numpy().tobytes()
    if isinstance(part, np.ndarray):
        return f"{part.dtype} {part.shape}".encode() + (b"" if part.dtype.hasobject else part.tobytes())
    if home := home_of(part):
        return f"{home} {getattr(part, '__qualname__', '')}".encode()
    return ascii(part).encode() if isinstance(part, PLAIN) else b""


def _named_files(extractor: object, settings: object) -> Iterator[Path]:
    """Those named in the settings, in the extractor's attributes, or in a partial's arguments."""
    arguments = (extractor.args, extractor.keywords) if isinstance(extractor, partial) else ()
    pending = [settings, getattr(extractor, "__dict__", None), arguments]
    seen = set()
    while pending:
        value = pending.pop()
        if isinstance(value, dict | list | tuple) and id(value) not in seen:
            seen.add(id(value))
            pending += value.values() if isinstance(value, dict) else value
        elif isinstance(value, str | Path):
            with suppress(OSError, RuntimeError):  # too long to be a path, or of no user's home
                if (path := Path(value).expanduser()).is_file():
                    yield path


def _sources(module: str) -> list[Path]:
    """The source of the module's package. A user's lone module may import any beside it, so those count too."""
    if is_foundation(module):
        return []
    files = [source] if (source := source_of(module)) else []
    if folders := getattr(sys.modules.get(module.partition(".")[0]), "__path__", None):
        return files + [file for folder in folders for file in Path(folder).rglob("*.py")]
    return files + list(source.parent.glob("*.py")) if source and not is_installed(module) else files
