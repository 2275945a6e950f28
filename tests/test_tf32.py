"""The switch for TF32, which needs no GPU. tests/cuda checks what it does."""

import subprocess
import sys

import pytest

import minitensor as mt

THROUGH_THE_DOOR = """
import minitensor as mt, minitensor.torch
minitensor.torch.install()
import torch
from torch.backends import cuda, cudnn

def show():
    print(*mt.cuda.tf32_allowed(), cudnn.allow_tf32, torch.get_float32_matmul_precision())

show()
cuda.matmul.allow_tf32 = True
show()
cudnn.conv.fp32_precision = "tf32"
torch.set_float32_matmul_precision("highest")
show()
cudnn.allow_tf32 = False
torch.set_float32_matmul_precision("medium")
show()
"""


def test_a_bad_value_changes_nothing():
    with pytest.raises(TypeError, match="convolution must be True or False, got 'high'"):
        mt.cuda.allow_tf32(matmul=True, convolution="high")
    assert mt.cuda.tf32_allowed() == (False, False)


def test_pytorchs_settings_set_it():
    said = subprocess.check_output([sys.executable, "-c", THROUGH_THE_DOOR], text=True)
    assert said.splitlines() == [
        "False False False highest",
        "True False False high",
        "False True True highest",
        "True False False medium",
    ]
