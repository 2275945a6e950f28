"""Recurrent layers beside PyTorch's, from one short sequence to large batches and wide states.

python benchmarks/recurrent.py [part of a row's name...]
"""

import statistics
import sys

import cases
import numpy as np
from harness import Bench

# By name: the layer, its batch, steps, input size and hidden size, and its options.
LAYERS = {
    "LSTM 8, one sequence": ("LSTM", 1, 100, 8, 8, {}),
    "LSTM 128, one sequence": ("LSTM", 1, 100, 32, 128, {}),
    "LSTM 1024, one sequence": ("LSTM", 1, 30, 64, 1024, {}),
    "LSTM 256, one step": ("LSTM", 1, 1, 64, 256, {}),
    "LSTM 20, batch 32": ("LSTM", 32, 50, 10, 20, {}),
    "LSTM 32, batch 512": ("LSTM", 512, 20, 16, 32, {}),
    "LSTM 128, batch 64": ("LSTM", 64, 30, 64, 128, {}),
    "LSTM 512, batch 16": ("LSTM", 16, 20, 128, 512, {}),
    "LSTM 384, batch 48, two ways": ("LSTM", 48, 10, 128, 384, {"bidirectional": True}),
    "LSTM 128, batch 32, packed": ("LSTM", 32, 64, 64, 128, {}),
    "LSTM 512, batch 16, projected": ("LSTM", 16, 20, 64, 512, {"proj_size": 128}),
    "GRU 64, one sequence": ("GRU", 1, 100, 32, 64, {}),
    "GRU 256, batch 128": ("GRU", 128, 10, 64, 256, {}),
    "RNN 128, batch 32": ("RNN", 32, 50, 32, 128, {}),
}


def case(lib, peer, name, trains):
    kind, batch, steps, features, hidden, options = LAYERS[name]
    layer = getattr(lib.nn, kind)(features, hidden, **options)
    with lib.no_grad():
        for seed, weight in enumerate(layer.parameters()):
            weight.copy_((cases.random(lib, tuple(weight.shape), seed) - 0.5) / hidden**0.5)
    x, lengths = cases.random(lib, (steps, batch, features)), np.linspace(steps, 1, batch)
    lengths = lengths.astype(int).tolist()

    def forward():
        if "packed" in name:
            return layer(lib.nn.utils.rnn.pack_padded_sequence(x, lengths))[0].data
        return layer(x)[0]

    seed = cases.random(lib, tuple(forward().shape)) - 0.5

    def both_ways():
        layer.zero_grad()
        forward().backward(seed)
        return layer.weight_hh_l0.grad

    return cases.sampled(both_ways if trains else lib.no_grad()(forward))


def main(words):
    bench, found = Bench(["torch"], quick=False), []
    print("| ms (speed over PyTorch) | Forward and backward | Forward |\n|---|---|---|")
    try:
        for name in [x for x in LAYERS if not words or any(word in x for word in words)]:
            cells = []
            for trains in (True, False):
                entries = bench.alike(["torch"], "recurrent.case", name, trains)
                row = bench.race(str(trains), name, entries, turn=0.02, turns=3)
                found.append(row["torch"] / row["minitensor"])
                cells.append(f"{row['minitensor'] * 1e3:.3g} ({found[-1]:.2f})")
            print(f"| {name} | {' | '.join(cells)} |", flush=True)
    finally:
        bench.dismiss()
    print(f"Geometric mean {statistics.geometric_mean(found):.2f}, worst {min(found):.2f}")


if __name__ == "__main__":
    main(sys.argv[1:])
