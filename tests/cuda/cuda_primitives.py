"""Calls of the primitives of `nn`, at sizes that cross the edges of tiles, slabs and segments.

A float32 tile is 64 by 64, a float64 one 32 by 32, and a slab 16 deep.
"""

import functools
import math

import numpy as np

import minitensor as mt
from minitensor.nn import functional as F


def case(function, *shapes, **options):
    """A function whose first result is differentiable, and the shapes of its operands."""

    def call(*tensors):
        results = function(*tensors, **options)
        return results if isinstance(results, tuple) else (results,)

    return call, shapes


def batch_norm(x, weight, bias, training):
    values = np.linspace([-1, 0.5], [1, 2], weight.size, dtype="float32").T
    running = [mt.tensor(v.astype(str(x.dtype)), device=x.device) for v in values]
    return F.batch_norm(x, *running, weight, bias, training), *running


def layer_norm(x, weight, bias):
    return F.layer_norm(x, weight.shape, weight, bias)


def attend(query, key, value, mask=None, **options):
    mask = None if mask is None else mt.tensor(mask.astype(str(query.dtype)), device=query.device)
    return F.scaled_dot_product_attention(query, key, value, mask, **options)


# Row 1 sees nothing, row 2 nothing in the first tile, and row 3 all through a huge mask.
MASK = np.random.default_rng(0).normal(size=(5, 66)).astype("float32")
MASK[1], MASK[2, :64], MASK[3] = -math.inf, -math.inf, -1e30


def embed(table, count, **options):
    ids = np.random.default_rng(1).integers(0, table.shape[0], count)
    return F.embedding(mt.tensor(ids), table, **options)


max_pool = functools.partial(F.max_pool2d, return_indices=True)

CALLS = {
    "conv": case(F.conv2d, (2, 5, 7, 6), (66, 5, 3, 2), (66,), padding=1),
    "conv, many inputs": case(F.conv2d, (1, 66, 3, 3), (4, 66, 1, 1)),
    "conv, strided groups": case(
        F.conv2d, (2, 8, 9, 11), (10, 4, 3, 4), (10,), stride=(2, 3), padding=(2, 0), groups=2
    ),
    "conv, dilated": case(F.conv2d, (1, 4, 12, 13), (4, 4, 3, 3), stride=(4, 2), dilation=(2, 3)),
    "conv, split sum": case(F.conv2d, (3, 1, 15, 14), (4, 1, 2, 3), padding="same"),
    "conv, depthwise": case(F.conv2d, (2, 3, 5, 40), (6, 1, 3, 3), (6,), padding=1, groups=3),
    "conv, thin and strided": case(F.conv2d, (2, 2, 7, 6), (3, 2, 1, 3), stride=2),
    "conv1d": case(F.conv1d, (2, 4, 70), (5, 4, 3), (5,), stride=2),
    "conv, transposed": case(
        F.conv_transpose2d, (2, 8, 4, 5), (8, 4, 3, 1), (8,), stride=2, output_padding=1, groups=2
    ),
    "conv, empty": case(F.conv2d, (0, 4, 3, 3), (5, 4, 2, 2), (5,)),
    "conv, thin and empty": case(F.conv2d, (0, 1, 3, 3), (1, 1, 2, 2)),
    "max pool": case(max_pool, (2, 3, 10, 9), kernel_size=3, stride=2, ceil_mode=True),
    "max pool, dilated": case(
        max_pool, (3, 9, 12), kernel_size=(2, 3), stride=(3, 1), padding=1, dilation=2
    ),
    "max pool, adaptive": case(F.adaptive_max_pool2d, (2, 3, 10, 3), output_size=(4, 7)),
    "max pool, empty": case(F.max_pool2d, (0, 3, 4, 4), kernel_size=2),
    "average": case(
        F.avg_pool2d, (2, 3, 10, 8), kernel_size=3, stride=2, padding=1, ceil_mode=True
    ),
    "average, of the inside": case(
        F.avg_pool2d, (3, 7, 9), kernel_size=(2, 4), stride=3, padding=1, count_include_pad=False
    ),
    "average, with a divisor": case(F.avg_pool2d, (3, 5, 5), kernel_size=2, divisor_override=-3),
    "average, adaptive": case(F.adaptive_avg_pool2d, (2, 3, 10, 3), output_size=(4, 7)),
    "layer norm": case(layer_norm, (3, 50, 2, 35), (2, 35), (2, 35)),
    "layer norm, long": case(layer_norm, (2, 4200), (4200,), (4200,)),
    "layer norm, empty": case(layer_norm, (0, 5), (5,), (5,)),
    "rms norm": case(lambda x, weight: F.rms_norm(x, (37,), weight, 1e-6), (5, 37), (37,)),
    "group norm": case(lambda x, *rest: F.group_norm(x, 2, *rest), (3, 6, 5, 7), (6,), (6,)),
    "group norm, of points": case(lambda x, *rest: F.group_norm(x, 2, *rest), (5, 8), (8,), (8,)),
    "batch norm": case(batch_norm, (4, 3, 5, 7), (3,), (3,), training=True),
    "batch norm, long": case(batch_norm, (5, 2, 1701), (2,), (2,), training=True),
    "batch norm, of points": case(batch_norm, (40, 3), (3,), (3,), training=True),
    "batch norm, given": case(batch_norm, (4, 3, 35), (3,), (3,), training=False),
    "batch norm, empty": case(batch_norm, (0, 3, 5), (3,), (3,), training=True),
    "attention": case(attend, (2, 3, 20), (2, 67, 20), (2, 67, 5)),
    "attention, causal": case(attend, (130, 8), (70, 8), (70, 8), is_causal=True),
    "attention, wide": case(attend, (3, 70), (5, 70), (5, 66), scale=0.05, is_causal=True),
    "attention, masked": case(attend, (2, 5, 4), (66, 4), (66, 3), mask=MASK),
    "attention, grouped": case(
        attend,
        (2, 4, 3, 4),
        (2, 2, 5, 4),
        (2, 2, 5, 4),
        mask=MASK[::4, None, None, :5],
        enable_gqa=True,
    ),
    "attention, dropout": case(attend, (2, 66, 4), (2, 67, 4), (2, 67, 4), dropout_p=0.3),
    "attention, no keys": case(attend, (3, 4), (0, 4), (0, 2)),
    "attention, no queries": case(attend, (0, 4), (3, 4), (3, 2)),
    "attention, no features": case(attend, (3, 0), (2, 0), (2, 2)),
    "attention, no values": case(attend, (3, 4), (2, 4), (2, 0)),
    "attention, empty": case(attend, (0, 3, 4), (0, 3, 4), (0, 3, 4)),
    "embedding": case(embed, (7, 33), count=(4, 5), padding_idx=2),
    "embedding, many": case(embed, (3, 2), count=1100),
    "embedding, empty": case(embed, (3, 2), count=0),
    "softmax": case(F.softmax, (3, 300), axis=-1),
    "log softmax": case(F.log_softmax, (70, 5), axis=0),
}

# The operands of these may have any strides.
STRIDED = ["conv, strided groups", "conv, depthwise", "attention, masked", "embedding"]
# Between them, these use every kernel.
EVERY_KERNEL = [
    "conv",
    "conv, depthwise",
    "max pool",
    "average",
    "batch norm, long",
    "group norm",
    "layer norm",
    "attention, causal",
    "attention, wide",
    "attention, dropout",
    "embedding",
    "softmax",
    "log softmax",
]
