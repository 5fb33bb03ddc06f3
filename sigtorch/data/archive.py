"""sigver's .npz files: images in `x` or embeddings in `features`, with `y` and `yforg`."""

from pathlib import Path
from zipfile import BadZipFile
from zlib import error as ZlibError

import numpy as np

from sigtorch.data.samples import ArraySource, Dataset, Kind, Sample
from sigtorch.errors import SigtorchError

KINDS = (Kind.GENUINE, Kind.SKILLED, Kind.SIMPLE)  # by `yforg`


def read_archive(path: Path) -> Dataset:
    try:
        with np.load(path, allow_pickle=False) as archive:
            key = "features" if "features" in archive else "x"
            values, writers, forged = archive[key], archive["y"].ravel(), archive["yforg"].ravel()
    except (KeyError, ValueError, TypeError, EOFError, BadZipFile, ZlibError) as error:
        raise SigtorchError(f"{path} must hold plain arrays x (or features), y and yforg: {error}") from None
    if values.ndim < 2 or not len(values) == len(writers) == len(forged) > 0:
        raise SigtorchError(f"{path}: {key} is {values.shape}, for {len(writers)} y and {len(forged)} yforg")
    if not np.isin(forged, range(len(KINDS))).all():
        raise SigtorchError(f"{path}: yforg must be 0 (genuine), 1 (skilled) or 2 (simple)")
    if values.dtype.kind not in "buif" or not np.isfinite([values.min(), values.max()]).all():
        raise SigtorchError(f"{path}: {key} must hold finite numbers")
    values = values.reshape(len(values), -1).astype(np.float32) if key == "features" else _scans(path, values)
    samples = [
        Sample(f"{path.name}[{index}]", str(writer), KINDS[int(kind)], ArraySource(row))
        for index, (row, writer, kind) in enumerate(zip(values, writers.astype(str), forged, strict=True))
    ]
    if key == "features":
        return Dataset(path.stem, "embeddings (.npz)", samples, embeddings=values)
    return Dataset(path.stem, "sigver (.npz)", samples)


def _scans(path: Path, inverted: np.ndarray) -> np.ndarray:
    if inverted.ndim == 4 and inverted.shape[1] == 1:
        inverted = inverted[:, 0]
    if inverted.ndim != 3 or inverted.min() < 0 or inverted.max() > 255:
        raise SigtorchError(f"{path}: x must be (images, [1,] height, width) from 0 to 255; got {inverted.shape}")
    if inverted.dtype != np.uint8:
        inverted = np.rint(inverted * (255.0 if inverted.max() <= 1 else 1.0)).astype(np.uint8)
    return np.invert(inverted, out=inverted)
