"""The simulated device must refuse, round and count as CUDA does, or the tests that use it prove nothing."""

from concurrent.futures import ThreadPoolExecutor

import pytest
import torch

from sigtorch.kernels.precision import full_precision
from tests.simulated_cuda import simulated


def test_it_refuses_what_cuda_refuses():
    with simulated():
        first, second = torch.ones(2, 2, device="cuda"), torch.ones(2, 2).to("cuda:1")
        assert str(second[0].sum().device) == "cuda:1"
        for stray in (second, torch.ones(2)):
            with pytest.raises(RuntimeError, match="same device"):
                first + stray
        with pytest.raises(TypeError, match="numpy"), ThreadPoolExecutor(1) as pool:
            pool.submit(lambda: first.numpy()).result()
        with pytest.raises(NotImplementedError):
            first.long() @ first.long()


def test_it_counts_launches_and_waits():
    with simulated() as log:
        values = torch.ones(4, pin_memory=True).to("cuda", non_blocking=True)
        values = (values + 1).view(2, 2)
        assert (log.count("launch"), log.count("upload"), log.count("blocking")) == (1, 1, 0)
        values.sum().item(), values.cpu(), values[values > 0], torch.ones(1).to("cuda")
        assert log.count("blocking") == 4


def test_memory_runs_out():
    with simulated(memory=1000) as log:
        with pytest.raises(torch.OutOfMemoryError):
            torch.zeros(251, device="cuda")
        log.run_out_of_memory("other", after=1)
        values = torch.zeros(10, device="cuda")
        with pytest.raises(torch.OutOfMemoryError):
            values + 1
        assert (values + 1).sum() == 10


@pytest.mark.parametrize("tf32", [False, True])
def test_full_precision_undoes_tf32(tf32):
    with simulated(tf32=tf32):
        value, one = torch.full((1, 1, 1), 4097.0, device="cuda"), torch.ones(1, 1, 1, device="cuda")
        with full_precision():
            assert (value @ one).item() == torch.conv1d(value, one).item() == 4097
        assert (value @ one).item() == (4096 if tf32 else 4097)
        assert torch.conv1d(value, one).item() == 4096


def test_a_network_trains_on_it():
    with simulated():
        network = torch.nn.Sequential(torch.nn.Conv2d(1, 2, 3), torch.nn.BatchNorm2d(2), torch.nn.ReLU()).to("cuda:1")
        optimiser, before = torch.optim.AdamW(network.parameters()), network[0].weight.detach().clone()
        network(torch.rand(2, 1, 5, 5, device="cuda:1"))[:, 0].square().mean().backward()
        optimiser.step()
        assert str(network[0].weight.grad.device) == "cuda:1"
        assert not torch.equal(network[0].weight, before)
