"""autograd.checkpoint, against the same call without it."""

import copy
import tracemalloc
import weakref

import numpy as np
import pytest
from support import leaf

import minitensor as mt
from minitensor import autograd, nn
from minitensor.autograd import checkpoint
from minitensor.nn import functional as F


def directly(f, *args):
    return f(*args)


def same(actual, expected):
    for a, b in zip(actual, expected, strict=True):
        np.testing.assert_allclose(a.tolist(), b.tolist(), 1e-5, 1e-6)


def nested(f, *args):
    return checkpoint(checkpoint, f, *args)


@pytest.mark.parametrize("compiled", [False, True])
@pytest.mark.parametrize("wrapper", [checkpoint, nested])
def test_noise_repeats_and_statistics_move_once(wrapper, compiled):
    first = nn.Sequential(nn.Linear(3, 4), nn.BatchNorm1d(4), nn.Dropout(), nn.Linear(4, 3))

    def train(call):
        block, own, seen = copy.deepcopy(first), mt.Generator().manual_seed(1), []
        mt.manual_seed(0)

        def noisy(x):
            return block(x) * mt.rand(3, generator=own)

        def step(x):
            block.zero_grad()
            call(noisy, call(noisy, x)).square().sum().backward()

        step = mt.compile(step, strict=True) if compiled and call is wrapper else step
        for _ in range(3):
            step(mt.randn(5, 3))
            seen += [p.grad.clone() for p in block.parameters()]
        return *seen, *block.buffers(), mt.get_rng_state(), own.get_state()

    same(train(wrapper), train(directly))


def test_gradients_of_any_order_reach_arguments_and_closures():
    x, w = leaf([0.5, -1.0]), leaf([2.0, 0.3])

    def f(x, w):
        h = x * w
        later = h.tanh()  # so one source of the call is made from another
        out = checkpoint(
            lambda d, *, n: {"y": (d["h"] * later * w) ** n, "same": h, "n": n}, {"h": h}, n=2
        )
        assert (out["same"] is h, out["n"]) == (True, 2)
        return out["y"] + h

    assert autograd.gradcheck(f, [x, w])
    assert autograd.gradgradcheck(f, [x, w])


def test_it_runs_again_only_in_backward_and_each_hook_fires_once():
    x, events = leaf([1.0]), []

    def f(x):
        events.append("run")
        y = x.exp()
        y.register_hook(lambda _: events.append("inside"))
        return y * 2, y * 3

    h = x * 1
    h.register_hook(lambda _: events.append("outside"))
    with mt.no_grad():
        assert not checkpoint(lambda h: h * 2, h).requires_grad
    loss = checkpoint(f, h)[1].sum()
    loss.backward()
    assert events == ["run", "run", "inside", "outside"]
    with pytest.raises(mt.AutogradError, match="retain_graph"):
        loss.backward()


def test_the_second_run_reads_what_the_first_did():
    def run(call):
        w, count, array = leaf([1.0, 2.0]), mt.ones(()), np.ones(2)

        def f(h, array):
            count.copy_(count * 2)
            h *= count.clone()
            return h.sin() * array

        losses = [call(f, h := w * 1, array).sum() + h.sum(), call(f, w * 2, array).sum()]
        array[:] = 0
        sum(losses).backward()
        return w.grad, count

    same(run(checkpoint), run(directly))


@pytest.mark.parametrize("change", ["input", "bias", "mode", "parameters"])
def test_a_change_before_backward_is_refused(change):
    class Block(nn.Sequential):
        def forward(self, x):
            return checkpoint(super().forward, x)

    block, x = Block(nn.Linear(2, 2), nn.Dropout()), mt.ones(2)
    others = {"0.bias": mt.ones(2, requires_grad=True)} if change == "parameters" else {}
    loss = nn.functional_call(block, others, x).sum()
    with mt.no_grad():
        {"input": x.zero_, "bias": block[0].bias.zero_, "mode": block.eval}.get(change, list)()
    with pytest.raises(mt.AutogradError, match="checkpoint"):
        loss.backward()
    assert block[0].weight.grad is None


def test_under_the_transforms_and_autocast():
    x, w = mt.randn(4, 3), mt.randn(3, 3)

    def run(call):
        def loss(w, v):
            return call(lambda v: F.dropout(v @ w).sin(), v).sum()

        mt.manual_seed(0)
        with mt.autocast("cpu"):
            _, pull = mt.vjp(loss, w, x)
        return (
            mt.vmap(mt.grad(loss), (None, 0))(w, x),
            mt.grad(lambda w: mt.vmap(loss, (None, 0))(w, x).sum())(w),
            mt.jvp(loss, (w, x), (w, x))[1],
            *mt.vmap(pull)(mt.ones(2)),
        )

    same(run(checkpoint), run(directly))


def test_it_keeps_only_arguments_and_results():
    x = mt.ones(900, requires_grad=True)

    def chain(x):
        for _ in range(20):
            x = x.sin()
        return x

    def kept(call):
        call(chain, x)
        tracemalloc.start()
        try:
            result = call(chain, x)
            return tracemalloc.get_traced_memory()[0] / result.size
        finally:
            tracemalloc.stop()

    assert kept(checkpoint) < kept(directly) / 5


def test_a_detached_result_does_not_keep_the_arguments():
    x = mt.ones(2, requires_grad=True) * 2
    state, argument = checkpoint(mt.sin, x).detach(), weakref.ref(x)
    del x
    assert (argument(), state.shape) == (None, (2,))
