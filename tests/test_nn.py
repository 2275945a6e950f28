import copy
import pickle

import numpy as np
import pytest
from scipy import stats

import minitensor as mt
from minitensor import nn
from minitensor.nn import functional as F


class Tied(nn.Module):
    def __init__(self):
        super().__init__()
        self.scale = nn.Parameter(mt.ones(()))
        self.body = nn.Sequential(nn.Linear(3, 3), nn.ReLU(), nn.Linear(3, 3, bias=False))
        self.body[2].weight = self.body[0].weight

    def forward(self, x, *, shift=0):
        return self.body(x) * self.scale + shift


def test_parameters_are_found_once_and_saved_under_every_name():
    model = Tied()
    assert [name for name, _ in model.named_parameters()] == [
        "scale",
        "body.0.weight",
        "body.0.bias",
    ]
    assert list(model.state_dict()) == ["scale", "body.0.weight", "body.0.bias", "body.2.weight"]
    assert [name for name, _ in model.named_modules()] == ["", "body", "body.0", "body.1", "body.2"]
    assert "(2): Linear(in_features=3, out_features=3, bias=False)" in repr(model)


def test_forward_and_backward():
    model, x = Tied().to(mt.float64), mt.randn(4, 3, dtype="float64")
    w, b = model.body[0].weight.numpy(), model.body[0].bias.numpy()
    np.testing.assert_allclose(
        model(x, shift=1).numpy(), np.maximum(x.numpy() @ w.T + b, 0) @ w.T + 1
    )
    assert mt.autograd.gradcheck(lambda *_: model(x), list(model.parameters()))


def test_copies_keep_their_ties():
    model = Tied()
    for twin in (copy.deepcopy(model), pickle.loads(pickle.dumps(model))):
        assert twin.body[0].weight is twin.body[2].weight is not model.body[0].weight
        assert twin(mt.ones(3)).tolist() == model(mt.ones(3)).tolist()


def test_a_failed_load_lists_every_fault_and_changes_nothing():
    model = Tied()
    state = {"scale": mt.zeros(()), "body.0.weight": mt.zeros(2, 3), "extra": mt.zeros(1)}
    with pytest.raises(
        mt.CheckpointError, match=r"body\.0\.bias.*extra.*body\.0\.weight is float32\[2, 3\]"
    ):
        model.load_state_dict(state)
    assert model.scale.item() == 1
    del state["body.0.weight"]
    assert model.load_state_dict(state, strict=False).unexpected_keys == ["extra"]
    assert model.scale.item() == 0


def test_modes_and_freezing():
    model = Tied().eval()
    assert not any(module.training for module in model.modules())
    assert all(module.training for module in model.train().modules())
    model.body.requires_grad_(False)
    model(mt.ones(3)).sum().backward()
    assert [p.grad is not None for p in model.parameters()] == [True, False, False]
    model.zero_grad()
    assert model.scale.grad is None


def test_casting_a_model_keeps_its_parameters_and_their_optimizer():
    model = nn.Linear(2, 1)
    optimizer, weight = mt.optim.Adam(model.parameters()), model.weight
    for dtype in (mt.float32, mt.float64, mt.bfloat16):
        model.to(dtype)(mt.ones(2, dtype=dtype)).backward()
        optimizer.step()
        assert (model.weight is weight, weight.dtype, weight.grad.dtype) == (True, dtype, dtype)
    assert weight.grad.tolist() == [[3, 3]]


def test_linear_starts_uniform():
    layer = nn.Linear(100, 200)
    for p in layer.parameters():
        assert stats.kstest(p.numpy().ravel(), stats.uniform(-0.1, 0.2).cdf).pvalue > 1e-3


@pytest.mark.parametrize(
    ("module", "function"),
    [
        (nn.ReLU(), F.relu),
        (nn.Sigmoid(), F.sigmoid),
        (nn.Tanh(), F.tanh),
        (nn.SiLU(inplace=True), F.silu),
        (nn.LeakyReLU(0.3, True), lambda x: F.leaky_relu(x, 0.3)),
        (nn.GELU("tanh"), lambda x: F.gelu(x, "tanh")),
        (nn.Softmax(0), lambda x: F.softmax(x, 0)),
        (nn.LogSoftmax(), F.log_softmax),
    ],
)
def test_activation_modules(module, function):
    x = mt.randn(3, 2, dtype="float64", requires_grad=True)
    assert module(x * 1).tolist() == function(x).tolist()
    assert mt.autograd.gradcheck(lambda x: module(x * 1), x)


def test_loss_modules():
    x, labels, weight = mt.randn(4, 3), mt.tensor([0, 1, 2, 1]), mt.rand(3)
    options = {"ignore_index": 2, "reduction": "sum", "label_smoothing": 0.1}
    assert nn.CrossEntropyLoss(weight, **options)(x, labels) == F.cross_entropy(
        x, labels, weight, **options
    )
    assert nn.MSELoss(reduction="none")(x, x + 2).round().tolist() == [[4] * 3] * 4


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (
            lambda: nn.Linear(3, 2)(mt.ones(3, dtype="float64")),
            mt.DTypeError,
            r"astype\(mt.float32\)",
        ),
        (lambda: nn.Linear(3, 2)(mt.ones(5, 4)), mt.ShapeError, r"\(5, 4\).*\(2, 3\)"),
        (lambda: nn.Linear(-1, 2), mt.ShapeError, "negative"),
        (lambda: nn.Sequential(nn.ReLU), TypeError, r"ReLU\(\)"),
        (lambda: setattr(nn.Linear(1, 1), "weight", mt.ones(1, 1)), TypeError, "Parameter"),
        (lambda: F.mse_loss(mt.ones(3, 1), mt.ones(3)), mt.ShapeError, r"\(3, 1\)"),
        (lambda: nn.MSELoss(reduction="avg"), ValueError, "avg"),
        (lambda: F.cross_entropy(mt.ones(3, 2), mt.ones(3)), mt.DTypeError, "int64"),
        (
            lambda: F.cross_entropy(mt.ones(3, 2), mt.zeros(3, 1, dtype="int64")),
            mt.ShapeError,
            r"\(3, 1\)",
        ),
    ],
)
def test_mistakes_are_named(call, error, words):
    with pytest.raises(error, match=words):
        call()
