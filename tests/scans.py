"""Synthetic scans for tests and benchmarks."""

import numpy as np
import torch
from PIL import Image

from sigtorch.data.synthetic import SyntheticSource
from sigtorch.imaging.batch import Batch
from sigtorch.imaging.ink import find_ink
from sigtorch.kernels.backend import Backend
from sigtorch.kernels.strip import Strip

CPU = Backend.choose("cpu")
QUICK = "features=global+grid", "protocol=holdout", "references=6"


def scan(writer=1, index=0, *, forged=False):
    return SyntheticSource(0, writer, index, False, forged).decode()[0]


def ink(writer=1, index=0):
    return find_ink(scan(writer, index)).pixels


def features_of(extractor, greys):
    return extractor(Batch([find_ink(grey).pixels for grey in greys], CPU))


def write_scans(root, *, writers, genuine, forged=0):
    for writer in range(1, writers + 1):
        for index in range(genuine + forged):
            folder = root / f"{writer:03}" / ("genuine" if index < genuine else "forged")
            folder.mkdir(parents=True, exist_ok=True)
            grey = scan(writer, index, forged=index >= genuine)
            Image.fromarray(grey).save(folder / f"{index:02}.png", compress_level=1)
    return root


def picture(text):
    return np.array([[character == "#" for character in line] for line in text.split()])


def packed(masks, backend=CPU):
    return Strip.of_masks([torch.from_numpy(mask).to(backend.device) for mask in masks])
