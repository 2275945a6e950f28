"""What the checks for a real GPU share. With none, some of them run at small sizes."""

import os
import subprocess
import sys
import textwrap

import pytest

import minitensor as mt
from minitensor.machinery.cuda import runtime

torch = pytest.importorskip("torch")
torch.backends.cudnn.allow_tf32 = False

IS_REAL = not (runtime._simulated() or os.environ.get("MINITENSOR_TEST_DRIVER"))
PEER = "cuda" if IS_REAL else "cpu"
if IS_REAL and not torch.cuda.is_available():
    pytest.skip("PyTorch does not see the GPU", allow_module_level=True)

needs_a_gpu = pytest.mark.skipif(not IS_REAL, reason="needs a GPU")


def size(real, small):
    return real if IS_REAL else small


def ours(t):
    """By way of the host, so that no check leans on sharing by accident."""
    return mt.from_dlpack(t.detach().cpu().contiguous()).to("cuda")


def theirs(x):
    return torch.from_dlpack(x.detach().cpu().contiguous()).to(PEER)


def assert_near(found, expected, tolerance):
    found, expected = theirs(found), expected.detach()
    assert found.shape == expected.shape
    wide = torch.complex128 if expected.is_complex() else torch.float64
    error = (found.to(wide) - expected.to(wide)).abs().max() / expected.to(wide).abs().max()
    assert error <= tolerance, f"an error of {float(error):.3g} of the largest value"


def output_of(code, *tool):
    """Run code in a new process, as anything must be that could kill the context."""
    text = "import numpy as np, minitensor as mt\n" + textwrap.dedent(code)
    command = [*tool, sys.executable, "-W", "error::RuntimeWarning", "-c", text]
    done = subprocess.run(command, capture_output=True, text=True, timeout=150)
    assert done.returncode == 0, (done.stdout + done.stderr)[-2500:]
    return done.stdout


def stall(milliseconds=300):
    """Keep PyTorch's current stream busy. Ours waits for its default one."""
    torch.cuda._sleep(int(milliseconds * 1.5e6))
