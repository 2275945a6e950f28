"""nn's primitives against PyTorch, on seeded shapes that cross the edges of kernels' blocks."""

import numpy as np
import pytest
import torch

import minitensor as mt

DTYPES = pytest.mark.parametrize("dtype", ["float32", "float64"])


def agree(function, shapes, dtype, rng, note, cancels=False):
    """`function(lib, *tensors)` and its gradients, against PyTorch's in float64.

    If a gradient is a difference that `cancels`, its error goes by the size of the other gradients.
    """
    arrays = [rng.normal(size=shape).astype(dtype) for shape in shapes]
    arrays = [np.asfortranarray(x) if rng.random() < 0.2 else x for x in arrays]
    theirs = [torch.tensor(x.astype("float64"), requires_grad=True) for x in arrays]
    ours = [mt.asarray(x).requires_grad_() for x in arrays]
    expected, actual = function(torch, *theirs), function(mt, *ours)
    seed = rng.normal(size=tuple(expected.shape)).astype(dtype)
    wanted = [expected, *torch.autograd.grad(expected, theirs, torch.tensor(seed).double())]
    found = [actual, *mt.autograd.grad(actual, ours, mt.tensor(seed))]
    for k, (a, b) in enumerate(zip(found, wanted, strict=True)):
        b = b.detach().numpy()
        size = max(
            np.abs(x.detach().numpy()).max(initial=1)
            for x in (wanted if cancels and k else [wanted[k]])
        )
        limit = 50 * np.finfo(dtype).eps * size
        assert (a.shape, str(a.dtype)) == (b.shape, dtype)
        np.testing.assert_allclose(a.numpy(), b, 0, limit, err_msg=f"{k} of {shapes} {note}")


def called(name, *arguments, **options):
    return lambda lib, *xs: getattr(lib.nn.functional, name)(*xs, *arguments, **options)


def pick(rng, *choices):
    return choices[rng.integers(len(choices))]


@DTYPES
@pytest.mark.parametrize("transposed", [False, True])
def test_convolutions(transposed, dtype):
    rng = np.random.default_rng(transposed)
    for _ in range(150):
        groups, inputs, outputs = pick(
            rng, (1, 1, 32), (1, 3, 17), (1, 70, 5), (1, 40, 150), (3, 2, 9), (19, 1, 1), (4, 1, 2)
        )
        size = pick(rng, (1, 1), (2, 3), (7, 7), (14, 13), (37, 29), (3, 700), (1, 1500))
        batch = pick(rng, 1, 2, 11 if size[1] < 20 else 1)
        taps, stride, dilation = (tuple(rng.integers(1, top, 2).tolist()) for top in (5, 4, 3))
        padding = tuple(rng.integers(0, 4, 2).tolist())
        options = {"stride": stride, "padding": padding, "dilation": dilation, "groups": groups}
        reach = (np.array(taps) - 1) * dilation + 1
        if transposed:
            options["output_padding"] = tuple(rng.integers(0, stride).tolist())
            room, weight = (
                (np.array(size) - 1) * stride + reach - 2 * np.array(padding),
                (groups * inputs, outputs),
            )
        else:
            room, weight = (
                np.array(size) + 2 * np.array(padding) - reach + 1,
                (groups * outputs, inputs),
            )
        if room.min() > 0:
            name = "conv_transpose2d" if transposed else "conv2d"
            shapes = [(batch, groups * inputs, *size), (*weight, *taps), (groups * outputs,)]
            agree(called(name, **options), shapes[: pick(rng, 2, 3)], dtype, rng, options)


@pytest.mark.parametrize("name", ["conv2d", "conv_transpose2d"])
@pytest.mark.parametrize("taps", [1, 3])
def test_convolutions_with_a_stride_of_1(name, taps):
    rng = np.random.default_rng(taps)
    for _ in range(30):
        inputs, outputs = pick(rng, (16, 48), (70, 17), (33, 150), (130, 65))
        batch, *size = pick(rng, (9, 4, 4), (5, 7, 7), (2, 14, 13), (1, 37, 29), (2, 5, 300))
        weight = (outputs, inputs) if name == "conv2d" else (inputs, outputs)
        shapes = [(batch, inputs, *size), (*weight, taps, taps), (outputs,)]
        padding = pick(rng, 0, 1, 2, 3) if name == "conv2d" else pick(rng, 0, 1)
        padding *= taps > 1
        agree(called(name, padding=padding), shapes[: pick(rng, 2, 3)], "float32", rng, padding)


@DTYPES
def test_attention(dtype):
    rng = np.random.default_rng(0)
    for _ in range(80):
        queries, keys = pick(rng, 1, 5, 33, 130, 300), pick(rng, 1, 7, 97, 200)
        depth, width, heads = pick(rng, 1, 8, 35), pick(rng, 1, 16, 70), pick(rng, 1, 2, 4)
        kind = pick(rng, "plain", "causal", "bool", "float")
        mask = rng.normal(size=pick(rng, (queries, keys), (2, 1, 1, keys), (4, queries, 1)))

        def attend(lib, q, k, v, kind=kind, mask=mask):
            given = {
                "bool": lib.tensor(mask > -0.5),
                "float": lib.tensor(mask.astype(dtype)).to(q.dtype),
            }
            return lib.nn.functional.scaled_dot_product_attention(
                q, k, v, given.get(kind), is_causal=kind == "causal", enable_gqa=True
            )

        shapes = [(2, 4, queries, depth), (2, heads, keys, depth), (2, heads, keys, width)]
        agree(attend, shapes, dtype, rng, (kind, mask.shape), cancels=keys == 1)


@DTYPES
def test_pooling(dtype):
    rng = np.random.default_rng(0)
    for _ in range(60):
        shape = pick(rng, (3, 9, 8), (2, 5, 17, 30), (1, 2, 130, 75))
        kernel, stride = (tuple(rng.integers(1, 5, 2).tolist()) for _ in range(2))
        window = kernel, stride, tuple(int(rng.integers(k // 2 + 1)) for k in kernel)
        ceil, size = pick(rng, False, True), tuple(rng.integers(1, 12, 2).tolist())
        for name, arguments in [
            ("max_pool2d", (*window, pick(rng, 1, 2), ceil)),
            ("avg_pool2d", (*window, ceil, pick(rng, False, True), pick(rng, None, None, 3))),
            ("adaptive_avg_pool2d", (size,)),
        ]:
            agree(called(name, *arguments), [shape], dtype, rng, (name, arguments))


@DTYPES
@pytest.mark.parametrize("shape", [(5, 6), (200, 302), (3, 6, 7), (9, 12, 31, 33), (70, 6, 1, 1)])
def test_norms(shape, dtype):
    rng, channels = np.random.default_rng(0), [shape, shape[1:2], shape[1:2]]

    def in_eval(lib, x, weight, bias):
        mean = lib.arange(shape[1]).to(x.dtype)
        return lib.nn.functional.batch_norm(x, mean, mean + 1, weight, bias)

    for function, shapes in [
        (lambda lib, x, *rest: lib.nn.functional.batch_norm(x, None, None, *rest, True), channels),
        (in_eval, channels),
        (lambda lib, x, *rest: lib.nn.functional.group_norm(x, 2, *rest, eps=0.1), channels),
        (
            lambda lib, x, *rest: lib.nn.functional.layer_norm(x, shape[1:], *rest),
            [shape, shape[1:], shape[1:]],
        ),
        (lambda lib, x, w: lib.nn.functional.rms_norm(x, shape[-1:], w, 0.1), [shape, shape[-1:]]),
        (lambda lib, x: lib.nn.functional.layer_norm(x, shape[1:]), [shape]),
    ]:
        agree(function, shapes, dtype, rng, "")


@DTYPES
@pytest.mark.parametrize("options", [{}, {"padding_idx": -1}, {"scale_grad_by_freq": True}])
def test_embedding(options, dtype):
    rng = np.random.default_rng(0)
    for ids, table in [((), (3, 1)), ((4, 0), (3, 5)), ((40, 50), (17, 33)), ((9,), (2000, 40))]:
        chosen = rng.integers(0, table[0], ids)
        agree(
            lambda lib, w, chosen=chosen: lib.nn.functional.embedding(
                lib.tensor(chosen), w, **options
            ),
            [table],
            dtype,
            rng,
            ids,
        )
