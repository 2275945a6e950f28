"""The transforms of Winograd's F(2×2, 3×3), which needs 16 multiplications in place of 36.

For a 4×4 tile d of the input and a 3×3 kernel g, the 2×2 outputs are

    Aᵀ [(G g Gᵀ) * (Bᵀ d B)] A

(Lavin and Gray, "Fast Algorithms for Convolutional Neural Networks", 2015). A vector's lanes are
channels. An infinity would come out as NaN, so a kernel that finds either redoes its item directly.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Annotated, Any, cast

import numpy as np

from minitensor.backends.cpu.bands import Bands, banding
from minitensor.backends.cpu.packing import factor_type
from minitensor.core import dtypes
from minitensor.core.registry import Call
from minitensor.core.shapes import Shape
from minitensor.core.spec import Array
from minitensor.machinery.cpu.routines import routine
from minitensor.machinery.cpu.vectors import add_product, lanes_of, registers, store
from minitensor.machinery.intrinsics import parts, spaced, unroll
from minitensor.machinery.signatures import Region, Strided
from minitensor.ops.convolution import Geometry, Windowed
from minitensor.ops.primitive import Pair
from minitensor.scalar_math.primitives import float_like, regrouped_sum

BT = np.array([[1, 0, -1, 0], [0, 1, 1, 0], [0, -1, 1, 0], [0, 1, 0, -1]], np.float32)
G = np.array([[1, 0, 0], [0.5, 0.5, 0.5], [0.5, -0.5, 0.5], [0, 0, 1]], np.float32)
AT = np.array([[1, 1, 1, 0], [0, 1, -1, -1]], np.float32)

SERVED = dtypes.REAL - {dtypes.float64}  # which is asked for by those who want every bit
MOST_TILES: int = 64  # in a band

Targets = Annotated[Strided, "p", "p", "count", "channels"]
Sources = Annotated[Strided, "q", "q", "count", "channels"]


def _transform_by(array: Array) -> Callable[[Array, Array], None]:
    matrix = tuple(map(tuple, array))  # of constants, so that its zeros cost nothing

    @routine()
    def transform(target: Targets, source: Sources) -> None:
        """target = matrix @ source @ matrixᵀ, over the first two axes. Channels are dense."""
        for i in range(target.shape[2]):
            for j in range(parts(target.shape[3], lanes_of(target))):
                channels = slice(j * lanes_of(target), target.shape[3])
                _both_sides(target[:, :, i, channels], matrix, source[:, :, i, channels])

    return transform


def _both_sides(target: Array, matrix: Any, source: Array) -> None:
    unroll()
    for i in range(len(matrix)):
        sums = registers(target, 2, 4)
        for j in range(len(matrix[0])):
            _combine(sums[0, j], matrix[i], source[:, j])
        for j in range(len(matrix)):
            _combine(sums[1, j], matrix[j], sums[0])
            store(target[i, j], sums[1, j], False)


def _combine(total: Array, factors: Any, vectors: Array) -> None:
    unroll()
    for k in range(len(factors)):
        if factors[k]:
            add_product(total, factors[k], vectors[k])


from_inputs, from_weights, to_outputs = map(_transform_by, (BT, G, AT))
from_outputs, to_weights = map(_transform_by, (AT.T, G.T))  # for the weight's gradient


def tiles_along(images: Array, image: int, row: int, side: int, count: int) -> Array:
    """One row of tiles in (images, channels, rows, columns), as (side, side, count, channels)."""
    down, across = images.strides[2] // images.itemsize, images.strides[3] // images.itemsize
    shape = side, side, count, images.shape[1]
    return spaced(images[image, :, 2 * row], shape, (down, across, 2 * across, 1))


def is_finite(values: Array) -> bool:
    """For a dense vector."""
    total = float_like(values[0], 0)
    for i in range(len(values)):
        total = regrouped_sum(total, values[i] * 0.0)
    return bool(total == 0)


def pays(call: Call, taps: Pair, inputs: int, outputs: int, pixels: Shape) -> bool:
    """Whether the convolution has the form, and enough products to pay for the transforms."""
    if factor_type(call.dtype)[1] == 2:  # dot products of pairs save as much, with no transforms
        return False
    geometry, (batch, rows, columns) = cast("Windowed", call.op).geometry, pixels
    tiles = batch * parts(rows, 2) * parts(columns, 2)
    has_form = (taps, geometry.stride, geometry.dilation) == ((3, 3), (1, 1), (1, 1))
    is_large = min(inputs, outputs) >= 16 and inputs + outputs >= 64 and tiles >= 28
    return has_form and geometry.groups == 1 and is_large and 2.75 * tiles < math.prod(pixels)


def tile_bands(x: Region, side: int, padding: Pair, size: Pair, channels: int) -> Bands:
    """Bands whose outputs are tiles, each over `side` rows and columns of so many channels."""
    geometry, tiles = Geometry((2, 2), padding, (1, 1), 1), (parts(size[0], 2), parts(size[1], 2))
    return banding(x, geometry, (side, side), tiles, 1, MOST_TILES, channels, False).bands
