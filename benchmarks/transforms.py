"""What the transforms cost and save. Name some sections, or none for all:

python benchmarks/transforms.py per-sample checkpoint autocast
"""

import argparse
import contextlib
import statistics
import sys
import tracemalloc
from pathlib import Path

import cases
import harness
import workloads

import minitensor as mt

BATCH, TURNS, TURN_SECONDS, AUTOCAST_STEPS = 64, 3, 0.5, 200


def gradients_of_samples(lib, peer, name):
    """A case for a worker. Batch norm is in eval mode, since neither library maps its updates."""
    func = lib.func if peer == "torch" else lib
    call = lib.func.functional_call if peer == "torch" else lib.nn.functional_call
    net = workloads.model(lib, name).eval()
    x, y = map(lib.tensor, workloads.batch(name, BATCH / workloads.WORKLOADS[name].shape[0]))
    weights = {key: p.detach() for key, p in net.named_parameters()}

    def loss(weights, sample, label):
        return lib.nn.functional.cross_entropy(call(net, weights, (sample[None],)), label[None])

    each = func.vmap(func.grad(loss), (None, 0, 0))
    return cases.sampled(lambda: each(weights, x, y)["0.weight"])


def per_sample():
    """Each library in its own process; the results are compared, and then they take turns."""
    with contextlib.ExitStack() as stack:
        workers = [
            stack.enter_context(contextlib.closing(harness.Worker(peer)))
            for peer in ("minitensor", "torch")
        ]
        for name in ("mlp", "cnn"):
            harness.check_agreement(
                *[x.ask("prepare", "transforms.gradients_of_samples", name) for x in workers]
            )
            turns = [
                [statistics.median(x.ask("turn", TURN_SECONDS)) for x in workers]
                for _ in range(TURNS)
            ]
            ours, theirs = map(statistics.median, zip(*turns, strict=True))
            print(
                f"per-sample gradients, {name}: {ours * 1e3:.1f} ms, torch.func "
                f"{theirs * 1e3:.1f} ms, ratio {ours / theirs:.2f}"
            )


def checkpoint():
    """The most that a step allocates, with its gradients, beyond the weights and the batch."""
    net = workloads.gpt(blocks=8, width=128, heads=4)(mt.nn)
    x, y = map(mt.tensor, workloads.batch("gpt"))

    def step(call):
        h = x
        for layer in net:
            h = call(layer, h) if type(layer).__name__ == "Block" else layer(h)
        return mt.autograd.grad(mt.nn.functional.cross_entropy(h, y), list(net.parameters()))

    def measured(call):
        step(call)
        mt.core.memory.release_idle()
        tracemalloc.start()
        try:
            return step(call), tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    (expected, plain), (found, saving) = map(measured, (lambda f, h: f(h), mt.autograd.checkpoint))
    error = max(abs(a - b).max().item() for a, b in zip(found, expected, strict=True))
    print(
        f"checkpoint, 8-block GPT: {saving / 2**20:.1f} MiB against {plain / 2**20:.1f} MiB, "
        f"ratio {saving / plain:.2f}; the gradients differ by at most {error:g}"
    )


def autocast():
    """The held-out loss of the character GPT, from one seed."""
    sys.path.append(str(Path(__file__).parents[1] / "examples"))
    import char_gpt

    losses = []
    for enabled in (False, True):
        with mt.autocast("cpu", enabled=enabled), contextlib.redirect_stdout(None):
            losses.append(char_gpt.main(["--steps", str(AUTOCAST_STEPS), "--sample", "0"]))
    print(
        f"character GPT, {AUTOCAST_STEPS} steps: loss {losses[1]:.4f} under autocast and "
        f"{losses[0]:.4f} in float32, ratio {losses[1] / losses[0]:.4f}"
    )


SECTIONS = {"per-sample": per_sample, "checkpoint": checkpoint, "autocast": autocast}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("sections", nargs="*", help=", ".join(SECTIONS))
    chosen = parser.parse_args().sections or SECTIONS
    if unknown := set(chosen) - set(SECTIONS):
        parser.error(f"there is no section {', '.join(unknown)}")
    for section in chosen:
        SECTIONS[section]()
