"""A user's model, made of containers. Its layers keep their types."""

from collections.abc import Sequence
from typing import Generic, TypeVar, assert_type

import numpy as np

import minitensor as mt
from minitensor import nn


class Tagger(nn.Module):
    scale: mt.Tensor

    def __init__(self) -> None:
        super().__init__()
        self.blocks = nn.ModuleList(nn.Linear(4, 4) for _ in range(2))
        self.lstm = nn.LSTM(4, 4)
        self.heads = nn.ModuleDict({"tag": nn.Linear(4, 2)})
        self.register_buffer("scale", mt.ones(4))

    def forward(self, x: mt.Tensor) -> mt.Tensor:
        for block in self.blocks:
            x = assert_type(block(x), mt.Tensor)
        x, (h, _) = self.lstm(x * self.scale)
        packed, _ = self.lstm(nn.utils.rnn.pack_sequence([x]))
        assert_type(packed, nn.utils.rnn.PackedSequence)
        return self.heads["tag"](x + assert_type(h, mt.Tensor))


tagger = assert_type(Tagger().float(), Tagger)
assert_type(tagger.blocks[:1][0], nn.Linear)
assert_type(tagger.heads["tag"].out_features, int)
assert_type(nn.init.zeros_(tagger.blocks[0].weight), mt.Tensor)
assert_type(nn.ParameterList([nn.Parameter(mt.ones(1))])[0], nn.Parameter)
assert_type(nn.ModuleList().append(nn.ReLU())[0], nn.Module)
assert tagger(mt.ones(3, 4)).shape == (3, 2)


def members(model: nn.Sequential, x: mt.Tensor) -> list[nn.Module]:
    layer = model[0]
    assert_type(layer(x), mt.Tensor)
    for member in model:
        assert_type(member(x), mt.Tensor)
    if isinstance(layer, nn.Linear):
        assert_type(layer.in_features, int)
    layer = nn.LSTM(2, 2)  # it is a Module like any other
    layers = [model[1], model[2]]
    return layers


T = TypeVar("T")


class Registered(type): ...


class Holder(Generic[T], nn.Module, metaclass=Registered):
    def forward(self, value: T) -> T:
        return value


assert_type(Holder[int]()(1), int)


def from_numpy(x: mt.Tensor, n: np.int64) -> int | Sequence[int]:
    shape: mt.ShapeLike = (n, 1)
    dtype: mt.DTypeLike = np.dtype("float32")
    device: mt.DeviceLike = mt.Device(mt.Device("cpu"))
    x.reshape(n).reshape(n, n).reshape(shape).permute(n, n).sum(n).astype(np.float32).to(np.bool_)
    mt.zeros(n, 2, dtype=np.float32).to(device, dtype)
    nn.Conv2d(1, 1, n, dtype=np.float64)
    return nn.MaxPool2d(n).kernel_size


def shapes_only(x: mt.Tensor) -> None:
    assert_type(nn.MaxPool2d(2)(nn.Conv2d(1, 1, 3, padding="same")(x)), mt.Tensor)
    assert_type(nn.MultiheadAttention(4, 2)(x, x, x), tuple[mt.Tensor, mt.Tensor | None])
