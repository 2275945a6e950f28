# Made from the source by tools/make_stubs.py.
"""Random numbers.

The n-th number of a stream is a hash of the seed and n: the SplitMix64 generator of Steele, Lea and
Flood (2014). So it is an elementwise op, and does not depend on the number of threads.
These ops are compiled at every size, since NumPy would take up to thirty calls for one.
"""

from typing import Any, Self
from minitensor.core.devices import Device, DeviceLike
from minitensor.core.dtypes import DType, DTypeLike
from minitensor.core.plan import planned
from minitensor.core.shapes import Shape, ShapeLike
from minitensor.core.tensor import Tensor
from minitensor.core.watching import repeated
from minitensor.ops.creation import Generate
from minitensor.scalar_math import Scalar

rank: int | None = ...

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

    def __init__(self, device: DeviceLike | None = None) -> None: ...
    @repeated(uses_tensors=False)
    def _seed_afresh(self) -> None: ...
    @repeated(uses_tensors=False)
    def manual_seed(self, seed: int) -> Self:
        """Start again from a seed of up to 64 bits."""

    def initial_seed(self) -> int:
        """The seed that the stream started from."""

    def get_state(self) -> Tensor:
        """The place in the stream, as two uint64 values."""

    def set_state(self, state: Tensor) -> Self:
        """Go back to a place that `get_state` returned."""

    def _counter(self, count: int, is_raw: bool = False) -> Any:
        """Take the stream's next numbers. The result, a Draw's first operand, tells the first."""

    @repeated(uses_tensors=False)
    def _reserve(self, count: int, per_rank: bool = False) -> Tensor:
        """`_counter` as a tensor, which a replay or a transform can replace."""

def manual_seed(seed: int) -> Generator:
    """Seed the generator that is used when none is given, and return it."""

def for_this_rank(seed: int) -> int:
    """A seed that differs between the ranks of a job. It is unchanged on rank 0, or with no job."""

def reserve(count: int) -> Tensor:
    """For a layer's noise, such as dropout, drawn with `bits_at`: the counter of the first number.

    Ranks get different noise from one state, so the state that rank 0 saves resumes them all.
    """

def get_rng_state() -> Tensor:
    """The state of the generator that is used when none is given."""

def set_rng_state(state: Tensor) -> None:
    """Restore a state that `get_rng_state` returned."""

def _mix(z: Scalar) -> Scalar: ...
def bits_at(position: Scalar, counter: Scalar) -> Scalar: ...
def _fraction(bits: Scalar) -> Scalar:
    """A float64 in [0, 1), from the top 53 bits. AVX2 has no conversion of such integers."""

def _uniform_formula(dtype: DType) -> Any: ...

class Draw(Generate):
    """Numbers from a stream. The operands are the counter of the first, and any parameters."""

    def fixed_dtype(self) -> DType: ...

class Rand(Draw):
    def formula(self, dtype: DType) -> Any: ...

def _radius_and_angle(position: Scalar, counter: Scalar) -> tuple[Scalar, Scalar]:
    """For Box and Muller's method: a number in (0, 1], and an angle within π/2 of 0."""

class Randn(Draw):
    @staticmethod
    def scalar(position: Scalar, counter: Scalar) -> Scalar: ...

class Bits(Draw):
    """Randint over all of uint64."""

class Randint(Draw):
    """low + bits % span. Bits below 2**64 % span would favour small values, so are hashed again."""

    @staticmethod
    def scalar(position: Scalar, counter: Scalar, low: Scalar, span: Scalar) -> Scalar: ...

def _source(name: str, generator: Generator) -> Generator: ...
def _floats(
    kind: type[Draw],
    shape: Shape,
    dtype: DTypeLike | None,
    device: DeviceLike | None,
    generator: Generator | None,
) -> Tensor:
    """Any generator serves any device, with the same numbers. Its own is only the default."""

@planned
def _drawing(
    kind: type[Draw], shape: Shape, dtype: DType | None, device: str
) -> tuple[Draw, int, bool]:
    """The op, how many numbers it takes, and whether it gives the whole result, not a part."""

def rand(
    shape: ShapeLike,
    *lengths: int,
    dtype: DTypeLike | None = None,
    device: DeviceLike | None = None,
    generator: Generator | None = None,
    requires_grad: bool = False,
) -> Tensor:
    """Values drawn evenly from [0, 1). The shape is a tuple or separate integers."""

def randn(
    shape: ShapeLike,
    *lengths: int,
    dtype: DTypeLike | None = None,
    device: DeviceLike | None = None,
    generator: Generator | None = None,
    requires_grad: bool = False,
) -> Tensor:
    """Values from the standard normal distribution. The shape is a tuple or separate integers."""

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

def ends_within(name: str, low: float, high: float, dtype: DType) -> tuple[float, float]:
    """The first and last values of a dtype in [low, high), or `low` twice if `high` equals it.

    What is clipped to these cannot round to something outside the interval.
    """

def check_holds(name: str, low: int, high: int, dtype: DType) -> None:
    """Refuse a dtype that lacks some of the integers from `low` to `high`."""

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

@planned
def _integers(
    low: int, high: int, shape: Shape, dtype: DType, device: str
) -> tuple[Randint, int, int, int]:
    """The op, how many numbers it takes, and its operands after the counter."""

def randperm(
    n: int,
    *,
    dtype: DTypeLike | None = None,
    device: DeviceLike | None = None,
    generator: Generator | None = None,
) -> Tensor:
    """The integers from 0 to n - 1 in a random order."""

@planned
def _sort_keys(n: int, dtype: DType, device: str) -> Bits: ...
