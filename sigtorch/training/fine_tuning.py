"""Fine-tuning from start to end."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from sigtorch.errors import SigtorchError
from sigtorch.extraction.work import Request
from sigtorch.features.encoder import Encoder, canvases_of, points
from sigtorch.features.strokes.planes import HEIGHT, WIDTH
from sigtorch.kernels.transfer import upload
from sigtorch.methods import FeatureKind, Method
from sigtorch.models.development import Development
from sigtorch.seeding import stream
from sigtorch.threads import using_threads
from sigtorch.training.augmentation import augment
from sigtorch.training.checkpoint import Checkpoint, run_digest
from sigtorch.training.episodes import Episodes, held_out
from sigtorch.training.learner import Learner
from sigtorch.training.objective import misranked, ranking_loss
from sigtorch.training.settings import FineTuning
from sigtorch.training.start import pretrained_weights, standardised

REPORT_EVERY = 100  # steps between points of the curves, and between checkpoints
HELD_OUT_EPISODES = 40
# Mirrored writers delay learning by heart, but much of what betrays a forgery is the script's own. So they fade out.
MIRRORED_AT_FIRST = 0.5

Advance = Callable[[int], object]


def train_with_encoder(
    method: Method,
    development: Development,
    settings: FineTuning,
    *,
    folder: Path | None = None,
    advance: Advance = lambda steps: None,
) -> Method:
    """The method with a fine-tuned encoder beside its features. Only the held-out writers say how far to trust it."""
    encoder = fine_tune(development, settings, folder=folder, advance=advance)
    kept = [kind for kind in method.features if not isinstance(kind.extractor, Encoder)]
    extended = replace(method, features=(*kept, FeatureKind("encoder", encoder)))
    return extended.train(replace(development, fresh=held_out(development)))


def fine_tune(
    development: Development,
    settings: FineTuning,
    *,
    folder: Path | None = None,
    advance: Advance = lambda steps: None,
) -> Encoder:
    """Learns from all but the `held_out` writers. `folder` gets the curves, and a checkpoint that a rerun resumes."""
    development = replace(development, fresh=held_out(development))
    start = pretrained_weights(settings.weights, stream("projections", development.seed))
    lessons = _Lessons.of(development, settings)
    learner = Learner(lessons.adapted(start), settings)
    saved = folder and Checkpoint(folder, run_digest(development, settings, start))
    if saved:
        saved.resume(learner)
    advance(learner.steps_done)
    with _curves(folder, learner.steps_done) as plot, using_threads() as threads:
        torch.set_num_threads(threads)  # a step is one piece of work, so its operations have to be split
        while learner.steps_done < settings.steps:
            losses = []
            for step in range(learner.steps_done, min(learner.steps_done + REPORT_EVERY, settings.steps)):
                losses.append(learner.step(*lessons.lesson(step)))
                advance(1)
            figures = {"loss/training": float(torch.stack(losses).mean()), **lessons.examine(learner)}
            if not all(map(math.isfinite, figures.values())):
                raise SigtorchError(f"Training diverged by step {learner.steps_done}. Lower the learning rate.")
            plot(figures, learner.steps_done)
            if saved:
                saved.save(learner)
    return learner.encoder()


@dataclass(frozen=True)
class _Lessons:
    """Whatever is drawn for a step follows from the seed and the step's number, so resuming changes nothing."""

    canvases: Tensor  # on the host: a large set's would fill the device
    taught: Episodes
    untaught: Episodes
    settings: FineTuning
    seed: int
    device: torch.device

    @staticmethod
    def of(development: Development, settings: FineTuning) -> "_Lessons":
        taught, untaught = Episodes(development, ~development.fresh), Episodes(development, development.fresh)
        options = replace(development.options, cache=None)  # canvases are as quickly made as read
        drawing = replace(development, requests=(Request("canvases", canvases_of),), options=options)
        canvases = drawing.features(np.arange(len(development)))[0].view(-1, HEIGHT, WIDTH)
        return _Lessons(canvases, taught, untaught, settings, development.seed, development.backend.device)

    def adapted(self, start: dict[str, Tensor]) -> dict[str, Tensor]:
        rows = self.taught.draw(self.settings.batch_writers, self._random("start"))
        return standardised({name: upload(w, self.device) for name, w in start.items()}, self._at(rows.ravel()).float())

    def lesson(self, step: int) -> tuple[Tensor, Tensor, Tensor]:
        random = self._random(step)
        rows = self.taught.draw(self.settings.batch_writers, random)
        return augment(self._at(rows), random, mirrored=MIRRORED_AT_FIRST * (1 - step / self.settings.steps))

    @torch.no_grad()
    def examine(self, learner: Learner) -> dict[str, float]:
        """On the same unaltered scans of held-out writers each time. Nothing is chosen by it."""
        episodes, found = self.untaught.draw(HELD_OUT_EPISODES, self._random("examine")), []
        for first in range(0, len(episodes), self.settings.batch_writers):
            canvas = self._at(episodes[first : first + self.settings.batch_writers].ravel()).float()
            cells = points(canvas)
            found.append(learner.distances(canvas, cells, cells))
        genuine, forged = map(torch.cat, zip(*found, strict=True))
        loss, share = ranking_loss(genuine, forged), misranked(genuine, forged)
        return {"loss/held_out": float(loss), "misranked_pct/held_out": 100 * float(share)}

    def _at(self, rows: np.ndarray) -> Tensor:
        return upload(self.canvases[torch.from_numpy(rows)], self.device)

    def _random(self, purpose: object) -> np.random.Generator:
        return np.random.default_rng(stream("encoder", self.seed, purpose))


@contextmanager
def _curves(folder: Path | None, steps_done: int) -> Iterator[Callable[[dict[str, float], int], None]]:
    if folder is None:
        yield lambda figures, step: None
        return
    from torch.utils.tensorboard import SummaryWriter

    folder.mkdir(0o700, parents=True, exist_ok=True)
    # Purging hides what an interrupted or deleted run drew beyond this step.
    with SummaryWriter(str(folder), purge_step=steps_done + 1) as writer:

        def plot(figures: dict[str, float], step: int) -> None:
            for tag, value in figures.items():
                writer.add_scalar(tag, value, step)
            writer.flush()

        yield plot
