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

    for directly in range(2):
        for band in range(begin, end):
            stage(staged, own_x, bands, band, band - 1 if band > begin else -1)
            stage(staged_grad, own_grad, grad_bands, band, band - 1 if band > begin else -1)
            _, top, left, images, rows, columns = outputs_of(bands, band)
            if directly:  # for each row of pixels, a product for each tap
                rows, columns = min(2 * rows, height - 2 * top), min(2 * columns, width - 2 * left)
                for step in range(images * rows * 9):
                    i, row, a, b = unravel(step, (images, rows, 3, 3))
                    left_factor = under[i, :inputs, row + a, b : b + columns]
                    right_factor = in_panels(over[i, :, row, :columns].T)
                    product(taps[a, b], taps[a, b], left_factor, right_factor)
                continue
            for line in range(images * rows):
                i, row = unravel(line, (images, rows))
                own = slice(line * columns, (line + 1) * columns)
                from_inputs(tiles[:, :, own, :deep], tiles_along(under, i, row, 4, columns))
                from_outputs(grad_tiles[:, :, own, :wide], tiles_along(over, i, row, 2, columns))
            for cell in range(16):
                (a, b), count = unravel(cell, (4, 4)), images * rows * columns
                c, right_factor = sums[a, b, :inputs, :wide], grad_tiles[a, b, :count, :wide]
                start = c[: inputs if band > begin else 0]
                product(c, start, tiles[a, b, :count, :inputs].T, in_panels(right_factor))
        if not directly:
            to_weights(taps, sums[:, :, :inputs, :wide])
            if is_finite(shaped(found, 9 * inputs * wide)):
                break
            found[:] = 0
    target = out[share, across * wide :, 9 * down * deep :][: own_grad.shape[1], : 9 * inputs]
    copy(target, spaced(found, target.shape, (1, wide)))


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
