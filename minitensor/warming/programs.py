"""Small, typical programs. Whichever kernels they run are the usual ones.

Their tensors are just large enough to get compiled kernels. Those that take longest come first, and
neighbours have little in common, since they run at the same time.
"""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable
from typing import Any

import minitensor as mt
from minitensor import nn, optim
from minitensor.nn import functional as F


def _matrix(rows: int = 64, columns: int = 300) -> mt.Tensor:
    return mt.ones(rows, columns, requires_grad=True)


def _backward(y: mt.Tensor) -> None:
    y.backward(mt.ones_like(y))


def _classify(model: nn.Module, x: mt.Tensor) -> None:
    """A step of training, and an evaluation."""
    scores = model(x).flatten(0, -2)
    labels = mt.zeros(len(scores), dtype=mt.int64)
    F.cross_entropy(scores, labels).backward()
    with mt.no_grad():
        (model.eval()(x).flatten(0, -2).argmax(1) == labels).sum()


def mlp() -> None:
    """linear layers and the common losses"""
    model = nn.Sequential(nn.Linear(300, 128), nn.ReLU(), nn.Dropout(0.1), nn.Linear(128, 20))
    x = _matrix()
    for batch in (x, x[:1]):
        _classify(model.train(), batch)
    for loss in (F.mse_loss, F.l1_loss, F.binary_cross_entropy_with_logits):
        loss(x, x.detach()).backward()


def arithmetic() -> None:
    """operators, comparisons and casts"""
    x = _matrix()
    for other in (_matrix(), 2.0, x[:, :1]):
        for operate in (operator.add, operator.sub, operator.mul, operator.truediv):
            _backward(operate(x, other))
    for y in (-x, x**2, 1 - x, 1 / x, x.T.contiguous(), mt.where(x > 0, x, 0.0), x.clip(0, 1)):
        _backward(y)
    for values in (x < 0, x == 0, x.astype(mt.float64), x.astype(mt.uint8), x.astype(mt.int64)):
        values.astype(x.dtype)


def cnn() -> None:
    """convolution, batch norm and pooling"""
    model = nn.Sequential(
        nn.Conv2d(3, 16, 3, padding=1), nn.BatchNorm2d(16), nn.ReLU(), nn.MaxPool2d(2),
        nn.Conv2d(16, 32, 3, padding=1), nn.AvgPool2d(2), nn.Conv2d(32, 64, 3, 2, bias=False),
        nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(64, 20),
    )  # fmt: skip
    _classify(model, mt.ones(64, 3, 28, 28))


def transformer() -> None:
    """embeddings, attention and layer norm"""
    block = nn.TransformerEncoderLayer(64, 4, 128, activation="gelu", batch_first=True)
    model = nn.Sequential(nn.Embedding(96, 64), block, nn.Linear(64, 96))
    _classify(model, mt.zeros(16, 64, dtype=mt.int64))


def reductions() -> None:
    """sums, means, extremes and softmax"""
    functions: list[Any] = [mt.sum, mt.mean, mt.max, mt.std]
    for x in (_matrix(), _matrix(600, 300)):
        for axis in (None, 0, 1):
            for reduce in functions:
                _backward(reduce(x, axis))
    for y in (F.softmax(x, 1), F.log_softmax(x, 1)):
        _backward(y)


def recurrent() -> None:
    """LSTM, GRU and RNN"""
    for layer in (nn.LSTM, nn.GRU, nn.RNN):
        _backward(layer(32, 64)(mt.ones(8, 32, 32, requires_grad=True))[0])


def functions() -> None:
    """activations, exp, log and their kin"""
    for function in (mt.exp, mt.log, mt.sqrt, mt.abs, mt.tanh, mt.sigmoid, F.silu, F.leaky_relu):
        _backward(function(_matrix()))


def optimizers() -> None:
    """SGD, Adam, AdamW, RMSprop and clipping"""
    momentum = functools.partial(optim.SGD, momentum=0.9)
    kinds: list[Any] = [optim.SGD, momentum, optim.Adam, optim.AdamW, optim.RMSprop]
    for kind in kinds:
        parameter = _matrix()
        optimizer = kind([parameter], lr=0.1)
        for _ in range(2):  # the first may only start its state
            parameter.grad = mt.ones_like(parameter)
            nn.utils.clip_grad_norm_([parameter], 1.0)
            optimizer.step()


def random() -> None:
    """random numbers"""
    for shape in ((8,), (64, 300)):  # short rows and long ones have different loops
        mt.rand(shape)
        mt.rand(shape, dtype=mt.float64)
        mt.randn(shape)
        mt.randint(0, 10, shape)
    mt.randperm(2000)
    mt.multinomial(mt.ones(64, 300), 1)


def indexing() -> None:
    """gathering, masks and joins"""
    x, index = _matrix(), mt.zeros(64, dtype=mt.int64)
    joined = mt.concat([x, x]), mt.stack([x, x])
    for y in (x[index], x[mt.arange(64), index], x[:, :100], x.masked_fill(x > 0, 0.0), *joined):
        _backward(y)


PROGRAMS: dict[str, Callable[[], None]] = {
    x.__name__: x
    for x in (
        mlp, arithmetic, cnn, transformer, reductions, recurrent, functions, optimizers, random,
        indexing,
    )
}  # fmt: skip
