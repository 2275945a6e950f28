"""The kernels of the recurrent layers, against the equations in NumPy and finite differences."""

import copy

import numpy as np
import pytest
from scipy.special import expit
from test_compile_state import agree

import minitensor as mt
from minitensor import nn
from minitensor.nn.utils.rnn import pack_sequence

KINDS = {
    "tanh": nn.RNN,
    "relu": lambda *sizes, **options: nn.RNN(*sizes, nonlinearity="relu", **options),
    "gru": nn.GRU,
    "lstm": nn.LSTM,
    "projected": lambda *sizes, **options: nn.LSTM(*sizes, proj_size=sizes[1] // 2, **options),
}


def by_the_equations(kind, weights, x):
    """The outputs of one direction, for one sequence."""
    w, u, b, d, *projection = weights
    h, c, outputs = np.zeros(u.shape[1]), 0, []
    for row in x:
        mine, its = w @ row + b, u @ h + d
        if kind == "gru":
            (r, z, _), new = np.split(expit(mine + its), 3), slice(2 * len(h), None)
            h = (1 - z) * np.tanh(mine[new] + r * its[new]) + z * h
        elif kind in ("tanh", "relu"):
            h = np.tanh(mine + its) if kind == "tanh" else np.maximum(mine + its, 0)
        else:
            i, f, g, o = np.split(mine + its, 4)
            c = expit(f) * c + expit(i) * np.tanh(g)
            h = expit(o) * np.tanh(c)
            h = projection[0] @ h if projection else h
        outputs.append(h)
    return np.array(outputs)


def check_packed(kind, hidden, lengths, ways):
    """The outputs, and the derivative along one direction against a central difference."""
    layer, rng = KINDS[kind](3, hidden, bidirectional=ways > 1).double(), np.random.default_rng(0)
    sequences, parameters = [rng.normal(size=(n, 3)) for n in lengths], list(layer.parameters())

    def expected(weights):
        forth, back = weights[: len(weights) // ways], weights[len(weights) // 2 :]
        outputs = [by_the_equations(kind, forth, x) for x in sequences]
        for i, x in enumerate(sequences if ways > 1 else ()):
            outputs[i] = np.hstack([outputs[i], by_the_equations(kind, back, x[::-1])[::-1]])
        return np.array([y[t] for t in range(lengths[0]) for y in outputs if t < len(y)])

    weights = [p.numpy() for p in parameters]
    out = layer(pack_sequence([mt.tensor(x) for x in sequences]))[0].data
    np.testing.assert_allclose(out.numpy(), expected(weights), atol=1e-12)
    seed, moves = rng.normal(size=out.shape), [rng.normal(size=w.shape) for w in weights]
    ends = [
        expected([w + h * v for w, v in zip(weights, moves, strict=True)]) for h in (1e-7, -1e-7)
    ]
    grads = mt.autograd.grad(out, parameters, mt.tensor(seed))
    found = sum((g.numpy() * v).sum() for g, v in zip(grads, moves, strict=True))
    assert found == pytest.approx(((ends[0] - ends[1]) * seed).sum() / 2e-7, rel=1e-5)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    ("hidden", "lengths", "ways"),
    [
        (5, [4, 4, 2, 1], 2),
        (2, [3] * 60 + [1] * 50, 1),  # several items of sequences
        (261, [3], 1),  # a row at a time, in waves of units
        (261, [3, 2, 2], 2),
    ],
)
def test_packed_sequences_follow_the_equations(kind, hidden, lengths, ways, threads):
    threads(4)
    check_packed(kind, hidden, lengths, ways)


@pytest.mark.parametrize("kind", ["gru", "projected"])
def test_the_kernels_run_as_plain_python(kind, python_kernels):
    check_packed(kind, 3, [2, 1], 2)


def results_and_gradients(layer, x, create_graph=False):
    out, state = layer(x)
    results = [out, *(state if isinstance(state, tuple) else [state])]
    loss = sum((y * y).sum() for y in results)
    return [*results, *mt.autograd.grad(loss, list(layer.parameters()), create_graph=create_graph)]


@pytest.mark.parametrize("kind", ["gru", "lstm", "projected"])
def test_the_same_bits_on_any_number_of_threads(kind, threads):
    layer, found = KINDS[kind](3, 180, batch_first=True).double(), []
    x = mt.randn(7, 3, 3, dtype="float64")
    for count in (1, 2, 7):
        threads(count)
        found.append([y.numpy().tobytes() for y in results_and_gradients(layer, x)])
    assert found[0] == found[1] == found[2]


@pytest.mark.parametrize("create_graph", [False, True])
@pytest.mark.parametrize("kind", KINDS)
def test_the_layout_and_grad_mode_change_no_value(kind, create_graph):
    first = KINDS[kind](3, 4, 2, bidirectional=True, batch_first=True).double()
    second, x = copy.deepcopy(first), mt.randn(2, 5, 3, dtype="float64")
    second.batch_first = False
    out, *rest = results_and_gradients(first, x, create_graph)
    other, *others = results_and_gradients(second, x.transpose(0, 1))
    with mt.no_grad():
        assert first(x)[0].tolist() == out.tolist()
    for a, b in zip([out, *rest], [other.transpose(0, 1), *others], strict=True):
        np.testing.assert_allclose(a.numpy(), b.numpy(), atol=1e-12)


@pytest.mark.parametrize("kind", ["gru", "projected"])
def test_the_states_have_gradients_to_second_order(kind):
    layer = KINDS[kind](1, 2, bidirectional=True, bias=kind == "gru").double()
    shapes = [(2, 2, 2)] if kind == "gru" else [(2, 2, 1), (2, 2, 2)]
    state = [mt.randn(*shape, dtype="float64", requires_grad=True) for shape in shapes]
    x = pack_sequence([mt.randn(n, 1, dtype="float64") for n in (2, 1)])

    def last(*state):
        return layer(x, state[0])[1] if kind == "gru" else mt.concat(layer(x, state)[1], -1)

    assert mt.autograd.gradcheck(last, state)
    assert mt.autograd.gradgradcheck(last, state)


@pytest.mark.parametrize("batch_first", [False, True])
def test_a_jacobian_by_vmap_over_the_seeds(batch_first):
    layer = nn.GRU(2, 2, bidirectional=True, batch_first=batch_first).double()
    x = mt.randn(3, 2, 2, dtype="float64", requires_grad=True)
    out, seeds = layer(x)[0], mt.randn(4, 3, 2, 4, dtype="float64")

    def pulled(seed):
        return mt.autograd.grad(out, [x, *layer.parameters()], seed, retain_graph=True)

    for found, *each in zip(mt.vmap(pulled)(seeds), *map(pulled, seeds), strict=True):
        np.testing.assert_allclose(found.numpy(), mt.stack(each).numpy(), atol=1e-12)


def test_the_ops_do_not_grow_with_the_length():
    layer, counts = nn.LSTM(2, 3, bidirectional=True).double(), []
    for length in (2, 9):
        x = mt.randn(length, 2, 2, dtype="float64")
        counts.append(len(mt.explain(results_and_gradients, layer, x).steps))
    assert counts[0] == counts[1]


@pytest.mark.parametrize("dtype", ["float16", "bfloat16"])
def test_half_precision_keeps_a_wide_state(dtype):
    """A cell that forgets nothing adds 1/256 in each step, which bfloat16 would lose beyond 1."""
    layer = nn.LSTM(1, 1, dtype=dtype).requires_grad_(False)
    for weight in layer.parameters():
        weight[...] = 0
    layer.bias_ih_l0[...] = mt.tensor([30, 30, 1 / 256, 0])
    out, (h, c) = layer(mt.zeros(1024, 1, dtype=dtype))
    assert out.dtype is h.dtype is c.dtype is getattr(mt, dtype)
    assert c.item() == 4


def test_a_gate_in_float32_shuts_opens_and_passes_nan_on():
    """With its candidate at 0 and a state of 1, a GRU gives its update gate."""
    layer = nn.GRU(1, 1, bias=False).requires_grad_(False)
    layer.weight_hh_l0[...], layer.weight_ih_l0[...] = 0, mt.tensor([[0.0], [1.0], [0.0]])
    x = np.array([-3e38, 3e38, np.nan, *np.linspace(-100, 100, 2001)], np.float32)
    out, _ = layer(mt.tensor(x)[None, :, None], mt.ones(1, len(x), 1))
    np.testing.assert_allclose(out.numpy().ravel(), expit(x.astype(float)), 2.4e-7, 1e-8)
    assert out[0, :2, 0].tolist() == [0, 1]


def test_the_output_may_be_changed_in_place():
    layer, x = nn.RNN(2, 3).double(), mt.randn(4, 2, dtype="float64")
    (expected,) = mt.autograd.grad((layer(x)[0] * 3).sum(), layer.weight_hh_l0)
    out, _ = layer(x)
    out *= 3
    assert mt.autograd.grad(out.sum(), layer.weight_hh_l0)[0].tolist() == expected.tolist()


def test_a_weight_of_the_wrong_shape_is_refused():
    layer = nn.GRU(2, 3)
    layer.weight_hh_l0 = nn.Parameter(mt.ones(9, 2))
    with pytest.raises(mt.ShapeError, match=r"weight_hh must have the shape \(9, 3\)"):
        layer(mt.ones(1, 2))


def test_a_step_in_waves_replays(threads):
    threads(2)

    def program(wrap):
        layer = nn.LSTM(2, 130, 2, batch_first=True).double()
        step = wrap(lambda x: results_and_gradients(layer, x))
        for _ in range(3):
            yield from step(mt.randn(2, 3, 2, dtype="float64"))

    agree(program)


def test_backward_through_a_compiled_call():
    def program(wrap):
        layer = nn.GRU(2, 3, bidirectional=True).double()
        forward = wrap(lambda x: layer(x)[0])
        for _ in range(4):
            layer.zero_grad()
            out = forward(mt.randn(3, 2, 2, dtype="float64"))
            out.backward(mt.randn_like(out))
            yield from (p.grad for p in layer.parameters())

    agree(program)
