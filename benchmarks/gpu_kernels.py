"""Timings for tuning the CUDA kernels. gpu.py has the targets, and this says where to look.

Flash attention is timed with each tiling that fits, so that the best can go in `flash.TILINGS`.
The other kernels are timed beside PyTorch's, at the shapes of GPT-2 small and ResNet-18.
"""

import argparse
import functools
import math
import sys
from unittest import mock

from gpu import VOCABULARY, Bench, beside, plainly

import minitensor as mt
from minitensor.backends.cuda import flash
from minitensor.core.plan import plans

# By the size of a head. Larger tiles need more than a block's shared memory.
CANDIDATES = {
    64: [flash.Tiling(own, tile) for own in (16, 32) for tile in (32, 64)],
    128: [flash.Tiling(own, 32) for own in (16, 32)],
}


def with_gradient(function):
    def make(lib, x, y):
        x.requires_grad_()
        grad = lib.ones_like(function(lib, x))
        return lambda: lib.autograd.grad(function(lib, x), x, grad)

    return make


def attend(lib, x):
    return lib.nn.functional.scaled_dot_product_attention(x, x, x, is_causal=True)


def tilings(bench):
    def timed(kernel, head, tiling):
        shape = (1, 1, 16, head) if bench.tiny else (8, 768 // head, 1024, head)
        x = mt.rand(shape, dtype=mt.bfloat16, device="cuda")
        make = plainly(lambda lib, x, y: attend(lib, x))
        make = make if kernel == "attend" else with_gradient(attend)
        usual = next(y for most, y in flash.TILINGS[kernel].items() if head <= most)
        plans.clear()
        with mock.patch.dict(flash.TILINGS, {kernel: {head: tiling}}):
            (seconds,) = bench.seconds([make(mt, x, x)])
        plans.clear()
        # Half of the scores are hidden. The gradients count as two and a half forward passes.
        operations = 2 * math.prod(shape) * shape[2] * (1 if kernel == "attend" else 3.5)
        text = f"{seconds * 1e3:9.3f} ms, {operations / seconds / 1e12:.0f} TFLOP/s"
        return text + " (in use)" * (tiling == usual), True

    for kernel in flash.TILINGS:
        for head, candidates in CANDIDATES.items():
            for tiling in candidates:
                name = f"{kernel}, {head}, {tiling.own}x{tiling.tile}"
                bench.row(name, functools.partial(timed, kernel, head, tiling))


def cross_entropy(lib, x):
    labels = lib.zeros(len(x), dtype=lib.int64, device=x.device)
    with lib.autocast(x.device.type, lib.bfloat16):
        return lib.nn.functional.cross_entropy(x, labels)


def layer_norm(lib, x):
    return lib.nn.functional.layer_norm(x, x.shape[1:])


def batch_norm(lib, x):
    return lib.nn.functional.batch_norm(x, None, None, training=True)


def dropping(lib, x):
    return lib.nn.functional.scaled_dot_product_attention(x, x, x, dropout_p=0.1, is_causal=True)


def indexed_write(lib, x, y):
    index = (y[:4096] * len(x)).to(lib.int64).clip(0, len(x) - 1)
    return functools.partial(x.__setitem__, index, y[: len(index)])


def running_sum(lib, x, y):
    return functools.partial(getattr(lib, "cumulative_sum" if lib is mt else "cumsum"), x, 0)


# The first six are with their gradients.
OPS = {
    "attention, head of 128": (with_gradient(attend), (4, 16, 4096, 128), "bfloat16"),
    "attention with dropout": (with_gradient(dropping), (8, 12, 1024, 64), "bfloat16"),
    "cross_entropy": (with_gradient(cross_entropy), (8192, VOCABULARY), "bfloat16"),
    "layer_norm": (with_gradient(layer_norm), (8192, 768), "float32"),
    "batch_norm, 56x56": (with_gradient(batch_norm), (64, 64, 56, 56), "bfloat16"),
    "batch_norm, 7x7": (with_gradient(batch_norm), (64, 512, 7, 7), "bfloat16"),
    "sum of columns": (plainly(lambda lib, x, y: x.sum(0)), (8192, 3072), "bfloat16"),
    "cumulative sum": (running_sum, (2**26,), "float32"),
    "argsort": (plainly(lambda lib, x, y: lib.argsort(x, stable=True)), (2**24,), "float32"),
    "topk": (
        plainly(lambda lib, x, y: lib.topk(x, min(50, len(x[0])))),
        (64, VOCABULARY),
        "float32",
    ),
    "a mask": (plainly(lambda lib, x, y: x[y > 0.5]), (2**26,), "float32"),
    "an indexed write": (indexed_write, (2**26,), "float32"),
}


def ops(bench):
    def timed(make, shape, dtype):
        shape = tuple(min(n, 8) for n in shape) if bench.tiny else shape
        ours, *theirs = bench.op(make, shape, dtype)
        return beside(f"{ours * 1e3:9.3f} ms", ours, theirs)

    for name, row in OPS.items():
        if not (bench.tiny and name == "a mask"):  # a rehearsal runs no kernel, so has no count
            bench.row(name, functools.partial(timed, *row))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--warm", action="store_true", help="only compile the kernels")
    parser.add_argument("--tiny", action="store_true", help="only show that this script works")
    options = parser.parse_args()
    bench = Bench(options.tiny, options.warm)
    tilings(bench)
    ops(bench)
    sys.exit(bool(bench.failures))


if __name__ == "__main__":
    main()
