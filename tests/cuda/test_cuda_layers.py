"""The layers that keep tables, lengths or random numbers of their own, on both devices."""

import copy

import pytest

import minitensor as mt
from minitensor import nn
from minitensor.nn import functional as F
from minitensor.nn.utils import rnn

pytestmark = pytest.mark.filterwarnings("ignore:.*has no CUDA kernel")


def ragged(layer, x):
    packed, last = layer(rnn.pack_sequence([x[0, :1], x[1]], enforce_sorted=False))
    padded, lengths = rnn.pad_packed_sequence(packed, padding_value=2)
    assert packed.batch_sizes.device == lengths.device == "cpu"
    return padded.sum() + last.sum()


def aligned(layer, x):
    """With the targets and the lengths on the CPU, as loaders give them."""
    return F.ctc_loss(layer(x).log_softmax(-1), mt.tensor([1, 2, 1]), mt.full((3,), 2), [1, 0, 2])


@pytest.mark.parametrize(
    ("make", "call"),
    [
        (lambda: nn.GRU(4, 2, bidirectional=True), ragged),
        (lambda: nn.Linear(4, 3), aligned),
        (
            lambda: nn.utils.spectral_norm(nn.Linear(4, 2)),
            lambda f, x: F.rrelu(f(x), training=True),
        ),
        (
            lambda: nn.utils.weight_norm(nn.Linear(4, 2)),
            lambda f, x: F.gumbel_softmax(f(x))[..., 0],
        ),
        (
            lambda: nn.InstanceNorm1d(3, 0.1, 0.5, True, True),
            lambda f, x: F.alpha_dropout(f(x), 0.5, True),
        ),
        (
            lambda: nn.Linear(4, 4),
            lambda f, x: F.gaussian_nll_loss(
                F.fractional_max_pool2d(f(x), 2, 2), x[:, 1:, 2:], 0.5
            ),
        ),
    ],
)
def test_a_layer_gives_the_cpus_results(make, call):
    layer, x, found = make(), mt.randn(2, 3, 4), []
    for device in ("cpu", "cuda"):
        twin = copy.deepcopy(layer).to(device)
        mt.manual_seed(1)
        loss = call(twin, x.to(device)).square().sum()
        results = [loss, *mt.autograd.grad(loss, list(twin.parameters())), *twin.buffers()]
        assert all(result.device == device for result in results)
        found.append([result.cpu() for result in results])
    for wanted, ours in zip(*found, strict=True):
        assert mt.allclose(ours, wanted, rtol=1e-4, atol=1e-4)
