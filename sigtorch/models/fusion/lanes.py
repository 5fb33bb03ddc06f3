"""Claims side by side on a CPU. Each writer keeps to one lane, whose memory then needs no lock."""

from collections.abc import Callable

import numpy as np

from sigtorch.models.fusion.gallery import Gallery
from sigtorch.threads import parallel_map, thread_count, using_threads

MOST_LANES = 4  # more would only queue for the GIL. Further threads work within the lanes
CLAIMS_WORTH_THREADS = 64
NO_LANE = -1


class Lanes:
    def __init__(self, gallery: Gallery) -> None:
        count = min(thread_count(), MOST_LANES) if gallery.backend.device.type == "cpu" else 1
        self.galleries = [gallery.share(count) for _ in range(count)]
        self._lanes = np.full(len(gallery.measures.size), NO_LANE)

    def deal(self, references: np.ndarray, writers: np.ndarray) -> np.ndarray:
        """A lane for each writer: that in which another split had any of their references, or else an even share."""
        lanes = np.full(writers.max() + 1, NO_LANE)
        np.maximum.at(lanes, writers, self._lanes[references])
        lanes = np.where(lanes == NO_LANE, np.arange(len(lanes)) * len(self.galleries) // len(lanes), lanes)
        self._lanes[references] = lanes[writers]
        return lanes

    @staticmethod
    def run[T](work: Callable[[int, np.ndarray], T], lanes: np.ndarray) -> list[T]:
        """`work` gets each lane that is in use, and the positions of its claims."""
        used = np.unique(lanes).tolist()
        if len(used) < 2 or len(lanes) < CLAIMS_WORTH_THREADS:
            return [work(lane, np.flatnonzero(lanes == lane)) for lane in used]
        threads = max(thread_count() // len(used), 1)

        def in_lane(lane: int) -> T:
            with using_threads(threads):
                return work(lane, np.flatnonzero(lanes == lane))

        return parallel_map(in_lane, used)
