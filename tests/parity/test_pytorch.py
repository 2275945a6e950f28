"""Agreement with PyTorch. `make parity` installs it and runs these."""

import numpy as np
import pytest
import torch
from support import ALL, sample, widened

import minitensor as mt


@pytest.mark.parametrize("dtype", ALL)
def test_dlpack_shares_memory_both_ways(dtype):
    ours = mt.asarray(sample(np.random.default_rng(0), (3, 4), dtype)).T
    theirs = torch.from_dlpack(ours)
    assert (str(theirs.dtype), theirs.data_ptr()) == (f"torch.{dtype}", ours.numpy().ctypes.data)
    assert theirs.tolist() == ours.tolist()
    back = mt.from_dlpack(theirs[1:])
    back[0, 0] = True
    assert (back.dtype, theirs[1, 0].item(), ours[1, 0].item()) == (ours.dtype, 1, 1)
    assert mt.tensor(theirs).tolist() == ours.tolist()


def test_dlpack_of_reversed_and_broadcast_tensors():
    assert torch.from_dlpack(mt.arange(3).flip()).tolist() == [2, 1, 0]
    with pytest.raises(ValueError, match="read-only"):
        mt.from_dlpack(torch.ones(1).expand(3)).zero_()


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("SGD", {}),
        ("SGD", {"momentum": 0.9, "dampening": 0.3, "weight_decay": 0.1}),
        ("SGD", {"momentum": 0.9, "nesterov": True, "maximize": True}),
        ("Adam", {}),
        ("Adam", {"weight_decay": 0.1, "amsgrad": True, "betas": (0.5, 0.8), "maximize": True}),
        ("AdamW", {}),
        ("AdamW", {"amsgrad": True, "eps": 0.1}),
        ("Adamax", {"eps": 0.0, "weight_decay": 0.1, "maximize": True}),
    ],
)
def test_training_follows_pytorch(name, options):
    rng = np.random.default_rng(0)
    x, labels, weight = rng.normal(size=(20, 5)), rng.integers(0, 3, 20), rng.random(3)
    start, losses = None, []
    for lib in (torch, mt):
        nn = lib.nn
        layers = (
            nn.Linear(5, 8),
            nn.GELU(),
            nn.Linear(8, 8),
            nn.LeakyReLU(),
            nn.SiLU(),
            nn.Linear(8, 3, bias=False),
        )
        model = nn.Sequential(*layers).to(lib.float64)
        start = start or {key: value.numpy().copy() for key, value in model.state_dict().items()}
        model.load_state_dict({key: lib.tensor(value) for key, value in start.items()})
        optimizer = getattr(lib.optim, name)(model.parameters(), lr=0.002, **options)
        criterion = nn.CrossEntropyLoss(lib.tensor(weight), ignore_index=1, label_smoothing=0.1)
        losses.append([])
        for _ in range(100):
            optimizer.zero_grad()
            loss = criterion(model(lib.tensor(x)), lib.tensor(labels))
            loss.backward()
            optimizer.step()
            losses[-1].append(loss.item())
    np.testing.assert_allclose(losses[1], losses[0], rtol=1e-10)


@pytest.mark.parametrize("dtype", ["float64", "complex128"])
@pytest.mark.parametrize(
    "function",
    [
        lambda lib, a: lib.linalg.cholesky(a),
        lambda lib, a: lib.linalg.eigh(a)[1],
        lambda lib, a: lib.linalg.qr(a)[1],
        lambda lib, a: lib.linalg.pinv(a[:2]),
        lambda lib, a: lib.linalg.det(a),
        lambda lib, a: lib.linalg.svd(a)[0],
        lambda lib, a: lib.fft.irfft(a),
        lambda lib, a: lib.tanh(a) * a + 1j,
    ],
)
def test_gradient_conventions(function, dtype):
    root = widened(sample(np.random.default_rng(0), (3, 3), dtype))
    grads = []
    for lib in (torch, mt):
        a = lib.tensor(root @ root.conj().T / 9 + np.eye(3), requires_grad=True)
        (abs(function(lib, a)) ** 3).sum().backward()
        grads.append(a.grad.tolist())
    np.testing.assert_allclose(grads[1], grads[0], rtol=1e-8, atol=1e-10)
