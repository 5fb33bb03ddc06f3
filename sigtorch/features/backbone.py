"""A worked example of bringing your own extractor: embeddings from one of torchvision's pretrained networks."""

from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor
from torchvision.models import get_model

from sigtorch.errors import SigtorchError
from sigtorch.imaging.batch import Batch

IMAGENET_MEAN, IMAGENET_SPREAD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


class Backbone:
    """One stage's activations, pooled onto a 3x6 grid and scaled to unit length.

    `weights` is a Hugging Face model name or a local .safetensors, .pt or .pth file, in torchvision's naming.
    """

    def __init__(self, *, model: str, weights: str, stage: str, height: int = 128, width: int = 256) -> None:
        network = get_model(model)
        stages = [name for name, _ in network.named_children()]
        if stage not in stages:
            raise SigtorchError(f"backbone.stage must be one of {', '.join(stages)}; got {stage!r}")
        try:
            network.load_state_dict(_weights(weights))
        except (OSError, RuntimeError, ValueError, SafetensorError) as error:
            raise SigtorchError(f"backbone.weights={weights} cannot be loaded into {model}: {error}") from None
        self.network = torch.nn.Sequential(*list(network.children())[: stages.index(stage) + 1]).eval()
        self.size = height, width

    def __call__(self, batch: Batch) -> Tensor:
        paper_white = 1 - batch.images(*self.size)
        mean, spread = paper_white.new_tensor([IMAGENET_MEAN, IMAGENET_SPREAD])[..., None, None]
        network = self.network.to(batch.device)
        # One image at a time: a convolution's rounding depends on the size of its batch.
        planes = torch.cat([network(image[None]) for image in (paper_white - mean) / spread])
        return torch.nn.functional.normalize(torch.nn.functional.adaptive_avg_pool2d(planes, (3, 6)).flatten(1))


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
