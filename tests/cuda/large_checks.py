"""Checks for a real GPU that fill it, or watch the clock, and so must have it to themselves."""

import gc
import time

import pytest
from hardware import needs_a_gpu, output_of, stall

import minitensor as mt
from minitensor import nn, optim
from minitensor.nn import functional as F

pytestmark = needs_a_gpu


@pytest.fixture(autouse=True)
def _tidy():
    yield
    gc.collect()
    mt.cuda.empty_cache()


@pytest.mark.parametrize("what", ["small upload", "large upload", "list index", "Lamb", "scaler"])
def test_the_host_goes_on_while_the_gpu_is_busy(what):
    x, batch = mt.ones(64, 64, device="cuda"), mt.ones(2**22)
    params = [nn.Parameter(x.clone()) for _ in range(2)]
    optimizer, scaler = optim.Lamb(params, lr=0.01), optim.GradScaler()
    for p in params:
        p.grad = x.clone()
    action = {
        "small upload": batch[:64].cuda,
        "large upload": batch.cuda,
        "list index": lambda: x[[1, 2]],
        "Lamb": optimizer.step,
        "scaler": lambda: (scaler.step(optimizer), scaler.update()),
    }[what]
    action(), action(), action(), mt.cuda.synchronize(), stall(400)
    start = time.perf_counter()
    action()
    assert time.perf_counter() - start < 0.1


def test_idle_blocks_are_given_up_when_a_library_or_a_module_needs_room():
    output_of("""
        x = mt.ones(1, 64, 8, 8, device="cuda")
        for use in (mt.erf, lambda x: x @ x, lambda x: mt.nn.functional.conv2d(x, x)):
            held, size = [], 2**33
            while size >= 2**21:
                try:
                    held.append(mt.empty(size, dtype="uint8", device="cuda"))
                except mt.cuda.OutOfMemoryError:
                    size //= 4
            del held  # as after a search for the largest batch that fits
            assert use(x).cpu().min() > 0.8
    """)


def test_more_than_two_to_the_32_elements():
    n = 2**32 + 5
    x = mt.zeros(n, dtype="uint8", device="cuda")
    x[-2:] += 3
    assert (x.sum().item(), x.argmax().item()) == (6, n - 2)
    assert x[mt.tensor([n - 1, 0], device="cuda")].tolist() == [3, 0]
    assert (mt.flip(x) + 1)[:3].tolist() == [4, 4, 1]
    square = x[5:].reshape(2**16, 2**16)
    assert square.mT.contiguous()[-1, -2:].tolist() == [0, 3]
    assert (square + square[-1])[-2:, -1].tolist() == [3, 6]


@pytest.mark.parametrize("name", ["matmul", "conv", "layer_norm", "softmax", "pool", "embedding"])
def test_layers_on_more_than_two_to_the_31_elements(name):
    """The last sample must equal that sample taken alone, which needs no 64-bit index."""
    x = mt.randn(33, 4, 4096, 4096, device="cuda")
    w, table = mt.randn(4, 4, 3, 3, device="cuda"), mt.randn(2, 4096, device="cuda")
    function = {
        "matmul": lambda x: x[..., :8] @ x[-1, 0, :8],
        "conv": lambda x: F.conv2d(x, w, padding=1),
        "layer_norm": lambda x: F.layer_norm(x, (4096,)),
        "softmax": lambda x: F.softmax(x, -1),
        "pool": lambda x: F.max_pool2d(x, 2, 1),
        "embedding": lambda x: F.embedding((x[..., 0] > 0).astype("int64"), table),
    }[name]
    found, expected = function(x)[-1], function(x[-1:])[0]
    assert abs(found - expected).max().item() <= 1e-5 * abs(expected).max().item()
