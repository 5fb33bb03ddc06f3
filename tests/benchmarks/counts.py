"""What extraction and evaluation ask of a GPU, counted on the simulated device. These are not timings."""

import torch

import sigtorch
from sigtorch.data.load import load_dataset
from sigtorch.extraction.streaming import extract, features_of
from sigtorch.extraction.work import Options, Request
from sigtorch.kernels.backend import Backend
from sigtorch.launching.methods import make_method
from tests.scans import CPU
from tests.simulated_cuda import simulated

SCANS = 1024


def counts(bench):
    """Stored ink to features on the simulated device: counts for each batch, and launches and memory a signature."""
    if torch.cuda.is_available():
        print("Skipped on a machine with a GPU. Hide it with CUDA_VISIBLE_DEVICES= to count.")
        return
    samples = load_dataset(bench.root, pattern=bench.pattern).samples
    chosen = samples[:: max(1, len(samples) // SCANS)][:SCANS]
    inks = list(extract(chosen, [], Options(backend=CPU)).inks.values())
    for method in (make_method(features="global+grid+texture"), make_method("fannas"), make_method()):
        _count(method, inks)


def launches(bench):
    """Ten splits of the default method on the simulated device, with half of the writers and with all."""
    if torch.cuda.is_available():
        print("Skipped on a machine with a GPU.")
        return
    keys = bench.keys | bench.references | {"device": "cuda", "cache": True, "reference_curve": []}
    writers = load_dataset(bench.root, pattern=bench.pattern).found["writers"]
    for count in (writers // 2, "all"):
        with simulated() as log:
            (row,) = sigtorch.evaluate(experiment="skilled", method="strokes", writers=count, **keys).rows
        print(f"{row['writers']} writers: {log.count('launch', 'evaluate')} launches", flush=True)


def _count(method, inks):
    sizes, (first, *others) = [], method.requests

    def noting_size(batch):
        sizes.append(len(batch))
        return first.extractor(batch)

    requests = [Request(first.name, noting_size), *others]
    with simulated() as log:
        options = Options(backend=Backend.choose("cuda"))
        features_of(inks[:1], requests, options)  # uploads the constants
        log.clear(), sizes.clear()
        features_of(inks, requests, options)
    launches, blocking = log.count("launch"), log.count("blocking")
    print(
        f"{method.features_name:<24}batches of {min(sizes)} to {max(sizes)}: {launches / len(sizes):.0f} launches, "
        f"{blocking / len(sizes):.0f} blocking calls; {launches / len(inks):.2f} launches and "
        f"{log.peak_bytes / max(sizes) / 1e6:.2f} MB a signature",
        flush=True,
    )
