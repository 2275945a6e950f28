"""Files pass between minitensor and PyTorch."""

import numpy as np
import pytest
import torch
from safetensors.torch import load_file, save_file
from support import ALL, sample

import minitensor as mt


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


@pytest.mark.parametrize(("zipped", "kind"), [(True, "torch.save"), (False, "a pickle")])
def test_pytorchs_own_files_are_named(zipped, kind, tmp_path):
    torch.save({"x": torch.ones(2)}, tmp_path / "model.pt", _use_new_zipfile_serialization=zipped)
    with pytest.raises(mt.CheckpointError, match=kind):
        mt.load(tmp_path / "model.pt")


def test_a_dtype_that_we_lack_is_named(tmp_path):
    save_file({"x": torch.zeros(2, dtype=torch.float8_e4m3fn)}, tmp_path / "theirs")
    with pytest.raises(mt.CheckpointError, match="F8_E4M3"):
        mt.load(tmp_path / "theirs")
