"""`extend.kernel` on the CPU, and kernels that are given to `register_kernel`."""

import inspect
import math
import threading
from typing import Annotated

import numpy as np
import pytest

import minitensor as mt
from minitensor import extend, nn
from minitensor.extend import Input, Output, Scratch, Shared
from minitensor.nn import functional as F

Rows, NewRows = Annotated[Input, "m", "n"], Annotated[Output, "m", "n"]
PerRow = Annotated[Output, "m"]


@extend.kernel(gradient=lambda grad, out, a, b, scale: (scale * grad @ b.T, scale * a.T @ grad))
def product(
    i: int,
    a: Annotated[Input, "m", "k"],
    b: Annotated[Input, "k", "n"],
    c: NewRows,
    scale: float = 1,
):
    """A naive matmul."""
    for k in range(len(b)):
        for j in range(b.shape[1]):
            c[i, j] += scale * a[i, k] * b[k, j]


def line_of(function, text):
    lines, first = inspect.getsourcelines(function)
    return first + next(i for i, line in enumerate(lines) if text in line)


def test_values_for_any_layout_and_dtype(threads):
    a, b = mt.randn(37, 20, dtype="float64"), mt.randn(9, 20, dtype="float64").T
    expected = a.numpy() @ b.numpy()
    for count in (1, 2):
        threads(count)
        np.testing.assert_allclose(product(a, b).numpy(), expected)
    np.testing.assert_allclose(product(b=b, a=a.numpy(), scale=2).numpy(), 2 * expected)
    assert product(mt.ones(2, 3, dtype="int32"), mt.ones(3, 1)).tolist() == [[3.0], [3.0]]
    half = mt.ones(2, 2, dtype="bfloat16")
    assert product(half, half).dtype is mt.bfloat16
    assert product(mt.ones(0, 3), mt.ones(3, 2)).shape == (0, 2)
    assert product(mt.ones(2, 0), mt.ones(0, 1)).tolist() == [[0], [0]]
    assert (product.__name__, product.__doc__) == ("product", "A naive matmul.")
    assert str(inspect.signature(product)) == "(a, b, scale=1)"


def test_gradients_explain_compile_and_vmap():
    a, b = (mt.randn(*shape, dtype="float64", requires_grad=True) for shape in [(3, 4), (4, 2)])
    assert mt.autograd.gradcheck(lambda a, b: product(a, b, 0.5), (a, b))
    assert mt.autograd.gradgradcheck(product, (a, b))
    (step,) = mt.explain(product, a, b).steps
    assert (step.op, step.backend, step.kernel) == ("product", "numba", "product")
    assert "c[i, j] += scale * a[i, k] * b[k, j]" in step.source()
    assert "def clear" not in step.source()

    compiled = mt.compile(lambda a, b: product(a * 2, b), strict=True)
    for _ in range(3):
        x = mt.randn(3, 4, dtype="float64")
        np.testing.assert_allclose(compiled(x, b.detach()).numpy(), 2 * x.numpy() @ b.numpy())
    stack = mt.randn(5, 3, 4, dtype="float64")
    found = mt.vmap(product, (0, None))(stack, b.detach())
    np.testing.assert_allclose(found.numpy(), stack.numpy() @ b.numpy())


def test_several_outputs_typed_arrays_scratch_and_sizes():
    @extend.kernel(outputs=2, items="m", sizes={"bins": lambda width: 2 * width})
    def tally(
        row: int,
        x: Rows,
        places: Annotated[Input, np.int64, "n"],
        totals: Annotated[Output, "m", "bins"],
        best: Annotated[Output, np.int64, "m"],
        sums: Annotated[Scratch, "bins"],
        width: int,
    ):
        for j in range(len(places)):
            sums[places[j]] += x[row, j]
        for j in range(len(sums)):
            totals[row, j] = sums[j]
            best[row] = j if sums[j] > sums[best[row]] else best[row]

    x = mt.tensor([[1.0, 2, 4], [8, 1, 2]])
    totals, best = tally(x, mt.tensor([0, -1, -1], dtype="int32"), width=1)
    assert (totals.tolist(), best.tolist(), best.dtype) == ([[1, 6], [8, 3]], [1, 0], mt.int64)
    with pytest.raises(mt.DTypeError, match="places is declared as int64"):
        tally(x, mt.ones(3), 1)
    with pytest.raises(mt.ShapeError, match="'bins' comes to -2"):
        tally(x, mt.arange(3), -1)
    with pytest.raises(TypeError, match="width must be an int"):
        tally(x, mt.arange(3), 1.5)


def test_items_that_add_to_one_element():
    @extend.kernel(items="n", dtypes=["int64"])
    def count(i: int, x: Annotated[Input, "n"], out: Annotated[Output, "bins"], bins: int):
        extend.atomic_add(out, x[i], 1)

    x = mt.randint(0, 3, 200_000)
    assert count(x, 3).tolist() == np.bincount(x.numpy()).tolist()


@pytest.mark.slow
def test_numpy_on_rows_and_a_starred_axis():
    @extend.kernel()
    def centred(i: int, x: Annotated[Input, "m", "*rest"], out: Annotated[Output, "m", "*rest"]):
        out[i] = (x[i] - x[i].mean())[::-1]

    x = mt.randn(4, 3, 2, dtype="float64").numpy()
    expected = (x - x.mean((1, 2), keepdims=True))[:, ::-1]
    np.testing.assert_allclose(centred(x).numpy(), expected)


@pytest.mark.slow
def test_numpy_functions_that_make_arrays():
    @extend.kernel()
    def sorted_softmax(i: int, x: Rows, out: NewRows):
        weights = np.exp(x[i] - x[i].max())
        out[i] = np.sort(weights / weights.sum()) + np.zeros_like(x[i]) * x[i].copy()

    x = mt.randn(3, 5, dtype="float64")
    np.testing.assert_allclose(sorted_softmax(x).numpy(), np.sort(mt.softmax(x).numpy()))


@pytest.mark.slow
def test_an_array_of_indices_is_checked_and_an_input_is_never_written():
    @extend.kernel(items=1)
    def mark(
        i: int, x: Annotated[Input, "m"], places: Annotated[Input, np.int64, "k"], out: PerRow
    ):
        out[places] = 1

    @extend.kernel()
    def shift(i: int, x: Rows, out: PerRow):
        x[i] -= 1

    assert mark(mt.ones(3), mt.tensor([2, 0])).tolist() == [1, 0, 1]
    with pytest.raises(IndexError, match="index 5 is out of bounds"):
        mark(mt.ones(3), mt.tensor([5]))
    with pytest.raises(ValueError, match=r"read-only(?s:.*)x\[i\] -= 1"):
        shift(mt.ones(2, 2))


def test_the_kernel_runs_as_python_when_asked(python_kernels):
    seen = []

    @extend.kernel()
    def noting(i: int, x: Rows, out: PerRow):
        seen.append((type(x), threading.current_thread()))
        out[i] = math.fsum(x[i])

    assert noting(mt.ones(2, 3)).tolist() == [3, 3]
    assert seen == [(np.ndarray, threading.current_thread())] * 2


def test_an_error_at_run_time_is_raised_at_its_line():
    def differences(i: int, x: Rows, out: PerRow):
        if x[i, 0] < 0:
            raise ValueError("a negative value")
        out[i] = x[i + 1, 0] - x[i, 0]

    eager = extend.kernel()(differences)
    with pytest.raises(
        IndexError, match=r"index 700 is out of bounds(?s:.*)in item 699 "
    ) as caught:
        eager(mt.ones(700, 1))
    assert caught.traceback[-1].lineno + 1 == line_of(differences, "x[i + 1, 0]")

    compiled = mt.compile(extend.kernel(items=lambda m: m - 1)(differences), strict=True)
    for _ in range(3):
        assert compiled(mt.tensor([[1.0], [3.0]])).tolist() == [2, 0]
    with pytest.raises(ValueError, match="a negative value") as caught:
        compiled(mt.tensor([[-1.0], [3.0]]))
    assert caught.traceback[-1].lineno + 1 == line_of(differences, "raise")


def writes_input(i: int, x: Rows, out: PerRow):
    x[i, 0] = 1  # here


def float_index(i: int, x: Rows, out: PerRow):
    out[i] = x[i / 2, 0]  # here


def returns(i: int, x: Rows, out: PerRow):
    return x[i, 0]  # here


def rebinds(i: int, x: Rows, out: PerRow):
    out = x[i, 0] * 2  # here  # noqa: F841


def flattens(i: int, x: Rows, out: PerRow):
    out[i] = x.flat[i + 50]  # here


def undefined(i: int, x: Rows, out: PerRow):
    out[i] = 0
    out[i] = nowhere(x[i, 0])  # here  # noqa: F821


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (writes_input, "an Input cannot be written"),
        (float_index, r"getitem\(2-d float32 array, Tuple\(float64"),
        (returns, "a kernel returns nothing"),
        (rebinds, "rebinds an Output"),
        (flattens, "use ravel"),
        (undefined, "nowhere, which is not defined"),
    ],
)
def test_a_kernel_that_does_not_compile_names_its_line(function, message):
    with pytest.raises(TypeError, match=rf"{message}(?s:.*)line {line_of(function, '# here')}\b"):
        extend.kernel()(function)(mt.ones(2, 2))


def test_what_would_hang_or_crash_is_refused():
    def prints(i: int, x: Rows, out: PerRow):
        print(i)

    def waits(i: int, x: Rows, out: PerRow):
        extend.syncthreads()

    with pytest.raises(TypeError, match="MINITENSOR_KERNELS=python"):
        extend.kernel()(prints)(mt.ones(2, 2))
    with pytest.raises(TypeError, match="for CUDA kernels"):
        extend.kernel()(waits)(mt.ones(2, 2))


def test_bad_declarations():
    def no_item(x: Rows, out: PerRow): ...
    def unannotated(i, x, out: PerRow): ...
    def no_output(i, x: Rows): ...
    def unknown_axis(i, x: Rows, out: Annotated[Output, "k"]): ...
    def shares(i, x: Rows, out: PerRow, room: Annotated[Shared, 4]): ...
    def counted(i, x: Rows, out: Annotated[Output, 1]): ...
    def grid(i: int, j: int, x: Rows, out: NewRows): ...
    def two(i, x: Rows, a: PerRow, b: PerRow): ...

    for function, message in [
        (no_item, "begin with item: int"),
        (unannotated, "annotate x as"),
        (no_output, "one Input and one Output"),
        (unknown_axis, "add a parameter `k: int`"),
        (shares, "Shared for CUDA"),
        (counted, "pass items="),
        (grid, "divmod gives two indices"),
        (two, "pass outputs=2"),
    ]:
        with pytest.raises(TypeError, match=message):
            extend.kernel()(function)


def test_bad_calls():
    with pytest.raises(
        mt.ShapeError, match=r"product: b has shape \(4, 2\).*'k' must be 3, as in a"
    ):
        product(mt.ones(2, 3), mt.ones(4, 2))
    with pytest.raises(mt.ShapeError, match="a must have the axes"):
        product(mt.ones(3), mt.ones(3, 2))
    with pytest.raises(TypeError, match="missing a required argument: 'b'"):
        product(mt.ones(3, 3))


def test_a_kernel_for_matmul_gets_the_two_factors():
    def results():
        mt.manual_seed(0)
        layers = nn.Sequential(nn.Linear(3, 3, bias=False), nn.Linear(3, 2)).double()
        x = mt.randn(4, 3, 3, dtype="float64", requires_grad=True)
        out = layers(x) * (x @ x[0, 0])[..., None]
        return [out.detach(), *mt.autograd.grad(out.square().sum(), [x, *layers.parameters()])]

    expected, calls = results(), []
    with extend.register_kernel(mt.matmul, lambda a, b: calls.append(1) or a @ b):
        for found, wanted in zip(results(), expected, strict=True):
            np.testing.assert_allclose(found.numpy(), wanted.numpy())
    assert len(calls) >= 7


def test_other_kernels_get_their_functions_operands():
    def layer_norm(x, weight, bias, eps):
        return (x - x.mean(-1, keepdims=True)) / np.sqrt(
            x.var(-1, keepdims=True) + eps
        ) * weight + bias

    x = mt.randn(3, 4, dtype="float64", requires_grad=True)
    with extend.register_kernel(F.layer_norm, layer_norm):
        assert mt.explain(F.layer_norm, x, [4]).steps[-1].kernel == "layer_norm"
        assert mt.autograd.gradcheck(lambda x: F.layer_norm(x, [4]), x)
        rms = x.numpy() / np.sqrt((x.numpy() ** 2).mean(1, keepdims=True) + 0.5)
        np.testing.assert_allclose(F.rms_norm(x, [4], eps=0.5).numpy(), rms)
    with extend.register_kernel(F.embedding, lambda ids, table: table[ids]):
        assert F.embedding(mt.tensor([2]), x).tolist() == [x[2].tolist()]
        with pytest.raises(IndexError, match="id -1 is out of range"):
            F.embedding(mt.tensor([-1]), x)
    with pytest.raises(ValueError, match="does not take the operands of the function"):
        extend.register_kernel(mt.gather, np.take_along_axis)
