"""detect_anomaly: what it stops at, what it names, and what it lets pass."""

import inspect
import math
import sys

import numpy as np
import pytest
from support import leaf

import minitensor as mt
from minitensor import nn, optim
from minitensor.core.watching import observer
from minitensor.nn import functional as F


def line():
    return inspect.currentframe().f_back.f_lineno


def caught(function, **options):
    with pytest.raises(mt.AnomalyError) as raised, mt.detect_anomaly(**options):
        function()
    assert observer.get() is None
    assert sys.getprofile() is None
    return raised.value


class Root(nn.Module):
    def forward(self, x):
        self.line = line() + 1
        y = x.sqrt()
        return y * 2


def model():
    return nn.Sequential(nn.ReLU(), nn.Sequential(Root()))


def test_a_forward_fault_names_the_op_the_layer_and_the_line():
    layers = nn.Sequential(nn.Tanh(), nn.Sequential(Root()))
    error = caught(lambda: layers(mt.tensor([1.0, -20.0])))
    assert (error.op, error.layer, error.backward) == ("sqrt", "1.0", False)
    assert (error.filename, error.line) == (__file__, layers[1][0].line)
    assert str(error).splitlines()[0] == "sqrt made NaN in layer 1.0 (Root)"
    assert "y = x.sqrt()" in str(error)
    assert "1 of 2 values in the result of sqrt, the first at [1], computed from -1" in str(error)


@pytest.mark.parametrize("create_graph", [False, True])
def test_a_backward_fault_names_the_forward_op_and_changes_no_grad(create_graph):
    layers, x = model(), leaf([1.0, 0.0])
    error = caught(lambda: layers(x).sum().backward(create_graph=create_graph))
    assert (error.op, error.layer, error.backward) == ("sqrt", "1.0", True)
    assert (error.filename, error.line) == (__file__, layers[1][0].line)
    assert x.grad is None


def test_a_forward_pass_from_before_the_block_has_a_layer_but_no_line():
    loss = model()(leaf([0.0])).sum()
    error = caught(lambda: (loss * 2).backward())
    assert (error.op, error.layer, error.line) == ("sqrt", "1.0", None)


@pytest.mark.parametrize(
    ("function", "title"),
    [
        (lambda: mt.exp(mt.tensor(200.0)), "exp made an infinity"),
        (lambda: mt.tensor([1e6]).astype("float16"), "astype made an infinity"),
        (lambda: mt.zeros(1, dtype="bfloat16") / 0, "divide made NaN"),
        (lambda: mt.tensor([1j]) / 0, "divide made NaN"),
        (lambda: mt.tensor([-math.inf, 3e38]) * 2, "multiply made an infinity"),
        (lambda: mt.softmax(mt.full((2,), -math.inf)), "softmax made NaN"),
        (lambda: mt.std(mt.ones(1), correction=1), "norm, within std, made NaN"),
        (lambda: mt.tensor([math.nan]) + 1, "add was given NaN"),
        (lambda: mt.explain(mt.log, mt.tensor(-1.0)), "log made NaN"),
    ],
)
def test_faults(function, title):
    with pytest.raises(mt.AnomalyError, match=f"^{title}"), mt.detect_anomaly():
        function()


def test_gradients_that_overflow_as_they_are_summed():
    x = leaf([0.0], "float32")
    error = caught(lambda: (x * 3e38 + x * 3e38).sum().backward())
    assert (error.op, error.backward) == ("multiply", True)


def test_a_fault_in_a_hook_is_the_hooks_own():
    x = leaf([1.0])
    _, expected = x.register_hook(lambda grad: grad / 0), line()
    error = caught(lambda: x.exp().sum().backward())
    assert (error.op, error.backward, error.line) == ("divide", False, expected)


def masked():
    scores = leaf([[1.0, 2.0], [3.0, 4.0]])
    hidden = mt.tensor([[False, True], [False, False]])
    mask = mt.zeros(2, 2, dtype="float64").masked_fill(hidden, -math.inf)
    mask += 1
    for logits in (scores + mask, scores.masked_fill(hidden, -math.inf) / 2):
        (mt.softmax(logits) * scores).sum().backward(retain_graph=True)
        mt.log_softmax(logits)[:, 0].sum().backward()


def uninitialised():
    x = mt.empty(4)
    x.numpy()[:] = [math.nan, math.inf, math.nan, 1]
    x[:1] = 1
    x[[1]] = 2.0
    mt.concat([x.clone(), x[[2, 3]]]).zero_()
    return mt.where(mt.isnan(x), 0, x) + 1


def guarded_inside():
    x = leaf([[-math.inf, -math.inf], [0.0, -math.inf]])
    assert mt.logsumexp(x, 1).tolist() == [-math.inf, 0]
    mt.logsumexp(x, 1)[1].backward()
    mt.logaddexp(mt.logaddexp(x[0, 0], x[0, 1]), x[1, 0]).backward()
    F.cross_entropy(x[1:], mt.tensor([[1.0, 0.0]], dtype="float64")).backward()
    zero = leaf([0.0, 0.0])
    for y in (mt.linalg.vector_norm(zero), mt.std(zero), zero**0, 0 ** (zero + 1), abs(zero)):
        y.sum().backward(create_graph=True)
    mt.hypot(zero, zero).sum().backward()


@pytest.mark.parametrize("function", [masked, uninitialised, guarded_inside])
def test_what_is_no_fault(function):
    with mt.detect_anomaly():
        function()
        assert sys.getprofile() is None


def test_infinities_can_be_allowed():
    assert caught(lambda: mt.log(mt.zeros(1)) * 0, infinities=False).op == "multiply"


def test_a_refused_write_changes_nothing():
    x = mt.tensor([[1.0, 2.0], [3.0, 4.0]])
    assert caught(lambda: x[:, 0].__itruediv__(0)).op == "divide"
    assert x.tolist() == [[1, 2], [3, 4]]
    p = leaf([1.0], "float32")
    p.grad = mt.tensor([1e30])
    assert "sgd" in caught(optim.SGD([p], lr=1e30).step).op
    assert p.item() == 1


def test_a_function_whose_rule_runs_no_op():
    class Opaque(mt.autograd.Function):
        @staticmethod
        def forward(ctx, x):
            return x * 2

        @staticmethod
        def backward(ctx, grad):
            return mt.asarray(np.array([math.nan]))

    error, expected = caught(lambda: Opaque.apply(leaf([1.0])).sum().backward()), line()
    assert (error.op, error.backward, error.line) == ("Opaque", True, expected)


def test_under_another_profiler_it_stops_at_once_and_leaves_that_one_set():
    def other(*event):
        pass

    sys.setprofile(other)
    try:
        with pytest.raises(mt.AnomalyError, match="log made NaN"), mt.detect_anomaly():
            mt.log(mt.tensor(-1.0))
        assert sys.getprofile() is other
    finally:
        sys.setprofile(None)


def test_the_block_goes_on_checking_after_an_error_is_caught():
    with mt.detect_anomaly():
        with pytest.raises(mt.AnomalyError):
            leaf([0.0]).sqrt().sum().backward()
        with pytest.raises(mt.AnomalyError) as raised:
            mt.log(mt.tensor(-1.0))
    assert (raised.value.op, raised.value.backward) == ("log", False)


def test_a_compiled_function_runs_eagerly_so_that_its_line_is_known():
    layers, here = nn.Sequential(nn.Identity()), line()
    layers[0].forward = lambda x: mt.sqrt(x)
    compiled = mt.compile(layers, strict=True)
    for _ in range(2):
        compiled(mt.ones(2))
    error = caught(lambda: mt.explain(compiled, -mt.ones(2)))
    assert (error.op, error.layer, error.line) == ("sqrt", "0", here + 1)
