"""An eager step that keeps being the same is replayed, which must change nothing but its speed."""

import copy
import gc
import math
import pickle
import weakref

import numpy as np
import pytest

import minitensor as mt
from minitensor import nn, optim
from minitensor.compiler import updates
from minitensor.optim import fused


@pytest.fixture(autouse=True)
def replays_soon(monkeypatch):
    monkeypatch.setattr(fused, "REPLAYS_AFTER", 1)
    monkeypatch.setattr(updates, "REST", 1)


def parameters():
    return [nn.Parameter(mt.linspace(-1, 2, n)) for n in (3, 5, 5)]


def step(optimizer, params, t=0):
    for i, p in enumerate(params):
        values = np.sin(np.arange(p.size) + t + i)
        p.grad = mt.tensor(values, dtype=p.dtype).reshape(p.shape)
    optimizer.step()


def warmed(kind=optim.Adam):
    params = parameters()
    optimizer = kind(params, lr=0.1)
    for t in range(4):
        step(optimizer, params, t)
    return optimizer, params


def agree(monkeypatch, kind, change):
    """With a change amid the steps, they give the bits that steps in Python do."""

    def run():
        optimizer, params = warmed(kind)
        moved = change(optimizer, params) or params
        for t in range(4, 8):
            step(optimizer, moved, t)
        counts = [optimizer.state[p].get("step") for p in params]
        return [p.detach().numpy().tobytes() for p in params], counts

    replayed = run()
    monkeypatch.setattr(fused, "REPLAYS_AFTER", 100)
    assert replayed == run()


def test_it_runs_no_python_for_each_parameter(monkeypatch):
    optimizer, params = warmed(optim.SGD)
    before = params[0].detach().numpy().copy()
    monkeypatch.setattr(optim.Optimizer, "_step_one", None)
    step(optimizer, params)
    np.testing.assert_allclose(params[0].detach().numpy(), before - 0.1 * np.sin([0, 1, 2]), 1e-6)


@pytest.mark.parametrize("kind", [optim.SGD, optim.AdamW, optim.NAdam, optim.RMSprop, optim.Lamb])
def test_it_gives_the_same_bits(monkeypatch, kind):
    agree(monkeypatch, kind, lambda optimizer, params: None)


def leave_one_out(optimizer, params):
    params[1].grad = None
    return params[::2]


def add_one(optimizer, params):
    params.append(nn.Parameter(mt.ones(2)))
    optimizer.add_param_group({"params": params[-1:], "lr": 0.5})


def override_update(optimizer, params):
    optimizer.update = lambda param, *rest: param.zero_()


def load_an_earlier_state(optimizer, params):
    saved = optimizer.state_dict()
    step(optimizer, params)
    optimizer.load_state_dict(saved)


def widen(optimizer, params):
    nn.ParameterList(params).to(mt.float64)


CHANGES = [
    leave_one_out,
    add_one,
    override_update,
    load_an_earlier_state,
    widen,
    lambda optimizer, params: optimizer.param_groups[0].update(lr=0.01),
    lambda optimizer, params: optimizer.param_groups[0].update(lr=1e60, weight_decay=0.1),
    lambda optimizer, params: optimizer.param_groups[0].update(amsgrad=True),
    lambda optimizer, params: optimizer.state[params[1]].update(step=1),
    lambda optimizer, params: optimizer.state[params[1]].update(exp_avg=mt.ones(5)),
    lambda optimizer, params: optimizer.state.clear(),
]


@pytest.mark.parametrize("change", CHANGES)
def test_it_follows_a_change(monkeypatch, change):
    agree(monkeypatch, optim.Adam, change)


@pytest.mark.parametrize("shape", [(), (0, 2), (3, 2)])
def test_parameters_and_gradients_that_are_views_of_one_buffer(shape):
    size = math.prod(shape)
    values = mt.zeros(2, size)
    params = [row.reshape(shape[::-1]).T if shape else row[0] for row in values]
    optimizer = optim.SGD([p.requires_grad_() for p in params], lr=1.0)
    for t in range(4):
        bucket = mt.arange(4.0 * size).reshape(2, -1 if size else 0) * t
        for p, row in zip(params, bucket[:: -1 if t == 3 else 1], strict=True):
            p.grad = row[::2].reshape(shape)
        optimizer.step()
    grads = np.arange(4.0 * size).reshape(2, 2 * size)[:, ::2].reshape(2, *shape)
    np.testing.assert_array_equal([p.numpy() for p in params], -3 * (grads + grads[::-1]))


def test_a_gradient_that_is_another_parameter_when_it_is_recorded():
    a, b = mt.ones(2).requires_grad_(), mt.full(2, 4.0).requires_grad_()
    optimizer = optim.SGD([a, b], lr=0.5)
    for grad in (mt.zeros(2), b, mt.ones(2)):
        a.grad, b.grad = grad, mt.full(2, 2.0)
        optimizer.step()
    assert (a.tolist(), b.tolist()) == ([-1.0, -1.0], [1.0, 1.0])


def test_a_bad_option_is_refused_and_nothing_moves():
    optimizer, params = warmed()
    before = params[0].tolist()
    optimizer.param_groups[0]["lr"] = -1.0
    with pytest.raises(ValueError, match="lr"):
        step(optimizer, params)
    assert params[0].tolist() == before
    assert optimizer.state[params[0]]["step"] == 4


def test_a_graph_that_it_spoils_names_the_update():
    optimizer, params = warmed()
    loss = (params[0] * params[0]).sum()
    step(optimizer, params)
    with pytest.raises(mt.AutogradError, match="adam_update has since changed"):
        loss.backward()


def test_an_observer_sees_each_update():
    optimizer, _ = warmed()
    assert [x.op for x in mt.explain(optimizer.step).steps] == ["adam_update"] * 3


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_a_copy_goes_its_own_way(duplicate):
    optimizer, params = warmed()
    other, its_params = duplicate((optimizer, params))
    for t in range(3):
        step(other, its_params, t)
    for t in range(3):
        step(optimizer, params, t)
    assert [p.tolist() for p in params] == [p.tolist() for p in its_params]


def test_the_state_goes_with_the_optimizer_and_waits_for_no_collector():
    gc.disable()
    try:
        optimizer, params = warmed()
        mean = weakref.ref(optimizer.state[params[0]]["exp_avg"]._data)
        del optimizer
        assert mean() is None
    finally:
        gc.enable()
