"""Training on clips that each have another length, so that no plan or block is ever met again.

python benchmarks/clips.py
"""

import contextlib
import time

import numpy as np
import workloads
from harness import Worker
from probes import resident

STEPS, BATCH, LENGTHS = 200, 4, (32_000, 160_000)
TURN = 20  # steps

_state = {}


def start(lib, peer):
    """Take two steps on short clips, so that compiling is neither timed nor counted as memory."""
    nn = lib.nn
    net = nn.Sequential(
        *(nn.Conv1d(1, 16, 80, stride=4), nn.ReLU(), nn.MaxPool1d(4)),
        *(nn.Conv1d(16, 32, 3), nn.ReLU(), nn.AvgPool1d(4)),
        *(nn.Conv1d(32, 32, 3), nn.ReLU(), nn.AdaptiveAvgPool1d(8)),
        *(nn.Flatten(), nn.Linear(32 * 8, 10)),
    )
    step, rng = workloads.training_step(lib, net), np.random.default_rng(0)
    sound, labels = rng.standard_normal((BATCH, 1, LENGTHS[1]), np.float32), np.arange(BATCH)
    _state["step"] = lambda n: step(lib.tensor(sound[..., :n]), lib.tensor(labels))
    for length in (LENGTHS[0] - 1, LENGTHS[0] - 2):
        _state["step"](length)
    return resident()


def train(lib, peer, lengths):
    begun = time.perf_counter()
    for length in lengths:
        _state["step"](length)
    return time.perf_counter() - begun, resident()


if __name__ == "__main__":
    lengths = np.random.default_rng(0).integers(*LENGTHS, STEPS).tolist()
    with contextlib.ExitStack() as stack:
        workers = {
            x: stack.enter_context(contextlib.closing(Worker(x))) for x in ("minitensor", "torch")
        }
        before = {peer: worker.ask("call", "clips.start") for peer, worker in workers.items()}
        turns = [
            {
                x: worker.ask("call", "clips.train", lengths[i : i + TURN])
                for x, worker in workers.items()
            }
            for i in range(0, STEPS, TURN)
        ]
    for peer in workers:
        seconds, most = sum(x[peer][0] for x in turns), max(x[peer][1] for x in turns)
        added = (most - before[peer]) / 1e6
        print(f"{peer:12}{seconds:6.2f} s for {STEPS} steps, adding {added:.0f} MB")
