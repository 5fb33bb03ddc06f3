"""sigver's .npz files: images in `x` or embeddings in `features`, with `y` and `yforg`."""

import math
import pickletools
from itertools import dropwhile
from pathlib import Path
from tokenize import TokenError
from typing import IO
from zipfile import BadZipFile, ZipFile
from zlib import error as ZlibError

import numpy as np

from sigtorch.data.names import printable
from sigtorch.data.samples import ArraySource, Dataset, Kind, Sample
from sigtorch.errors import SigtorchError

KINDS = (Kind.GENUINE, Kind.SKILLED, Kind.SIMPLE)  # by `yforg`
MAX_SAMPLES = 2_000_000
MAX_EXPANSION = 200  # blank pixels deflate a thousandfold, and bilevel signatures under a hundredfold
_SMALL_BYTES = 32 * 10**6  # harmless at any expansion
_DAMAGE = (KeyError, ValueError, TypeError, EOFError, OSError, RuntimeError, BadZipFile, ZlibError, TokenError)
_PLAIN_VALUES = ("BININT", "BININT1", "BININT2", "LONG1", "BINUNICODE", "SHORT_BINUNICODE")
_PUNCTUATION = ("EMPTY_DICT", "MARK", "SETITEM", "SETITEMS", "MEMOIZE", "BINPUT", "LONG_BINPUT", "FRAME")


def read_archive(path: Path) -> Dataset:
    try:
        with ZipFile(path) as archive:
            key = "features" if "features.npy" in archive.namelist() else "x"
            values, writers, forged = (_array(path, archive, name) for name in (key, "y", "yforg"))
            names = _writers_names(path, archive)
    except _DAMAGE as error:
        raise SigtorchError(f"{path} must hold plain arrays x (or features), y and yforg: {error}") from None
    except MemoryError:
        raise SigtorchError(f"{path} unpacks to more than fits in memory") from None
    writers, forged = writers.ravel(), forged.ravel()
    if max(len(writers), len(forged)) > MAX_SAMPLES:
        raise SigtorchError(f"{path} lists {len(writers):,} samples; the limit is {MAX_SAMPLES:,}")
    if writers.dtype.kind not in "iufUS" or forged.dtype.kind not in "biuf":
        raise SigtorchError(f"{path}: y must hold numbers or text, and yforg numbers")
    if values.ndim < 2 or not values.size or not len(values) == len(writers) == len(forged) > 0:
        raise SigtorchError(f"{path}: {key} is {values.shape}, for {len(writers)} y and {len(forged)} yforg")
    if not np.isin(forged, range(len(KINDS))).all():
        raise SigtorchError(f"{path}: yforg must be 0 (genuine), 1 (skilled) or 2 (simple)")
    if values.dtype.kind not in "buif" or not np.isfinite([values.min(), values.max()]).all():
        raise SigtorchError(f"{path}: {key} must hold finite numbers")
    values = values.reshape(len(values), -1).astype(np.float32) if key == "features" else _scans(path, values)
    labels = [
        label.decode(errors="backslashreplace") if isinstance(label, bytes) else label for label in writers.tolist()
    ]
    notes = []
    if names is not None and set(labels) <= set(names):
        labels = [names[label] for label in labels]
    elif names is not None:
        notes.append(f"The user_mapping of {path.name} does not name every writer, so writers are named by y.")
    file = printable(path.name)
    samples = [
        Sample(f"{file}[{index}]", str(writer), KINDS[int(kind)], ArraySource(row))
        for index, (row, writer, kind) in enumerate(zip(values, labels, forged, strict=True))
    ]
    if key == "features":
        return Dataset(printable(path.stem), "embeddings (.npz)", samples, embeddings=values, notes=notes)
    return Dataset(printable(path.stem), "sigver (.npz)", samples, notes=notes)


def _array(path: Path, archive: ZipFile, name: str) -> np.ndarray:
    """Memory is taken only once the header, and the size that it unpacks to, are believable."""
    with _member(path, archive, name) as file:
        shape, _, dtype = _header(file)
        if not dtype.hasobject and math.prod(shape) * max(dtype.itemsize, 1) > archive.getinfo(f"{name}.npy").file_size:
            raise ValueError(f"{name} claims the shape {shape}, which the file is too short for")
        file.seek(0)
        return np.lib.format.read_array(file, allow_pickle=False)


def _member(path: Path, archive: ZipFile, name: str) -> IO[bytes]:
    size = archive.getinfo(f"{name}.npy").file_size
    if size > max(_SMALL_BYTES, MAX_EXPANSION * path.stat().st_size):
        raise SigtorchError(
            f"{path}: {name} unpacks to {size // 10**6} MB, over {MAX_EXPANSION} times the file's size, as scans do "
            "not. If the file is sound, save it uncompressed (numpy.savez)."
        )
    return archive.open(f"{name}.npy")


def _header(file: IO[bytes]) -> tuple[tuple[int, ...], bool, np.dtype]:
    first_version = np.lib.format.read_magic(file) == (1, 0)
    return (np.lib.format.read_array_header_1_0 if first_version else np.lib.format.read_array_header_2_0)(file)


def _writers_names(path: Path, archive: ZipFile) -> dict[object, object] | None:
    """sigver's `user_mapping`, from y to a writer's own number. Its pickle is read as text is, and never run."""
    if "user_mapping.npy" not in archive.namelist():
        return None
    with _member(path, archive, "user_mapping") as file:
        if not _header(file)[2].hasobject:
            return dict(enumerate(_array(path, archive, "user_mapping").ravel()[:MAX_SAMPLES].tolist()))
        items = []
        for step, value, _ in dropwhile(lambda step: step[0].name != "EMPTY_DICT", pickletools.genops(file.read())):
            if step.name in _PLAIN_VALUES:
                items.append(value)
            elif step.name not in _PUNCTUATION:
                break
    return dict(zip(items[::2], items[1::2], strict=False))


def _scans(path: Path, inverted: np.ndarray) -> np.ndarray:
    if inverted.ndim == 4 and inverted.shape[1] == 1:
        inverted = inverted[:, 0]
    if inverted.ndim != 3 or inverted.min() < 0 or inverted.max() > 255:
        raise SigtorchError(f"{path}: x must be (images, [1,] height, width) from 0 to 255; got {inverted.shape}")
    if inverted.dtype != np.uint8:
        inverted = np.rint(inverted * (255.0 if inverted.max() <= 1 else 1.0)).astype(np.uint8)
    return np.invert(inverted, out=inverted)
