"""The primitives of nn against their definitions in NumPy, to second order, and on hard inputs."""

import tracemalloc

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from scipy.special import softmax
from support import assert_close

import minitensor as mt
from minitensor.nn import functional as F


def windows(x, size, stride, padding=0, fill=0.0):
    padded = np.pad(x, [(0, 0)] * 2 + [(padding, padding)] * (x.ndim - 2), constant_values=fill)
    axes = tuple(range(2, x.ndim))
    return sliding_window_view(padded, [size] * len(axes), axes)[
        :, :, *[slice(None, None, stride)] * len(axes)
    ]


def spread(x, weight):
    """A transposed convolution with a stride of 2 and taps that do not overlap."""
    n, _, h, w = x.shape
    return np.einsum("nchw,coab->nohawb", x, weight).reshape(n, -1, 2 * h, w * weight.shape[3])


def standard(x, axes):
    return (x - x.mean(axes, keepdims=True)) / np.sqrt(x.var(axes, keepdims=True) + 1e-5)


def attention(q, k, v, mask=0):
    return softmax(q @ k.mT / q.shape[-1] ** 0.5 + mask, -1) @ v


IMAGE, LINE, HEADS = (2, 2, 4, 3), (2, 2, 6), [(2, 3, 2), (2, 4, 2), (1, 4, 3)]
IDS = np.array([[2, 0], [2, 2]])
CASES = {
    "conv2d": (
        [IMAGE, (3, 2, 2, 2), (3,)],
        lambda x, w, b: F.conv2d(x, w, b, 2, 1),
        lambda x, w, b: np.einsum("nchwab,ocab->nohw", windows(x, 2, 2, 1), w) + b[:, None, None],
    ),
    "depthwise": (
        [LINE, (2, 1, 3)],
        lambda x, w: F.conv1d(x, w, padding="same", groups=2),
        lambda x, w: np.einsum("ncla,ca->ncl", windows(x, 3, 1, 1), w[:, 0]),
    ),
    "transposed": (
        [(1, 2, 2, 3), (2, 3, 2, 2)],
        lambda x, w: F.conv_transpose2d(x, w, stride=2),
        spread,
    ),
    "transposed line": (
        [(1, 2, 3), (2, 3, 1)],
        lambda x, w: F.conv_transpose1d(x, w),
        lambda x, w: np.einsum("ncl,co->nol", x, w[..., 0]),
    ),
    "max": (
        [IMAGE],
        lambda x: F.max_pool2d(x, 3, 2, 1),
        lambda x: windows(x, 3, 2, 1, -np.inf).max((4, 5)),
    ),
    "max line": ([LINE], lambda x: F.max_pool1d(x, 2), lambda x: windows(x, 2, 2).max(3)),
    "average": (
        [IMAGE],
        lambda x: F.avg_pool2d(x, 3, 2, 1),
        lambda x: windows(x, 3, 2, 1).mean((4, 5)),
    ),
    "average line": ([LINE], lambda x: F.avg_pool1d(x, 3, 1), lambda x: windows(x, 3, 1).mean(3)),
    "adaptive": (
        [IMAGE],
        lambda x: F.adaptive_avg_pool2d(x, (3, 2)),
        lambda x: windows(x, 2, 1).mean((4, 5)),
    ),
    "adaptive line": (
        [LINE],
        lambda x: F.adaptive_avg_pool1d(x, 2),
        lambda x: windows(x, 3, 3).mean(3),
    ),
    "batch": (
        [LINE, (2,), (2,)],
        lambda x, w, b: F.batch_norm(x, None, None, w, b, True),
        lambda x, w, b: standard(x, (0, 2)) * w[:, None] + b[:, None],
    ),
    "batch in eval": (
        [(3, 2), (2,)],
        lambda x, w: F.batch_norm(x, mt.ones_like(w), mt.full_like(w, 4), w, eps=0),
        lambda x, w: (x - 1) / 2 * w,
    ),
    "group": (
        [LINE, (2,)],
        lambda x, w: F.group_norm(x, 1, w),
        lambda x, w: standard(x, (1, 2)) * w[:, None],
    ),
    "layer": (
        [(3, 5), (5,)],
        lambda x, w: F.layer_norm(x, 5, w, w),
        lambda x, w: standard(x, 1) * w + w,
    ),
    "rms": (
        [(3, 5), (5,)],
        lambda x, w: F.rms_norm(x, 5, w, 0.5),
        lambda x, w: x / np.sqrt((x * x).mean(1, keepdims=True) + 0.5) * w,
    ),
    "attention": ([*HEADS, (3, 4)], F.scaled_dot_product_attention, attention),
    "causal": (
        [(2, 4, 3)],
        lambda x: F.scaled_dot_product_attention(x, x, x, is_causal=True),
        lambda x: attention(x, x, x, np.triu(np.full((4, 4), -np.inf), 1)),
    ),
    "embedding": ([(3, 4)], lambda w: F.embedding(mt.tensor(IDS), w), lambda w: w[IDS]),
}


def drawn(shapes, dtype):
    rng = np.random.default_rng(0)
    return [mt.tensor(rng.normal(size=shape)).to(dtype).requires_grad_() for shape in shapes]


@pytest.mark.parametrize("dtype", ["bfloat16", "float32", "float64"])
@pytest.mark.parametrize("name", CASES)
def test_values(name, dtype):
    shapes, function, definition = CASES[name]
    operands = drawn(shapes, dtype)
    expected = definition(*[x.to("float64").numpy() for x in operands])
    assert_close(function(*operands), expected, dtype, 1 if dtype == "bfloat16" else 8, scale=1)


@pytest.mark.parametrize("name", CASES)
def test_gradients_to_second_order(name):
    shapes, function, _ = CASES[name]
    assert mt.autograd.gradcheck(function, drawn(shapes, "float64"), atol=1e-6, rtol=1e-5)
    assert mt.autograd.gradgradcheck(function, drawn(shapes, "float64"), atol=1e-6, rtol=1e-5)


def test_attentions_dropout_is_the_same_forward_backward_and_to_second_order():
    def attend(q, k, v):
        mt.manual_seed(1)
        return F.scaled_dot_product_attention(q, k, v, dropout_p=0.4)

    operands = drawn(HEADS, "float64")
    assert mt.autograd.gradcheck(attend, operands)
    plain, again = (
        mt.autograd.grad(attend(*operands).sum(), operands, create_graph=x) for x in (False, True)
    )
    assert all(map(mt.allclose, plain, again))
    weights = attend(mt.zeros(150, 1), mt.zeros(200, 1), mt.eye(200)).numpy() * 200
    assert np.unique(weights.round(4)).tolist() == pytest.approx([0, 1 / 0.6], 1e-3)
    assert (weights == 0).mean() == pytest.approx(0.4, abs=0.01)


@pytest.mark.parametrize("create_graph", [False, True])
@pytest.mark.parametrize("hidden", [False, -np.inf])
def test_a_fully_masked_row_gives_zeros_and_no_gradient(hidden, create_graph):
    q, k, v = drawn([(3, 4), (200, 4), (200, 2)], "float32")
    mask = mt.full((3, 200), True if hidden is False else 0.0)
    mask[1], mask[2, :150] = hidden, hidden
    out = F.scaled_dot_product_attention(q, k, v, mask)
    grads = mt.autograd.grad(out.sum(), [q, k, v], create_graph=create_graph)
    assert out[1].tolist() + grads[0][1].tolist() == [0] * 6
    assert all(mt.all(mt.isfinite(grad)) for grad in grads)
    assert_close(out[2], attention(q[2:].numpy(), k[150:].numpy(), v[150:].numpy())[0], scale=1)


def test_attention_takes_memory_in_step_with_the_length():
    q = mt.randn(3000, 4, requires_grad=True)
    F.scaled_dot_product_attention(q, q, q).sum().backward()
    tracemalloc.start()
    F.scaled_dot_product_attention(q, q, q).sum().backward()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 3000 * 3000 * 4 / 20


def test_one_bfloat16_row_looked_up_a_thousand_times():
    table = mt.ones(3, 2, dtype="bfloat16", requires_grad=True)
    F.embedding(mt.ones(1000, dtype="int64"), table).sum().backward()
    assert table.grad.tolist() == [[0, 0], [1000, 1000], [0, 0]]


@pytest.mark.parametrize("bad", [-1, 3, 2**40])
def test_an_id_out_of_range_is_named(bad):
    with pytest.raises(IndexError, match=f"id {bad} is out of range for 3"):
        F.embedding(mt.tensor([0] * 5000 + [bad]), mt.ones(3, 8))


def test_norms_far_from_zero_and_far_apart():
    line = np.array([[-1, 0, 1]]) * 1.5**0.5
    for x in (mt.tensor([[-1.0, 0, 1]]) + 1e6, mt.tensor([[-1e30, 0, 1e30]])):
        assert_close(F.layer_norm(x, 3, eps=0), line)
        assert_close(F.batch_norm(x.T, None, None, training=True, eps=0).T, line)


@pytest.mark.parametrize(("shape", "side"), [((2, 5, 1, 9000), 1500), ((1, 19, 120, 130), 40)])
def test_max_pooling_over_windows_that_fill_a_block(shape, side):
    x, rows = np.random.default_rng(0).normal(size=shape).astype("float32"), min(side, shape[2])
    under = np.lib.stride_tricks.sliding_window_view(x, (rows, side), (2, 3))[:, :, ::rows, ::side]
    values, places = F.max_pool2d(mt.asarray(x), (rows, side), return_indices=True)
    np.testing.assert_array_equal(values, under.max((4, 5)))
    found = np.take_along_axis(x.reshape(*shape[:2], -1), places.flatten(2).numpy(), 2)
    np.testing.assert_array_equal(found, values.flatten(2))


def test_max_pooling_passes_nan_on_and_takes_the_first_of_equals():
    x = mt.tensor([[1, np.nan, 5, 5, -np.inf, -np.inf]])
    values, places = F.max_pool1d(x, 2, return_indices=True)
    np.testing.assert_array_equal(values, [[np.nan, 5, -np.inf]])
    assert places.tolist() == [[1, 2, 4]]


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda x: F.conv2d(x, mt.ones(4, 2, 3, 3)), mt.ShapeError, "takes 2 channels"),
        (lambda x: F.conv2d(x, mt.ones(4, 3, 7, 3)), mt.ShapeError, "smaller than the kernel"),
        (lambda x: F.conv2d(x, mt.ones(4, 3, 3, 3), mt.ones(3)), mt.ShapeError, "bias"),
        (lambda x: F.conv2d(x, mt.ones(4, 3, 3, 3), stride=0), ValueError, "stride"),
        (lambda x: F.conv2d(x.to("float64"), mt.ones(4, 3, 3, 3)), mt.DTypeError, "astype"),
        (
            lambda x: F.conv_transpose2d(x, mt.ones(3, 1, 2, 2), output_padding=1),
            ValueError,
            "less",
        ),
        (lambda x: F.max_pool2d(x, 2, padding=2), ValueError, "half"),
        (lambda x: F.avg_pool2d(x, 9), mt.ShapeError, "too short"),
        (lambda x: F.layer_norm(x, 4), mt.ShapeError, "does not end in"),
        (lambda x: F.group_norm(x, 2), mt.ShapeError, "2 groups"),
        (lambda x: F.batch_norm(x, mt.ones(2), mt.ones(2)), mt.ShapeError, "running_mean"),
        (lambda x: F.batch_norm(x[:1, :, 0, 0], None, None, training=True), mt.ShapeError, "eval"),
        (lambda x: F.scaled_dot_product_attention(x, x, x, mt.ones(4, 4)), mt.ShapeError, "mask"),
        (lambda x: F.embedding(x, mt.ones(3, 3)), mt.DTypeError, "integers"),
    ],
)
def test_bad_input(call, error, words):
    with pytest.raises(error, match=words):
        call(mt.ones(2, 3, 5, 5))
