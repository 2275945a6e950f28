"""The weight's gradient of a 3×3 convolution of stride 1, by Winograd's method.

It is Gᵀ [sum over tiles of (A dy Aᵀ) * (Bᵀ d B)] G, in the terms of `winograd_transforms.py`. Each
of the 16 cells is a product (inputs, tiles) @ (tiles, outputs). An item is a block each of inputs
and outputs, and a share of the bands; a second kernel adds the shares up.
"""

from __future__ import annotations

import math
from typing import Annotated, cast

import numpy as np

from minitensor.backends.cpu.bands import Bands, outputs_of, stage, staged_images
from minitensor.backends.cpu.copying import copy
from minitensor.backends.cpu.packing import typed_regions
from minitensor.backends.cpu.products import in_panels, product
from minitensor.backends.cpu.summing import summing
from minitensor.backends.cpu.weight_grad import shares_of
from minitensor.backends.cpu.winograd_transforms import (
    SERVED,
    from_inputs,
    from_outputs,
    is_finite,
    pays,
    tile_bands,
    tiles_along,
    to_weights,
)
from minitensor.backends.layout import even_part, odd_lines
from minitensor.core.registry import Call, Run, numba_kernel
from minitensor.core.spec import Array
from minitensor.machinery.cpu.entries import Launch, job
from minitensor.machinery.intrinsics import parts, quotient, shaped, spaced, unravel
from minitensor.machinery.signatures import Dense, Scratch, Strided, workspace
from minitensor.ops.convolution import ConvolutionWeightGrad, Windowed

BLOCK: int = 64  # of inputs, and of outputs

Wide = Annotated[Scratch, np.float32]


def weight_grad_tiles(
    item: int, x: Annotated[Strided, "batch", "inputs", "in_height", "in_width"],
    grad: Annotated[Strided, "batch", "outputs", "height", "width"],
    out: Annotated[Dense, "shares", "outputs", "depth"], bands: Bands, grad_bands: Bands,
    grid: tuple[int, int, int], staged: Annotated[Wide, "staged_size"],
    staged_grad: Annotated[Wide, "staged_grad_size"],
    tiles: Annotated[Wide, 4, 4, "band_tiles", "input_room"],
    grad_tiles: Annotated[Wide, 4, 4, "band_tiles", "output_room"],
    sums: Annotated[Wide, 4, 4, "input_rows", "output_room"],
    found: Annotated[Wide, "found_size"], height: int, width: int,
) -> None:  # fmt: skip
    (share, across, down), wide, deep = unravel(item, grid), grad_bands.steps[3], bands.steps[3]
    own_x, own_grad = x[:, down * deep : (down + 1) * deep], grad[:, across * wide :][:, :wide]
    under, over = staged_images(staged, bands, deep), staged_images(staged_grad, grad_bands, wide)
    number, inputs = bands.grid[0] * bands.grid[1] * bands.grid[2], own_x.shape[1]
    begin, end = quotient(share * number, len(out)), quotient((share + 1) * number, len(out))
    taps = spaced(found, (3, 3, inputs, wide), (3 * wide, wide, 9 * wide, 1))
    totals = sums[:, :, :inputs, :wide]

    for is_direct in range(2):  # the second time only if the first has met an infinity or a NaN
        for band in range(begin, end):
            stage(staged, own_x, bands, band, band - 1 if band > begin else -1)
            stage(staged_grad, own_grad, grad_bands, band, band - 1 if band > begin else -1)
            _, top, left, images, rows, columns = outputs_of(bands, band)
            if is_direct:
                own = over[:images, :, : height - 2 * top, : width - 2 * left]
                _add_directly(taps, under[:, :inputs], own)
            else:
                tile_grid = images, rows, columns
                _add_tiles(totals, under, over, tile_grid, tiles, grad_tiles, band > begin)
        if not is_direct:
            to_weights(taps, totals)
            if is_finite(shaped(found, 9 * inputs * wide)):
                break
            found[:] = 0
    target = out[share, across * wide :, 9 * down * deep :][: own_grad.shape[1], : 9 * inputs]
    copy(target, spaced(found, target.shape, (1, wide)))


def _add_tiles(
    sums: Array, x: Array, grad: Array, grid: tuple[int, int, int], tiles: Array,
    grad_tiles: Array, continues: bool,
) -> None:  # fmt: skip
    """A band's share of the 16 cells. Unless it `continues`, that replaces what they held."""
    (images, rows, columns), (_, _, inputs, wide) = grid, sums.shape
    for line in range(images * rows):
        i, row = unravel(line, (images, rows))
        own = slice(line * columns, (line + 1) * columns)
        from_inputs(tiles[:, :, own, : x.shape[1]], tiles_along(x, i, row, 4, columns))
        from_outputs(grad_tiles[:, :, own, :wide], tiles_along(grad, i, row, 2, columns))
    for cell in range(16):
        (a, b), count = unravel(cell, (4, 4)), images * rows * columns
        factors = tiles[a, b, :count, :inputs].T, in_panels(grad_tiles[a, b, :count, :wide])
        product(sums[a, b], sums[a, b, : inputs if continues else 0], *factors)


def _add_directly(taps: Array, x: Array, grad: Array) -> None:
    """A band's share by the definition: for each row of pixels, a product for each tap."""
    images, _, rows, columns = grad.shape
    for step in range(images * rows * 9):
        i, row, a, b = unravel(step, (images, rows, 3, 3))
        factors = x[i, :, row + a, b : b + columns], in_panels(grad[i, :, row].T)
        product(taps[a, b], taps[a, b], *factors)


def _suits(call: Call) -> bool:
    op, (x, grad) = cast("Windowed", call.op), call.operands
    return pays(call, op.size, x.shape[1], grad.shape[1], (x.shape[0], *grad.shape[2:]))


@numba_kernel(ConvolutionWeightGrad, SERVED, _suits)
def winograd_weight_grad(call: Call) -> Run:
    op, (x, grad, out) = cast("Windowed", call.op), typed_regions(call)
    inputs, outputs, size = x.shape[1], grad.shape[1], (grad.shape[2], grad.shape[3])
    deep, wide = even_part(inputs, BLOCK, 16), even_part(outputs, BLOCK, 16)
    bands = tile_bands(x, 4, op.geometry.padding, size, deep)
    grad_bands = tile_bands(grad, 2, (0, 0), size, wide)
    blocks, work = (parts(outputs, wide), parts(inputs, deep)), grad.size * inputs // 2
    shares = shares_of(work, math.prod(blocks), math.prod(bands.grid))
    shape = shares, outputs, 9 * inputs
    partial = workspace(call, shape, np.float32) if shares > 1 else out.view(shape)
    launch = Launch(
        weight_grad_tiles, shares * math.prod(blocks), work, x, grad, partial, bands,
        grad_bands, (shares, *blocks), staged_size=bands.shape[0] * bands.steps[0],
        staged_grad_size=bands.shape[0] * grad_bands.steps[0], input_rows=deep + 1,
        band_tiles=math.prod(bands.shape) | 1, input_room=odd_lines(deep),
        output_room=odd_lines(wide), found_size=9 * deep * wide,
    )  # fmt: skip
    return job(call, launch, *[summing(partial, out)] * (shares > 1))
