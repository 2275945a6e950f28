"""Each kind of layer under vmap, compile and autocast."""

import pytest

import minitensor as mt
from minitensor import nn
from minitensor.nn import functional as F


class Calls(nn.Module):
    """A layer that needs more than one argument, as a function of one."""

    def __init__(self, call, layer=None):
        self.call, self.layer = call, layer

    def forward(self, x):
        return self.call(self.layer, x)


def labels(x):
    return x.argmax(-1)


def unpooled(_, x):
    return F.max_unpool1d(*F.max_pool1d(x, 2, return_indices=True), 2)


def aligned(_, x):
    return F.ctc_loss(x.log_softmax(-1), labels(x[:2, :, 1:]).T + 1, [4, 3], [2, 1])


def bagged(layer, x):
    return layer(labels(x), mt.tensor([0, 1])) * x.sum()


def resumed(layer, x):
    return layer(x, layer(x)[1])[0]


# Each follows a Linear, and gets an input of this shape and then 4.
LAYERS = {
    "conv3d": (lambda: nn.Conv3d(2, 2, 2, padding=1), (2, 2, 2)),
    "conv_transpose3d": (lambda: nn.ConvTranspose3d(2, 1, 2, 2, 1), (2, 2, 2)),
    "max_pool3d": (lambda: nn.MaxPool3d(2), (1, 2, 2)),
    "adaptive_max_pool": (lambda: nn.AdaptiveMaxPool2d(3), (1, 5)),
    "unpool": (lambda: Calls(unpooled), (2,)),
    "instance_norm": (lambda: nn.InstanceNorm1d(2, affine=True), (2,)),
    "batch_norm": (lambda: nn.BatchNorm3d(2).eval(), (1, 2, 1, 2)),
    "padding": (lambda: nn.Sequential(nn.ZeroPad2d(1), nn.ReflectionPad1d(2)), (2,)),
    "patches": (lambda: nn.Sequential(nn.Unfold(2, 1, 1), nn.Fold((2, 4), 2, 1, 1)), (1, 2)),
    "sampling": (lambda: Calls(lambda _, x: F.grid_sample(x, x[..., :2])), (1, 2, 3)),
    "resizing": (lambda: nn.Upsample(7, mode="linear"), (1, 2)),
    "bilinear": (lambda: Calls(lambda f, x: f(x, x), nn.Bilinear(4, 4, 2)), (2,)),
    "bag": (lambda: Calls(bagged, nn.EmbeddingBag(4, 2)), (3,)),
    "transformer": (
        lambda: Calls(lambda f, x: f(x, x, tgt_is_causal=True), nn.Transformer(4, 2, 1, 1, 4, 0)),
        (3,),
    ),
    "rnn": (lambda: Calls(resumed, nn.RNN(4, 2)), (2,)),
    "lstm": (lambda: Calls(resumed, nn.LSTM(4, 2)), (2,)),
    "weight_norm": (lambda: nn.utils.weight_norm(nn.Linear(4, 2)), (2,)),
    "spectral_norm": (
        lambda: nn.utils.parametrizations.spectral_norm(nn.Linear(4, 2)).eval(),
        (2,),
    ),
    "ctc": (lambda: Calls(aligned), (4, 2)),
    "margins": (lambda: Calls(lambda _, x: F.multi_margin_loss(x, labels(-x))), (2,)),
    "gaussian": (lambda: Calls(lambda _, x: F.gaussian_nll_loss(x, -x, x * x + 1)), (2,)),
}


@pytest.fixture(params=LAYERS)
def setting(request):
    make, shape = LAYERS[request.param]
    return nn.Sequential(nn.Linear(4, 4), make()), mt.randn(3, *shape, 4)


def gradients(model, x):
    return mt.autograd.grad(model(x).square().sum(), list(model.parameters()))


def assert_close(found, wanted, tolerance=1e-4):
    for a, b in zip(found, wanted, strict=True):
        assert mt.allclose(a, b, rtol=tolerance, atol=tolerance)


def test_gradients_for_each_sample(setting):
    model, samples = setting

    def loss(tensors, x):
        return nn.functional_call(model, tensors, x).square().sum()

    tensors = {name: x.detach() for name, x in model.named_parameters()}
    found = mt.vmap(mt.grad(loss), (None, 0))(tensors, samples)
    for k, x in enumerate(samples):
        assert_close([grads[k] for grads in found.values()], gradients(model, x))


@pytest.mark.slow
def test_a_replay_follows_new_inputs(setting):
    model, samples = setting
    compiled = mt.compile(lambda x: gradients(model, x), strict=True)
    for x in samples:
        assert_close(compiled(x.clone()), gradients(model, x))


def test_half_precision_activations_meet_float32_weights(setting):
    model, (x, *_) = setting
    with mt.autocast("cpu"):
        output = model(x)
    assert_close([output.to(mt.float32)], [model(x)], 0.15)
    assert mt.autograd.grad(output.sum(), model[0].weight)[0].dtype is mt.float32


def test_an_ensemble_moves_the_statistics_of_each_member():
    members, x = [nn.BatchNorm1d(2, momentum=0.5) for _ in range(3)], mt.randn(3, 5, 2)
    states = [member.state_dict() for member in members]
    stacked = {key: mt.stack([state[key] for state in states]) for key in states[0]}
    found = mt.vmap(lambda tensors, x: nn.functional_call(members[0], tensors, x))(stacked, x)
    assert_close(found, [member(batch) for member, batch in zip(members, x, strict=True)])
    assert_close(stacked["running_mean"], [member.running_mean for member in members])
