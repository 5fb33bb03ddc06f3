"""A model file as a header and named parts, each read and checked on its own. Nothing here needs torch."""

import hashlib
import json
import os
import struct
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open

from sigtorch.errors import SigtorchError
from sigtorch.storage import replacing

FORMAT, VERSION = "sigtorch", 2
# A file up to this size is read and checked whole, in a few hundredths of a second. A larger one is mapped.
READ_WHOLE_BYTES = 32_000_000


@dataclass(frozen=True)
class Part:
    size: int
    checksum: str
    fetch: Callable[[], bytes]
    path: Path | None = None  # of the file that it came from

    @staticmethod
    def of(content: bytes) -> "Part":
        return Part(len(content), _checksum(content), partial(bytes, content))

    def read(self) -> bytes:
        with reading(self.path):
            content = self.fetch()
            if _checksum(content) != self.checksum:
                raise ValueError("its checksum does not match")
        return content


@dataclass(frozen=True)
class Container:
    path: Path
    version: int
    metadata: dict[str, str]
    file: Any  # the open safetensors file

    @staticmethod
    def open(path: Path) -> "Container":
        if not path.is_file():
            raise SigtorchError(f"There is no model file at {path}")
        path.open("rb").close()  # safetensors would call another user's model missing
        with reading(path):
            file = safe_open(path, "numpy")
            metadata = file.metadata() or {}
            if metadata.get("format") == f"{FORMAT} method":
                raise SigtorchError(f"{path} is a trained method, not a model. Enrol with it: --method {path}")
            if metadata.get("format") != FORMAT:
                raise SigtorchError(f"{path} is not a sigtorch model")
            if (version := int(metadata["version"])) > VERSION:
                raise SigtorchError(
                    f"{path} has format version {version}, newer than this sigtorch reads ({VERSION}). "
                    "Upgrade sigtorch."
                )
            if version > 1 and metadata["checksum"] != _checksum(metadata["model"].encode()):
                raise ValueError("its checksum does not match")
        return Container(path, version, metadata, file)

    def header(self) -> dict[str, Any]:
        return json.loads(self.metadata["model"])

    def parts(self, listing: Mapping[str, tuple[int, str]]) -> dict[str, Part]:
        """From the header's `parts`: each name's size and checksum."""
        mapped = {name: Part(*entry, partial(self._fetch, name), self.path) for name, entry in listing.items()}
        if sum(part.size for part in mapped.values()) > READ_WHOLE_BYTES:
            return mapped
        return {name: Part(p.size, p.checksum, partial(bytes, p.read()), p.path) for name, p in mapped.items()}

    def _fetch(self, name: str) -> bytes:
        return self.file.get_tensor(name).tobytes()


def write_container(path: Path, header: dict[str, Any], parts: Mapping[str, Part]) -> None:
    """In the safetensors layout, but a part at a time: its library would hold the whole file in memory.

    Parts are copied with their checksums, unopened.
    """
    model = json.dumps(header | {"parts": {name: (part.size, part.checksum) for name, part in parts.items()}})
    metadata = {"format": FORMAT, "version": str(VERSION), "model": model, "checksum": _checksum(model.encode())}
    layout: dict[str, Any] = {"__metadata__": metadata}
    end = 0
    for name, part in parts.items():
        layout[name] = {"dtype": "U8", "shape": [part.size], "data_offsets": [end, end + part.size]}
        end += part.size
    text = json.dumps(layout, separators=(",", ":")).encode()
    with replacing(path.resolve(), private=True) as temporary, temporary.open("wb") as file:
        file.write(struct.pack("<Q", len(text)) + text)
        file.writelines(part.fetch() for part in parts.values())
        file.flush()
        os.fsync(file.fileno())  # the images may be gone, so this file must survive a power cut


def read_writers(path: Path) -> dict[str, int]:
    """Each writer's number of references, from the header alone."""
    container = Container.open(path)
    with reading(path):
        writers = container.header()["writers"]
        counts = Counter(writers) if container.version == 1 else {each["name"]: each["references"] for each in writers}
    return dict(sorted(counts.items()))


@contextmanager
def reading(path: Path | None) -> Iterator[None]:
    try:
        yield
    except (SafetensorError, AttributeError, LookupError, TypeError, ValueError) as error:
        raise SigtorchError(f"{path} is damaged, or is not a sigtorch model: {error}") from None


def _checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
