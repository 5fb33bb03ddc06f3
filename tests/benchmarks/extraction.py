"""Files and stored ink to global, grid and texture features on all cores, and the search for copies."""

import itertools
import multiprocessing
from collections import Counter
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
from PIL import Image, ImageFilter

from sigtorch.data.decode import read_grey
from sigtorch.data.load import load_dataset
from sigtorch.data.samples import ArraySource, FileSource, Kind, Sample
from sigtorch.extraction.copies.sketches import sketch
from sigtorch.extraction.screening import screen
from sigtorch.extraction.streaming import extract
from sigtorch.extraction.work import Options, Request
from sigtorch.features.global_shape import GlobalFeatures
from sigtorch.features.grid import GridFeatures
from sigtorch.features.texture import TextureFeatures
from sigtorch.threads import thread_count, using_threads
from tests.benchmarks import peer_features as peer
from tests.copied import COPIES
from tests.degraded import coloured

PEER = "OpenCV and scikit-image"
PLANTED = 200
SCANS_A_CORE = 330


@contextmanager
def peer_pool(files):
    """Started and warmed beforehand, so that the peer pays for neither."""
    with multiprocessing.get_context("spawn").Pool(thread_count()) as pool:
        pool.map(peer.azzopardi, files[:1] * 4 * thread_count(), 1)
        yield pool


def _samples(files):
    return [Sample(str(path), path.parent.name, Kind.GENUINE, FileSource(path)) for path in files]


def _some_writers(bench, scans):
    """About so many scans. Whole writers, because the search for copies works by writer."""
    samples = load_dataset(bench.root, pattern=bench.pattern).samples
    writers = set(sorted({sample.writer for sample in samples})[:: max(1, len(samples) // scans)])
    return [sample for sample in samples if sample.writer in writers]


def _extract(bench, samples, *, width=384, cache=None):
    kinds = {"global": GlobalFeatures, "grid": GridFeatures, "texture": TextureFeatures}
    requests = [Request(name, kind(width=width)) for name, kind in kinds.items()]
    return extract(samples, requests, Options(backend=bench.backend, cache=cache))


def _screened(bench, samples, **options):
    with using_threads():
        return screen(samples, _extract(bench, samples, **options))


def _compare(bench, pool, work, samples):
    files = [sample.source.path for sample in samples]
    peers = {PEER: lambda: pool.map(peer.azzopardi, files), "decoding alone": lambda: pool.map(peer.decode_only, files)}
    bench.versus(f"{work} ({len(files)})", lambda: _screened(bench, samples), peers, each=len(files))


def features(bench):
    """Files and stored ink to features, with the check for copies, a signature, on all cores."""
    samples = _some_writers(bench, SCANS_A_CORE * thread_count())
    files = [sample.source.path for sample in samples]
    store, widths = bench.scratch / "store", itertools.count(385)
    with peer_pool(files) as pool:
        _compare(bench, pool, "the data set", samples)
        _extract(bench, samples, cache=store)
        peers = {
            PEER: lambda: pool.map(peer.azzopardi, files),
            "our first run": lambda: _screened(bench, samples, cache=bench.scratch / f"empty store {next(widths)}"),
        }
        for work, run in {
            "from stored ink, at a new width": lambda: _screened(bench, samples, width=next(widths), cache=store),
            "from stored features": lambda: _screened(bench, samples, cache=store),
        }.items():
            bench.versus(work, run, peers, each=len(files))


def copies(bench):
    """Near-copies: the cost of the search a signature, how many it finds, and how many planted ones it catches."""
    samples = load_dataset(bench.root, pattern=bench.pattern).samples
    extracted = _extract(bench, samples)

    def search():
        with using_threads():
            return [sketch(ink) for ink in extracted.inks.values()], screen(samples, extracted)

    peers = {"extraction": lambda: _extract(bench, samples)}
    bench.versus("sketches, index and overlays", search, peers, each=len(samples))
    found = screen(samples, extracted)
    exact = found.duplicates - found.near_copies
    print(f"{exact} exact copies, {found.near_copies} near-copies, {len(found.conflicts)} files under two labels")
    # The limits were chosen on odd-numbered writers, so the others are the test, where a set has any.
    held_out = [index for index, sample in enumerate(samples) if sample.writer[-1] in "02468"] or range(len(samples))
    kept = set(found.kept)
    originals = [position for position, index in enumerate(held_out) if index in kept]
    caught, planted = plant_copies(bench, [samples[index] for index in held_out], originals)
    print("Planted and caught: " + ", ".join(f"{how} {caught[how]} of {count}" for how, count in planted.items()))


def plant_copies(bench, samples, originals):
    """Add a copy of some of the samples at `originals`. One that is refused as no signature isn't counted."""
    random, added = np.random.default_rng(0), []
    for index, how in zip(random.permutation(originals)[:PLANTED], itertools.cycle(COPIES)):
        copy = COPIES[how](Image.fromarray(samples[index].source.decode()[0]), random)
        added.append(replace(samples[index], key=f"{how} {index}", source=ArraySource(np.asarray(copy))))
    everything = samples + added
    found = screen(everything, extract(everything, [], Options(backend=bench.backend, cache=bench.scratch / "store")))
    kept, refused = {everything[index].key for index in found.kept}, {file.file for file in found.failed}
    caught, planted = Counter(), Counter()
    for copy in added:
        how, index = copy.key.split()
        planted[how] += copy.key not in refused
        caught[how] += copy.key not in refused and not {copy.key, samples[int(index)].key} <= kept
    return caught, planted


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
            _compare(bench, pool, name, _samples(files))
