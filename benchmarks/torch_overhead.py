"""What `python -m minitensor.torch` adds to a training step: python benchmarks/torch_overhead.py

Each model is written in both spellings. A process for each takes turns, once their losses agree.
"""

import json
import statistics
import subprocess
import sys
import time

import numpy as np

import minitensor as mt

TURNS, TURN_SECONDS = 15, 0.1


def models(lib, is_torch):
    """For each name: a model, the shape of a batch, and the number of its labels."""
    nn, functional = lib.nn, lib.nn.functional

    class Block(nn.Module):
        def __init__(self, width, heads):
            super().__init__()
            self.heads, self.norm = heads, nn.LayerNorm(width)
            self.qkv, self.out = nn.Linear(width, 3 * width), nn.Linear(width, width)

        def forward(self, x):
            if is_torch:
                b, t, c = x.size()
                parts = self.qkv(self.norm(x)).split(c, dim=2)
                q, k, v = (part.view(b, t, self.heads, -1).transpose(1, 2) for part in parts)
            else:
                b, t, c = x.shape
                parts = self.qkv(self.norm(x)).split(c, axis=2)
                q, k, v = (part.reshape(b, t, self.heads, -1).transpose(1, 2) for part in parts)
            y = functional.scaled_dot_product_attention(q, k, v, is_causal=True)
            y = y.transpose(1, 2).contiguous()
            return x + self.out(y.view(b, t, c) if is_torch else y.reshape(b, t, c))

    def mlp(inputs, width):
        layers = nn.Linear(inputs, width), nn.ReLU(), nn.Linear(width, width), nn.ReLU()
        return nn.Sequential(*layers, nn.Linear(width, 10))

    convolutions = nn.Conv2d(1, 16, 3), nn.ReLU(), nn.MaxPool2d(2), nn.Conv2d(16, 32, 3), nn.ReLU()
    return {
        "tiny mlp": (mlp(16, 32), (16, 16)),
        "mlp": (mlp(784, 256), (128, 784)),
        "cnn": (nn.Sequential(*convolutions, nn.Flatten(), nn.Linear(3872, 10)), (32, 1, 28, 28)),
        "attention": (
            nn.Sequential(Block(128, 4), Block(128, 4), nn.Flatten(), nn.Linear(64 * 128, 10)),
            (12, 64, 128),
        ),
    }


def step_of(lib, model, shape):
    rng = np.random.default_rng(0)
    x = lib.tensor(rng.standard_normal(shape, np.float32))
    y = lib.tensor(rng.integers(0, 10, shape[0]))
    optimizer = lib.optim.AdamW(model.parameters(), lr=1e-5)

    def step():
        optimizer.zero_grad()
        loss = lib.nn.functional.cross_entropy(model(x), y)
        loss.backward()
        optimizer.step()
        return loss.item()

    return step


def serve(is_torch):
    """Reply first with each model's loss, and then to each name with the time of its step."""
    lib = __import__("torch") if is_torch else mt
    lib.manual_seed(0)
    steps = {name: step_of(lib, *case) for name, case in models(lib, is_torch).items()}
    print(json.dumps({name: [f(), f()][1] for name, f in steps.items()}), flush=True)
    for line in sys.stdin:
        step, stamps = steps[line.strip()], [time.perf_counter()]
        while stamps[-1] - stamps[0] < TURN_SECONDS:
            step()
            stamps.append(time.perf_counter())
        print(np.median(np.diff(stamps)), flush=True)


def main():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    commands = [__file__, "native"], ["-m", "minitensor.torch", __file__, "torch"]
    with (
        subprocess.Popen([sys.executable, *commands[0]], **pipes) as native,
        subprocess.Popen([sys.executable, *commands[1]], **pipes) as door,
    ):
        losses = [json.loads(worker.stdout.readline()) for worker in (native, door)]
        np.testing.assert_allclose(*[list(each.values()) for each in losses], rtol=1e-6)

        def turn(worker, name):
            print(name, file=worker.stdin, flush=True)
            return float(worker.stdout.readline())

        for name in losses[0]:
            turns = [(turn(native, name), turn(door, name)) for _ in range(TURNS)]
            ratio = statistics.median(second / first for first, second in turns)
            own = statistics.median(first for first, _ in turns)
            print(f"{name:10} native {own * 1e3:7.3f} ms, as PyTorch {ratio:.3f} times that")


if __name__ == "__main__":
    serve(sys.argv[1] == "torch") if sys.argv[1:] else main()
