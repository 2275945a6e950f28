"""What is kept from one call to the next, and the NumPy forms that small tensors get."""

import gc
import itertools
import math
import weakref

import numpy as np
import pytest
from support import leaf

import minitensor as mt
from minitensor.core import plan, scalars


def assert_is(result, expected):
    """The values, and that the memory has the layout which the tensor claims."""
    np.testing.assert_array_equal(result.numpy(), expected, strict=True)
    assert result.numpy().flags.c_contiguous == result.is_contiguous()


def test_equal_numbers_of_other_types_or_signs_are_not_mixed_up():
    x = mt.ones(2, dtype="int8")
    for _ in range(2):
        assert [(x * n).dtype for n in (1, 1.0, True)] == [mt.int8, mt.float32, mt.int8]
        assert [mt.full(1, n).dtype for n in (1, 1.0, True)] == [mt.int64, mt.float32, mt.bool]
        assert [mt.tensor([n]).dtype for n in (1, 1.0, True)] == [mt.int64, mt.float32, mt.bool]
        assert [mt.arange(n).dtype for n in (1, 1.0)] == [mt.int64, mt.float32]
        for zero in (0.0, -0.0):
            made = mt.ones(1) * zero, mt.full(1, zero), mt.arange(zero, -1.0, -1.0)
            assert {math.copysign(1, y.item()) for y in made} == {math.copysign(1, zero)}


@pytest.mark.parametrize(
    "call",
    [
        lambda n: mt.ones(2, 1).reshape(n, 2),
        lambda n: mt.ones(2, 1).unsqueeze(n),
        lambda n: mt.ones(2, 1).squeeze(n),
        lambda n: mt.ones(2, 1).flatten(n),
        lambda n: mt.ones(2, 1).transpose(0, n),
        lambda n: mt.ones(2, 1).permute(n, 0),
        lambda n: mt.ones(2, 1).broadcast_to((2, n)),
        lambda n: mt.ones(2, 1).gather(n, mt.zeros(2, 1, dtype="int64")),
        lambda n: mt.concat([mt.ones(2, 1)], n),
        lambda n: mt.stack([mt.ones(2, 1)], n),
        lambda n: mt.zeros(2, n),
        lambda n: mt.rand(2, n),
        lambda n: mt.randint(0, n, 2),
    ],
)
def test_a_call_with_an_integer_does_not_let_its_equals_through(call):
    call(1)
    for equal in (1.0, True):
        with pytest.raises(TypeError, match="expected an integer"):
            call(equal)


def test_an_argument_that_has_changed_is_read_again():
    n, shape, x = mt.tensor(2), [2, 6], mt.arange(12)
    for length in (2, 3):
        n.fill_(length)
        shape[:] = length, 12 // length
        assert x.reshape(n, -1).shape == x.reshape(shape).shape == tuple(shape)
        assert len(mt.zeros(n)) == len(mt.arange(n)) == len(x[:n]) == length


def test_a_slice_keeps_the_bounds_that_it_was_made_with():
    x, n = leaf([1.0, 2.0, 3.0]), mt.tensor(1)
    part = x[:n]
    n += 1
    part.sum().backward()
    assert x.grad.tolist() == [1, 0, 0]


def test_what_is_kept_follows_the_default_dtype():
    def dtypes():
        return {x.dtype for x in (mt.zeros(2), mt.full(2, 0.5), mt.tensor([0.5]), mt.arange(2.0))}

    assert dtypes() == {mt.float32}
    mt.set_default_dtype(mt.float64)
    try:
        assert dtypes() == {mt.float64}
    finally:
        mt.set_default_dtype(mt.float32)


def test_more_numbers_than_are_kept():
    x, count = mt.ones(()), 3 * scalars.MAX_KEPT
    assert [(x * (n % (count // 2))).item() for n in range(count)] == [*range(count // 2)] * 2


INDEX = np.array([2, -1, 0])
ENTRIES = [
    *(1, slice(None), slice(None, None, -2), None, ..., np.array(1), np.array(True)),
    *(INDEX, INDEX[:, None].astype("int8"), np.array([True, False, True])),
]


@pytest.mark.parametrize("transposed", [False, True])
def test_every_short_key_reads_and_writes_as_in_numpy(transposed):
    values = np.arange(27.0).reshape(3, 3, 3)
    values = values.T if transposed else values
    for key in itertools.chain(*[itertools.product(ENTRIES, repeat=n) for n in (1, 2, 3)]):
        x, ours = mt.asarray(values.copy("K")), tuple(map(tensor_if_array, key))
        try:
            expected = values[key]
        except IndexError:
            with pytest.raises(IndexError, match="index: "):
                x[ours]
            continue
        for _ in range(2):  # a plan's first run takes another way
            assert_is(x[ours], expected)
        written, new = values.copy(), -np.arange(expected.size).reshape(expected.shape)
        written[key] = x[ours] = new
        assert_is(x, written)


def tensor_if_array(entry):
    return mt.asarray(entry) if isinstance(entry, np.ndarray) else entry


@pytest.mark.parametrize("length", [3, 1024, 1025])
def test_indices_are_checked_at_both_ends(length):
    x = mt.arange(length)
    assert x[mt.tensor([-length, length - 1, -1])].tolist() == [0, length - 1, length - 1]
    for bad in (length, -length - 1):
        with pytest.raises(IndexError, match=f"index {bad} is out of range"):
            x[mt.tensor([0, bad])]
        with pytest.raises(IndexError, match=f"{bad} is out of range for axis 0"):
            x[bad]


@pytest.mark.parametrize("axis", [0, 1, 2])
def test_joining_and_gathering_along_each_axis(axis):
    rng = np.random.default_rng(0)
    a, b = rng.random((2, 3, 4)), rng.random((4, 3, 2)).T
    index = rng.integers(-2, 2, a.shape)
    for first, second in [(a, a), (a, b), (b, b)] * 2:  # a plan's first run takes another way
        x, y = mt.asarray(first), mt.asarray(second)
        assert_is(mt.concat([x, y], axis), np.concatenate([first, second], axis))
        assert_is(mt.stack([x, y], axis), np.stack([first, second], axis))
        assert_is(y.gather(axis, mt.asarray(index)), np.take_along_axis(second, index, axis))
        assert_is(mt.where(y > 0.5, y, 0.0), np.where(second > 0.5, second, 0.0))
        assert_is(y.clip(0.2, 0.7), second.clip(0.2, 0.7))
        assert_is(-y[1, :, 2].flip(), -second[1, ::-1, 2])
        assert_is(y.astype("float32"), second.astype("float32"))


@pytest.mark.usefixtures("kernels")
def test_one_value_is_written_through_a_mask_with_no_indices():
    values = np.arange(6, dtype="float32").reshape(2, 3)
    for mask in (values > 2, np.array([False, True]), np.array(True)):
        x, expected = mt.tensor(values), values.copy()
        report = mt.explain(x.__setitem__, mt.tensor(mask), -1)
        expected[mask] = -1
        assert_is(x, expected)
        assert "nonzero" not in [step.op for step in report.steps]
    flags = mt.tensor([True, False, False])
    flags[flags.flip()] = True  # the mask is a view of what is written
    assert flags.tolist() == [True, False, True]


def test_the_gradient_of_a_write_through_a_mask():
    x, value, mask = leaf([1.0, 2.0, 3.0]), leaf(5.0), mt.tensor([True, False, True])
    y = x * 1
    y[mask] = value
    mask.fill_(False)
    (y * mt.tensor([1.0, 10.0, 100.0])).sum().backward(retain_graph=True)
    assert (x.grad.tolist(), value.grad.item()) == ([0, 10, 0], 101)
    gc.disable()
    try:
        reference = weakref.ref(y)
        del y
        assert reference() is None
    finally:
        gc.enable()


def test_the_gradient_of_clip_goes_to_whichever_operand_is_chosen():
    x, low, high = leaf([0.0, 1.0, 2.0, 3.0, 4.0, 0.0]), leaf([1.0] * 5 + [4.0]), leaf([3.0] * 6)
    result = x.clip(low, high)
    assert result.tolist() == [1, 1, 2, 3, 3, 3]
    result.sum().backward()
    assert x.grad.tolist() == [0, 1, 1, 1, 0, 0]
    assert low.grad.tolist() == [1, 0, 0, 0, 0, 0]
    assert high.grad.tolist() == [0, 0, 0, 0, 1, 1]


def test_multinomial_is_a_function_of_the_streams_uniform_numbers():
    weights = np.array([[0.0, 1, 3, 0, 6], [2, 2, 1, 5, 0.5]], "float32")
    u = mt.rand(2, 5, dtype="float64", generator=mt.Generator().manual_seed(3)).numpy()
    with np.errstate(divide="ignore"):
        race = np.argsort(-np.log1p(-u) / weights, stable=True)
    ends = np.cumsum(weights, 1) / weights.sum(1, keepdims=True)
    shares = (ends[:, None, :] <= u[:, :, None]).sum(-1)
    for count, replacement, expected in (1, False, race), (3, False, race), (5, True, shares):
        generator = mt.Generator().manual_seed(3)
        drawn = mt.multinomial(mt.tensor(weights), count, replacement, generator=generator)
        assert drawn.tolist() == expected[:, :count].tolist()


@pytest.mark.parametrize("axis", [0, 1])
@pytest.mark.parametrize("index", [2, [2, -3, 2], [[0, 1], [0, -1]]])
@pytest.mark.parametrize("spread", [0, 1, 9])
def test_whole_slices_are_written_and_the_last_write_wins(axis, index, spread):
    expected, index = np.zeros((3, 4, 2)), np.array(index)
    x, before = mt.tensor(expected), (slice(None),) * axis
    shape = expected[*before, index].shape[-spread:] if spread else ()
    values = np.arange(1.0, math.prod(shape) + 1).reshape(shape)
    x[*before, mt.tensor(index)] = mt.tensor(values)
    for at in np.ndindex(index.shape):
        whole = np.broadcast_to(values, expected[*before, index].shape)
        expected[*before, index[at]] = whole[*before, *at]
    assert_is(x, expected)


@pytest.mark.parametrize("function", [mt.add, mt.multiply, mt.divide, mt.maximum, mt.pow])
def test_a_kept_plan_records_what_its_first_use_did(function):
    def outline(node):
        saved = [x if type(x) is not tuple else (id(x[0]), x[1]) for x in node.saved]
        return list(node.parents), saved, node.results and node.results[0][1]

    kinds = [leaf([1.0, 2.0]), leaf([[3.0, 4.0]])[0], mt.ones(2), mt.arange(2), 1.5]
    for a, b in itertools.product(kinds, repeat=2):
        plan.plans.clear()
        first, second = function(a, b).grad_fn, function(a, b).grad_fn
        assert (first and outline(first)) == (second and outline(second))
        with mt.no_grad():
            assert not function(a, b).requires_grad


def test_randint_hashes_again_what_would_favour_small_values():
    def stream(seed, count):
        own = mt.Generator().manual_seed(seed)
        return mt.randint(0, 2**64, (count,), dtype="uint64", generator=own).tolist()

    span, expected = 2**63 + 2**61, []
    for bits in stream(3, 40):
        while bits < 2**64 % span:
            (bits,) = stream(bits, 1)
        expected.append(bits % span)
    mt.manual_seed(3)
    assert mt.randint(0, span, (40,), dtype="uint64").tolist() == expected
    mt.manual_seed(3)
    assert mt.randperm(40).tolist() == sorted(range(40), key=stream(3, 40).__getitem__)
