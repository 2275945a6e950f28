"""Making tensors, and getting values out again."""

import copy
import pickle

import numpy as np
import pandas as pd
import pytest
from support import ALL, assert_close, leaf, numpy_dtype, sample

import minitensor as mt


@pytest.mark.parametrize(
    ("data", "dtype"),
    [
        (True, "bool"),
        ([1, True], "int64"),
        ([[1], [2.5]], "float32"),
        ((1j, 2), "complex64"),
        ([], "float32"),
        (range(3), "int64"),
        (np.ones(2), "float64"),
        (np.uint8(3), "uint8"),
        ([np.ones(2, np.int8)] * 2, "int8"),
    ],
)
def test_inferred_dtypes(data, dtype):
    assert_close(mt.tensor(data), np.array(data), dtype)


def test_python_floats_keep_their_precision():
    assert mt.tensor([0.1], dtype="float64").item() == 0.1
    assert mt.tensor([2**64 - 1, 1], dtype="uint64").tolist() == [2**64 - 1, 1]
    assert mt.tensor([1e300]).item() == mt.inf


def test_tensor_copies_and_asarray_shares():
    array = np.zeros((3, 4))[::-1, 1::2]
    copied, shared, packed = mt.tensor(array), mt.asarray(array), mt.from_dlpack(array)
    array[0, 0] = 1
    assert (copied[0, 0].item(), shared[0, 0].item(), packed[0, 0].item()) == (0, 1, 1)
    shared[1, 1] = 5
    shared.numpy()[2, 0] = 7
    assert (array[1, 1], np.asarray(shared)[2, 0]) == (5, 7)
    assert mt.asarray(shared) is shared
    for data, dtype in ([1.0], None), (array, "float32"), (shared, "float32"):
        with pytest.raises(ValueError, match="copy=False"):
            mt.asarray(data, dtype=dtype, copy=False)


def awkward_arrays(folder):
    values = np.arange(2400.0).reshape(60, 40)
    unaligned = np.frombuffer(bytearray(values.nbytes + 1), np.float64, offset=1).reshape(
        values.shape
    )
    unaligned[...] = values
    records = np.zeros(values.shape, [("a", "f8"), ("b", "i1")])
    records["a"] = values
    np.save(folder / "values.npy", values)
    return [
        values[::-1],
        values[::2, ::3],
        np.asfortranarray(values),
        values.astype(">f8"),
        unaligned,
        records["a"],
        np.broadcast_to(values[0], (60, 40)),
        np.load(folder / "values.npy", mmap_mode="r"),
        pd.DataFrame(values),
        pd.Series(values.ravel()),
        pd.DataFrame({"a": [1, 2], "b": [True, False]}),
        memoryview(values),
        list(mt.asarray(values)),
    ]


def test_any_ordinary_array_is_accepted(tmp_path):
    for data in awkward_arrays(tmp_path):
        for make in (mt.tensor, mt.asarray):
            np.testing.assert_array_equal(make(data) * 2, np.array(data, np.float64) * 2)


@pytest.mark.parametrize(
    ("data", "error", "words"),
    [
        ([[1, 2], [3]], mt.ShapeError, "ragged"),
        ([1, [2]], mt.ShapeError, "ragged"),
        ([np.ones(2), np.ones(3)], mt.ShapeError, "ragged"),
        ("12", mt.DTypeError, "text"),
        (["1", "2"], mt.DTypeError, "text"),
        (np.array(["a"]), mt.DTypeError, "text"),
        (pd.Series(["a"]), mt.DTypeError, "text"),
        ([None], mt.DTypeError, "NoneType"),
        ({1: 2}, mt.DTypeError, "dict"),
        (np.zeros(1, "M8[s]"), mt.DTypeError, "datetime"),
        ([2**63], OverflowError, "int64"),
        (np.ma.masked_equal([1, 2], 1), ValueError, "masked"),
        (np.zeros((1,) * 33), mt.ShapeError, "32"),
    ],
)
def test_bad_data(data, error, words):
    with pytest.raises(error, match=words):
        mt.tensor(data)


def test_impossible_shapes_are_refused_at_once():
    for shape in [(2, 2, 5, 5581, 8681, 49477, 384773), (2**62, 0, 2**62), (-1,), (1,) * 33]:
        for make in (
            mt.empty,
            mt.zeros,
            mt.ones,
            mt.rand,
            lambda s: mt.broadcast_to(mt.ones(()), s),
        ):
            with pytest.raises(mt.ShapeError):
                make(shape)
    with pytest.raises(TypeError, match="integer"):
        mt.zeros(2.0)


@pytest.mark.parametrize("dtype", ALL)
@pytest.mark.parametrize("shape", [(), (0, 2), (2, 3)])
def test_filled_tensors(shape, dtype):
    x = mt.empty(shape, dtype=dtype)
    assert (x.shape, x.dtype.name, x.size, x.device) == (shape, dtype, np.prod(shape), "cpu")
    assert (mt.empty_like(x).shape, mt.empty_like(x).dtype) == (shape, x.dtype)
    for zeros in (mt.zeros(shape, dtype=dtype), mt.zeros_like(x)):
        assert_close(zeros, np.zeros(shape), dtype)
    for ones in (
        mt.ones(shape, dtype=dtype),
        mt.ones_like(x),
        mt.full(shape, 1, dtype=dtype),
        mt.full_like(x, 1),
    ):
        assert_close(ones, np.ones(shape), dtype)
    assert_close(mt.eye(2, 3, k=1, dtype=dtype), np.eye(2, 3, 1), dtype)


def test_ranges():
    assert mt.zeros(2, 3).shape == (2, 3)
    assert_close(mt.arange(5, -4, -3), [5, 2, -1], "int64")
    assert_close(mt.arange(0, 1, 0.3), np.arange(0, 1, 0.3), "float32")
    assert mt.arange(2**64 - 2, 2**64, dtype="uint64").tolist() == [2**64 - 2, 2**64 - 1]
    assert_close(mt.linspace(0, 1j, 4, endpoint=False), np.arange(4) * 0.25j, "complex64")
    assert_close(mt.linspace(-1e308, 1e308, 3, dtype="float64"), [-1e308, 0, 1e308])
    for n in (1, 4, 5):
        assert_close(mt.fft.fftfreq(n, d=0.5), np.fft.fftfreq(n, 0.5), "float32")
        assert_close(mt.fft.rfftfreq(n, d=0.5), np.fft.rfftfreq(n, 0.5), "float32")
    with pytest.raises(OverflowError, match="int8"):
        mt.arange(200, dtype="int8")
    with pytest.raises(ValueError, match="steps of 0"):
        mt.arange(0, 1, 0)


def test_reading_values_out():
    x = mt.tensor([[1.5, 2.0]])
    assert repr(x) == "tensor([[1.5, 2. ]], shape=(1, 2), dtype=float32)"
    assert (
        repr(leaf([], "bfloat16")) == "tensor([], shape=(0,), dtype=bfloat16, requires_grad=True)"
    )
    assert (f"{x[0, 0]:.2f}", f"{x[0, 0]}", f"{x:.1f}") == ("1.50", "1.5", "[[1.5, 2.0]]")
    assert (len(x), [row.tolist() for row in x], int(x[0, 0]), complex(x[0, 1])) == (
        1,
        [[1.5, 2]],
        1,
        2,
    )
    assert "abc"[mt.tensor(1)] == "b"
    assert type(mt.ones((), dtype="bfloat16").item()) is float
    assert 2 in x
    assert x in {x: 1}
    assert x.clone() not in {x: 1}
    with pytest.raises(mt.ShapeError, match="one element"):
        bool(x)
    with pytest.raises(TypeError, match="0-d"):
        iter(x[0, 0])


def test_numpy_view_of_a_tracked_tensor_is_read_only():
    x = leaf([1.0])
    assert not x.numpy().flags.writeable
    assert not (x * 2).numpy().flags.writeable
    assert x.detach().numpy().flags.writeable


def test_numpy_operands_on_either_side():
    x, array = leaf([1.0, 2.0]), np.array([3.0, 4.0])
    results = [
        array + x,
        array * x,
        x - array,
        array @ x,
        np.float32(2) ** x,
        np.float64(2) / x,
        array > x,
        array == x,
    ]
    assert all(isinstance(result, mt.Tensor) for result in results)
    assert all(result.requires_grad for result in results[:6])
    assert np.exp(x.detach()).tolist() == np.exp([1.0, 2.0]).tolist()
    assert np.mean(x.detach()) == 1.5
    with pytest.raises(mt.DTypeError, match=r"got list; convert it with mt\.tensor"):
        x + [1, 2]  # noqa: RUF005


@pytest.mark.parametrize("dtype", ALL)
def test_copies_pickles_and_dlpack(dtype):
    array = sample(np.random.default_rng(0), (3, 4), dtype)
    x = mt.asarray(array).T
    for twin in (
        copy.deepcopy(x),
        copy.copy(x),
        pickle.loads(pickle.dumps(x)),
        x.clone(),
        x.contiguous(),
    ):
        assert_close(twin, array.T, dtype, ulps=0)
        assert not np.shares_memory(twin.numpy(), array)

    class Foreign:
        __dlpack__ = x.__dlpack__

    back = mt.from_dlpack(Foreign()).numpy()
    assert (back.dtype, back.strides, back.ctypes.data) == (
        numpy_dtype(dtype),
        array.T.strides,
        array.ctypes.data,
    )
    if dtype != "bfloat16":
        assert np.shares_memory(np.from_dlpack(x), array)


def test_a_copied_parameter_is_a_leaf_of_its_own():
    p = mt.nn.Parameter(mt.ones(2))
    p.grad = mt.ones(2)
    for twin in (copy.deepcopy(p), pickle.loads(pickle.dumps(p))):
        (twin * 2).sum().backward()
        assert (type(twin), twin.grad.tolist(), p.grad.tolist()) == (
            mt.nn.Parameter,
            [3, 3],
            [1, 1],
        )


def test_devices():
    x = mt.ones(1)
    assert x.to("cpu") is x.cpu() is x.to(mt.float32) is x.to_device(x.device) is x
    assert x.to("float64").dtype is x.to("cpu", mt.float64).dtype is mt.float64
    assert mt.Device("cuda") == "cuda:0" != mt.Device("cuda:1")
    for bad in ("cuda:99", "gpu"):
        with pytest.raises(mt.DeviceError, match=bad):
            x.to(bad)
