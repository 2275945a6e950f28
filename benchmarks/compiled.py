"""mt.compile beside eager, in the uses that are not a whole training step.

    python benchmarks/compiled.py

The two take turns, and each time is the least of its turns.
"""

import itertools
import math
import sys
import time
import warnings
from pathlib import Path

import workloads

import minitensor as mt

sys.path.append(str(Path(__file__).parents[1] / "examples"))

TURNS, TOKENS = 9, 200


def generation(wrap):
    """The character GPT at its default size writes a sample, by drawing."""
    import generate

    mt.manual_seed(0)
    config = generate.Config(vocab_size=96, n_positions=64, n_embd=128, n_layer=3, n_head=4)
    model, compiled = generate.GPT2(config).eval(), wrap is mt.compile
    return lambda: list(generate.generate(model, [1, 2, 3], TOKENS, 0.7, compiled=compiled))


def through_a_module(name):
    """Training with only the model compiled, and the loss, backward and the step outside."""

    def make(wrap):
        step = workloads.training_step(mt, wrap(workloads.model(mt, name)))
        x, y = map(mt.tensor, workloads.batch(name))
        return lambda: step(x, y)

    return make


def a_number_that_changes(wrap):
    """A hundred calls of the tiny MLP, none of which can replay."""
    model, x = workloads.model(mt, "tiny-mlp"), mt.tensor(workloads.batch("tiny-mlp")[0])
    weight, counts = 0.0, itertools.count()
    function = wrap(lambda x: model(x).sum() * weight)

    def run():
        nonlocal weight
        for _ in range(100):
            weight = 1 / (1 + next(counts))
            function(x)

    return run


CASES = {
    f"Generating {TOKENS} tokens": generation,
    "A step through a compiled tiny-mlp": through_a_module("tiny-mlp"),
    "A step through a compiled gpt": through_a_module("gpt"),
    "100 calls that all differ": a_number_that_changes,
}


def seconds(function):
    start = time.perf_counter()
    function()
    return time.perf_counter() - start


def main():
    warnings.filterwarnings("ignore", "compile: .*keeps changing")
    print("| ms | Eager | Compiled | Speed-up |\n|---|---|---|---|")
    for name, make in CASES.items():
        pair, best = [make(lambda function: function), make(mt.compile)], [math.inf] * 2
        for _ in range(TURNS):
            best = [min(old, seconds(run)) for old, run in zip(best, pair, strict=True)]
        print(f"| {name} | {best[0] * 1e3:.2f} | {best[1] * 1e3:.2f} | {best[0] / best[1]:.2f} |")


if __name__ == "__main__":
    main()
