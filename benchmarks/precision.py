"""Half precision beside float32, in minitensor and PyTorch. Name some sections, or none for all:

python benchmarks/precision.py products step text
"""

import argparse
import functools

import cases
import harness
import numpy as np
import workloads
from harness import Entry

# A GPT of width 384, on 12 sequences of 64 tokens.
GPT = workloads.Workload(workloads.gpt(4, 384, 6), (12, 64), workloads.TOKENS, tokens=True)
PRODUCTS = [(1536, 1536, 1536), (1, 2048, 8192), (8, 2048, 8192)]  # rows, inputs and outputs


def linear(lib, peer, dtype, rows, inputs, outputs):
    """A case for a worker. Its sums are of small integers, which every dtype holds exactly."""
    rng = np.random.default_rng(0)
    x, weight = (
        lib.tensor(rng.integers(-1, 2, (n, inputs), np.int8)).to(getattr(lib, dtype))
        for n in (rows, outputs)
    )
    function = functools.partial(lib.nn.functional.linear, x, weight)
    return function, cases.sample(function().to(lib.float32))


def gpt_step(lib, peer, dtype):
    """A case for a worker. Unless the dtype is float32, the model and loss are under autocast."""
    workloads.WORKLOADS["wide-gpt"] = GPT

    def under_autocast(loss_of):
        return lib.autocast("cpu", getattr(lib, dtype))(loss_of) if dtype != "float32" else loss_of

    step = workloads.training_step(lib, workloads.model(lib, "wide-gpt"), under_autocast)
    step = lib.compile(step) if peer == "mt.compile" else step
    x, y = map(lib.tensor, workloads.batch("wide-gpt"))
    return lambda: step(x, y), [step(x, y).item() for _ in range(2)]


def race(bench, name, peers, case, *arguments, turn=0.1):
    """Each peer in both dtypes. The ratios are times over that of minitensor in bfloat16."""
    entries = {
        f"{peer} in {dtype}": Entry(peer, case, (dtype, *arguments))
        for peer in bench.chosen("minitensor", *peers)
        for dtype in ("bfloat16", "float32")
    }
    row = bench.race("precision", name, entries, turn, turns=15)
    print(name)
    for column, seconds in row.items():
        print(f"  {column}: {seconds * 1e3:.4g} ms ({seconds / row['minitensor in bfloat16']:.2f})")


def products(bench):
    for sizes in PRODUCTS:
        name = "linear, {0}x{1} by {2}x{1}".format(*sizes)
        race(bench, name, ["torch"], "precision.linear", *sizes)


def step(bench):
    race(bench, "a GPT's step", ["mt.compile", "torch"], "precision.gpt_step", turn=0.3)


def text(bench):
    race(bench, "32 tokens from SmolLM2-135M", ["torch"], "pretrained.smollm2")


SECTIONS = {"products": products, "step": step, "text": text}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("sections", nargs="*", help=", ".join(SECTIONS))
    parser.add_argument("--peers", default="mt.compile,torch", help="none, or some of %(default)s")
    parser.add_argument("--quick", action="store_true", help="take two turns, for a rough figure")
    options = parser.parse_args()
    if unknown := set(options.sections) - set(SECTIONS):
        parser.error(f"there is no section {', '.join(unknown)}")
    bench = harness.Bench(options.peers.split(","), options.quick)
    try:
        for section in options.sections or SECTIONS:
            SECTIONS[section](bench)
    finally:
        bench.dismiss()
