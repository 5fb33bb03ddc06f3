"""Paths, arrays, tensors and Pillow images as samples."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path

import numpy as np
import torch
from PIL import Image, ImageOps

from sigtorch.data.decode import to_grey
from sigtorch.data.load import load_dataset
from sigtorch.data.samples import ArraySource, FileSource, Kind, Sample, Skipped
from sigtorch.errors import SigtorchError

Location = str | os.PathLike[str]
Picture = Location | np.ndarray | torch.Tensor | Image.Image
Signatures = Location | Mapping[str, Iterable[Picture]]


def as_samples(pictures: Iterable[Picture], writer: str = "") -> list[Sample]:
    if isinstance(pictures, str | os.PathLike):
        raise SigtorchError(f"Expected a list of images; got the single path {pictures}")
    samples = []
    for index, picture in enumerate(pictures):
        if isinstance(picture, str | os.PathLike):
            samples.append(Sample(os.fspath(picture), writer, Kind.GENUINE, FileSource(Path(picture))))
        else:
            key = f"image {index}" + f" of {writer}" * bool(writer)
            samples.append(Sample(key, writer, Kind.GENUINE, ArraySource(_grey(picture, key))))
    return samples


def reference_samples(signatures: Signatures) -> tuple[list[Sample], list[Skipped]]:
    """The genuine samples, without those that a manifest keeps for testing, and the files that a layout left out."""
    if isinstance(signatures, Mapping):
        return [sample for writer, pictures in signatures.items() for sample in as_samples(pictures, str(writer))], []
    dataset = load_dataset(Path(signatures))
    if dataset.embeddings is not None:
        raise SigtorchError(f"{signatures} holds embeddings; enrolling needs images")
    return [
        sample for sample in dataset.samples if sample.kind == Kind.GENUINE and sample.split != "test"
    ], dataset.left_out


def one_writer(folder: Location, name: str) -> Signatures:
    """A folder's genuine scans under another name."""
    samples, _ = reference_samples(folder)
    if (found := len({sample.writer for sample in samples})) != 1:
        raise SigtorchError(f"{folder} must hold one writer's genuine scans to enrol them as {name}; it holds {found}")
    return {name: [s.source.path if isinstance(s.source, FileSource) else s.source.decode()[0] for s in samples]}


def _grey(picture: np.ndarray | torch.Tensor | Image.Image, key: str) -> np.ndarray:
    if isinstance(picture, Image.Image):
        return to_grey(ImageOps.exif_transpose(picture))
    if isinstance(picture, torch.Tensor):
        picture = (picture.float() if picture.is_floating_point() else picture).numpy(force=True)
    pixels = np.squeeze(picture)
    if pixels.ndim == 3 and pixels.shape[0] <= 4:
        pixels = np.moveaxis(pixels, 0, 2)
    if (
        pixels.dtype.kind not in "buif"
        or not pixels.size
        or not (pixels.ndim == 2 or (pixels.ndim == 3 and pixels.shape[2] <= 4))
    ):
        raise SigtorchError(f"{key} must be one image of numbers: (H, W), (H, W, C) or (C, H, W); got {pixels.shape}")
    if pixels.dtype != np.uint8:
        planes = pixels.reshape(len(pixels), -1).astype(np.int32 if pixels.dtype.kind in "ui" else np.float32)
        pixels = to_grey(Image.fromarray(planes)).reshape(pixels.shape)
    return to_grey(Image.fromarray(pixels))
