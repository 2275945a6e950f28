"""The calls of `op_calls.txt`, with their operands, as one library's process times them."""

import functools
import math
import time
import warnings
from pathlib import Path
from typing import NamedTuple

import numpy as np
from cases import sample

BURST = 0.002  # seconds
BURSTS = 4
LONG = 0.04  # a call of so many seconds is timed just once


class Size(NamedTuple):
    """Each shape has about n² elements, but for LAPACK's `side`, whose time grows as its cube."""

    n: int
    image: tuple
    volume: tuple
    frames: tuple
    side: int


SIZES = {
    "small": Size(10, (1, 4, 4, 6), (1, 2, 4, 4, 4), (10, 2, 5), 4),
    "middling": Size(100, (2, 8, 24, 26), (2, 4, 10, 10, 12), (50, 8, 25), 32),
    "large": Size(1000, (8, 12, 100, 104), (2, 8, 40, 40, 40), (250, 64, 64), 256),
}


@functools.cache
def calls():
    """For each name, PyTorch's call and ours."""
    found = {}
    for line in Path(__file__).with_name("op_calls.txt").read_text().splitlines():
        if line.startswith("@"):
            operands = line[2:]
        elif line and not line.startswith("#"):
            name, _, call = line.partition(" = ")
            theirs, _, ours = (call or f"torch.{name}({operands})").partition(" | ")
            found[name] = theirs, ours or theirs
    return found


def recipes(size, rng):
    """How to make each operand in NumPy."""
    (n, image, volume, frames, side), square, width = size, (size.n, size.n), min(size.n, 16)
    window, (steps, batch, classes) = {10: 8, 100: 64}.get(n, 512), frames

    def real(shape, low=-3.0, high=3.0):
        return lambda: rng.uniform(low, high, shape).astype(np.float32)

    def whole(shape, low, high):
        return lambda: rng.integers(low, high, shape)

    def complex_(shape):
        return lambda: real(shape)() + 1j * real(shape)()

    def definite(*shape):
        a = real(shape)() / shape[-1]
        return a @ a.mT + np.eye(shape[-1], dtype=np.float32)

    def log_softmax(x):
        return x - np.log(np.exp(x).sum(-1, keepdims=True))

    rows, columns = image[2:]
    return {
        **dict.fromkeys(["x", "y"], real(square)),
        **dict.fromkeys(["share", "target"], real(square, 0.02, 0.98)),
        **dict.fromkeys(["index", "other_index"], whole(square, 0, n)),
        **dict.fromkeys(["mask", "other_mask"], lambda: rng.random(square) < 0.5),
        **dict.fromkeys(["thin", "other_thin"], real((n, width))),
        "double": lambda: rng.uniform(-3, 3, square),
        "z": complex_(square),
        "positive": real(square, 0.1, 9),
        "above_one": real(square, 1.5, 9),
        "near_one": real(square, 0.99, 1.01),
        "holed": lambda: np.where(rng.random(square) < 0.1, np.nan, real(square)()),
        "signs": lambda: np.sign(real(square)()),
        "digits": whole(square, 0, 10),
        "order": lambda: rng.random(square).argsort(),
        "some_labels": lambda: np.where(np.arange(n) < 3, rng.random(square).argsort(), -1),
        "flat": real(n * n),
        "counts": whole(n * n, 0, 3),
        "row": real(n),
        "picks": whole(n, 0, n),
        "ascending": lambda: np.sort(real(n)()),
        "root": real((math.isqrt(n),) * 2),
        "points": real((n * n // 3, 3)),
        "cube": real((width,) * 3),
        "logits": real((64, 50257) if n == 1000 else (2, n * n // 2)),
        "taper": lambda: np.hamming(window).astype(np.float32),
        "spectra": complex_((window // 2 + 1, 2 * n * n // window)),
        "signal": real((2, 5, n * n // 10)),
        "image": real(image),
        "volume": real(volume),
        "filters": real((volume[1], volume[1], 3, 3, 3)),
        "patches": real((image[0], image[1], (rows - 1) * (columns - 1))),
        "grid": real((image[0], rows, columns, 2), -1.1, 1.1),
        "theta": real((2, 2, 3)),
        "frames": lambda: log_softmax(real(frames)()),
        "spelt": whole((batch, steps // 5), 1, classes),
        "matrix": lambda: definite(side, side),
        "matrices": lambda: definite(side * side // 16, 4, 4),
        "sides": real((side, side), -0.1, 0.1),
        "pivots": lambda: np.arange(1, side + 1, dtype=np.int32),
    }


CONSTANT = {"target", "signs", "ascending", "taper"}  # floats that have no gradient


@functools.cache
def operand(torch, size, name):
    made = recipes(SIZES[size], np.random.default_rng(list(name.encode()))).get(name)
    return None if made is None else torch.tensor(made())


def scope(torch, mt, size):
    """What a call may name besides its operands."""
    steps, batch, _ = SIZES[size].frames

    @functools.cache
    def places(shape):
        return (2 * torch.arange(math.prod(shape[2:]))).view(shape[2:]).expand(shape).contiguous()

    return {
        "torch": torch, "F": torch.nn.functional, "mt": mt, "inf": math.inf, "n": SIZES[size].n,
        "lengths": ([steps] * batch, [steps // 5] * batch),
        "spread": lambda x: places(tuple(x.shape)),
        "draws": lambda x: torch.full((*x.shape[:2], x.ndim - 2), 0.5),
    }  # fmt: skip


def seconds(function):
    """The time of one call in the best of a few bursts, since the first may meet fresh pages."""
    times, start = [], time.perf_counter()
    while len(times) < BURSTS and time.perf_counter() - start < LONG:
        begun, count = time.perf_counter(), 0
        while (passed := time.perf_counter() - begun) < BURST:
            function()
            count += 1
        times.append(passed / count)
    return min(times)


def first(result):
    return result[0] if isinstance(result, tuple | list) else result


def measured(torch, mt, name, size, timed):
    """Some of the call's values, its time, and its time with the gradient if it has one."""
    call, names = calls()[name][mt is not None], scope(torch, mt, size)
    given = {x: operand(torch, size, x) for x in compile(call, name, "eval").co_names}
    given = {key: x for key, x in given.items() if x is not None}
    function = eval(f"lambda {', '.join(given)}: {call}", names)
    out = first(function(**given))
    parts = torch.view_as_real(out.resolve_conj()) if out.is_complex() else out
    found = {"values": sample(parts)[::4], "forward": timed and seconds(lambda: function(**given))}
    leaves = {
        key: x.detach().requires_grad_()
        for key, x in given.items()
        if (x.is_floating_point() or x.is_complex()) and key not in CONSTANT
    }
    inputs, grad = given | leaves, torch.ones_like(out)

    def both():
        for x in leaves.values():
            x.grad = None
        first(function(**inputs)).backward(grad)

    try:
        both()
    except RuntimeError:  # it has no gradient
        return found
    return found | {"gradient": timed and seconds(both)}


def measure(lib, peer, names, size, timed):
    """A worker's turn. Ours speaks PyTorch through `minitensor.torch`."""
    mt = lib if peer == "minitensor" else None
    if mt:
        import minitensor.torch

        minitensor.torch.install()
    import torch

    warnings.simplefilter("ignore")
    wake = operand(torch, "large", "x")
    seconds(lambda: wake + wake)  # in which threads that were suspended find a core each
    return [measured(torch, mt, name, size, timed) for name in names]
