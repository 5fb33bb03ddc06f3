"""Paths, arrays, tensors and Pillow images as samples."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn

import numpy as np
import torch
from PIL import Image

from sigtorch.data.boxes import Box, crop, parse_box
from sigtorch.data.decode import is_image
from sigtorch.data.names import one_spelling, printable
from sigtorch.data.pixels import image_to_grey, to_grey
from sigtorch.data.samples import ArraySource, Dataset, FileSource, Kind, Sample, Source
from sigtorch.errors import SigtorchError, UnusableImage, require_count

Location = str | os.PathLike[str]
Picture = Location | np.ndarray | torch.Tensor | Image.Image
Signatures = Location | Mapping[str, Iterable[Picture]]
BoxLike = str | Sequence[float]


def as_samples(
    pictures: Iterable[Picture], writer: str = "", *, box: BoxLike | None = None, page: int | None = None
) -> list[Sample]:
    if isinstance(pictures, str | os.PathLike | Image.Image) or not isinstance(pictures, Iterable):
        raise SigtorchError(f"Expected a list of images; got the single {type(pictures).__name__} {pictures}")
    area = None if box is None else parse_box(box, "box")
    if page is not None:
        require_count("page", page)
    samples = []
    for index, picture in enumerate(pictures):
        if isinstance(picture, str | os.PathLike):
            key = printable(os.fspath(picture))
            source: Source = FileSource(Path(os.path.expanduser(picture)), area, page)
        elif page not in (None, 1):
            raise SigtorchError("page chooses among a file's pages: give the file's path in place of its pixels")
        else:
            key = f"image {index} of {writer}" if writer else f"image {index}"
            source = _in_memory(picture, key, area)
        samples.append(Sample(key, writer, Kind.GENUINE, source))
    return samples


def labelled(signatures: Signatures, *, writer: str | None = None, pattern: str | None = None) -> Dataset:
    """A data set on disk, the folder or scan of one `writer`, or writers mapped to genuine images."""
    if isinstance(signatures, Mapping):
        if writer is not None or pattern is not None:
            raise SigtorchError("writer and pattern are for a folder: a mapping names its own writers")
        spelling = one_spelling(map(str, signatures))
        own = [as_samples(pictures, spelling[str(name)]) for name, pictures in signatures.items()]
        return Dataset("the images", "mapping", [sample for samples in own for sample in samples])
    if not isinstance(signatures, str | os.PathLike):
        raise SigtorchError(f"Expected a path, or a mapping of writers to images; got a {type(signatures).__name__}")
    from sigtorch.data.load import load_dataset, load_writer  # which verifying has no need of

    root = Path(os.path.expanduser(signatures))
    if root.is_file() and is_image(str(root)):
        if writer is None:
            raise SigtorchError(f"{root} is a single scan: say whose it is with --writer, or writer=")
        return labelled({writer: [signatures]}, pattern=pattern)
    dataset = load_dataset(root, pattern=pattern) if writer is None else load_writer(root, writer, pattern=pattern)
    if dataset.embeddings is not None:
        raise SigtorchError(f"{signatures} holds embeddings; a model needs images")
    return dataset


@dataclass(frozen=True)
class _Unusable:
    """Fails when it is read, as a damaged file does, so that the other images are still answered."""

    reason: str

    def identity(self) -> NoReturn:
        raise UnusableImage(self.reason)

    def decode(self) -> NoReturn:
        raise UnusableImage(self.reason)


def _in_memory(picture: np.ndarray | torch.Tensor | Image.Image, key: str, box: Box | None) -> Source:
    try:
        grey = image_to_grey(picture) if isinstance(picture, Image.Image) else _grey(picture, key)
        return ArraySource(grey if box is None else crop(grey, box))
    except UnusableImage as error:
        return _Unusable(str(error))


def _grey(picture: np.ndarray | torch.Tensor, key: str) -> np.ndarray:
    if isinstance(picture, torch.Tensor):
        picture = (picture.float() if picture.is_floating_point() else picture).numpy(force=True)
    pixels = np.squeeze(picture)
    if pixels.ndim == 3 and pixels.shape[0] <= 4:
        pixels = np.moveaxis(pixels, 0, 2)
    is_plane_or_colours = pixels.ndim == 2 or (pixels.ndim == 3 and pixels.shape[2] <= 4)
    if pixels.dtype.kind not in "buif" or not pixels.size or not is_plane_or_colours:
        raise SigtorchError(f"{key} must be one image of numbers: (H, W), (H, W, C) or (C, H, W); got {pixels.shape}")
    if pixels.dtype != np.uint8:
        planes = pixels.reshape(len(pixels), -1).astype(np.int32 if pixels.dtype.kind in "ui" else np.float32)
        pixels = to_grey(Image.fromarray(planes)).reshape(pixels.shape)
    return to_grey(Image.fromarray(pixels))
