"""mt.compile on a GPU: the fused steps are replayed. graph_checks.py has the graphs."""

import numpy as np
import pytest

import minitensor as mt
from minitensor import nn
from minitensor.nn import functional as F


def training(device, wrap):
    mt.manual_seed(0)
    model = nn.Sequential(nn.Linear(3, 4), nn.ReLU(), nn.Dropout(0.2), nn.Linear(4, 2)).to(device)
    optimizer = mt.optim.SGD(model.parameters(), 0.1, momentum=0.9)

    @wrap
    def step(x, y):
        optimizer.zero_grad()
        loss = F.cross_entropy(model(x * 2 + mt.tensor([1.0, 0, 1], device=device)), y)
        loss.backward()
        optimizer.step()
        return loss

    losses = [step(mt.randn(5, 3).to(device), mt.randint(0, 2, 5).to(device)) for _ in range(3)]
    return step, model, losses


def test_replayed_steps_follow_eager_ones_on_the_cpu():
    _, model, losses = training("cuda", mt.compile(strict=True))
    _, twin, expected = training("cpu", lambda step: step)
    for actual, wanted in zip(
        [*losses, *model.parameters()], [*expected, *twin.parameters()], strict=True
    ):
        assert actual.device == "cuda"
        np.testing.assert_allclose(actual.tolist(), wanted.tolist(), 1e-5, 1e-6)


def test_a_bad_label_in_a_replay_leaves_the_parameters():
    step, model, _ = training("cuda", mt.compile(strict=True))
    before = [p.tolist() for p in model.parameters()]
    with pytest.raises(IndexError, match="7"):
        step(mt.ones(5, 3, device="cuda"), mt.full(5, 7, device="cuda")).item()
    assert [p.tolist() for p in model.parameters()] == before


def test_a_chain_is_one_launch_and_its_result_is_the_callers():
    chain = mt.compile(lambda x: (x.T[1:] * 2 + 1).cpu(), strict=True)
    inputs = [mt.full((2, 3), float(i), device="cuda") for i in range(3)]
    assert [y.tolist() for y in list(map(chain, inputs))] == [[[n] * 2] * 2 for n in (1, 3, 5)]
    assert mt.explain(chain, inputs[0]).steps[0].op == "fused(multiply, add)"
