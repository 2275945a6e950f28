"""Layers, losses and the Module that holds them. Names and defaults follow PyTorch's."""

from typing import TYPE_CHECKING

from minitensor.core.deferred import defer

if TYPE_CHECKING:
    from minitensor.nn import functional, init, utils
    from minitensor.nn.activations import (
        CELU,
        ELU,
        GELU,
        GLU,
        SELU,
        Hardsigmoid,
        Hardswish,
        Hardtanh,
        LeakyReLU,
        LogSigmoid,
        LogSoftmax,
        Mish,
        PReLU,
        ReLU,
        ReLU6,
        Sigmoid,
        SiLU,
        Softmax,
        Softplus,
        Softsign,
        Tanh,
    )
    from minitensor.nn.attention import MultiheadAttention
    from minitensor.nn.cells import GRUCell, LSTMCell, RNNCell
    from minitensor.nn.containers import (
        ModuleDict,
        ModuleList,
        ParameterDict,
        ParameterList,
        Sequential,
    )
    from minitensor.nn.convolution import Conv1d, Conv2d, ConvTranspose1d, ConvTranspose2d
    from minitensor.nn.dropout import Dropout, Dropout1d, Dropout2d
    from minitensor.nn.embedding import Embedding
    from minitensor.nn.linear import Linear
    from minitensor.nn.losses import (
        BCELoss,
        BCEWithLogitsLoss,
        CrossEntropyLoss,
        HuberLoss,
        KLDivLoss,
        L1Loss,
        MSELoss,
        NLLLoss,
        SmoothL1Loss,
    )
    from minitensor.nn.module import Module
    from minitensor.nn.normalization import BatchNorm1d, BatchNorm2d, GroupNorm, LayerNorm, RMSNorm
    from minitensor.nn.overview import summary
    from minitensor.nn.parameter import Parameter
    from minitensor.nn.pooling import (
        AdaptiveAvgPool1d,
        AdaptiveAvgPool2d,
        AvgPool1d,
        AvgPool2d,
        MaxPool1d,
        MaxPool2d,
    )
    from minitensor.nn.recurrent import GRU, LSTM, RNN
    from minitensor.nn.shaping import Flatten, Identity, Unflatten, Upsample
    from minitensor.nn.stateless import functional_call
    from minitensor.nn.transformer import TransformerEncoder, TransformerEncoderLayer

__all__ = [
    "CELU",
    "ELU",
    "GELU",
    "GLU",
    "GRU",
    "LSTM",
    "RNN",
    "SELU",
    "AdaptiveAvgPool1d",
    "AdaptiveAvgPool2d",
    "AvgPool1d",
    "AvgPool2d",
    "BCELoss",
    "BCEWithLogitsLoss",
    "BatchNorm1d",
    "BatchNorm2d",
    "Conv1d",
    "Conv2d",
    "ConvTranspose1d",
    "ConvTranspose2d",
    "CrossEntropyLoss",
    "Dropout",
    "Dropout1d",
    "Dropout2d",
    "Embedding",
    "Flatten",
    "GRUCell",
    "GroupNorm",
    "Hardsigmoid",
    "Hardswish",
    "Hardtanh",
    "HuberLoss",
    "Identity",
    "KLDivLoss",
    "L1Loss",
    "LSTMCell",
    "LayerNorm",
    "LeakyReLU",
    "Linear",
    "LogSigmoid",
    "LogSoftmax",
    "MSELoss",
    "MaxPool1d",
    "MaxPool2d",
    "Mish",
    "Module",
    "ModuleDict",
    "ModuleList",
    "MultiheadAttention",
    "NLLLoss",
    "PReLU",
    "Parameter",
    "ParameterDict",
    "ParameterList",
    "RMSNorm",
    "RNNCell",
    "ReLU",
    "ReLU6",
    "Sequential",
    "SiLU",
    "Sigmoid",
    "SmoothL1Loss",
    "Softmax",
    "Softplus",
    "Softsign",
    "Tanh",
    "TransformerEncoder",
    "TransformerEncoderLayer",
    "Unflatten",
    "Upsample",
    "functional",
    "functional_call",
    "init",
    "summary",
    "utils",
]

_MODULES = """
    activations attention cells containers convolution dropout embedding linear losses module
    normalization overview parameter pooling recurrent shaping stateless transformer
"""
defer(globals(), *_MODULES.split(), namespaces=("functional", "init", "utils"))
