"""float16 and bfloat16, held as uint16 and converted with integer arithmetic.

Numba has no half-precision arrays, and LLVM's own conversion crashes on a processor that lacks
the instruction.
"""

from __future__ import annotations

import numpy as np

from minitensor.scalar_math.primitives import Scalar, bits_of, by_type, float32_from_bits, identity


def _round_to_odd(x: Scalar) -> Scalar:
    """A float64 as a float32 that keeps, in its last bit, whether anything was cut off.

    Rounding that to half precision gives what one rounding of the float64 would.
    """
    near = np.float32(x)
    if near == x or x != x:
        return near
    towards_zero = bits_of(near) - (1 if abs(near) > abs(x) else 0)
    return float32_from_bits(towards_zero | 1)


_as_float32 = by_type(float32=identity, other=lambda x: _round_to_odd(np.float64(x)))


def from_bfloat16(bits: Scalar) -> Scalar:
    return float32_from_bits(np.int32(bits) << 16)


def to_bfloat16(value: Scalar) -> Scalar:
    x = _as_float32(value)
    bits = bits_of(x)
    rounded = np.int32(bits + 0x7FFF + ((bits >> 16) & 1)) >> 16
    return np.uint16(rounded if x == x else (bits >> 16) | 0x40)


def from_float16(bits: Scalar) -> Scalar:
    size = np.int32(bits & 0x7FFF)
    normal = np.int32((size << 13) + (0x70000000 if size >= 0x7C00 else 0x38000000))
    subnormal = bits_of(np.float32(size) * np.float32(2.0**-24))
    sign = np.int32(bits & 0x8000) << 16
    return float32_from_bits((subnormal if size < 0x400 else normal) | sign)


def to_float16(value: Scalar) -> Scalar:
    x = _as_float32(value)
    size = np.int32(bits_of(x) & 0x7FFFFFFF)
    normal = np.int32(np.int32(size - 0x38000000 + 0xFFF + ((size >> 13) & 1)) >> 13)
    # Beside 0.5 a float32 has the spacing of float16's subnormals, so the sum does the rounding.
    subnormal = np.int32(bits_of(abs(x) + np.float32(0.5)) - 0x3F000000)
    result = subnormal if size < 0x38800000 else normal
    result = np.int32(0x7C00) if size >= 0x47800000 else result
    result = np.int32(0x7E00) if size > 0x7F800000 else result
    return np.uint16(result | ((bits_of(x) >> 16) & 0x8000))
