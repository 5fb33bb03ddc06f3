"""Each stage beside its peer, on one core or on the GPU."""

from importlib.util import find_spec

import cv2
import numpy as np
import torch
from skimage.morphology import skeletonize

from sigtorch.data.decode import read_grey
from sigtorch.features.global_shape import ANGLES, projection_measures, topology
from sigtorch.features.grid import GridFeatures
from sigtorch.features.texture import TextureFeatures
from sigtorch.imaging.batch import Batch
from sigtorch.imaging.ink import find_ink
from sigtorch.imaging.skeletons import Skeletons
from sigtorch.kernels import portable
from tests.benchmarks import peer_features as peer
from tests.scans import packed


def stages(bench):
    """Stages, a signature, on one core."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    files = bench.files[:: max(1, len(bench.files) // 96)]
    greys = [read_grey(path) for path in files]
    inks, crops = [find_ink(grey).pixels for grey in greys], [peer.clean(grey) for grey in greys]
    scaled = Batch(inks, bench.backend).scaled(width=384)
    skeletons = [skeletonize(peer.scale(crop)) for crop in crops]

    def measure():
        points = Skeletons(scaled.skeletons.strip, bench.backend)
        return (
            projection_measures(points),
            topology(points),
            GridFeatures().measure(points),
            TextureFeatures().measure(points),
        )

    def compare(work, ours, theirs, items):
        bench.versus(work, ours, {"OpenCV": lambda: [theirs(item) for item in items]}, each=len(items))

    compare("decode", lambda: [read_grey(path) for path in files], peer.read, files)
    compare("level, despeckle, crop", lambda: [find_ink(grey) for grey in greys], peer.clean, greys)
    compare("scale, Otsu, pack", lambda: Batch(inks, bench.backend).scaled(width=384).ink, peer.scale, crops)
    compare("19 rotated views", lambda: scaled.rotated(ANGLES), lambda crop: list(peer.views(crop)), crops)
    compare("measure a skeleton", measure, lambda s: (peer.shape_features(s), peer.cell_features(s)), skeletons)
    _thinning(bench, inks)
    torch.set_num_threads(threads)


def _thinning(bench, inks):
    scaled = Batch(inks, bench.backend).scaled(width=384, height=256).ink
    masks = [scaled.image(index).cpu().numpy() for index in range(len(inks))]
    strip = packed(masks, bench.backend)
    peers = {
        "skimage skeletonize": lambda: [skeletonize(mask) for mask in masks],
        "conv2d form": lambda: portable.thin(strip.clone()),
    }
    if hasattr(cv2, "ximgproc"):
        levels, guo_hall = [mask * np.uint8(255) for mask in masks], cv2.ximgproc.THINNING_GUOHALL
        peers["OpenCV thinning"] = lambda: [cv2.ximgproc.thinning(image, thinningType=guo_hall) for image in levels]
    if bench.backend.device.type == "cuda" and find_spec("cucim"):
        import cupy
        from cucim.skimage.morphology import thin

        arrays = [cupy.asarray(mask) for mask in masks]
        thin(arrays[0])
        peers["cuCIM thin"] = lambda: [thin(array) for array in arrays]
    bench.versus("thin 256x384, packed", lambda: bench.backend.thin(strip.clone()), peers, each=len(masks))
