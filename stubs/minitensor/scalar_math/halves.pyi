# Made from the source by tools/make_stubs.py.
"""float16 and bfloat16, held as uint16 and converted with integer arithmetic.

Numba has no half-precision arrays, and LLVM's own conversion crashes on a processor that lacks
the instruction.
"""

from minitensor.scalar_math.primitives import Scalar

def _round_to_odd(x: Scalar) -> Scalar:
    """A float64 as a float32 that keeps, in its last bit, whether anything was cut off.

    Rounding that to half precision gives what one rounding of the float64 would.
    """

def from_bfloat16(bits: Scalar) -> Scalar: ...
def to_bfloat16(value: Scalar) -> Scalar: ...
def from_float16(bits: Scalar) -> Scalar: ...
def to_float16(value: Scalar) -> Scalar: ...
