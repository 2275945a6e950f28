"""autocast. Its choice of ops is compared with PyTorch's in tests/parity."""

import threading

import numpy as np
import pytest

import minitensor as mt
from minitensor import nn
from minitensor.core import modes
from minitensor.nn import functional as F


def casts(function, *args):
    steps = mt.explain(function, *args).steps
    return [(x.operands[0], text) for x in steps for text in x.transforms if "autocast" in text]


@pytest.mark.parametrize("dtype", [mt.bfloat16, mt.float16])
def test_it_equals_the_casts_written_out(dtype):
    layer, x, y = nn.Linear(3, 4), mt.randn(5, 3), mt.randint(0, 4, 5)
    with mt.autocast("cpu", dtype):
        loss = F.cross_entropy(logits := layer(x), y)
        loss.backward()
    narrow = [t.to(dtype) for t in (x, layer.weight, layer.bias)]
    expected = F.cross_entropy(F.linear(*narrow).to(mt.float32), y)
    assert (logits.dtype, loss.dtype, loss.item()) == (dtype, mt.float32, expected.item())
    assert layer.weight.grad.dtype is mt.float32
    assert layer.weight.grad.tolist() == mt.autograd.grad(expected, layer.weight)[0].tolist()


def test_where_it_holds():
    x, seen = mt.ones(2, 2), []

    def dtype():
        seen.append(str((x @ x).dtype))

    with mt.autocast("cpu"):
        dtype()
        assert [(y @ y).dtype for y in (x.to(mt.float64), x.to(mt.int8))] == [mt.float64, mt.int8]
        mt.autocast("cpu", enabled=False)(dtype)()
        mt.autocast("cpu", mt.float16)(dtype)()
        mt.autocast("cuda", enabled=False)(dtype)()
        (thread := threading.Thread(target=mt.autocast("cpu", enabled=False)(dtype))).start()
        thread.join()
    mt.autocast("cuda")(dtype)()
    assert seen == ["bfloat16", "float32", "float16", "bfloat16", "float32", "float32"]
    assert modes.casting() is None
    with pytest.raises(mt.DTypeError, match="bfloat16 or"):
        mt.autocast("cpu", mt.int8)
    with pytest.raises(mt.DeviceError, match="tpu"):
        mt.autocast("tpu")


def test_a_mode_that_has_ended_costs_nothing():
    before, block = len(modes.active), mt.autocast("cpu")
    with block:
        mt.vmap(mt.grad(mt.sum))(x := mt.ones(2, 2, requires_grad=True))
    mt.vmap(mt.sum)(x).sum().backward()
    assert len(modes.active) <= before


def test_explain_gives_reasons_and_a_weight_is_cast_once():
    layer = nn.Linear(3, 3, bias=False)

    @mt.autocast("cpu")
    def step(x):
        for _ in range(3):
            x = layer(x) @ layer.weight[:2].T @ layer.weight[:2]
        F.mse_loss(x, mt.zeros(4, 3)).backward()

    narrowed = "autocast: float32 cast to bfloat16, because {0} runs in bfloat16".format
    assert casts(step, mt.ones(4, 3)) == [
        ("float32[4, 3]", narrowed("linear")),
        ("float32[3, 3]", narrowed("linear")),
        ("float32[3, 2]", narrowed("matmul")),
        ("float32[2, 3]", narrowed("matmul")),
        ("bfloat16[4, 3]", "autocast: bfloat16 cast to float32, because mse_loss stays in float32"),
    ]


@pytest.mark.parametrize("compiled", [False, True])
@pytest.mark.parametrize("around", ["step", "loop"])
def test_a_cast_weight_never_goes_stale(around, compiled):
    layer, x = nn.Linear(1, 1, bias=False), mt.ones(1, 1)
    optimizer = mt.optim.SGD([nn.init.ones_(layer.weight)], lr=1.0)

    def step(x):
        optimizer.zero_grad()
        with mt.autocast("cpu"):
            with mt.no_grad():
                layer(x)
            loss = layer(x).sum()
        loss.backward()
        optimizer.step()
        return loss.detach()

    step = mt.compile(step, strict=True) if compiled else step
    with mt.autocast("cpu", enabled=around == "loop"):
        assert [(layer(x).item(), step(x).item()) for _ in range(4)] == [
            (n, n) for n in (1, 0, -1, -2)
        ]


def test_a_compiled_function_follows_the_mode():
    square, x = mt.compile(lambda x: x @ x, strict=True), mt.ones(2, 2)
    for _ in range(2):
        assert square(x).dtype is mt.float32
        assert mt.autocast("cpu")(square)(x).dtype is mt.bfloat16


MODELS = {
    "convolutions": lambda: nn.Sequential(
        nn.Conv1d(4, 4, 1), nn.BatchNorm1d(4), nn.PReLU(), nn.MaxPool1d(1), nn.GroupNorm(2, 4)
    ),
    "transformer": lambda: nn.TransformerEncoderLayer(4, 2, 8, dropout=0.0),
    "lstm": lambda: nn.LSTM(4, 4, 2),
    "gru": lambda: nn.GRU(4, 4),
    "rnn": lambda: nn.RNN(4, 4),
}


@pytest.mark.parametrize("name", MODELS)
def test_layers_take_what_other_layers_give(name):
    model, x = nn.Sequential(nn.Linear(4, 4), MODELS[name]()), mt.randn(3, 4, 4)

    def run():
        out = model(x)
        return out[0] if isinstance(out, tuple) else out

    with mt.autocast("cpu"):
        narrow = run()
    np.testing.assert_allclose(narrow.tolist(), run().tolist(), atol=0.1)
    narrow.sum().backward()
    assert all(p.grad.dtype is mt.float32 for p in model.parameters())
