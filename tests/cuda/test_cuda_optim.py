"""What surrounds the fused updates, and distributions, gives on the GPU what it does on the CPU."""

import math

import numpy as np
import pytest
from distribution_table import made

import minitensor as mt
from minitensor import nn, optim

pytestmark = pytest.mark.filterwarnings("ignore:.*has no CUDA kernel")


def assert_same_on_both(run, tolerance=1e-5):
    results = []
    for device in ("cuda", "cpu"):
        mt.manual_seed(0)
        results.append(run(device))
        assert {x.device.type for x in results[-1]} == {device}
    for ours, reference in zip(*results, strict=True):
        np.testing.assert_allclose(ours.cpu().numpy(), reference.numpy(), tolerance, tolerance)


@pytest.mark.parametrize("make", [optim.Muon, optim.Adafactor])
def test_scaled_steps_and_their_average(make):
    def run(device):
        model = nn.Linear(3, 4, bias=False).to(device)
        optimizer, scaler = make(model.parameters(), lr=0.01), optim.GradScaler()
        averaged = optim.swa_utils.AveragedModel(model)
        for slope in (1, math.inf, 1):
            optimizer.zero_grad()
            scaler.scale((model.weight * mt.randn(4, 3, device=device)).sum() * slope).backward()
            scaler.step(optimizer)
            scaler.update()
            averaged.update_parameters(model)
        assert (scaler.get_scale(), optimizer.state[model.weight]["step"]) == (2**15, 2)
        return model.weight, averaged.module.weight

    assert_same_on_both(run, 2e-4)


@pytest.mark.parametrize(
    "name", ["Normal", "Beta", "Categorical-logits", "Bernoulli", "MultivariateNormal"]
)
def test_distributions(name):
    def run(device):
        distribution, leaves = made(mt, name, dtype="float32", device=device)
        drawn = distribution.rsample() if distribution.has_rsample else distribution.sample()
        score = distribution.log_prob(drawn) + distribution.entropy()
        return drawn, score, *mt.autograd.grad(score.sum(), leaves)

    assert_same_on_both(run, 1e-4)


def test_a_bad_parameter_is_refused_at_once():
    with pytest.raises(ValueError, match=r"Normal: scale .* got -1"):
        mt.distributions.Normal(0.0, mt.tensor([1.0, -1.0], device="cuda"))
