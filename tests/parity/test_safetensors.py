"""Files pass between minitensor and PyTorch."""

import numpy as np
import pytest
import torch
from safetensors.torch import load_file, save_file
from support import ALL, sample

import minitensor as mt
from minitensor.checkpoint.layout import FLOAT8


def tensors(dtype):
    rng = np.random.default_rng(0)
    return {
        str(shape): mt.tensor(sample(rng, shape, dtype)) for shape in [(), (0,), (2, 0), (2, 3)]
    }


def summary(found):
    return {k: (str(x.dtype).split(".")[-1], tuple(x.shape), x.tolist()) for k, x in found.items()}


@pytest.mark.parametrize("dtype", [name for name in ALL if name != "complex128"])
def test_both_directions(dtype, tmp_path):
    ours = tensors(dtype)
    theirs = {
        name: torch.tensor(x.tolist(), dtype=getattr(torch, dtype)).reshape(x.shape)
        for name, x in ours.items()
    }
    save_file(theirs, tmp_path / "theirs", metadata={"format": "pt"})
    assert summary(mt.load(tmp_path / "theirs")) == summary(theirs)
    mt.save(ours, tmp_path / "ours")
    assert summary(load_file(tmp_path / "ours")) == summary(theirs)


def test_pytorch_reads_complex128_as_pairs_and_nested_tensors_by_path(tmp_path):
    mt.save({"a": [mt.tensor([1 + 2j], dtype="complex128")], "epoch": 1}, tmp_path / "ours")
    assert torch.view_as_complex(load_file(tmp_path / "ours")["a.0"]).tolist() == [1 + 2j]


@pytest.mark.parametrize("name", FLOAT8.values())
def test_every_float8_value_is_widened(name, tmp_path):
    theirs = torch.arange(256, dtype=torch.uint8).view(getattr(torch, name))
    save_file({"x": theirs}, tmp_path / "theirs")
    loaded = mt.load(tmp_path / "theirs")["x"]
    np.testing.assert_array_equal(loaded.numpy(), theirs.float().numpy(), strict=True)
