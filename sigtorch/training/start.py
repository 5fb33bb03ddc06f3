"""The weights that fine-tuning starts from: a pretrained ResNet-18's, and new projections."""

import torch
from torch import Tensor, nn

from sigtorch.features.backbone import pretrained
from sigtorch.features.encoder import BLOCKS, describe, points
from sigtorch.kernels.matching import DEPTH


def pretrained_weights(source: str, seed: int) -> dict[str, Tensor]:
    """Under torchvision's names. Batch norm stays frozen: the statistics of a step's few writers made things worse."""
    network, generator = pretrained("resnet18", source), torch.Generator().manual_seed(seed)
    layers = [(name, layer) for name, layer in network.named_modules() if isinstance(layer, nn.Conv2d)]
    norms = [layer for layer in network.modules() if isinstance(layer, nn.BatchNorm2d)]
    weights = {"centre": torch.zeros(DEPTH)}
    for (name, layer), norm in zip(layers, norms, strict=True):
        if name == "conv1" or name.startswith(tuple(BLOCKS)):
            scale = norm.weight / (norm.get_buffer("running_var") + norm.eps).sqrt()
            bias = norm.bias - scale * norm.get_buffer("running_mean")
            weights |= {f"{name}.weight": layer.weight, f"{name}.scale": scale, f"{name}.bias": bias}
    weights["conv1.weight"] = weights["conv1.weight"].sum(1, keepdim=True)  # a grey image has three equal colours
    for block in BLOCKS:
        channels = len(weights[f"{block}.conv2.bias"])
        weights[f"{block}.projection"] = torch.randn(DEPTH, channels, generator=generator) / channels**0.5
    return {name: values.detach() for name, values in weights.items()}


def standardised(weights: dict[str, Tensor], canvas: Tensor) -> dict[str, Tensor]:
    """With projections that give these canvases' descriptors mean 0 and spread 1. Else they all point one way."""
    spread, mean = torch.std_mean(describe(weights, canvas, points(canvas)), (0, 1))
    scaled = {name: values / spread[:, None] for name, values in weights.items() if name.endswith(".projection")}
    return weights | scaled | {"centre": -mean / spread}
