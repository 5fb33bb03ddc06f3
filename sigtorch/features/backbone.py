"""A worked example of bringing your own extractor: embeddings from one of torchvision's pretrained networks."""

import textwrap
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F
from safetensors.torch import load_file
from torch import Tensor

from sigtorch.errors import SigtorchError, require_choice, require_count
from sigtorch.imaging.batch import Batch
from sigtorch.kernels.precision import full_precision
from sigtorch.kernels.transfer import upload

IMAGENET_MEAN, IMAGENET_SPREAD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
IMAGES_AT_ONCE = {"cpu": 1, "cuda": 64}


def pretrained(model: str, weights: str) -> torch.nn.Module:
    """One of torchvision's networks. `weights` is a Hugging Face model's name, or a .safetensors, .pt or .pth file."""
    from torchvision.models import get_model  # over a second of import

    try:
        network = get_model(model)
        network.load_state_dict(_weights(weights))
    except SigtorchError:
        raise
    except Exception as error:  # each reader, and the hub's client, has errors of its own
        reason = textwrap.shorten(str(error), 300)  # a mismatch lists every key
        raise SigtorchError(f"The weights {weights} cannot be loaded into {model}: {reason}") from None
    return network


class Backbone:
    """One stage's activations, pooled onto a 3x6 grid and scaled to unit length."""

    def __init__(self, *, model: str, weights: str, stage: str, height: int = 128, width: int = 256) -> None:
        require_count("backbone.height", height)
        require_count("backbone.width", width)
        stages = dict(pretrained(model, weights).named_children())
        require_choice("backbone.stage", stage, *stages)
        self.network = torch.nn.Sequential(*list(stages.values())[: list(stages).index(stage) + 1]).eval()
        self.size = height, width

    @full_precision()
    def __call__(self, batch: Batch) -> Tensor:
        paper_white = 1 - batch.images(*self.size)
        mean, spread = upload(np.array([IMAGENET_MEAN, IMAGENET_SPREAD], np.float32), batch.device)[..., None, None]
        network = self.network.to(batch.device)
        # A convolution's rounding depends on the size of its batch, so every batch is padded to one size.
        size = IMAGES_AT_ONCE[batch.device.type]
        images = F.pad((paper_white - mean) / spread, (0, 0, 0, 0, 0, 0, 0, -len(batch) % size))
        grids = torch.cat([F.adaptive_avg_pool2d(network(group), (3, 6)) for group in images.split(size)])
        return F.normalize(grids[: len(batch)].flatten(1))


def _weights(name: str) -> dict[str, Tensor]:
    if Path(name).suffix in (".pt", ".pth"):
        return torch.load(name, map_location="cpu", weights_only=True)
    if Path(name).suffix == ".safetensors":
        return load_file(name)
    try:
        from huggingface_hub import hf_hub_download
    except ImportError:
        raise SigtorchError("Weights by name need sigtorch's `backbone` extra: pip install '.[backbone]'") from None
    return load_file(hf_hub_download(name, "model.safetensors"))
