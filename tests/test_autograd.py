import gc
import math
import weakref

import numpy as np
import pytest
from support import assert_close, leaf

import minitensor as mt
from minitensor import autograd
from minitensor.nn import functional as F

inf = math.inf


@pytest.mark.usefixtures("kernels")
@pytest.mark.parametrize(
    ("function", "at", "expected"),
    [
        (lambda x: (x * mt.ones(1, 2)).sum(), [1.0], [2]),
        (lambda x: x[[0, 0]].sum(), [1.0], [2]),
        (mt.linalg.vector_norm, [0.0, 0.0], [0, 0]),
        (lambda x: mt.linalg.vector_norm(x, ord=3), [0.0, 0.0], [0, 0]),
        (lambda x: mt.linalg.vector_norm(x, ord=0.5), [0.0, 4.0], [0, 1]),
        (lambda x: mt.linalg.matrix_norm(x[None]), [0.0, 0.0], [0, 0]),
        (mt.std, [1.0, 1.0], [0, 0]),
        (lambda x: mt.hypot(x[0], x[1]), [0.0, 0.0], [0, 0]),
        (lambda x: mt.atan2(x[0], x[1]), [0.0, 0.0], [0, 0]),
        (lambda b: 0**b, 1.0, 0),
        (lambda x: x**0, 0.0, 0),
        (lambda x: mt.logaddexp(mt.logaddexp(x[0], x[1]), x[2]), [-inf, -inf, 2], [0, 0, 1]),
        (lambda x: mt.logaddexp(mt.logsumexp(x[:2]), x[2]), [-inf, -inf, 2], [0, 0, 1]),
        (mt.abs, 3 + 4j, 0.6 + 0.8j),
        (mt.abs, 0j, 0),
        (mt.max, [2.0, 1.0, 2.0], [0.5, 0, 0.5]),
        (lambda x: mt.maximum(x, 1).sum(), [0.0, 1.0, 2.0], [0, 0.5, 1]),
        (lambda x: x.clip(0, 1).sum(), [-1.0, 0.0, 1.0, 2.0], [0, 1, 1, 0]),
        (mt.prod, [0.0, 2.0, 3.0], [6, 0, 0]),
        (lambda x: mt.cumulative_prod(x).sum(), [2.0, 0.0, 3.0], [1, 8, 0]),
        (mt.linalg.det, [[1.0, 2.0], [2.0, 4.0]], [[4, -2], [-2, 1]]),
        (lambda x: mt.linalg.eigh(x).eigenvalues.sum(), [[1.0, 0.0], [0.0, 1.0]], [[1, 0], [0, 1]]),
        (lambda x: mt.where(x > 0, x, inf).min(), [-1.0, 2.0], [0, 1]),
    ],
)
def test_gradients_at_awkward_points(function, at, expected):
    assert_close(mt.grad(function)(mt.tensor(at)), expected, ulps=16)


@pytest.mark.parametrize("options", [{}, {"label_smoothing": 0.1}, {"weight": mt.ones(3)}])
def test_cross_entropy_with_every_target_ignored(options):
    loss, grad = mt.value_and_grad(F.cross_entropy)(
        mt.ones(2, 3), mt.tensor([-100, -100]), **options
    )
    assert math.isnan(loss)
    assert grad.tolist() == [[0] * 3] * 2


def test_a_long_chain_is_walked_and_freed_without_the_collector():
    gc.disable()
    try:
        x = leaf([0.5])
        y = mt.tanh(x)
        first = weakref.ref(y.grad_fn)
        for _ in range(50_000):
            y = (y * 1.0)[:]
        y.backward()
        assert_close(x.grad, [1 - math.tanh(0.5) ** 2])
        del y
        assert first() is None
    finally:
        gc.enable()


def test_a_graph_keeps_only_what_its_rules_read():
    hidden = leaf([1.0]) + 1
    alive = weakref.ref(hidden)
    out = (hidden * 2 + hidden).sum()
    del hidden
    assert alive() is None
    assert out.requires_grad


@pytest.mark.parametrize("alias", [lambda y: y.detach(), lambda y: y[:1], lambda y: y])
def test_a_write_to_a_saved_tensor_names_both_ops(alias):
    x = leaf([1.0, 2.0])
    y = mt.exp(x)
    before = y.sum()
    alias(y).fill_(0)
    for loss in (before, y.sum()):
        with pytest.raises(mt.AutogradError, match=r"exp.*fill_"):
            loss.backward()
    assert x.grad is None


def test_an_unrecorded_write_to_a_result_is_refused():
    x = leaf([1.0])
    y = x + 1
    view = y[:]
    with mt.no_grad():
        y *= 3
    for stale in (y, view):
        with pytest.raises(mt.AutogradError, match=r"add.*multiply"):
            autograd.grad(stale, x)


def test_a_step_between_forward_and_backward_is_refused():
    x, w = leaf([1.0]), leaf([2.0])
    loss = x * w
    w.grad = mt.ones_like(w)
    mt.optim.SGD([w]).step()
    with pytest.raises(mt.AutogradError, match=r"multiply.*sgd"):
        loss.backward()


def test_leaves_are_written_only_under_no_grad():
    x = leaf([1.0, 2.0])
    for target in (x, x[:1]):
        with pytest.raises(mt.AutogradError, match="no_grad"):
            target += 1
    with mt.no_grad():
        x[0] = 5
        x -= 1
    assert (x.tolist(), x.is_leaf, x.requires_grad) == ([4, 1], True, True)


def in_place_operators(x, w):
    y = x * 1
    y += w
    y *= w
    y *= y
    y /= w
    y **= 1.5
    y -= y.T
    y @= w
    return y


def earlier_views_follow(x, w):
    buffer = mt.zeros(2, 3, dtype="float64")
    column, flat, spread = buffer[:, 1], buffer.reshape(-1), buffer[0].broadcast_to((2, 3))
    buffer[:, :2] = x
    flat[::-2] += w[0, 0]
    mt.linalg.diagonal(buffer).copy_(w[1])
    return column, flat * 2, spread


def repeated_indices(x, w):
    y = x + 0
    y[[0, 1, 0], [1, 1, 1]] = w.reshape(-1)[:3]
    y[[0, 0]] += w[1]
    y[y > 1.2] = w[0, 0]
    return y


def strided_base(x, w):
    base = mt.asarray(np.ones((4, 4))[::-2, ::2].T)
    row = base[1]
    base[:, 0] = x[0] * w[1]
    return base, row


@pytest.mark.usefixtures("kernels")
@pytest.mark.parametrize(
    "program", [in_place_operators, earlier_views_follow, repeated_indices, strided_base]
)
def test_writes_are_differentiated(program):
    inputs = leaf([[0.5, 1.0], [1.5, 2.0]]), leaf([[1.1, 0.7], [0.9, 1.3]])
    assert autograd.gradcheck(program, inputs)
    assert autograd.gradgradcheck(program, inputs)


def test_grads_accumulate_and_alias_nothing():
    x, y, seed = leaf([1.0]), leaf([1.0]), mt.ones(1, dtype="float64")
    for _ in range(2):
        (x + y).backward(seed)
    (x + y).backward(x.grad)
    assert (x.grad.item(), y.grad.item(), seed.item()) == (4, 4, 1)
    x.grad = y.grad = None
    ((x + y) * 2).backward()
    x.grad.zero_()
    assert y.grad.item() == 2


def test_backward_errors():
    x = leaf([1.0, 2.0])
    for out in (x * 2, (x * 1j).sum()):
        with pytest.raises(mt.AutogradError, match="not one real number"):
            out.backward()
    with pytest.raises(mt.ShapeError, match=r"\(3,\)"):
        x.backward(mt.ones(3))
    with pytest.raises(mt.AutogradError, match="does not require grad"):
        mt.ones(()).backward()
    with pytest.raises(mt.DTypeError, match="int64"):
        mt.tensor([1], requires_grad=True)
    with pytest.raises(mt.AutogradError, match="do not depend on input 1"):
        autograd.grad(x.sum(), [x, leaf(1.0)])
    assert autograd.grad(x.sum(), [leaf(1.0)], allow_unused=True) == (None,)
    loss = (x * x).sum()
    loss.backward(retain_graph=True)
    loss.backward()
    with pytest.raises(mt.AutogradError, match="retain_graph"):
        loss.backward()
    assert x.grad.tolist() == [4, 8]


def test_grad_mode():
    @mt.no_grad()
    def modes():
        yield mt.is_grad_enabled()
        with mt.enable_grad():
            yield mt.is_grad_enabled()

    assert [(inside, mt.is_grad_enabled()) for inside in modes()] == [(False, True), (True, True)]
    x, off = leaf(1.0), mt.no_grad()
    with pytest.raises(KeyError), off, off:
        raise KeyError((x * 2).requires_grad)
    assert (x * 2).requires_grad
    assert not mt.no_grad()(lambda: x[None])().requires_grad


def test_hooks_and_retain_grad():
    x, seen = leaf([1.0]), []
    y = x * 2
    y.retain_grad()
    handle = y.register_hook(lambda grad: grad * 10)
    x.register_hook(lambda grad: seen.append(grad.item()))
    (y + y).backward(retain_graph=True)
    handle.remove()
    y.backward()
    assert (seen, y.grad.item(), x.grad.item()) == ([40, 2], 21, 42)
    y.register_hook(lambda grad: mt.ones(2))
    with pytest.raises(mt.AutogradError, match="hook"):
        y.backward()


def test_functional_forms():
    x = mt.tensor([1.0, 2.0], dtype="float64")
    assert_close(mt.grad(mt.grad(mt.grad(mt.sin)))(x[0]), -math.cos(1))
    value, grads = mt.value_and_grad(lambda p, k: (p["a"] * p["b"][0]).sum() * k)(
        {"a": x, "b": [x * 3]}, 2
    )
    assert (value.item(), grads["a"].tolist(), grads["b"][0].tolist()) == (30, [6, 12], [2, 4])
    assert not any(t.requires_grad for t in (value, grads["a"], x))
    assert [g.item() for g in mt.grad(mt.multiply, (0, 1))(x[0], x[1])] == [2, 1]
    # An inner gradient must not see the outer variable as its own.
    assert mt.grad(lambda a: a * mt.grad(lambda b: a + b)(a))(x[1]).item() == 1
    assert autograd.jacobian(lambda v: v * v[0], x).tolist() == [[2, 0], [2, 1]]
    assert autograd.hessian(lambda v: (v**3).sum() + v.prod(), x).tolist() == [[6, 1], [1, 12]]
    blocks = autograd.hessian(lambda a, b: a * a * b, (x[0], x[1]))
    assert [[h.item() for h in row] for row in blocks] == [[4, 2], [2, 0]]


class ExpAndMore(autograd.Function):
    @staticmethod
    def forward(ctx, x, factor):
        out = mt.exp(x)
        ctx.save_for_backward(x, out)
        ctx.factor = factor
        return out, factor * x * x, x.argmax(), x

    @staticmethod
    def backward(ctx, of_exp, of_square, _, of_same):
        x, out = ctx.saved_tensors
        return of_exp * out + of_square * 2 * ctx.factor * x + of_same, None


def test_function():
    x = leaf([0.5, 1.0])
    for pick in (slice(None), 0, 1):
        assert autograd.gradcheck(lambda x, pick=pick: ExpAndMore.apply(x, 3)[pick], x)
        assert autograd.gradgradcheck(lambda x, pick=pick: ExpAndMore.apply(x, 3)[pick], x)
    out, _, index, same = ExpAndMore.apply(x, 3)
    same += 1
    assert (index.requires_grad, x.tolist()) == (False, [0.5, 1])
    out += 1
    with pytest.raises(mt.AutogradError, match=r"ExpAndMore.*add"):
        out.sum().backward()


@pytest.mark.parametrize(("dtype", "slope"), [("float64", 2.01), ("complex128", 2j)])
def test_gradcheck_catches_a_wrong_rule(dtype, slope):
    class Wrong(autograd.Function):
        forward = staticmethod(lambda ctx, x: x * (2j if dtype == "complex128" else 2))
        backward = staticmethod(lambda ctx, grad: grad * slope)

    assert not autograd.gradcheck(Wrong.apply, leaf([1.0], dtype), raise_exception=False)
    with pytest.raises(mt.AutogradError, match="finite differences"):
        autograd.gradcheck(Wrong.apply, leaf([1.0], dtype))


def test_vectors_that_only_complete_a_basis_have_no_gradient():
    x = mt.randn(3, 2, dtype="float64", requires_grad=True)
    assert autograd.gradcheck(lambda x: abs(mt.linalg.svd(x).U[:, :2]), x)
    for basis in (mt.linalg.svd(x).U, mt.linalg.qr(x, mode="complete").Q):
        with pytest.raises(mt.AutogradError, match="not unique"):
            basis.sum().backward()


def test_a_list_of_tensors_keeps_its_history():
    def program(a, b):
        y = mt.zeros(2, 2, dtype="float64")
        y[:] = [[a * a, 1], (b, a * b)]
        return y, mt.asarray([a, b * b])

    assert autograd.gradcheck(program, (leaf(2.0), leaf(3.0)))
    with pytest.raises(mt.AutogradError, match="bounds"):
        mt.linspace(0, leaf(1.0), 3)


@pytest.mark.parametrize(
    ("function", "at", "incoming"),
    [
        (mt.log, 1e-5, 1e-3),
        (mt.reciprocal, 0.002, 0.01),
        (mt.rsqrt, 1e-4, 1e-3),
        (mt.atan, 300.0, 1e3),
        (lambda x: 1 / x, 0.002, 0.01),
    ],
)
def test_a_half_precision_gradient_does_not_overflow_on_the_way(function, at, incoming):
    x, seed = leaf(at, "float16"), mt.tensor(incoming, dtype="float16")
    wide = leaf(x.item())
    (expected,) = autograd.grad(function(wide), wide, seed)
    assert_close(autograd.grad(function(x), x, seed)[0], expected.numpy(), "float16", ulps=2)


def test_the_gradient_of_entropy_at_a_tiny_probability():
    grad = mt.grad(lambda p: -(p.softmax() * p.softmax().log()).sum())(mt.tensor([0.0, -95.0]))
    assert abs(grad).max() < 1e-30


def test_equal_eigenvalues_give_no_finite_wrong_gradient():
    def rebuilt(a):
        values, vectors = mt.linalg.eigh(a)
        return ((vectors * values) @ vectors.T).sum()

    assert mt.grad(rebuilt)(mt.eye(2)).isnan().any()
    a = leaf(np.diag([1.0, 1.0, 3.0]))
    assert autograd.gradcheck(lambda a: (v := mt.linalg.eigh(a).eigenvectors[:, 2]) * v[:, None], a)
    for singular in (np.zeros((2, 2)), np.diag([1.0, 0, 0]), np.ones((2, 3, 3))):
        assert autograd.gradgradcheck(mt.linalg.det, leaf(singular))


def test_a_grad_that_is_a_view_is_added_to_in_place():
    flat, p, other = mt.zeros(3, dtype="float64"), leaf([1.0, 2.0]), leaf(1.0)
    p.grad = flat[1:]
    (p * p * other).sum().backward(inputs=[p])
    assert (flat.tolist(), other.grad) == ([0, 2, 4], None)


def test_a_leaf_keeps_its_hooks_and_graphs_while_it_is_frozen():
    x = leaf(1.0)
    x.register_hook(lambda grad: grad * 10)
    loss = x * 2
    x.requires_grad_(False).requires_grad_(True)
    loss.backward()
    assert x.grad.item() == 20


def test_a_broadcast_factors_gradient_is_not_built_for_each_matrix():
    w, x = mt.ones(1, 40, 40, requires_grad=True), mt.ones(7, 50, 40, 1)
    for loss in ((w @ x).sum(), (x.mT @ w).sum()):
        products = [step.results for step in mt.explain(loss.backward).steps if step.op == "matmul"]
        assert products == [("float32[40, 40]",)]
    assert (w.grad == 700).all()


@pytest.mark.parametrize("moment", ["__enter__", "__exit__"])
def test_an_interrupt_at_the_edge_of_a_block_leaves_recording_on(moment, monkeypatch):
    def interrupted(self, *exception):
        if moment == "__enter__":
            mt.no_grad.__base__.__enter__(self)
        raise KeyboardInterrupt

    x = leaf(1.0)
    loss, optimizer = x * 2, mt.optim.SGD([x])
    monkeypatch.setattr(mt.no_grad, moment, interrupted, raising=False)
    optimizer.update, x.grad = lambda *args: interrupted(mt.no_grad()), mt.ones_like(x)
    loss.register_hook(optimizer.update)
    calls = loss.backward, lambda: autograd.grad(x * 2, x), optimizer.step
    for call in (*calls, mt.no_grad()(optimizer.update)):
        with pytest.raises(KeyboardInterrupt):
            call()
        assert mt.is_grad_enabled()


@pytest.mark.parametrize("create_graph", [False, True])
def test_the_rows_of_a_tensor_share_one_gradient(create_graph):
    x = mt.ones(50, 3, requires_grad=True)
    loss = sum((row * row).sum() for row in x) + x.sum()
    report = mt.explain(autograd.grad, loss, x, create_graph=create_graph)
    assert sum(step.results == ("float32[50, 3]",) for step in report.steps) <= 4
    assert (report.result[0] == 3).all()
