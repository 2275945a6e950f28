"""The layers whose arguments, attributes or meaning differ from the native ones."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from minitensor import nn
from minitensor.core.tensor import Tensor
from minitensor.nn import cells, convolution, recurrent
from minitensor.torch.door.classes import add_member
from minitensor.torch.door.signatures import NATIVE_KEYWORDS, accepted, adapt
from minitensor.torch.nn import functional

__all__ = [
    "Dropout2d",
    "LogSoftmax",
    "RNNBase",
    "RNNCellBase",
    "Softmax",
    "Softmin",
    "UpsamplingBilinear2d",
    "UpsamplingNearest2d",
]

RNNBase, RNNCellBase = recurrent._Stack, cells._Cell


class _AlongDim(nn.Module):
    def __init__(self, dim: int | None = None) -> None:
        self.dim = dim

    def extra_repr(self) -> str:
        return f"dim={self.dim}"


class Softmax(_AlongDim):
    """Softmax, along an axis that depends on the input's rank if none is given."""

    def forward(self, input: Tensor) -> Any:
        return functional.softmax(input, self.dim)


class LogSoftmax(_AlongDim):
    """The logarithm of `Softmax`."""

    def forward(self, input: Tensor) -> Any:
        return functional.log_softmax(input, self.dim)


class Softmin(_AlongDim):
    """`Softmax` of the negated input."""

    def forward(self, input: Tensor) -> Any:
        return functional.softmin(input, self.dim)


class Dropout2d(nn.Dropout2d):
    """Drops whole channels of an input of any rank."""

    def forward(self, input: Tensor) -> Any:
        return functional.dropout2d(input, self.p, self.training, self.inplace)


class UpsamplingNearest2d(nn.Upsample):
    """`Upsample` in mode "nearest"."""

    def __init__(self, size: Any = None, scale_factor: Any = None) -> None:
        super().__init__(size, scale_factor, "nearest")


class UpsamplingBilinear2d(nn.Upsample):
    """`Upsample` in mode "bilinear", with the corners aligned."""

    def __init__(self, size: Any = None, scale_factor: Any = None) -> None:
        super().__init__(size, scale_factor, "bilinear", True)


def _alias(name: str) -> property:
    return property(lambda self: getattr(self, name), lambda self, x: setattr(self, name, x))


def _weight_names(rnn: Any) -> list[list[str]]:
    ends = [end for layer in range(rnn.num_layers) for end in rnn._suffixes(layer)]
    return [[name for name in rnn._parameters if name.endswith(end)] for end in ends]


def _mode(rnn: Any) -> str:
    if isinstance(rnn, nn.RNN):
        return f"RNN_{rnn.nonlinearity.upper()}"
    return "LSTM" if isinstance(rnn, nn.LSTM) else "GRU"


class _Derived:
    """An attribute that is worked out from the others, unless the program has set it."""

    def __init__(self, read: Callable[[Any], Any]) -> None:
        self.read = read

    def __get__(self, module: Any, cls: type | None = None) -> Any:
        return self if module is None else self.read(module)


# What PyTorch's layers have and ours work out. Programs read these, and so does PyTorch itself
# when it opens a pickled model.
DERIVED: dict[type, dict[str, Callable[[Any], Any]]] = {
    convolution._Convolution: {
        "transposed": lambda conv: False,
        "output_padding": lambda conv: (0,) * len(conv.kernel_size),
        "_reversed_padding_repeated_twice": convolution._Convolution._pads,
    },
    convolution.Transposed: {"transposed": lambda conv: True},
    recurrent._Stack: {
        "mode": _mode,
        "_all_weights": _weight_names,
        "_flat_weights_names": lambda rnn: [x for names in _weight_names(rnn) for x in names],
        "_flat_weights": lambda rnn: list(rnn._parameters.values()),
        "all_weights": lambda rnn: [[getattr(rnn, x) for x in xs] for xs in _weight_names(rnn)],
    },
    nn.MultiheadAttention: {"_qkv_same_embed_dim": lambda layer: layer.in_proj_weight is not None},
    nn.TransformerEncoderLayer: {"activation_relu_or_gelu": lambda layer: 0},
}
RENAMED: dict[type, tuple[str, ...]] = {
    nn.GLU: ("dim",),
    nn.CosineSimilarity: ("dim",),
    nn.Unflatten: ("dim",),
    nn.Flatten: ("start_dim", "end_dim"),
    nn.PairwiseDistance: ("keepdim",),
}

for _cls, _readers in DERIVED.items():
    for _name, _read in _readers.items():
        add_member(_cls, _name, _Derived(_read))
for _cls, _names in RENAMED.items():
    adapt(_cls, "__init__")
    for _name in _names:
        add_member(_cls, _name, _alias(NATIVE_KEYWORDS[_name]))
for (_, _name), _later in functional.LOSSES.items():
    adapt(getattr(nn, _name), "__init__", _later, convert=functional.old_reduction)
for _cls in (nn.Embedding, nn.EmbeddingBag):
    adapt(_cls, "__init__", ignored="sparse")  # a dense gradient has the same values
add_member(recurrent._Stack, "flatten_parameters", accepted)


def _broadcast_in(cls: Any) -> None:
    forward = cls.forward

    def broadcasting(self: Any, input: Tensor, target: Tensor) -> Any:
        return forward(self, *functional.alike(input, target))

    add_member(cls, "forward", broadcasting, shared=True)


for _cls in (nn.MSELoss, nn.L1Loss, nn.SmoothL1Loss, nn.HuberLoss):
    _broadcast_in(_cls)
