"""The weights while they are being trained, and one step of that."""

from typing import Any

import torch
from torch import Tensor

from sigtorch.features.encoder import Encoder, describe
from sigtorch.training.objective import pair_distances, ranking_loss
from sigtorch.training.settings import FineTuning

WARM_UP = 0.08  # the share of steps in which the rate rises, before it falls to 0
NEW_WEIGHTS_HASTE = 5.0  # the projections start from nothing, so they learn faster


class Learner:
    def __init__(self, weights: dict[str, Tensor], settings: FineTuning) -> None:
        self._settings, self._device = settings, weights["centre"].device
        self.precision = choose_precision(settings.precision, self._device)
        # The first layer stays as it is: it finds edges already, and its gradient is the dearest.
        self._weights = {name: w.clone().requires_grad_(not name.startswith("conv1.")) for name, w in weights.items()}
        groups = [
            {"params": [w], "peak": self._peak_rate(name, w)} for name, w in self._weights.items() if w.requires_grad
        ]
        self._optimiser = torch.optim.Adam(groups, fused=True)
        self._scaler = torch.amp.GradScaler(self._device.type, enabled=self.precision == "float16")
        self.steps_done = 0

    def _peak_rate(self, name: str, values: Tensor) -> float:
        """In proportion to the tensor's size, which differs tenfold between one publisher's weights and another's."""
        haste = NEW_WEIGHTS_HASTE if name.endswith(".projection") else 1
        return haste * self._settings.learning_rate * float(values.detach().square().mean().sqrt())

    def distances(self, canvas: Tensor, cells: Tensor, positions: Tensor) -> tuple[Tensor, Tensor]:
        """Only the network runs in low precision: the matching subtracts large numbers."""
        with torch.autocast(self._device.type, getattr(torch, self.precision), enabled=self.precision != "float32"):
            descriptors = describe(self._weights, canvas, cells)
        return pair_distances(descriptors, positions)

    def step(self, canvas: Tensor, cells: Tensor, positions: Tensor) -> Tensor:
        """The loss before the step, left on the device so that the host need not wait for it."""
        done = (self.steps_done + 0.5) / self._settings.steps
        for group in self._optimiser.param_groups:
            group["lr"] = group["peak"] * min(done / WARM_UP, (1 - done) / (1 - WARM_UP))
        loss = ranking_loss(*self.distances(canvas, cells, positions))
        self._optimiser.zero_grad()
        self._scaler.scale(loss).backward()
        self._scaler.step(self._optimiser)
        self._scaler.update()
        self.steps_done += 1
        return loss.detach()

    def encoder(self) -> Encoder:
        return Encoder({name: values.detach().cpu().numpy().copy() for name, values in self._weights.items()})

    def state(self) -> dict[str, Any]:
        weights = {name: values.detach() for name, values in self._weights.items()}
        optimiser, scaler = self._optimiser.state_dict(), self._scaler.state_dict()
        return {"weights": weights, "optimiser": optimiser, "scaler": scaler, "steps_done": self.steps_done}

    def restore(self, state: dict[str, Any]) -> None:
        for name, values in self._weights.items():
            values.detach().copy_(state["weights"][name])
        self._optimiser.load_state_dict(state["optimiser"])
        if state["scaler"]:  # empty unless it ran in float16
            self._scaler.load_state_dict(state["scaler"])
        self.steps_done = state["steps_done"]


def choose_precision(wanted: str, device: torch.device) -> str:
    """Low precision only where the hardware has it: emulated, it is slower than float32."""
    if wanted != "auto":
        return wanted
    if device.type == "cpu":
        return "bfloat16" if torch.cpu._is_avx512_bf16_supported() else "float32"
    generation, _ = torch.cuda.get_device_capability(device)
    return "bfloat16" if generation >= 8 else "float16" if generation == 7 else "float32"
