"""Random numbers.

The n-th number of a stream is a hash of the seed and n: the SplitMix64 generator of Steele, Lea and
Flood (2014). So it is an elementwise op, and does not depend on the number of threads.
These ops are compiled at every size, since NumPy would take up to thirty calls for one.
"""

from __future__ import annotations

import functools
import math
import os
from typing import Any, Self

import numpy as np

import minitensor as mt
from minitensor.core import dtypes, modes
from minitensor.core.devices import Device, DeviceLike, as_device
from minitensor.core.dispatch import apply
from minitensor.core.dtypes import DType, DTypeLike, as_dtype
from minitensor.core.errors import DeviceError, DTypeError
from minitensor.core.loading import lock
from minitensor.core.op import Transform
from minitensor.core.plan import planned
from minitensor.core.shapes import Shape, ShapeLike, as_int, as_ints, check_shape
from minitensor.core.spec import dense
from minitensor.core.tensor import Tensor, wrap
from minitensor.core.watching import made, observer, opaque, repeated
from minitensor.ops.creation import Generate, finished, plain_numbers
from minitensor.ops.sorting import Argsort
from minitensor.scalar_math import Scalar, reals
from minitensor.scalar_math.primitives import float64_from_bits

_STEP = 0x9E3779B97F4A7C15
_GAMMA = np.uint64(_STEP)
_WORD = 2**64 - 1
_ASCENDING = Argsort(0, False)
_COUNTER = dense((), dtypes.uint64)

rank: int | None = None  # this process's number in a job of several, once it has joined one


class Generator:
    """A stream of random numbers. It starts from a fresh seed unless `manual_seed` sets one.

    >>> generator = mt.Generator().manual_seed(7)
    >>> state = generator.get_state()
    >>> first = mt.rand(3, generator=generator)
    >>> mt.allclose(first, mt.rand(3, generator=generator.set_state(state)))
    True
    """

    device: Device
    _seed: int
    _drawn: int

    def __init__(self, device: DeviceLike | None = None) -> None:
        if isinstance(device, int):
            raise DeviceError(
                f"Generator: {device} is not a device, such as 'cpu'; for a seed, write "
                f"Generator().manual_seed({device})"
            )
        self.device = as_device(device)
        self._seed_afresh()

    @repeated(uses_tensors=False)
    def _seed_afresh(self) -> None:
        self.manual_seed(int.from_bytes(os.urandom(8)))

    @repeated(uses_tensors=False)
    def manual_seed(self, seed: int) -> Self:
        """Start again from a seed of up to 64 bits."""
        seed = as_int("manual_seed", seed)
        if not -(2**63) <= seed < 2**64:
            raise ValueError(f"manual_seed: the seed must fit in 64 bits, got {seed}")
        with lock:
            self._seed, self._drawn = seed % 2**64, 0
        return self

    def initial_seed(self) -> int:
        """The seed that the stream started from."""
        opaque("reading a generator's seed")
        return self._seed

    def get_state(self) -> Tensor:
        """The place in the stream, as two uint64 values."""
        opaque("reading a generator's state")
        with lock:
            return mt.tensor([self._seed, self._drawn & _WORD], dtype=dtypes.uint64)

    def set_state(self, state: Tensor) -> Self:
        """Go back to a place that `get_state` returned."""
        if not (isinstance(state, Tensor) and state.dtype is dtypes.uint64 and state.shape == (2,)):
            raise ValueError("set_state: expected what get_state returns: two uint64 values")
        with lock:
            self._seed, self._drawn = state.tolist()
        return self

    def _counter(self, count: int, is_raw: bool = False) -> Any:
        """Take the stream's next numbers. The result, a Draw's first operand, tells the first."""
        if not is_raw and (modes.active or observer.get()):
            return modes.draw(self._reserve, count)
        with lock:
            first = self._drawn + 1
            self._drawn += count
            return (self._seed + first * _STEP) & _WORD

    @repeated(uses_tensors=False)
    def _reserve(self, count: int, per_rank: bool = False) -> Tensor:
        """`_counter` as a tensor, which a replay or a transform can replace."""
        counter = self._counter(count, True)
        counter = for_this_rank(counter) if per_rank else counter
        return made(wrap(np.array(counter, np.uint64), _COUNTER))


_default = Generator()


def manual_seed(seed: int) -> Generator:
    """Seed the generator that is used when none is given, and return it."""
    return _default.manual_seed(seed)


def for_this_rank(seed: int) -> int:
    """A seed that differs between the ranks of a job. It is unchanged on rank 0, or with no job."""
    return (seed + (rank or 0) * 0xD1342543DE82EF95) % 2**64


def reserve(count: int) -> Tensor:
    """For a layer's noise, such as dropout, drawn with `bits_at`: the counter of the first number.

    Ranks get different noise from one state, so the state that rank 0 saves resumes them all.
    """
    return modes.draw(functools.partial(_default._reserve, per_rank=True), count)


def get_rng_state() -> Tensor:
    """The state of the generator that is used when none is given."""
    return _default.get_state()


def set_rng_state(state: Tensor) -> None:
    """Restore a state that `get_rng_state` returned."""
    _default.set_state(state)


# These formulas serve NumPy arrays as well as single numbers.


def _mix(z: Scalar) -> Scalar:
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return z ^ (z >> np.uint64(31))


def bits_at(position: Scalar, counter: Scalar) -> Scalar:
    return _mix(counter + np.uint64(position) * _GAMMA)


def _fraction(bits: Scalar) -> Scalar:
    """A float64 in [0, 1), from the top 53 bits. AVX2 has no conversion of such integers."""
    most = float64_from_bits(np.int64(bits >> np.uint64(12)) | 0x3FF << 52) - 1.0
    return most + (2.0**-53 if bits & np.uint64(1 << 11) else 0.0)


@functools.cache
def _uniform_formula(dtype: DType) -> Any:
    digits = 1 - int(math.log2(mt.finfo(dtype).eps))  # no more than fit, so none rounds up to 1
    held = dtypes.compute_dtype(dtype)._numpy.type
    shift, unit = np.uint64(64 - digits), held(2.0**-digits)
    return lambda position, counter: held(np.int64(bits_at(position, counter) >> shift)) * unit


class Draw(Generate):
    """Numbers from a stream. The operands are the counter of the first, and any parameters."""

    transforms = (Transform.CAST,)

    def fixed_dtype(self) -> DType:
        return dtypes.uint64


class Rand(Draw):
    def formula(self, dtype: DType) -> Any:
        return _uniform_formula(self.dtype)


def _radius_and_angle(position: Scalar, counter: Scalar) -> tuple[Scalar, Scalar]:
    """For Box and Muller's method: a number in (0, 1], and an angle within π/2 of 0."""
    bits = bits_at(position, counter)
    return 1.0 - _fraction(bits), math.pi * (_fraction(_mix(bits + _GAMMA)) - 0.5)


class Randn(Draw):
    @staticmethod
    def scalar(position: Scalar, counter: Scalar) -> Scalar:
        u, angle = _radius_and_angle(position, counter)
        return math.sqrt(-2.0 * reals.log(u)) * reals.sin_near_zero(angle)


class Bits(Draw):
    """Randint over all of uint64."""

    name = "randint"
    scalar = staticmethod(bits_at)


class Randint(Draw):
    """low + bits % span. Bits below 2**64 % span would favour small values, so are hashed again."""

    @staticmethod
    def scalar(position: Scalar, counter: Scalar, low: Scalar, span: Scalar) -> Scalar:
        bits = bits_at(position, counter)
        while bits < span and bits < (np.uint64(0) - span) % span:  # the first spares a division
            bits = _mix(bits + _GAMMA)
        return low + (bits % span if span else bits)


def _source(name: str, generator: Generator) -> Generator:
    if not isinstance(generator, Generator):
        raise TypeError(
            f"{name}: generator must be an mt.Generator, not {type(generator).__name__}"
        )
    return generator


def _floats(
    kind: type[Draw],
    shape: Shape,
    dtype: DTypeLike | None,
    device: DeviceLike | None,
    generator: Generator | None,
) -> Tensor:
    """Any generator serves any device, with the same numbers. Its own is only the default."""
    source = _default if generator is None else _source(kind.name, generator)
    place = source.device if device is None else as_device(device)
    op, count, is_real = _drawing(
        kind, shape, None if dtype is None else as_dtype(dtype), place._name
    )
    real = apply(op, source._counter(count))
    if is_real:
        return real
    imag = apply(op, source._counter(count))
    return (real + 1j * imag) * (math.sqrt(0.5) if kind is Randn else 1)


@planned
def _drawing(
    kind: type[Draw], shape: Shape, dtype: DType | None, device: str
) -> tuple[Draw, int, bool]:
    """The op, how many numbers it takes, and whether it gives the whole result, not a part."""
    dtype = dtype or dtypes.default_float()
    if dtype not in dtypes.FLOATING:
        raise DTypeError(f"{kind.name}: {dtype} is not a floating dtype; for integers use randint")
    part = dtypes.real_dtype(dtype)
    return kind(shape, part, as_device(device)), dense(shape, part).size, part is dtype


def rand(
    shape: ShapeLike,
    *lengths: int,
    dtype: DTypeLike | None = None,
    device: DeviceLike | None = None,
    generator: Generator | None = None,
    requires_grad: bool = False,
) -> Tensor:
    """Values drawn evenly from [0, 1). The shape is a tuple or separate integers."""
    shape = as_ints("rand", (shape, *lengths) if lengths else shape)
    x = _floats(Rand, shape, dtype, device, generator)
    return x.requires_grad_() if requires_grad else x


def randn(
    shape: ShapeLike,
    *lengths: int,
    dtype: DTypeLike | None = None,
    device: DeviceLike | None = None,
    generator: Generator | None = None,
    requires_grad: bool = False,
) -> Tensor:
    """Values from the standard normal distribution. The shape is a tuple or separate integers."""
    shape = as_ints("randn", (shape, *lengths) if lengths else shape)
    x = _floats(Randn, shape, dtype, device, generator)
    return x.requires_grad_() if requires_grad else x


def uniform(
    low: float,
    high: float,
    shape: ShapeLike,
    *,
    dtype: DTypeLike | None = None,
    device: DeviceLike | None = None,
    generator: Generator | None = None,
    requires_grad: bool = False,
) -> Tensor:
    """Values drawn evenly from [low, high)."""
    dtype = as_dtype(dtype, dtypes.default_float())
    low, high = map(float, plain_numbers("uniform", low, high)[0])
    if dtype not in dtypes.REAL:
        raise DTypeError(f"uniform: {dtype} is not a real floating dtype")
    if not mt.finfo(dtype).min <= low <= high <= mt.finfo(dtype).max:
        raise ValueError(f"uniform: [{low}, {high}) is not an interval of {dtype}")
    first, last = ends_within("uniform", low, high, dtype)
    u = _floats(Rand, as_ints("uniform", shape), dtypes.compute_dtype(dtype), device, generator)
    values = mt.clip(u * high + (1 - u) * low, first, last)
    return finished(values.astype(dtype, copy=False), device, requires_grad)


def ends_within(name: str, low: float, high: float, dtype: DType) -> tuple[float, float]:
    """The first and last values of a dtype in [low, high), or `low` twice if `high` equals it.

    What is clipped to these cannot round to something outside the interval.
    """
    if low == high:
        return low, low
    limits = mt.finfo(dtype)

    def at_least(bound: float) -> float:
        bound = max(bound, limits.min)
        size = max(abs(bound), limits.smallest_normal)
        spacing = math.ldexp(limits.eps, math.frexp(size)[1] - 1)
        return math.ceil(bound / spacing) * spacing

    first, last = at_least(low), -at_least(-math.nextafter(high, low))
    if first > last:
        raise ValueError(f"{name}: {dtype} has no value in [{low}, {high}); use a wider dtype")
    return first, last


def check_holds(name: str, low: int, high: int, dtype: DType) -> None:
    """Refuse a dtype that lacks some of the integers from `low` to `high`."""
    if dtype in dtypes.INTEGER:
        least, most = mt.iinfo(dtype).min, mt.iinfo(dtype).max
    elif dtype is dtypes.bool_:
        least, most = 0, 1
    else:
        most = int(2 / mt.finfo(dtype).eps)
        least = -most
    if low < least or high > most:
        raise OverflowError(
            f"{name}: {dtype} holds every integer only from {least} to {most}, not from {low} to "
            f"{high}; use a wider dtype"
        )


def randint(
    low: int,
    high: int,
    shape: ShapeLike,
    *,
    dtype: DTypeLike | None = None,
    device: DeviceLike | None = None,
    generator: Generator | None = None,
) -> Tensor:
    """Integers drawn evenly from `low` up to, but not including, `high`."""
    dtype = dtypes.int64 if dtype is None else as_dtype(dtype)
    source = _default if generator is None else _source("randint", generator)
    low, high = as_int("randint", low), as_int("randint", high)
    place = source.device if device is None else as_device(device)
    op, count, first, span = _integers(low, high, as_ints("randint", shape), dtype, place._name)
    x = apply(op, source._counter(count), first, span)
    return x if op.dtype is dtype else mt.astype(x, dtype)


@planned
def _integers(
    low: int, high: int, shape: Shape, dtype: DType, device: str
) -> tuple[Randint, int, int, int]:
    """The op, how many numbers it takes, and its operands after the counter."""
    if low >= high:
        raise ValueError(f"randint: there is no integer from {low} up to {high}")
    check_holds("randint", low, high - 1, dtype)
    op = Randint(shape, dtype if dtype in dtypes.INTEGER else dtypes.int64, as_device(device))
    return op, dense(shape, op.dtype).size, low & _WORD, (high - low) & _WORD


def randperm(
    n: int,
    *,
    dtype: DTypeLike | None = None,
    device: DeviceLike | None = None,
    generator: Generator | None = None,
) -> Tensor:
    """The integers from 0 to n - 1 in a random order."""
    n, dtype = as_int("randperm", n), dtypes.int64 if dtype is None else as_dtype(dtype)
    source = _default if generator is None else _source("randperm", generator)
    place = source.device if device is None else as_device(device)
    order = apply(_ASCENDING, apply(_sort_keys(n, dtype, place._name), source._counter(n)))
    return order if dtype is dtypes.int64 else mt.astype(order, dtype)


@planned
def _sort_keys(n: int, dtype: DType, device: str) -> Bits:
    check_holds("randperm", 0, n - 1, dtype)
    check_shape((n,), dtypes.uint64.itemsize)
    return Bits((n,), dtypes.uint64, as_device(device))
