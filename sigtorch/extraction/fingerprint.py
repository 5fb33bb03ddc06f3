"""Hashes of the code and weights behind a feature, so that the cache never serves a stale one."""

import hashlib
import sys
from functools import cache
from pathlib import Path

import numpy as np
import PIL
import torch

import sigtorch
from sigtorch.data.samples import FileSource

_PACKAGE = Path(sigtorch.__file__).parent


@cache
def engine_fingerprint() -> str:
    stages = ("data", "imaging", "kernels", "features", "extraction")
    # The pattern takes in both .py and .npy files.
    sources = [
        _PACKAGE / "seeding.py",
        *(path for stage in stages for path in sorted(_PACKAGE.glob(f"{stage}/**/*py"))),
    ]
    versions = f"{torch.__version__} {np.__version__} {PIL.__version__}".encode()
    return hashlib.sha256(versions + b"".join(path.read_bytes() for path in sources)).hexdigest()


def extractor_fingerprint(extractor: object, settings: object) -> str:
    """Covers its settings and the files they name, the weights of its torch modules, and a user's own source."""
    digest = hashlib.sha256(f"{engine_fingerprint()} {settings!r}".encode())
    for path in _named_files(settings) + _user_sources(getattr(extractor, "func", extractor).__module__):
        digest.update(FileSource(path).identity())
    for part in (extractor, *getattr(extractor, "__dict__", {}).values()):
        if isinstance(part, torch.nn.Module):
            for weights in part.state_dict().values():
                digest.update(weights.cpu().contiguous().view(-1).view(torch.uint8).numpy().data)
    return digest.hexdigest()


def _named_files(settings: object) -> list[Path]:
    if isinstance(settings, dict | list):
        values = settings.values() if isinstance(settings, dict) else settings
        return [path for value in values for path in _named_files(value)]
    return [Path(settings)] if isinstance(settings, str) and len(settings) < 250 and Path(settings).is_file() else []


def _user_sources(module: str) -> list[Path]:
    """The module's package, and the loaded modules that lie beside it unless it is an installed one."""
    top = module.partition(".")[0]
    file = getattr(sys.modules.get(module), "__file__", None)
    if top == "sigtorch" or file is None:
        return []
    beside = Path(file).parents[module.count(".") + (Path(file).name == "__init__.py")]
    files = {
        name: vars(loaded).get("__file__") for name, loaded in list(sys.modules.items()) if hasattr(loaded, "__dict__")
    }
    return sorted(
        Path(path)
        for name, path in files.items()
        if isinstance(path, str)
        and name.partition(".")[0] not in ("sigtorch", "__main__", "__mp_main__")
        and (name.partition(".")[0] == top or ("site-packages" not in path and Path(path).is_relative_to(beside)))
    )
