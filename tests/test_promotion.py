import itertools
import pickle

import array_api_strict as strict
import ml_dtypes
import numpy as np
import pytest
from support import ALL, FLOATING, HALF, INTEGER, numpy_dtype

import minitensor as mt

STANDARD = [name for name in ALL if name not in HALF]


def test_the_standards_table():
    compared = 0
    for a, b in itertools.product(STANDARD, STANDARD):
        try:
            expected = strict.result_type(getattr(strict, a), getattr(strict, b))
        except TypeError:
            continue
        result = (mt.ones(2, dtype=a) * mt.ones((), dtype=b)).dtype
        assert getattr(strict, result.name) == expected
        assert mt.result_type(a, b) is result
        assert mt.can_cast(a, b) == (result.name == b)
        compared += 1
    assert compared == 73


@pytest.mark.parametrize(
    ("a", "b", "expected"),
    [
        ("int64", "float32", "float32"),
        ("bool", "uint8", "uint8"),
        ("uint64", "float16", "float16"),
        ("int64", "complex64", "complex64"),
        ("float64", "complex64", "complex128"),
        ("float16", "bfloat16", "float32"),
        ("bfloat16", "complex64", "complex64"),
        ("bfloat16", "float64", "float64"),
    ],
)
def test_mixed_kinds(a, b, expected):
    x, y = mt.ones(2, dtype=a), mt.ones(2, dtype=b)
    assert str((x + y).dtype) == str((y + x).dtype) == expected


@pytest.mark.parametrize(
    ("dtype", "scalar", "expected"),
    [
        ("int8", 1, "int8"),
        ("int8", True, "int8"),
        ("bool", 1, "int64"),
        ("int8", 1.0, "float32"),
        ("float16", 1.0, "float16"),
        ("float32", np.float64(1), "float32"),
        ("uint8", np.int64(1), "uint8"),
        ("float64", 1j, "complex128"),
        ("float16", 1j, "complex64"),
        ("int64", 1j, "complex64"),
        ("bfloat16", 2, "bfloat16"),
        ("float32", ml_dtypes.bfloat16(2), "float32"),
    ],
)
def test_scalars(dtype, scalar, expected):
    x = mt.ones(2, dtype=dtype)
    assert str((x * scalar).dtype) == str((scalar * x).dtype) == expected
    assert str(mt.result_type(x, scalar)) == expected


def test_uint64_and_signed_have_no_common_dtype():
    with pytest.raises(mt.DTypeError, match=r"add: .*uint64 and int8"):
        mt.ones(1, dtype="uint64") + mt.ones(1, dtype="int8")
    assert not mt.can_cast("uint64", "int64")
    for order in itertools.permutations(["uint64", "int8", "float32"]):
        assert mt.result_type(*order) is mt.float32


@pytest.mark.usefixtures("kernels")
@pytest.mark.parametrize("dtype", ["int8", "uint8", "int64", "uint64"])
def test_integers_out_of_range(dtype):
    low, high = mt.iinfo(dtype).min, mt.iinfo(dtype).max
    x = mt.tensor([low, high], dtype=dtype)
    for beyond in (low - 1, high + 1, 10**400):
        with pytest.raises(OverflowError, match=dtype):
            x + beyond
        with pytest.raises(OverflowError, match=dtype):
            x[0] = beyond
        assert (x < beyond).tolist() == [low < beyond, high < beyond]
        assert (beyond <= x).tolist() == [beyond <= low, beyond <= high]
        assert (x == beyond).tolist() == [False, False]
    assert x.tolist() == [low, high]


@pytest.mark.usefixtures("kernels")
def test_half_precision_rounds_once():
    x = mt.tensor([0.25], dtype="float16")
    assert (x * 100_000).item() == np.float16(25_000)
    assert (mt.tensor([0.1], dtype="float16") == 0.1).item()


def test_in_place_keeps_the_dtype():
    x = mt.ones(2, dtype="int8")
    x += mt.tensor([1, 2])
    assert (x.dtype, x.tolist()) == (mt.int8, [2, 3])
    for write in (
        x.__iadd__,
        x.__itruediv__,
        x.__ipow__,
        x.copy_,
        x.fill_,
        lambda v: x.__setitem__([0, 1], v),
    ):
        for value in (1.5, mt.ones(2)):
            with pytest.raises(mt.DTypeError):
                write(value)
    assert x.tolist() == [2, 3]


def test_dtypes_are_our_own_objects():
    for name in ALL:
        dtype = getattr(mt, name)
        assert isinstance(dtype, mt.DType)
        assert dtype != None  # noqa: E711
        assert pickle.loads(pickle.dumps(dtype)) is dtype
    for bad in ("float33", float, 3, np.dtype("U3")):
        with pytest.raises(mt.DTypeError, match="not a dtype"):
            mt.zeros(1, dtype=bad)


def test_limits():
    for name in FLOATING:
        ours, theirs = mt.finfo(name), ml_dtypes.finfo(numpy_dtype(name))
        assert ours[:5] == (
            theirs.bits,
            *map(float, (theirs.eps, theirs.max, theirs.min, theirs.smallest_normal)),
        )
    for name in INTEGER:
        assert mt.iinfo(name)[:3] == (np.iinfo(name).bits, np.iinfo(name).max, np.iinfo(name).min)


def test_inspection_lists_the_standards_dtypes():
    info = mt.__array_namespace_info__()
    assert set(info.dtypes()) == set(STANDARD)
    assert set(info.dtypes(kind="real floating")) == {"float32", "float64"}
    assert mt.isdtype(mt.bfloat16, ("bool", "real floating"))
    assert info.devices()[0] == info.default_device() == "cpu"
