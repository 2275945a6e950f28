"""The layers and losses that are made of other ops follow the CPU, and never meet the host.

Nearly all of this is compiling, so CI leaves it out. `make gpu-check` runs it.
"""

import copy
from functools import partial

import pytest
from support import assert_close

import minitensor as mt
from minitensor import nn
from minitensor.machinery.cuda.runtime import driver_of

ROWS, STEPS, IMAGES = (partial(mt.randn, shape) for shape in [(5, 4), (3, 2, 4), (2, 4, 6, 6)])
CHANCES, WEIGHTS = partial(mt.rand, 5, 4), mt.tensor([0.5, 1.0, 2.0, 0.25])
ACTIVATIONS = """CELU ELU GELU GLU SELU Hardsigmoid Hardswish Hardtanh LeakyReLU LogSigmoid Mish
    PReLU ReLU6 SiLU Sigmoid Softplus Softsign Tanh"""


def labels(*shape):
    return partial(mt.randint, 0, 4, shape)


def mask(*shape):
    return lambda: mt.rand(shape) < 0.3


def case(kind, inputs, *arguments, **options):
    name = "-".join([kind.__name__, *[f"{k}={v}" for k, v in options.items()]])
    return pytest.param(partial(kind, *arguments, **options), inputs, id=name)


CASES = [
    *[case(getattr(nn, name), [ROWS]) for name in ACTIVATIONS.split()],
    *[case(kind, [ROWS, ROWS]) for kind in (nn.HuberLoss, nn.L1Loss, nn.MSELoss, nn.SmoothL1Loss)],
    *[case(kind, [STEPS], 4, 3, 2, bidirectional=True) for kind in (nn.RNN, nn.GRU, nn.LSTM)],
    *[
        case(nn.Conv2d, [IMAGES], 4, 4, 3, padding=1, padding_mode=mode)
        for mode in ("reflect", "replicate", "circular")
    ],
    *[case(nn.Upsample, [IMAGES], scale_factor=1.5, mode=mode) for mode in ("nearest", "bilinear")],
    case(nn.Dropout, [ROWS]),
    case(nn.Dropout2d, [IMAGES]),
    case(nn.BatchNorm1d, [ROWS], 4, momentum=None),
    case(nn.GroupNorm, [IMAGES], 2, 4, affine=False),
    case(nn.ConvTranspose1d, [STEPS], 2, 3, 3, 2),
    case(nn.AdaptiveAvgPool2d, [IMAGES], 1),
    case(nn.Embedding, [labels(5)], 4, 3, max_norm=1.0, scale_grad_by_freq=True),
    case(nn.MultiheadAttention, [STEPS, STEPS, STEPS, mask(2, 3)], 4, 2, dropout=0.2),
    case(nn.TransformerEncoderLayer, [STEPS, mask(3, 3)], 4, 2, 8),
    case(nn.BCELoss, [CHANCES, CHANCES]),
    case(nn.BCEWithLogitsLoss, [ROWS, CHANCES], WEIGHTS),
    case(nn.KLDivLoss, [ROWS, CHANCES], reduction="batchmean"),
    case(nn.NLLLoss, [ROWS, labels(5)], WEIGHTS),
    case(nn.CrossEntropyLoss, [ROWS, labels(5)], WEIGHTS, ignore_index=1, label_smoothing=0.1),
    case(nn.CrossEntropyLoss, [IMAGES, labels(2, 6, 6)]),
    case(nn.CrossEntropyLoss, [ROWS, CHANCES]),
]


def results(layer, inputs):
    """The output, the gradients, and the state afterwards."""
    mt.manual_seed(1)
    leaves = [inputs[0].requires_grad_()] if inputs[0].dtype == mt.float32 else []
    out = layer(*inputs)
    out = out[0] if isinstance(out, tuple) else out
    grads = mt.autograd.grad((out * out).sum(), [*leaves, *layer.parameters()])
    return [out, *grads, *layer.state_dict().values()]


@pytest.mark.parametrize(("make", "makers"), CASES)
def test_a_layer_follows_the_cpu(make, makers, monkeypatch):
    layer, inputs = make(), [draw() for draw in makers]
    there = copy.deepcopy(layer).cuda(), [x.cuda() for x in inputs]
    results(*copy.deepcopy(there))  # a fast path's trial waits, once
    with monkeypatch.context() as patch:
        for name in ("download", "upload"):
            patch.setattr(driver_of(mt.Device("cuda")), name, lambda *_: pytest.fail("it copies"))
        found = results(*there)
    for ours, expected in zip(found, results(layer, inputs), strict=True):
        # Some gradients, such as that of a key's bias, are only the rounding of larger terms.
        assert_close(ours, expected.numpy(), ulps=64, scale=max(1, abs(expected).max().item()))
