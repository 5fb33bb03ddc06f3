import pytest
import torch
from safetensors.torch import save_file

from sigtorch.extraction.work import Options
from sigtorch.launching.development import load_development
from sigtorch.training import fine_tuning
from sigtorch.training.settings import FineTuning
from tests.scans import CPU


@pytest.fixture(scope="session")
def resnet():
    """Random weights, with batch norms that do something."""
    from torchvision.models import resnet18

    with torch.random.fork_rng([]):
        torch.manual_seed(0)
        network = resnet18().eval().requires_grad_(False)
        for norm in (layer for layer in network.modules() if isinstance(layer, torch.nn.BatchNorm2d)):
            for values in (norm.weight, norm.bias, norm.running_mean, norm.running_var):
                values += 0.2 * (torch.rand_like(values) - 0.5)
    return network


@pytest.fixture(scope="session")
def settings(resnet, tmp_path_factory):
    path = tmp_path_factory.mktemp("weights") / "resnet18.safetensors"
    save_file(resnet.state_dict(), path)
    return FineTuning(weights=str(path), steps=4, batch_writers=1)


@pytest.fixture(scope="session")
def development(scans):
    return load_development([scans], options=Options(backend=CPU))


@pytest.fixture(autouse=True)
def short_reports(monkeypatch):
    monkeypatch.setattr(fine_tuning, "REPORT_EVERY", 2)
    monkeypatch.setattr(fine_tuning, "HELD_OUT_EPISODES", 1)
