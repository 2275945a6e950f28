"""The training workloads, each written once for minitensor and PyTorch.

`lib` is either of those modules, and both get the same inputs and starting weights. To profile:

    step = workloads.eager_step(minitensor, "cnn")
    step()
"""

import itertools
import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

TOKENS = 96


def mlp(*widths):
    def build(nn):
        layers = [(nn.Linear(n, m), nn.ReLU()) for n, m in itertools.pairwise(widths)]
        return nn.Sequential(*list(itertools.chain(*layers))[:-1])

    return build


def normed(nn, convolution):
    return convolution, nn.BatchNorm2d(convolution.out_channels), nn.ReLU()


def pooled_head(nn, channels, classes):
    return nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(channels, classes)


def cnn(nn):
    return nn.Sequential(
        *normed(nn, nn.Conv2d(1, 32, 3, padding=1)),
        nn.MaxPool2d(2),
        *normed(nn, nn.Conv2d(32, 64, 3, padding=1)),
        nn.MaxPool2d(2),
        nn.Flatten(),
        nn.Linear(64 * 7 * 7, 10),
    )


def strided_cnn(nn):
    return nn.Sequential(
        *normed(nn, nn.Conv2d(3, 24, 5, stride=2, padding=2)),
        *normed(nn, nn.Conv2d(24, 40, 3, stride=2, padding=1)),
        *normed(nn, nn.Conv2d(40, 72, 3, stride=2)),
        *pooled_head(nn, 72, 17),
    )


def separable_cnn(nn):
    def separable(n, m, stride):
        depthwise = nn.Conv2d(n, n, 3, stride, padding=1, groups=n, bias=False)
        return *normed(nn, depthwise), *normed(nn, nn.Conv2d(n, m, 1, bias=False))

    return nn.Sequential(
        *normed(nn, nn.Conv2d(3, 32, 3, stride=2, padding=1, bias=False)),
        *separable(32, 64, stride=1),
        *separable(64, 96, stride=2),
        *separable(96, 96, stride=1),
        *pooled_head(nn, 96, 10),
    )


def resnet18(nn):
    class Residual(nn.Module):
        def __init__(self, n, m, stride):
            super().__init__()
            self.main = nn.Sequential(
                *normed(nn, nn.Conv2d(n, m, 3, stride, padding=1, bias=False)),
                nn.Conv2d(m, m, 3, padding=1, bias=False),
                nn.BatchNorm2d(m),
            )
            narrowing = nn.Conv2d(n, m, 1, stride, bias=False), nn.BatchNorm2d(m)
            self.shortcut = nn.Sequential(*narrowing if stride > 1 else ())

        def forward(self, x):
            return nn.functional.relu(self.main(x) + self.shortcut(x))

    widths = 64, 64, 64, 128, 128, 256, 256, 512, 512
    return nn.Sequential(
        *normed(nn, nn.Conv2d(3, 64, 7, stride=2, padding=3, bias=False)),
        nn.MaxPool2d(3, stride=2, padding=1),
        *(Residual(n, m, stride=m // n) for n, m in itertools.pairwise(widths)),
        *pooled_head(nn, 512, 10),
    )


def along_sequences(nn, layers, averaged):
    """The outputs of some recurrent layers, or with `averaged` their mean over time."""

    class Recurrent(nn.Module):
        def __init__(self):
            super().__init__()
            self.layers, self.averaged = layers, averaged

        def forward(self, x):
            out, _ = self.layers(x)
            return out.mean(1) if averaged else out

    return Recurrent()


def lstm(nn):
    layers = nn.LSTM(32, 64, num_layers=2, batch_first=True, bidirectional=True)
    return nn.Sequential(along_sequences(nn, layers, averaged=True), nn.Linear(128, 10))


def gru(nn):
    return nn.Sequential(
        nn.Embedding(TOKENS, 96),
        along_sequences(nn, nn.GRU(96, 256, batch_first=True), averaged=False),
        nn.Linear(256, TOKENS),
        nn.Flatten(0, 1),
    )


def gpt(blocks, width, heads):
    def build(nn):
        class Block(nn.Module):
            def __init__(self):
                super().__init__()
                self.heads = heads
                self.qkv = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 3 * width))
                self.out = nn.Linear(width, width)
                self.mlp = nn.Sequential(
                    nn.LayerNorm(width),
                    nn.Linear(width, 4 * width),
                    nn.GELU(),
                    nn.Linear(4 * width, width),
                )

            def forward(self, x):
                batch, length, _ = x.shape
                q, k, v = (
                    part.reshape(batch, length, heads, -1).transpose(1, 2)
                    for part in self.qkv(x).chunk(3, 2)
                )
                mixed = nn.functional.scaled_dot_product_attention(q, k, v, is_causal=True)
                x = x + self.out(mixed.transpose(1, 2).reshape(batch, length, width))
                return x + self.mlp(x)

        return nn.Sequential(
            nn.Embedding(TOKENS, width),
            *(Block() for _ in range(blocks)),
            nn.LayerNorm(width),
            nn.Linear(width, TOKENS),
            nn.Flatten(0, 1),
        )

    return build


class Workload(NamedTuple):
    build: Callable
    shape: tuple[int, ...]  # of a batch
    classes: int
    tokens: bool = False  # whether the inputs are ids, each with a label of its own


WORKLOADS = {
    "tiny-mlp": Workload(mlp(64, 32, 10), (32, 64), 10),
    "mlp": Workload(mlp(784, 512, 256, 10), (128, 784), 10),
    "cnn": Workload(cnn, (64, 1, 28, 28), 10),
    "gpt": Workload(gpt(blocks=4, width=128, heads=4), (12, 64), TOKENS, tokens=True),
    "odd-mlp": Workload(mlp(517, 389, 203, 67, 11), (97, 517), 11),
    "strided-cnn": Workload(strided_cnn, (27, 3, 67, 45), 17),
    "separable-cnn": Workload(separable_cnn, (16, 3, 56, 56), 10),
    "long-gpt": Workload(gpt(blocks=2, width=96, heads=3), (2, 1021), TOKENS, tokens=True),
    "lstm": Workload(lstm, (16, 40, 32), 10),
    "gru": Workload(gru, (20, 50), TOKENS, tokens=True),
    "resnet18": Workload(resnet18, (8, 3, 64, 64), 10),
}
MAIN = ("tiny-mlp", "mlp", "cnn", "gpt")  # those for which more is measured than a step's time


def batch(name, batch_factor=1, seed=0):
    """Inputs and labels, as NumPy arrays."""
    _, (rows, *rest), classes, tokens = WORKLOADS[name]
    shape, rng = (max(1, round(rows * batch_factor)), *rest), np.random.default_rng(seed)
    if tokens:
        return rng.integers(0, classes, shape), rng.integers(0, classes, math.prod(shape))
    return rng.standard_normal(shape, np.float32), rng.integers(0, classes, shape[0])


def model(lib, name):
    """The model, with weights that do not depend on the library's random numbers."""
    built, rng = WORKLOADS[name].build(lib.nn), np.random.default_rng(1)
    with lib.no_grad():
        for path, parameter in sorted(built.named_parameters()):
            shape = tuple(parameter.shape)
            if len(shape) > 1 or "bias" in path:  # a norm's weight starts at 1
                bound = np.float32(math.prod(shape[1:] or shape) ** -0.5)
                parameter.copy_(lib.asarray((2 * rng.random(shape, np.float32) - 1) * bound))
    return built


def training_step(lib, net, wrap_loss=lambda function: function):
    """`step(x, y)`, which trains `net` on one batch and returns the loss."""
    fused = {"fused": True} if lib.__name__ == "torch" else {}
    optimizer = lib.optim.AdamW(net.parameters(), **fused)
    cross_entropy = lib.nn.functional.cross_entropy
    loss_of = wrap_loss(lambda x, y: cross_entropy(net(x), y))

    def step(x, y):
        optimizer.zero_grad()
        loss = loss_of(x, y)
        loss.backward()
        optimizer.step()
        return loss

    return step


def eager_step(lib, name, batch_factor=1, device="cpu"):
    """A function of no arguments that takes one step, always on the same batch."""
    step = training_step(lib, model(lib, name).to(device))
    x, y = (lib.tensor(array, device=device) for array in batch(name, batch_factor))
    return lambda: step(x, y)


def operations(lib, name):
    """The floating-point operations in a step's matmuls and convolutions.

    Each product has two more in the backward pass, but the model's input needs no gradient. Of
    causal attention, only the half that is not masked counts.
    """
    total, x = 0, lib.tensor(batch(name)[0])
    for layer in model(lib, name).children():
        kind, out = type(layer).__name__, layer(x)
        products, values = 2 + x.requires_grad, math.prod(out.shape)
        if kind in ("Linear", "Conv2d"):
            total += products * values * math.prod(layer.weight.shape[1:])
        elif kind == "Block":
            _, length, width = out.shape
            total += products * values * (12 * width + length + 1)
        elif kind == "Residual":  # whose convolutions all have results of one shape
            filters = [w for w in layer.parameters() if w.ndim == 4]
            total += products * values * sum(math.prod(w.shape[1:]) for w in filters)
        elif kind == "Recurrent":  # where each matrix meets each step of each sequence
            for path, w in layer.named_parameters():
                uses = (products if "ih_l0" in path else 3) * (w.ndim == 2)
                total += uses * math.prod(x.shape[:2]) * math.prod(w.shape)
        x = out
    return 2 * total
