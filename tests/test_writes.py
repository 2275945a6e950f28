"""Indexing, and writes to memory that is shared."""

import tracemalloc

import numpy as np
import pytest
from support import LAYOUTS

import minitensor as mt
from minitensor.nn import functional as F

pytestmark = pytest.mark.usefixtures("kernels")
KEYS = [
    1,
    -1,
    (),
    ...,
    None,
    True,
    False,
    (1, 2, 3),
    np.s_[::-1, 1:, None],
    np.s_[..., 5:1:-2],
    np.s_[9:],
    [],
    [0, 2, 2],
    ([0, 1], [1, 3]),
    np.s_[[[0], [2]], :, [1, 4]],
    np.s_[:, [0, 1], 2],
    np.s_[1, :, [0, 1]],
    np.s_[:, [0], ..., [1]],
    np.s_[None, [1], None, [2]],
    np.array([True, False, True]),
    np.s_[:, np.eye(4, 5, dtype=bool)],
    np.array(1),
    np.s_[True, 1, :, [0, 1]],
    np.array([1, 0], np.uint8),
    np.int64(2),
    range(2),
]


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("key", KEYS, ids=repr)
def test_indexing_follows_numpy(key, layout):
    array = np.arange(60.0).reshape(3, 4, 5)
    x = mt.asarray(LAYOUTS[layout](array))
    np.testing.assert_array_equal(x[key], array[key], strict=True)
    values = -np.arange(1.0, 1 + np.size(array[key])).reshape(np.shape(array[key]))
    for value in (values, 7):
        x[key] = array[key] = value
        np.testing.assert_array_equal(x, array)
    x[key] += 1
    array[key] += 1
    np.testing.assert_array_equal(x, array)


@pytest.mark.parametrize(
    ("key", "words"),
    [
        (3, "3 is out of range"),
        ((0, -5), "-5 is out"),
        ([0, 7], "7 is out"),
        ([-4], "-4 is out"),
        (10**30, "out of range"),
        (np.array([2**64 - 1], np.uint64), "18446744073709551615"),
        ((0, 0, 0), "too many"),
        ((..., ...), "one ellipsis"),
        (1.0, "integers"),
        ([0.5], "integers"),
        ("a", "text"),
        (slice(0.5, 1), "integers"),
        ([True, False], "mask"),
        (([0, 1], [0, 1, 2]), "broadcast"),
        (np.arange(5000) % 3 + (np.arange(5000) == 4999) * 99, "100 is out"),
    ],
    ids=lambda x: repr(x)[:20],
)
def test_a_bad_index_is_named_and_changes_nothing(key, words):
    x = mt.zeros(3, 4)
    with pytest.raises(IndexError, match=words):
        x[key]
    with pytest.raises(IndexError, match=words):
        x[key] = 1
    assert not x.any()


def test_a_bad_label_or_position_is_named():
    for label in (3, -1, 2**40):
        with pytest.raises(IndexError, match=f"label {label} is out of range for 3 classes"):
            F.cross_entropy(mt.zeros(2, 3), mt.tensor([0, label]))
    x, index = mt.zeros(2, 3), mt.tensor([[0, 5]])
    for call in (
        lambda: mt.take(x, index, 1),
        lambda: x.gather(1, index),
        lambda: x.scatter_add(1, index, x),
    ):
        with pytest.raises(IndexError, match="index 5"):
            call()


@pytest.mark.parametrize("n", [2, 200])
def test_the_source_is_read_first(n):
    def writes(a):
        a /= a[:, :1]
        a += a.T
        a[1:] = a[:-1]
        a[::-1] -= a
        a[[1, 0]] = a[:2]
        a *= a[0, 1]
        a **= a[0] * 0 + 1
        a @= a.T
        return a

    array = np.random.default_rng(0).uniform(1, 2, (n, n))
    np.testing.assert_allclose(writes(mt.tensor(array)), writes(array.copy()), atol=1e-12)


def test_the_last_write_wins():
    x, index = mt.zeros(3, dtype="int64"), mt.arange(60_000) % 3
    x[index] = mt.arange(60_000)
    assert x.tolist() == [59_997, 59_998, 59_999]


def test_read_only_memory_is_not_written():
    frozen, room = np.ones((2, 2)), np.ones(2)
    frozen.flags.writeable = False
    overlapping = np.lib.stride_tricks.as_strided(room, (2, 2), (0, 8))
    for x in (mt.asarray(frozen), mt.ones(2).broadcast_to((2, 2)), mt.asarray(overlapping)):
        for write in (
            x.__iadd__,
            x.fill_,
            x.__imod__,
            lambda v, x=x: x.__setitem__(0, v),
            lambda v, x=x: x.__setitem__([0], v),
        ):
            with pytest.raises(ValueError, match="read-only"):
                write(2)
        assert x.tolist() == [[1, 1], [1, 1]]


def test_a_result_that_does_not_fit_changes_nothing():
    x = mt.zeros(3)
    for write in (x.__iadd__, x.__ipow__, x.copy_, lambda v: x.__setitem__([0, 1, 2], v)):
        with pytest.raises(mt.ShapeError):
            write(mt.ones(2, 3))
    assert not x.any()


def test_results_never_alias_their_operands():
    x = mt.ones(2, 2)
    results = [
        +x,
        x.clip(),
        x.conj(),
        mt.real(x),
        x.astype("float32"),
        x.sum(()),
        mt.tile(x, 1),
        mt.roll(x, (), ()),
        mt.repeat(x, 1),
        mt.diff(x, n=0),
        mt.einsum("ij->ji", x),
        mt.linalg.matrix_power(x, 1),
        x[[0, 1]],
        mt.concat([x]),
        x.reshape(4, copy=True),
    ]
    assert not any(np.shares_memory(result.numpy(), x.numpy()) for result in results)


def test_views_take_no_memory():
    x = mt.empty(2000, 2000, requires_grad=True)
    tracemalloc.start()
    views = [
        x.T,
        x[1:, ::-2],
        x.reshape(-1),
        x[::2].reshape(1000, 2, -1),
        x.flip(),
        x.unsqueeze(1),
        x.broadcast_to((9, 2000, 2000)),
        mt.linalg.diagonal(x),
        *x.chunk(2),
        x.detach(),
        x[5, 5],
    ]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 200_000
    assert all(np.may_share_memory(view.numpy(), x.numpy()) for view in views)


def test_the_parts_of_a_complex_tensor_cannot_be_written_to_no_effect():
    z = mt.tensor([1 + 2j])
    for part in (z.real, z.imag):
        with pytest.raises(ValueError, match="read-only"):
            part[...] = 7


def test_lists_are_written_in_the_tensors_dtype():
    x = mt.zeros(2, dtype="uint64")
    x[:] = [2**63, 1]
    x[x == 5] = []
    assert x.tolist() == [2**63, 1]


def test_a_masked_value_that_is_out_of_range_names_the_caller():
    x, mask = mt.ones(2, dtype="uint8"), mt.tensor([True, False])
    with pytest.raises(OverflowError, match="masked_fill: 300 is out of range for uint8"):
        x.masked_fill(mask, 300)
    with pytest.raises(OverflowError, match="__setitem__: -1 is out of range for uint8"):
        x[mask] = -1
    assert x.tolist() == [1, 1]
