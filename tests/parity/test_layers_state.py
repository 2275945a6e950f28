"""Signatures, first values, state and hooks of modules against PyTorch's."""

import inspect
import warnings

import numpy as np
import pytest
import torch
from scipy import stats
from twins import assert_same, layer, normal, snapshot, twins

import minitensor as mt

each = pytest.mark.parametrize


def assert_alike(ours, theirs, name=""):
    """Equal if PyTorch's values are all one, and otherwise samples of one distribution."""
    ours, theirs = ours.detach().numpy(), theirs.detach().numpy()
    assert (ours.shape, ours.dtype) == (theirs.shape, theirs.dtype), name
    if np.ptp(theirs) == 0:
        np.testing.assert_array_equal(ours, theirs, name)
    else:
        assert stats.ks_2samp(ours.ravel(), theirs.ravel()).pvalue > 1e-4, name


@each(
    "make",
    [
        layer("Linear", 40, 900),
        layer("Conv1d", 12, 900, 5, groups=3),
        layer("Conv2d", 6, 900, (3, 2), groups=2),
        layer("ConvTranspose1d", 6, 900, 3),
        layer("ConvTranspose2d", 6, 900, 3, groups=3),
        layer("Conv3d", 6, 900, (3, 1, 2), groups=2),
        layer("ConvTranspose3d", 6, 900, 2),
        layer("Bilinear", 7, 3, 900),
        layer("EmbeddingBag", 3, 5000, padding_idx=1),
        layer("Transformer", 100, 2, 1, 2, 400, batch_first=True),
        layer("InstanceNorm2d", 5, affine=True, track_running_stats=True),
        layer("BatchNorm1d", 5),
        layer("BatchNorm2d", 5),
        layer("LayerNorm", (2, 3)),
        layer("GroupNorm", 2, 4),
        layer("RMSNorm", 3),
        layer("PReLU", 3, 0.1),
        layer("Embedding", 3, 5000, padding_idx=1),
        layer("MultiheadAttention", 400, 2, add_bias_kv=True),
        layer("MultiheadAttention", 100, 2, kdim=30, vdim=300),
        layer("TransformerEncoderLayer", 100, 2, 400),
        layer("RNN", 30, 200, 2),
        layer("GRU", 30, 100, bidirectional=True),
        layer("LSTM", 30, 100, 2, proj_size=20),
        layer("RNNCell", 30, 200),
        layer("GRUCell", 30, 100),
        layer("LSTMCell", 30, 100),
    ],
)
def test_layers_start_alike(make):
    torch.manual_seed(0)
    ours, theirs = make(mt.nn).state_dict(), make(torch.nn).state_dict()
    assert list(ours) == list(theirs)
    for name in theirs:
        assert_alike(ours[name], theirs[name], name)


@each(
    ("name", "arguments"),
    [
        ("uniform_", (-1.0, 3.0)),
        ("normal_", (2.0, 0.5)),
        ("trunc_normal_", ()),
        ("trunc_normal_", (0.0, 0.02)),
        ("trunc_normal_", (1.0, 2.0, 0.5, 3.0)),
        ("trunc_normal_", (0.0, 1.0, -9.0, -2.5)),
        ("constant_", (0.3,)),
        ("ones_", ()),
        ("zeros_", ()),
        ("xavier_uniform_", (2.0,)),
        ("xavier_normal_", (0.5,)),
        ("kaiming_uniform_", ()),
        ("kaiming_uniform_", (5**0.5, "fan_out")),
        ("kaiming_normal_", (0, "fan_out", "relu")),
        ("kaiming_normal_", (0, "fan_in", "tanh")),
        ("orthogonal_", (3.0,)),
    ],
)
def test_init_draws_alike(name, arguments):
    torch.manual_seed(0)
    with warnings.catch_warnings(action="ignore"):
        filled = [
            getattr(lib.nn.init, name)(lib.empty(150, 40, 3, 2), *arguments) for lib in (mt, torch)
        ]
    assert_alike(*filled)


def test_init_patterns_and_gains():
    for name, shape, arguments in [
        ("eye_", (3, 5), ()),
        ("dirac_", (3, 5, 4), ()),
        ("dirac_", (6, 2, 3, 2), (2,)),
    ]:
        ours, theirs = (getattr(x.nn.init, name)(x.empty(shape), *arguments) for x in (mt, torch))
        assert ours.tolist() == theirs.tolist()
    ours, theirs = (lib.nn.init.sparse_(lib.empty(101, 90), 0.3) for lib in (mt, torch))
    assert (ours == 0).sum(0).tolist() == (theirs == 0).sum(0).tolist()
    assert_alike(ours, theirs)
    for name in ("linear", "conv2d", "conv_transpose1d", "sigmoid", "tanh", "relu", "selu"):
        assert mt.nn.init.calculate_gain(name) == torch.nn.init.calculate_gain(name)
    for slope in (None, 0.2):
        gains = [lib.nn.init.calculate_gain("leaky_relu", slope) for lib in (mt, torch)]
        assert gains[0] == pytest.approx(gains[1], rel=1e-15)


RENAMED = {"dim": "axis", "start_dim": "start_axis", "end_dim": "end_axis", "keepdim": "keepdims"}
# These differ on purpose: the last axis by default, and a name for F.relu.
OTHER_DEFAULTS = {
    ("Softmax", "axis"),
    ("LogSoftmax", "axis"),
    ("Softmin", "axis"),
    ("softmin", "axis"),
    ("Transformer", "activation"),
    ("TransformerDecoderLayer", "activation"),
    ("TransformerEncoderLayer", "activation"),
}


@each("space", ["nn", "nn.functional", "nn.init"])
def test_arguments_keep_their_places_and_defaults(space):
    ours, theirs = mt, torch
    for part in space.split("."):
        ours, theirs = getattr(ours, part), getattr(theirs, part)
    compared = 0
    for name in set(ours.__all__) - {"summary", "functional_call"}:  # not in torch.nn
        if inspect.ismodule(getattr(ours, name)) or getattr(ours, name) is getattr(mt, name, None):
            continue
        try:
            wanted = inspect.signature(getattr(theirs, name)).parameters
        except ValueError:  # one that is written in C++
            continue
        if "args" in wanted or name == "Parameter":
            continue
        wanted = {RENAMED.get(key, key): p for key, p in wanted.items()}
        given = inspect.signature(getattr(ours, name)).parameters
        placed = [key for key, p in given.items() if p.kind is p.POSITIONAL_OR_KEYWORD]
        assert placed == list(wanted)[: len(placed)], name
        for key, parameter in given.items():
            if (name, key) not in OTHER_DEFAULTS:
                assert parameter.default == wanted[key].default, (name, key)
        compared += 1
    assert compared >= 15


def test_state_comes_in_the_same_order():
    def make(nn):
        lib = torch if nn is torch.nn else mt
        model = nn.Module()
        model.blocks = nn.ModuleList([nn.BatchNorm1d(2), nn.ModuleDict({"b": nn.Linear(2, 2)})])
        model.register_buffer("late", None)
        model.register_buffer("scratch", lib.ones(1), persistent=False)
        model.register_buffer("mask", lib.ones(2) > 0)
        model.register_parameter("gain", nn.Parameter(lib.ones(1)))
        model.late = lib.zeros(3)
        model.extras = nn.ParameterList([nn.Parameter(lib.ones(1)), model.gain])
        model.blocks.insert(0, nn.CrossEntropyLoss(lib.ones(2)))
        del model.blocks[1]
        return model

    ours, theirs = twins(make)
    assert_same(*[snapshot(x.state_dict(prefix="m.")) for x in (ours, theirs)], "float64")
    assert [name for name, _ in ours.named_modules()] == [x for x, _ in theirs.named_modules()]


@each("tracked", [True, False])
def test_hooks_see_and_change_the_same_values(tracked):
    def run(lib, model):
        seen = {}

        def note(kind, change):
            def hook(module, *values):
                for k, group in enumerate(values):
                    for j, x in enumerate(group if isinstance(group, tuple) else [group]):
                        seen[f"{len(seen)}: {kind} {k}.{j}"] = x
                return change(*values)

            return hook

        for part in model:
            part.register_forward_pre_hook(note("before", lambda args: args[0] + 1))
            part.register_forward_hook(note("after", lambda args, out: out * 2))
            part.register_forward_hook(note("first", lambda args, out: out - 1), prepend=True)
            part.register_full_backward_pre_hook(note("back", lambda grads: (grads[0] * 3,)))
            part.register_full_backward_hook(
                note("full", lambda ins, outs: None if ins[0] is None else (ins[0] + 1,))
            )
        x = lib.tensor(normal(3, 2), requires_grad=tracked)
        model(x).sum().backward()
        return snapshot(seen | {"x": x.grad} | {n: p.grad for n, p in model.named_parameters()})

    ours, theirs = twins(lambda nn: nn.Sequential(nn.Linear(2, 4), nn.Tanh(), nn.Linear(4, 1)))
    with warnings.catch_warnings(action="ignore"):
        assert_same(run(mt, ours), run(torch, theirs), "float64")
