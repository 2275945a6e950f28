"""A 3×3 convolution of stride 1, or its transpose, by Winograd's method.

A first kernel transforms the weights. Then an item is a band of tiles and a block of outputs: its
input is transformed, each of a tile's 16 cells is a product (tiles, inputs) @ (inputs, outputs),
and the 16 results are transformed back. `winograd_transforms.py` has the formula.
"""

from __future__ import annotations

import math
from typing import Annotated, cast

import numpy as np

from minitensor.backends import layout
from minitensor.backends.cpu.bands import (
    Bands,
    deliver,
    outputs_of,
    stage,
    staged_images,
    widest_panel,
)
from minitensor.backends.cpu.copying import copy
from minitensor.backends.cpu.packing import typed_regions
from minitensor.backends.cpu.products import product
from minitensor.backends.cpu.weight_panels import PACKED_INPUTS, Order, Spare, pack, spare_size
from minitensor.backends.cpu.winograd_transforms import (
    SERVED,
    from_inputs,
    from_weights,
    is_finite,
    pays,
    tile_bands,
    tiles_along,
    to_outputs,
)
from minitensor.backends.layout import even_part, odd_lines
from minitensor.core.registry import Call, Run, numba_kernel
from minitensor.core.spec import Array
from minitensor.machinery.cpu.entries import Launch, job
from minitensor.machinery.intrinsics import parts, shaped, spaced, unravel
from minitensor.machinery.signatures import Dense, Epilogue, Scratch, Strided, workspace
from minitensor.ops.convolution import Convolution, TransposedConvolution, Windowed

MOST_OUTPUTS: int = 64  # in a block

Weight = Annotated[Strided, "outputs", "inputs", 9]
Transformed = Annotated[Dense, "panels", 4, 4, "spaced_inputs", "panel"]
Taps = Annotated[Scratch, PACKED_INPUTS, 3, 3, "panel"]


def transform_weights(
    item: int, out: Transformed, weight: Weight, order: Order, taps: Taps, spare: Spare,
    inputs: int,
) -> None:  # fmt: skip
    p, block = unravel(item, (len(out), parts(inputs, PACKED_INPUTS)))
    own = _packed(taps, weight, p, block, order, spare)
    from_weights(out[p, :, :, block * PACKED_INPUTS :][:, :, : own.shape[2]], own)


def _packed(taps: Array, weight: Array, p: int, block: int, order: Array, spare: Array) -> Array:
    """One panel's weights for a block of inputs, as (3, 3, inputs, outputs)."""
    panel = taps.shape[3]
    own = weight[p * panel : (p + 1) * panel, block * PACKED_INPUTS : (block + 1) * PACKED_INPUTS]
    pack(spaced(taps, (9 * own.shape[1], panel), (panel, 1)), own, order, spare)
    return spaced(taps, (3, 3, own.shape[1], panel), (3 * panel, panel, 9 * panel, 1))


def convolve_tiles(
    items: range, transformed: Transformed,
    x: Annotated[Strided, "batch", "inputs", "in_height", "in_width"], weight: Weight,
    bias: Annotated[Dense, "outputs_or_0"],
    out: Annotated[Dense, "batch", "outputs", "height", "width"], epilogue: Epilogue, order: Order,
    bands: Bands, staged: Annotated[Scratch, "staged_size"],
    tiles: Annotated[Scratch, 4, 4, "band_tiles", "input_room"],
    sums: Annotated[Scratch, 4, 4, "band_tiles", "output_room"],
    pixels: Annotated[Scratch, "pixels_size"], biases: Annotated[Scratch, "block"], taps: Taps,
    spare: Spare, inputs: int, outputs: int, block: int, panel: int,
) -> None:  # fmt: skip
    under, staged_band = staged_images(staged, bands, bands.steps[3]), -1
    for item in items:
        band, across = unravel(item, (1, parts(outputs, block)))
        image, top, left, images, rows, columns = outputs_of(bands, band)
        count, first = images * rows * columns, across * block
        if band != staged_band:
            stage(staged, x, bands, band, staged_band)
            for line in range(images * rows):
                i, row = unravel(line, (images, rows))
                own = tiles[:, :, line * columns : (line + 1) * columns, : under.shape[1]]
                from_inputs(own, tiles_along(under, i, row, 4, columns))
            staged_band = band

        panels = transformed[across * (block // panel) :][: block // panel]
        channels, own_bias = len(panels) * panel, bias[None, first : first + block]
        biases[:] = 0
        copy(biases[None, : own_bias.shape[1]], own_bias)
        for cell in range(16):
            a, b = unravel(cell, (4, 4))
            # Cell (1, 1) goes once into each of a tile's outputs, so the bias starts its sums.
            start = spaced(biases, (count if cell == 5 else 0, channels), (0, 1))
            factors = tiles[a, b, :count, :inputs], panels[:, a, b, :inputs]
            product(sums[a, b, :count, :channels], start, *factors)

        steps = 4 * rows * columns * channels, 1, 2 * columns * channels, channels
        result = spaced(pixels, (images, channels, 2 * rows, 2 * columns), steps)
        for line in range(images * rows):
            i, row = unravel(line, (images, rows))
            own = sums[:, :, line * columns : (line + 1) * columns, :channels]
            to_outputs(tiles_along(result, i, row, 2, columns), own)
        if not is_finite(shaped(pixels, 4 * count * channels)):
            _directly(result, under[:, :inputs], weight[first:], biases, order, taps, spare)
        deliver(out[image:, first:, 2 * top :, 2 * left :], result, epilogue)


def _directly(
    result: Array, x: Array, weight: Array, bias: Array, order: Array, taps: Array, spare: Array
) -> None:
    """The same by the definition: for each row of pixels, a product for each tap."""
    (images, channels, rows, columns), panel = result.shape, taps.shape[3]
    blocks = parts(x.shape[1], PACKED_INPUTS)
    for part in range(parts(channels, panel) * blocks):
        p, block = unravel(part, (1, blocks))
        own = _packed(taps, weight, p, block, order, spare)
        for step in range(images * rows * 9):
            image, row, a, b = unravel(step, (images, rows, 3, 3))
            c = result[image, p * panel : (p + 1) * panel, row].T
            inputs = x[image, block * PACKED_INPUTS :, row + a, b:][: own.shape[2], :columns]
            start = c if block + a + b else spaced(bias[p * panel :], c.shape, (0, 1))
            product(c, start, inputs.T, own[a, b][None])


def _suits(call: Call) -> bool:
    op, (x, weight, *_), (out,) = cast("Windowed", call.op), call.operands, call.results
    taps = weight.shape[2], weight.shape[3]
    return pays(call, taps, x.shape[1], out.shape[1], (out.shape[0], *op.size))


@numba_kernel(Convolution, SERVED, _suits)
@numba_kernel(TransposedConvolution, SERVED, _suits)
def winograd(call: Call) -> Run:
    op, (x, weight, *bias, out) = cast("Windowed", call.op), typed_regions(call)
    inputs, outputs, padding = x.shape[1], out.shape[1], op.geometry.padding
    weight, order = weight.view([*weight.shape[:2], 9]), np.empty((0, 3))
    if isinstance(op, TransposedConvolution):  # which is a convolution by the flipped taps
        weight, padding = layout.permuted(weight, 1, 0, 2), (2 - padding[0], 2 - padding[1])
        order = np.array([(tap, 8 - tap, 9) for tap in range(9)])
    panel = widest_panel(4, lanewise=False)
    bands = tile_bands(x, 4, padding, op.size, parts(inputs, 16) * 16)
    block, count = even_part(outputs, MOST_OUTPUTS, panel), math.prod(bands.shape)
    panels, items = parts(outputs, panel), math.prod(bands.grid) * parts(outputs, block)
    transformed = workspace(call, (panels, 4, 4, inputs | 1, panel), np.float32)
    sizes = {"spare": weight, "spare_size": spare_size(panel, 9) if len(order) else 0}
    first = Launch(
        transform_weights, panels * parts(inputs, PACKED_INPUTS), transformed.size, transformed,
        weight, order, **sizes,
    )  # fmt: skip
    second = Launch(
        convolve_tiles, items, out.size * inputs // 2, transformed, x, weight,
        bias[0] if bias else out.view([0]), out, out, order, bands,
        staged_size=bands.shape[0] * bands.steps[0], band_tiles=count | 1, block=block,
        input_room=odd_lines(inputs), output_room=odd_lines(block), pixels_size=4 * count * block,
        **sizes,
    )  # fmt: skip
    return job(call, first, second)
