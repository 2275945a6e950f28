import copy

import numpy as np
import pytest
from support import assert_close
from test_optim import OPTIMIZERS

import minitensor as mt
from minitensor import nn
from minitensor.machinery.cuda.runtime import driver_of
from minitensor.nn import functional as F


@pytest.mark.parametrize(
    ("name", "dtype"),
    [(name, "float32") for name in OPTIMIZERS]
    + [
        (name, dtype)
        for name in ("AdamW", "Lamb")
        for dtype in ("bfloat16", "float64", "complex64")
    ],
)
def test_optimizers_follow_the_cpu(name, dtype):
    start, grads, results = mt.randn(70, dtype=dtype), mt.randn(5, 70, dtype=dtype), []
    for device in ("cuda", "cpu"):
        p = mt.tensor(start, device=device, requires_grad=True)
        optimizer = OPTIMIZERS[name]([p], lr=0.05)
        for grad in grads:
            p.grad = grad.to(device)
            optimizer.step()
            optimizer.load_state_dict(optimizer.state_dict())
        results.append(p)
    assert_close(results[0], results[1].numpy(), ulps=1 if dtype == "bfloat16" else 16, scale=1)


def stepper(model, x, y):
    optimizer = mt.optim.Lamb(model.parameters(), lr=0.05)

    def step():
        optimizer.zero_grad()
        loss = F.cross_entropy(model(x), y)
        loss.backward()
        nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
        return loss

    return step


def mlp():
    x = mt.randn(50, 8)
    return nn.Sequential(nn.Linear(8, 40), nn.ReLU(), nn.Linear(40, 3)), x, x[:, :3].argmax(1)


def cnn():
    model = nn.Sequential(
        nn.Conv2d(1, 4, 3, padding=1, bias=False),
        nn.BatchNorm2d(4),
        nn.ReLU(),
        nn.MaxPool2d(2),
        nn.Conv2d(4, 4, 3, padding=1, groups=4),
        nn.AvgPool2d(2),
        nn.Flatten(),
        nn.Linear(16, 3),
    )
    return model, mt.randn(4, 1, 8, 8), mt.tensor([0, 1, 2, 1])


class Gpt(nn.Module):
    def __init__(self):
        super().__init__()
        self.tokens, self.places = nn.Embedding(5, 8), nn.Parameter(mt.randn(6, 8))
        self.block = nn.TransformerEncoderLayer(
            8, 2, 16, 0.0, "gelu", batch_first=True, norm_first=True, bias=False
        )
        self.norm = nn.LayerNorm(8)

    def forward(self, ids):
        x = self.block(self.tokens(ids) + self.places, is_causal=True)
        return F.linear(self.norm(x), self.tokens.weight).reshape(-1, 5)


def gpt():
    text = mt.randint(0, 5, (1, 7))
    return Gpt(), text[:, :-1], text[:, 1:].reshape(-1)


@pytest.mark.parametrize(
    ("make", "steps", "fall"), [(mlp, 20, 1 / 3), (cnn, 4, 0.9), (gpt, 3, 0.9)]
)
def test_training_follows_the_cpu_and_never_waits(make, steps, fall, monkeypatch):
    model, x, y = make()
    on_gpu = copy.deepcopy(model).to("cuda")
    here, there = stepper(model, x, y), stepper(on_gpu, x.cuda(), y.cuda())
    losses = np.array([[here().item(), there().item()] for _ in range(steps)])
    np.testing.assert_allclose(losses[:, 1], losses[:, 0], rtol=1e-3)
    assert losses[-1, 1] < losses[0, 1] * fall

    with monkeypatch.context() as patch:
        for name in ("download", "wait"):
            patch.setattr(
                driver_of(mt.Device("cuda")), name, lambda *_, name=name: pytest.fail(name)
            )
        there()
    assert {step.backend for step in mt.explain(there).steps} == {"cuda"}
    model.load_state_dict(on_gpu.state_dict())
    for ours, theirs in zip(model.parameters(), on_gpu.parameters(), strict=True):
        assert ours.tolist() == theirs.tolist()


@pytest.mark.parametrize("kind", [nn.GRUCell, nn.LSTMCell])
def test_the_fused_recurrent_steps(kind):
    cell, x, found = kind(3, 5), mt.randn(2, 3), []
    for device in ("cuda", "cpu"):
        there = copy.deepcopy(cell).to(device)
        state = there(x.to(device), there(x.to(device)))
        out = state[0] if kind is nn.LSTMCell else state
        found.append([out, *mt.autograd.grad(out.sum(), list(there.parameters()))])
    for ours, expected in zip(*found, strict=True):
        assert_close(ours, expected.numpy(), ulps=16, scale=1)


def test_a_checkpoint_goes_from_and_to_the_device(tmp_path):
    x = mt.arange(6.0, device="cuda").reshape(2, 3).T
    mt.save({"x": x}, tmp_path / "file")
    for device in ("cpu", "cuda"):
        loaded = mt.load(tmp_path / "file", device=device)["x"]
        assert (loaded.device, loaded.tolist()) == (device, x.tolist())
