"""vmap, jvp and vjp: their arguments, and how they compose with each other and with the rest."""

import collections
import math
from typing import Annotated

import numpy as np
import pytest
from support import leaf

import minitensor as mt
from minitensor import autograd, nn
from minitensor.extend import Input, Output
from minitensor.nn import functional as F


def normal(*shape):
    return mt.randn(shape, dtype="float64")


def close(actual, expected, tolerance=1e-9):
    actual, expected = (np.asarray(mt.asarray(x).detach()) for x in (actual, expected))
    np.testing.assert_allclose(actual, expected, tolerance, tolerance, strict=True)


def loop(function, *batches):
    return mt.stack([function(*sample) for sample in zip(*batches, strict=True)])


def loops_in(function, *args):
    steps = mt.explain(function, *args).steps
    return {step.op for step in steps if any("in a loop" in text for text in step.transforms)}


def test_axes_and_nests():
    Pair = collections.namedtuple("Pair", "total shared")
    x, y, w = normal(2, 5), normal(5, 2), normal(2)

    def f(inputs, w, nothing, *, scale):
        return {"pair": Pair((inputs["x"] + inputs["y"][0]) * w * scale, w), "none": nothing}

    mapped = mt.vmap(f, ({"x": -1, "y": 0}, None, 0), {"pair": (1, None), "none": 0})
    result = mapped({"x": x, "y": [y.numpy()]}, w, None, scale=2)
    close(result["pair"].total, (x + y.T) * w[:, None] * 2)
    assert result["pair"].shared is w
    assert result["none"] is None


@pytest.mark.parametrize(
    ("call", "error", "text"),
    [
        (lambda x: mt.vmap(mt.add)(x, x.T), mt.ShapeError, r"lengths, \[2, 3\]"),
        (lambda x: mt.vmap(mt.add)(x, 2.0), mt.DTypeError, "None in in_axes"),
        (lambda x: mt.vmap(mt.add)(x, x[0, 0]), mt.ShapeError, "0-d"),
        (
            lambda x: mt.vmap(mt.add, (0,))(x, x),
            ValueError,
            "tuple of 1 where there is a tuple of 2",
        ),
        (lambda x: mt.vmap(mt.exp, 2)(x), mt.ShapeError, "axis 2"),
        (lambda x: mt.vmap(mt.exp, None)(x), ValueError, "maps no tensor"),
        (lambda x: mt.vmap(mt.exp, "0"), TypeError, "integer or None"),
        (lambda x: mt.vmap(mt.exp, 0, None)(x), mt.BatchError, "out_axes"),
        (lambda x: mt.vmap(lambda v: v + mt.ones(2))(x), mt.ShapeError, r"\(3,\) and \(2,\)"),
        (lambda x: mt.vmap(lambda v: v * v[0].item())(x), mt.BatchError, "mt.where"),
        (lambda x: mt.vmap(np.sin)(x), mt.BatchError, "autograd.Function"),
        (lambda x: mt.vmap(x[0].copy_)(x), mt.BatchError, "from outside"),
        (lambda x: mt.vmap(nn.BatchNorm1d(1).double())(x[..., None]), mt.BatchError, r"eval\(\)"),
        (
            lambda x: mt.vmap(lambda v, w: (v[0] * w).backward())(x, w=leaf(1.0)),
            mt.BatchError,
            "mt.grad",
        ),
        (lambda x: mt.jvp(mt.exp, x, x), TypeError, "tuples"),
        (lambda x: mt.jvp(mt.exp, (x,), (x.T,)), mt.ShapeError, "tangents"),
        (lambda x: mt.jvp(mt.add, (x, x), (x,)), ValueError, "tangents"),
        (lambda x: mt.vjp(mt.exp, x)[1](x[0]), mt.ShapeError, "cotangent"),
        (lambda x: mt.vjp(lambda v: "text", x), mt.DTypeError, "must return tensors"),
    ],
)
def test_mistakes(call, error, text):
    x = normal(2, 3)
    before = x.tolist()
    with pytest.raises(error, match=text):
        call(x)
    assert x.tolist() == before
    assert not mt.core.modes.regions.get()


@pytest.mark.parametrize("size", [0, 1])
def test_the_smallest_batches(size):
    x, w = normal(size, 3), leaf([1.0, 2.0, 3.0])
    result = mt.vmap(lambda v: mt.sort(v * w)[::2] @ w[:2])(x)
    assert result.shape == (size,)
    assert autograd.grad(result.sum(), w)[0].any() == bool(size)


def test_nested_maps_share_and_transpose():
    x, y = normal(2, 3), normal(4, 3)
    close(mt.vmap(lambda a: mt.vmap(lambda b: a @ b)(y))(x), x @ y.T)
    close(
        mt.vmap(mt.vmap(mt.cumulative_sum, 1), 2)(z := normal(2, 3, 4)),
        z.cumulative_sum(0).permute(2, 1, 0),
    )
    close(
        mt.grad(lambda x: mt.vmap(lambda a: mt.vmap(lambda b: a @ b)(y))(x).sum())(x),
        y.sum(0).tile((2, 1)),
    )


def writes(v, w):
    out = mt.zeros(2, 3, dtype=v.dtype)
    column, flipped = out[:, 1], out.flip()
    out[0] = v * w
    out[1, mt.argmax(v)] += w[0]
    out *= 2
    return column.sum() * flipped + mt.asarray([v[0], w[1], 1.0])


def test_writes_to_the_functions_own_tensors_reach_all_their_views():
    x, y = normal(4, 3), normal(2, 3)
    close(
        mt.vmap(lambda w: mt.vmap(writes, (0, None))(x, w))(y),
        loop(lambda w: loop(lambda v: writes(v, w), x), y),
    )
    assert autograd.gradgradcheck(
        mt.vmap(writes, (0, None)), [x.requires_grad_(), y[0].requires_grad_()]
    )
    assert autograd.gradcheck(mt.vmap(writes, (0, None)), [x, y[0].requires_grad_()])


def test_a_write_to_an_argument_is_the_callers():
    x, w = mt.ones(2, 3, dtype="float64"), leaf(2.0)
    mt.vmap(lambda v: v.__imul__(w), 1)(x)
    assert (x.sum().item(), autograd.grad(x.sum(), w)[0].item()) == (12, 6)
    with pytest.raises(ValueError, match="read-only"):
        mt.vmap(mt.Tensor.zero_)(leaf([1.0]))
    same = mt.vmap(lambda v: v)(x.detach()).zero_()
    assert x.all()
    mt.vmap(mt.Tensor.requires_grad_)(plain := mt.ones(2))
    assert not plain.requires_grad
    assert not same.any()


def test_a_branch_on_which_all_samples_agree():
    f = mt.vmap(lambda v: v + 1 if v.isfinite().all() else v)
    assert f(mt.tensor([[1.0], [2.0]])).tolist() == [[2], [3]]
    shown = []
    mt.vmap(lambda v: shown.append(f"{v}"))(mt.tensor([1, 2]))
    assert shown == ["samples of shape (), from tensor([1, 2], shape=(2,), dtype=int64)"]


@pytest.mark.parametrize(
    "noisy",
    [
        lambda v: v + mt.randn(3),
        lambda v: F.dropout(v),
        lambda v: F.scaled_dot_product_attention(v, v, v, dropout_p=0.5),
        mt.grad(lambda v: F.scaled_dot_product_attention(v, v, v, dropout_p=0.5).sum()),
        lambda v: mt.multinomial(v[0].exp(), 2),
    ],
)
def test_samples_draw_what_they_would_in_a_loop(noisy):
    x, state = mt.randn(2, 3, 4, 3), mt.get_rng_state()
    expected = loop(lambda row: loop(noisy, row), x), mt.get_rng_state()
    mt.set_rng_state(state)
    close(mt.vmap(mt.vmap(noisy))(x), expected[0], 1e-5)
    assert mt.get_rng_state().tolist() == expected[1].tolist()


def test_explain_shows_the_loop():
    x = mt.sort(normal(3, 4))
    assert loops_in(mt.vmap(lambda v: mt.searchsorted(v, v.exp())), x) == {"searchsorted"}


def curve(x):
    return mt.tanh(x[:2] * x[1:]) + mt.softmax(x)[:2]


def test_jacobians_and_hessians_every_way():
    x, basis = normal(3), mt.eye(3, dtype="float64")
    jacobian, hessian = autograd.jacobian(curve, x), autograd.hessian(lambda x: curve(x).prod(), x)

    def forwards(f):
        return lambda x: mt.vmap(lambda t: mt.jvp(f, (x,), (t,))[1], out_axes=-1)(basis)

    def backwards(f):
        def jacobian(x):
            value, pull = mt.vjp(f, x)
            units = mt.eye(value.size, dtype=value.dtype).reshape(-1, *value.shape)
            return mt.vmap(pull)(units)[0].reshape(*value.shape, 3)

        return jacobian

    for outer in (forwards, backwards):
        close(outer(curve)(x), jacobian)
        close(mt.vmap(outer(curve))(mt.stack([x, x]))[1], jacobian)
        close(outer(lambda x: mt.vmap(lambda s: curve(x * s))(basis.sum(0))[1])(x), jacobian)
        for inner in (forwards, backwards, mt.grad):
            close(outer(inner(lambda x: curve(x).prod()))(x), hessian)


def test_a_product_has_a_history_only_if_it_depends_on_a_leaf():
    x, w = normal(3), leaf(2.0)
    value, slope = mt.jvp(curve, (x,), (x,))
    assert not any(y.requires_grad for y in (value, slope, *mt.vjp(curve, x)[1](value)))
    assert autograd.gradcheck(lambda w: mt.jvp(lambda x: curve(x * w), (x,), (x,)), w)
    assert autograd.gradcheck(lambda w: mt.jvp(curve, (x,), (x * w,))[1], w)
    assert autograd.gradcheck(lambda w: mt.vjp(lambda x: curve(x * w), x)[1](value * w), w)
    with mt.no_grad():
        close(mt.jvp(lambda x: x * w, (x,), (x,))[1], 2 * x)
    assert w.grad is None


def test_jvp_through_writes_and_unused_arguments():
    v, w, step = normal(3), normal(3), 1e-6
    _, slopes = mt.jvp(lambda p, _: (writes(**p), v), ({"v": v, "w": w}, v), ({"w": v, "v": w}, v))
    expected = (writes(v + step * w, w + step * v) - writes(v - step * w, w - step * v)) / (
        2 * step
    )
    close(slopes[0], expected, 1e-6)
    assert not slopes[1].any()


class WithOps(autograd.Function):
    @staticmethod
    def forward(ctx, x, w):
        ctx.save_for_backward(x, w)
        return mt.cumulative_sum(x) * w

    @staticmethod
    def backward(ctx, grad):
        x, w = ctx.saved_tensors
        return mt.cumulative_sum((grad * w).flip()).flip(), grad * mt.cumulative_sum(x)


class NumpyBackward(WithOps):
    @staticmethod
    def backward(ctx, grad):
        x, w, grad = (y.numpy() for y in (*ctx.saved_tensors, grad))
        return mt.tensor(np.cumsum((grad * w)[::-1])[::-1]), mt.tensor(grad * np.cumsum(x))


class AllNumpy(NumpyBackward):
    @staticmethod
    def forward(ctx, x, w):
        ctx.save_for_backward(x, w)
        return mt.tensor(np.cumsum(x) * np.asarray(w))


class OwnJvp(AllNumpy):
    @staticmethod
    def jvp(ctx, dx, dw):
        x, w = ctx.saved_tensors
        return mt.cumulative_sum(dx) * w + mt.cumulative_sum(x) * dw


@pytest.mark.parametrize("function", [WithOps, NumpyBackward, AllNumpy, OwnJvp])
def test_a_users_function(function):
    x, w = normal(4, 3), normal(3)

    def everything(f):
        each = mt.vmap(mt.grad(lambda v, w: f(v, w).prod(), (0, 1)), (0, None))
        total = mt.grad(lambda x, w: mt.vmap(f, (0, None))(x, w).prod(), (0, 1))
        slopes = mt.vmap(lambda t: mt.jvp(f, (x[0], w), (t, w))[1])(x)
        over = mt.jvp(mt.vmap(f, (0, None)), (x, w), (x, w))
        saving = mt.jvp(lambda v: autograd.checkpoint(lambda v: f(v, w) + v, v), (w,), (w,))
        return *saving, *each(x, w), *total(x, w), slopes, *over, *mt.vmap(mt.vjp(f, x[0], w)[1])(x)

    expected = everything(lambda x, w: mt.cumulative_sum(x) * w)
    for pair in zip(everything(function.apply), expected, strict=True):
        close(*pair)


def test_a_users_formula_whose_slope_has_no_rule():
    @mt.extend.elementwise()
    def slope(x):
        return math.cos(x)

    @mt.extend.elementwise(gradient=lambda grad, out, x: grad * slope(x))
    def sine(x):
        return math.sin(x)

    x = normal(2, 3)
    close(mt.vmap(mt.grad(lambda v: sine(v).sum()))(x), x.cos())
    close(mt.jvp(mt.vmap(sine), (x,), (x,))[1], x * x.cos())


def test_a_users_kernel_whose_gradient_is_another_kernel():
    @mt.extend.kernel()
    def later_sums(i: int, x: Annotated[Input, "n"], out: Annotated[Output, "n"]):
        out[i] = x[i:].sum()

    @mt.extend.kernel(gradient=lambda grad, out, x: later_sums(grad))
    def earlier_sums(i: int, x: Annotated[Input, "n"], out: Annotated[Output, "n"]):
        out[i] = x[: i + 1].sum()

    x = normal(2, 3)
    close(mt.vmap(earlier_sums)(x), x.cumulative_sum(1))
    close(mt.vmap(mt.grad(lambda v: earlier_sums(v).sum()))(x), np.tile([3.0, 2, 1], (2, 1)))
    close(mt.jvp(mt.vmap(earlier_sums), (x,), (x.exp(),))[1], x.exp().cumulative_sum(1))
    assert loops_in(mt.vmap(earlier_sums), x) == {"earlier_sums"}


class Recurrent(nn.Module):
    def __init__(self, kind):
        super().__init__()
        self.layer = kind(3, 2)

    def forward(self, x):
        return self.layer(x)[0]


LAYERS = {
    "linear": (lambda: nn.Linear(3, 2), (3,)),
    "embedding": (lambda: nn.Embedding(5, 2, padding_idx=1), None),
    "convolution": (lambda: nn.Conv2d(2, 4, 2, groups=2, padding=1), (2, 2, 3, 3)),
    "transposed": (lambda: nn.ConvTranspose1d(2, 3, 2, stride=2), (2, 3)),
    "batch norm": (lambda: nn.BatchNorm1d(2), (3, 2, 2)),
    "frozen batch norm": (lambda: nn.BatchNorm1d(2).eval(), (3, 2)),
    "group norm": (lambda: nn.GroupNorm(2, 4), (3, 4, 2)),
    "layer norm": (lambda: nn.LayerNorm(3), (2, 3)),
    "pooling": (lambda: nn.Sequential(nn.PReLU(), nn.MaxPool2d(2), nn.AvgPool2d(2)), (1, 4, 4)),
    "lstm": (lambda: Recurrent(nn.LSTM), (2, 3)),
    "gru": (lambda: Recurrent(nn.GRU), (2, 3)),
    "transformer": (lambda: nn.TransformerEncoderLayer(4, 2, 3, dropout=0.0), (3, 2, 4)),
}


@pytest.mark.parametrize("name", LAYERS)
def test_per_sample_gradients_ensembles_and_tangents_of_layers(name):
    make, shape = LAYERS[name]
    layer, x = make().double(), normal(3, *shape) if shape else mt.randint(0, 5, (3, 4))
    weights = {key: normal(*p.shape) for key, p in layer.named_parameters()}
    ensemble = {key: normal(3, *p.shape) for key, p in weights.items()}

    def loss(weights, sample):
        return nn.functional_call(layer, weights, sample).sin().sum()

    each = mt.vmap(mt.grad(loss), (None, 0))
    per_sample, total = (
        each(weights, x),
        mt.grad(lambda w: mt.vmap(loss, (None, 0))(w, x).sum())(weights),
    )
    members = mt.vmap(mt.grad(loss), (0, None))(ensemble, x[0])
    for i in range(3):
        own, member = mt.grad(loss)(weights, x[i]), {key: w[i] for key, w in ensemble.items()}
        for key, expected in mt.grad(loss)(member, x[0]).items():
            close(members[key][i], expected)
            close(per_sample[key][i], own[key])
            close(total[key], per_sample[key].sum(0))
    assert not loops_in(each, weights, x)
    if name != "embedding":  # whose padding row has an effect, but no gradient
        slope = mt.jvp(lambda w: loss(w, x[2]), (weights,), (member,))[1]
        close(slope, sum((own[key] * member[key]).sum() for key in own))


@pytest.mark.parametrize("use", [lambda v, w: w @ v, F.linear, lambda v, w: w[mt.argmax(v)]])
def test_a_shared_weight_gets_no_gradient_for_each_sample(use):
    x, w = normal(7, 3), normal(5, 3).requires_grad_()
    steps = mt.explain(mt.vmap(use, (0, None))(x, w).sum().backward).steps
    assert not any("[7, 5, 3]" in result for step in steps for result in step.results)
    close(w.grad, mt.grad(lambda w: loop(lambda v: use(v, w), x).sum())(w.detach()))


COMPOSED = {
    "vmap": lambda f: mt.vmap(f),
    "per sample": lambda f: mt.vmap(mt.grad(lambda v: f(v).sum())),
    "through vmap": lambda f: mt.grad(lambda x: mt.vmap(f)(x).square().sum()),
    "jvp": lambda f: lambda x: mt.jvp(f, (x[0],), (x[1],))[1],
    "vjp": lambda f: lambda x: mt.vjp(f, x[0])[1](x[1])[0],
}


@pytest.mark.parametrize("name", COMPOSED)
def test_compile_inside_and_outside(name):
    def f(v):
        out = mt.zeros(3)
        out[1:] = F.dropout(v[:2] * v[1:])
        return out

    transform = COMPOSED[name]
    outside, inside = mt.compile(transform(f), strict=True), transform(mt.compile(f, strict=True))
    for seed in range(3):
        x, found = mt.randn(4, 3), []
        for function in (transform(f), outside, inside):
            mt.manual_seed(seed)
            found.append(function(x))
        close(found[1], found[0], 1e-5)
        close(found[2], found[0], 1e-5)


@pytest.mark.parametrize(
    "f", [lambda layer, v: layer(v).sin().exp(), lambda layer, v: v * layer.bias]
)
def test_backward_through_a_compiled_vmap(f):
    layer = nn.Linear(3, 3)
    mapped = mt.vmap(lambda v: f(layer, v))
    compiled = mt.compile(mapped, strict=True)
    batches = [mt.randn(4, 3, requires_grad=True) for _ in range(4)]
    for x, result in zip(batches, [compiled(x) for x in batches], strict=True):
        layer.zero_grad()
        result.square().sum().backward()
        expected = autograd.grad(f(layer, x).square().sum(), [x, layer.bias])
        close(x.grad, expected[0], 1e-4)
        close(layer.bias.grad, expected[1], 1e-4)
