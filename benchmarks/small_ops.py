"""Everyday ops on 8 to 128 elements, beside PyTorch: python benchmarks/small_ops.py [text ...]

Each is timed in minitensor's spelling and through `minitensor.torch`, and again while autograd
records it. With any text, only the ops that contain it are timed.
"""

import contextlib
import importlib
import statistics
import sys
import timeit

import numpy as np
from harness import Worker, check_agreement

TURNS, TURN_SECONDS = 7, 0.002
PEERS = "torch", "minitensor", "minitensor.torch"

# PyTorch's spelling, and after a bar ours where it differs. The names are those of `operands`.
DIFFERENTIABLE = """
    x[3]
    x[3, 5]
    x[2:6]
    x[:, 3]
    v[:, None]
    x[indices]
    v[indices]
    x[rows, indices]
    x[listed]
    x[mask]
    x.reshape(16, 8)
    x.view(-1) | x.reshape(-1)
    x.flatten()
    v.unsqueeze(0)
    column.squeeze(1)
    x.T
    x.transpose(0, 1)
    x.clone()
    x.double() | x.to(lib.float64)
    lib.stack([v, w, v])
    lib.cat([x, y]) | lib.concat([x, y])
    x.gather(1, labels)
    lib.where(mask, x, y)
    x.masked_fill(mask, 0.0)
    x.clip(-0.5, 0.5)
    lib.maximum(x, y)
    x.softmax(-1)
    x.log_softmax(-1)
    x.sum()
    x.sum(dim=1) | x.sum(axis=1)
    x.mean()
    x + y
    x * v
    x * 0.5
    1 - x
    x / 3
    x ** 2
    -x
    x.exp()
    lib.tanh(x)
    x.relu()
    x @ matrix
"""
OTHERS = """
    x.argmax()
    x.argmax(1)
    x > 0
    x.detach()
    one.item()
    v.tolist()
    x[3] = v
    x[3, 5] = 1.5
    x[indices] = 0.0
    x[mask] = 0.0
    x.add_(y) | x.__iadd__(y)
    lib.zeros(8, 16)
    lib.ones(8)
    lib.zeros_like(x)
    lib.tensor([0.5, 1.0, 1.5, 2.0, 2.5, 3.0, 3.5, 4.0])
    lib.tensor(array)
    lib.from_numpy(array) | lib.asarray(array)
    lib.arange(16)
"""
RANDOM = """
    lib.rand(8, 16)
    lib.randn(16)
    lib.randn(8, 16)
    lib.randint(0, 10, (32,))
    lib.randperm(16)
    lib.multinomial(weights[0], 1)
    lib.multinomial(weights, 1, replacement=True)
"""


def spellings(text):
    rows = [line.strip().split(" | ") for line in text.strip().splitlines()]
    return {row[0]: row[-1] for row in rows}


OURS = spellings(DIFFERENTIABLE) | spellings(OTHERS) | spellings(RANDOM)
CASES = [(op, False) for op in OURS] + [(op, True) for op in spellings(DIFFERENTIABLE)]


def operands(lib, recorded):
    rng = np.random.default_rng(0)
    shapes = {"x": (8, 16), "y": (8, 16), "v": 16, "w": 16, "column": (8, 1), "matrix": (16, 8)}
    floats = {name: rng.standard_normal(shape, np.float32) for name, shape in shapes.items()}
    others = {
        "one": np.float32(1.5),
        "rows": np.arange(8),
        "indices": rng.permutation(8),
        "labels": rng.integers(0, 16, (8, 1)),
        "mask": floats["x"] > 0,
        "weights": rng.random((4, 27), np.float32),
    }
    names = {name: lib.tensor(x, requires_grad=recorded) for name, x in floats.items()}
    names |= {name: lib.tensor(x) for name, x in others.items()}
    return names | {"lib": lib, "array": floats["x"], "listed": [5, 0, 2]}


def prepared(lib, peer, op, recorded):
    """The statement as this peer spells it, and the names that it uses."""
    if peer == "minitensor.torch":
        importlib.import_module(peer).install()
        lib = importlib.import_module("torch")
    return OURS[op] if peer == "minitensor" else op, operands(lib, recorded)


def result(lib, peer, op, recorded):
    """An op's shape, and its values unless they are random. An assignment's are those of `x`."""
    statement, names = prepared(lib, peer, op, recorded)
    exec(f"{statement}; found = x" if " = " in statement else f"found = {statement}", names)
    found = names["found"]
    values = np.asarray(found.detach() if hasattr(found, "detach") else found, float)
    return [*values.shape, *([] if op in spellings(RANDOM) else values.ravel().tolist())]


def seconds(lib, peer, op, recorded):
    statement, names = prepared(lib, peer, op, recorded)
    timer = timeit.Timer(statement, "import gc; gc.enable()", globals=names)
    calls = max(10, round(TURN_SECONDS / (timer.timeit(30) / 30)))
    return timer.timeit(calls) / calls


def measured(workers, case):
    """PyTorch's time and the others' speeds over it, as medians of turns, if the results agree."""
    expected, *results = [worker.ask("call", "small_ops.result", *case) for worker in workers]
    for values in results:
        check_agreement(values, expected)
    turns = [[w.ask("call", "small_ops.seconds", *case) for w in workers] for _ in range(TURNS)]
    rows = [[theirs, *[theirs / time for time in ours]] for theirs, *ours in turns]
    return [statistics.median(column) for column in zip(*rows, strict=True)]


def main(wanted):
    print(f"{'':62}{'PyTorch':>9}{'Speed over that':>20}")
    print(f"{'':62}{'µs':>9}{'native':>10}{'as torch':>10}")
    ratios = []
    with contextlib.ExitStack() as stack:
        workers = [stack.enter_context(contextlib.closing(Worker(peer))) for peer in PEERS]
        for op, recorded in CASES:
            if not wanted or any(text in op for text in wanted):
                theirs, *ours = measured(workers, (op, recorded))
                ratios.append(ours)
                shown = "".join(f"{ratio:10.2f}" for ratio in ours)
                print(f"{op + ', recorded' * recorded:62}{theirs * 1e6:9.2f}{shown}", flush=True)
    for name, summary in ("geometric mean", statistics.geometric_mean), ("worst", min):
        columns = zip(*ratios, strict=True)
        print(f"{name:71}{''.join(f'{summary(column):10.2f}' for column in columns)}")


if __name__ == "__main__":
    main(sys.argv[1:])
