"""The layers that are made of other ops, forward and backward, beside PyTorch's own kernels.

python benchmarks/composed_layers.py [part of a name]
"""

import sys
import time

import numpy as np
import torch

import minitensor as mt

RNG = np.random.default_rng(0)
TURNS = 5


def normal(*shape):
    return RNG.standard_normal(shape, np.float32)


def function(name, *args, **options):
    return lambda lib: lambda *xs: getattr(lib.nn.functional, name)(*xs, *args, **options)


VOLUMES, IMAGES = normal(4, 16, 16, 32, 32), normal(16, 16, 64, 64)
# By name: what makes the function in a library, and its operands.
CASES = {
    "conv3d": (function("conv3d", padding=1), VOLUMES, normal(32, 16, 3, 3, 3)),
    "conv_transpose3d": (function("conv_transpose3d", stride=2), VOLUMES, normal(16, 8, 2, 2, 2)),
    "max_pool3d": (function("max_pool3d", 2), VOLUMES),
    "avg_pool3d": (function("avg_pool3d", 2), VOLUMES),
    "adaptive_max_pool2d": (function("adaptive_max_pool2d", 7), IMAGES),
    "instance_norm": (function("instance_norm"), IMAGES),
    "unfold": (function("unfold", 3, padding=1), IMAGES[:4]),
    "fold": (function("fold", 64, 3, padding=1), normal(4, 144, 4096)),
    "pixel_shuffle": (function("pixel_shuffle", 2), IMAGES),
    "grid_sample": (
        function("grid_sample", align_corners=False),
        IMAGES,
        np.tanh(normal(16, 64, 64, 2)),
    ),
    "embedding_bag": (
        function("embedding_bag"),
        RNG.integers(0, 10_000, (256, 50)),
        normal(10_000, 64),
    ),
    "bilinear": (function("bilinear"), normal(128, 64), normal(128, 64), normal(32, 64, 64)),
    "ctc_loss": (
        function("ctc_loss", [200] * 32, [40] * 32),
        normal(200, 32, 30) - 4,
        RNG.integers(1, 30, (32, 40)),
    ),
}


def seconds(lib, make, *arrays):
    call = make(lib)
    operands = [lib.tensor(x, requires_grad=x.dtype.kind == "f") for x in arrays]
    leaves, pull = [x for x in operands if x.requires_grad], lib.ones_like(call(*operands))
    times = []
    for _ in range(1 + TURNS):
        start = time.perf_counter()
        lib.autograd.grad(call(*operands), leaves, pull)
        times.append(time.perf_counter() - start)
    return np.median(times[1:])


if __name__ == "__main__":
    print(f"{'':22}{'ms':>8}{'PyTorch':>9}{'ratio':>7}")
    for name, case in CASES.items():
        if all(word in name for word in sys.argv[1:]):
            ours, theirs = (seconds(lib, *case) for lib in (mt, torch))
            print(f"{name:22}{ours * 1e3:8.1f}{theirs * 1e3:9.1f}{ours / theirs:7.2f}", flush=True)
