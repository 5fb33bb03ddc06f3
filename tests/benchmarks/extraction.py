"""Files to global, grid and texture features on all cores, cache off."""

import multiprocessing
from contextlib import contextmanager

import numpy as np
import torch
from PIL import Image, ImageFilter

from sigtorch.data.decode import read_grey
from sigtorch.data.samples import ArraySource, FileSource, Kind, Sample
from sigtorch.extraction.pipeline import Options, Request, extract
from sigtorch.features.global_shape import GlobalFeatures
from sigtorch.features.grid import GridFeatures
from sigtorch.features.texture import TextureFeatures
from tests.benchmarks import peer_features as peer
from tests.degraded import coloured

REQUESTS = [Request("global", GlobalFeatures()), Request("grid", GridFeatures()), Request("texture", TextureFeatures())]


@contextmanager
def peer_pool(files):
    """Started and warmed beforehand, so that the peer pays for neither."""
    with multiprocessing.get_context("spawn").Pool(torch.get_num_threads()) as pool:
        pool.map(peer.azzopardi, files[:1] * 4 * torch.get_num_threads(), 1)
        yield pool


def _ours(bench, sources):
    samples = [Sample("", "", Kind.GENUINE, source) for source in sources]
    return lambda: extract(samples, REQUESTS, Options(backend=bench.backend))


def _compare(bench, pool, work, files):
    peers = {
        "OpenCV and scikit-image": lambda: pool.map(peer.azzopardi, files),
        "decoding alone": lambda: pool.map(peer.decode_only, files),
    }
    bench.versus(f"{work} ({len(files)})", _ours(bench, map(FileSource, files)), peers, each=len(files))


def features(bench):
    """Files to features, a signature, on all cores."""
    files = bench.files[:: max(1, len(bench.files) // (330 * torch.get_num_threads()))]
    with peer_pool(files) as pool:
        _compare(bench, pool, "the data set", files)
        decoded = _ours(bench, [ArraySource(read_grey(path)) for path in files])
        bench.versus(
            "the same, already decoded",
            decoded,
            {"peer, from files": lambda: pool.map(peer.azzopardi, files)},
            each=len(files),
        )


def _grainy(image):
    noise = np.random.default_rng(0).integers(-3, 4, (image.height, image.width, 1))
    return Image.fromarray((np.asarray(image) + noise).clip(0, 255).astype(np.uint8))


def _colour(image, size):
    return _grainy(coloured(image, (20, 30, 140), (245, 240, 225)).resize(size, Image.Resampling.BICUBIC))


FORMS = {
    "a handful": (6, "png", lambda image, n: image),
    "1000x700 colour PNG": (96, "png", lambda image, n: _colour(image, (1000, 700))),
    "1000x700 colour JPEG": (96, "jpg", lambda image, n: _colour(image, (1000, 700))),
    "12-megapixel JPEG": (8, "jpg", lambda image, n: _colour(image, (4000, 3000))),
    "mixed sizes": (
        96,
        "png",
        lambda image, n: image.resize([int(side * (0.5, 1, 2, 4)[n % 4]) for side in image.size]),
    ),
    "thick marker": (96, "png", lambda image, n: image.filter(ImageFilter.MinFilter(13))),
}


def inputs(bench):
    """Files to features on other kinds of input, a signature, on all cores."""
    with peer_pool(bench.files) as pool:
        for name, (count, suffix, change) in FORMS.items():
            files = []
            for number, path in enumerate(bench.files[:: max(1, len(bench.files) // count)][:count]):
                files.append(bench.scratch / f"{name} {number}.{suffix}")
                change(Image.fromarray(read_grey(path)), number).save(files[-1])
            _compare(bench, pool, name, files)
