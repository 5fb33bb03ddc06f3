"""A trained method as one safetensors file, with no pickle and no code."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from sigtorch.errors import SigtorchError
from sigtorch.methods.method import Method
from sigtorch.methods.stored import describe, rebuild
from sigtorch.storage import write_whole

FORMAT, VERSION = "sigtorch method", 1


def save_method(path: Path, method: Method) -> None:
    description, arrays = describe(method)
    text = json.dumps(description)
    metadata = {"format": FORMAT, "version": str(VERSION), "method": text, "checksum": checksum(text, arrays)}
    write_whole(path, save(arrays, metadata), private=True)


def load_method(path: Path, plugins: Sequence[object] = ()) -> Method:
    try:
        with safe_open(path, "numpy") as file:
            metadata = file.metadata() or {}
            if metadata.get("format") != FORMAT:
                raise SigtorchError(f"{path} is not a method that `sigtorch train` wrote. A model goes with --model.")
            if int(metadata["version"]) > VERSION:
                raise SigtorchError(f"{path} has format version {metadata['version']}. Upgrade sigtorch to read it.")
            arrays = {name: file.get_tensor(name) for name in list(file.keys())}
        if metadata["checksum"] != checksum(metadata["method"], arrays):
            raise ValueError("its checksum does not match")
        return rebuild(json.loads(metadata["method"]), arrays, plugins)
    except (SafetensorError, KeyError, TypeError, ValueError) as error:
        raise SigtorchError(f"{path} is damaged, or is not a sigtorch method: {error}") from None


def is_method_file(path: Path) -> bool:
    try:
        with safe_open(path, "numpy") as file:
            return (file.metadata() or {}).get("format") == FORMAT
    except (OSError, SafetensorError):
        return False


def checksum(text: str, arrays: Mapping[str, np.ndarray]) -> str:
    digest = hashlib.sha256(text.encode())
    for name, values in sorted(arrays.items()):
        digest.update(f"{name} {values.dtype.str} {list(values.shape)}".encode())
        digest.update(values.data)
    return digest.hexdigest()
