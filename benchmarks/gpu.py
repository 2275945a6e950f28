"""Timings on a GPU: training steps and ops beside PyTorch, and bandwidth against a plain copy.

Both libraries run in this process and take turns, with no TF32. A line that begins with MISSED is
a target that was not met, and one with FAILED an error; the rest go on after either.
"""

import argparse
import functools
import gc
import importlib.util
import math
import statistics
import sys
import time
import traceback

import workloads
from workloads import Workload

import minitensor as mt

VOCABULARY = 50257
SETTLED = 7  # calls, after which a compiled step is one graph
OF_A_COPY = 0.8  # the share of its bandwidth that an op should reach


def gpt2(blocks, width, heads, vocabulary, length):
    """With learnt positions, and a head that shares the embedding's weight."""

    def build(nn):
        class Gpt2(nn.Module):
            def __init__(self):
                super().__init__()
                self.tokens = nn.Embedding(vocabulary, width)
                self.places = nn.Embedding(length, width)
                self.body = workloads.gpt(blocks, width, heads)(nn)[1:-2]

            def forward(self, ids):
                x = self.body(self.tokens(ids) + self.places.weight)
                return nn.functional.linear(x, self.tokens.weight).flatten(0, 1)

        return Gpt2()

    return build


class Bench:
    def __init__(self, tiny, warms):
        self.tiny, self.warms, self.failures = tiny, warms, 0
        self.places = {mt: "cuda"}  # each library's device
        if not warms and importlib.util.find_spec("torch"):
            import torch

            torch.backends.cudnn.benchmark = True
            torch.backends.cudnn.allow_tf32 = False
            if tiny or torch.cuda.is_available():
                self.places[torch] = "cpu" if tiny else "cuda"

    def wait(self):
        for lib, place in self.places.items():
            if place == "cuda":
                lib.cuda.synchronize()

    def seconds(self, functions):
        """The median time of one call of each. A turn lasts about a tenth of a second."""

        def turn(function, calls):
            self.wait()
            start = time.perf_counter()
            for _ in range(calls):
                function()
            self.wait()
            return (time.perf_counter() - start) / calls

        first = [min(turn(f, 1), turn(f, 1)) for f in functions]
        if self.tiny or self.warms:
            return first
        counts = [max(2, min(500, round(0.1 / once))) for once in first]
        turns = [[*map(turn, functions, counts)] for _ in range(3)]
        return [statistics.median(times) for times in zip(*turns, strict=True)]

    def row(self, name, measure):
        """`measure` returns the text, and whether its target is met."""
        try:
            text, is_met = measure()
        except Exception as error:
            traceback.print_exc()
            self.failures += 1
            print(f"FAILED {name}: {type(error).__name__}: {error}")
        else:
            is_missed = not (is_met or self.tiny or self.warms)
            self.failures += is_missed
            print(f"{'MISSED ' * is_missed}{name:26}{text}")
        gc.collect()

    def step(self, name, dtype, target):
        """Ours eager and compiled, and PyTorch's eager, from the same weights."""

        def prepared(lib, wrap=lambda step: step):
            place = self.places[lib]

            def narrowed(loss_of):
                def loss(x, y):
                    with lib.autocast(place, lib.bfloat16):
                        return loss_of(x, y)

                return loss

            net = workloads.model(lib, name).to(place)
            step = wrap(workloads.training_step(lib, net, *[narrowed] * (dtype == "autocast")))
            x, y = workloads.batch(name, 1 / 4 if self.warms and not self.tiny else 1)
            return functools.partial(step, lib.tensor(x, device=place), lib.tensor(y, device=place))

        steps = [prepared(mt), prepared(mt, mt.compile(strict=True))]
        steps += [prepared(lib) for lib in self.places if lib is not mt]
        losses = [[step().item() for _ in range(SETTLED)] for step in steps]
        eager, compiled, *theirs = self.seconds(steps)
        # Adam soon makes much of the last bits, so only the first losses are held to agree.
        tolerance = 3e-2 if dtype == "autocast" else 3e-3
        for own in [] if self.tiny else losses[:-1]:
            pairs = zip(own[:2], losses[-1], strict=False)
            agree = all(math.isclose(*pair, rel_tol=tolerance) for pair in pairs)
            if not (agree and math.isfinite(own[-1])):
                raise ArithmeticError(f"the losses differ: {losses}")
        text = f"{eager * 1e3:9.3f} ms eager, {compiled * 1e3:.3f} compiled"
        return beside(text, compiled, theirs, target)

    def op(self, function, shape, dtype="float32"):
        """The times of `function(lib, x, y)`, which returns what is to be timed."""
        calls = []
        for lib, place in self.places.items():
            x, y = (lib.rand(shape, dtype=getattr(lib, dtype), device=place) for _ in range(2))
            calls.append(function(lib, x, y))
        return self.seconds(calls)


def beside(text, ours, theirs, target=0):
    if not theirs:
        return f"{text}; no PyTorch to compare", True
    aim = f" (target {target})" if target else ""
    speed = theirs[0] / ours
    return (
        f"{text}; {speed:.2f}x the speed of PyTorch's {theirs[0] * 1e3:.3f} ms{aim}",
        speed >= target,
    )


def large_steps(name, bench):
    tiny, images = bench.tiny, (2, 3, 32, 32) if bench.tiny else (64, 3, 224, 224)
    sizes = (1, 64, 1, 99, 16) if tiny else (12, 768, 12, VOCABULARY, 1024)
    workloads.WORKLOADS["large"] = {
        "gpt2": Workload(gpt2(*sizes), (2 if tiny else 8, sizes[-1]), sizes[-2], tokens=True),
        "resnet18": Workload(workloads.resnet18, images, 10),
    }[name]
    for dtype in ("float32", "autocast"):
        bench.row(f"{name} step, {dtype}", functools.partial(bench.step, "large", dtype, 1))


def small_steps(bench):
    for name in workloads.MAIN[: 1 if bench.tiny else None]:
        bench.row(f"{name} step", functools.partial(bench.step, name, "float32", 2))


def adamw(lib, x, y):
    params = [part.clone().requires_grad_() for part in x.chunk(16)]
    for p, grad in zip(params, y.chunk(16), strict=True):
        p.grad = grad.clone()
    return lib.optim.AdamW(params, **({} if lib is mt else {"fused": True})).step


def attention(lib, x, y):
    q, k, v = (z.clone().requires_grad_() for z in (x, y, x))
    attend = lib.nn.functional.scaled_dot_product_attention
    return lambda: lib.autograd.grad(attend(q, k, v, is_causal=True), (q, k, v), y)


def plainly(function):
    return lambda lib, x, y: functools.partial(function, lib, x, y)


# How many float32 values each reads and writes for an element, and the op.
BANDWIDTH_BOUND = {
    "add": (3, plainly(lambda lib, x, y: x + y)),
    "exp": (2, plainly(lambda lib, x, y: x.exp())),
    "add a row": (2, plainly(lambda lib, x, y: x + y[0])),
    "add a column": (2, plainly(lambda lib, x, y: x + y[:, :1])),
    "cast to bfloat16": (1.5, plainly(lambda lib, x, y: x.to(lib.bfloat16))),
    "transpose": (2, plainly(lambda lib, x, y: x.mT.contiguous())),
    "sum": (1, plainly(lambda lib, x, y: x.sum())),
    "sum of rows": (1, plainly(lambda lib, x, y: x.sum(1))),
    "sum of columns": (1, plainly(lambda lib, x, y: x.sum(0))),
    "softmax": (2, plainly(lambda lib, x, y: x.softmax(1))),
    "layer_norm": (2, plainly(lambda lib, x, y: lib.nn.functional.layer_norm(x, x.shape[1:]))),
    "AdamW, 16 tensors": (7, adamw),
}


def ops(bench):
    shape = (16, 16) if bench.tiny else (2**15, 4096)
    side, size = shape[1], math.prod(shape)
    copy = min(bench.op(plainly(lambda lib, x, y: x.copy_(y)), shape))
    print(f"{'copy':26}{8e-9 * size / copy:9.0f} GB/s, the faster library's")

    def bandwidth(values, function):
        ours, *theirs = bench.op(function, shape)
        share = values / 2 * copy / ours
        text = f"{4e-9 * values * size / ours:9.0f} GB/s, {share:.0%} of the copy"
        return beside(text, ours, theirs)[0], share >= OF_A_COPY

    def timed(function, shape, dtype="float32", target=0):
        ours, *theirs = bench.op(function, shape, dtype)
        return beside(f"{ours * 1e3:9.3f} ms", ours, theirs, target)

    def upload(lib, x, y):
        return functools.partial(x.cpu().to, x.device)

    for name, row in BANDWIDTH_BOUND.items():
        bench.row(name, functools.partial(bandwidth, *row))
    heads = (1, 1, 16, 64) if bench.tiny else (8, 12, 1024, 64)
    for name, *arguments in [
        ("add of 16 values", plainly(lambda lib, x, y: x + y), (16,)),
        ("upload", upload, (side, side)),
        ("matmul, float32", plainly(lambda lib, x, y: x @ y), (side, side)),
        ("matmul, bfloat16", plainly(lambda lib, x, y: x @ y), (side, side), "bfloat16"),
        ("attention and gradients", attention, heads, "bfloat16", 0.5),
    ]:
        bench.row(name, functools.partial(timed, *arguments))


SECTIONS = {
    "gpt2": functools.partial(large_steps, "gpt2"),
    "resnet18": functools.partial(large_steps, "resnet18"),
    "small": small_steps,
    "ops": ops,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("section", nargs="?", choices=SECTIONS, help="by default, all")
    parser.add_argument("--warm", action="store_true", help="only compile the kernels")
    parser.add_argument("--tiny", action="store_true", help="only show that this script works")
    options = parser.parse_args()
    bench = Bench(options.tiny, options.warm)
    for name in [options.section] if options.section else SECTIONS:
        SECTIONS[name](bench)
    sys.exit(bool(bench.failures))


if __name__ == "__main__":
    main()
