"""`mt.load` gives what `torch.load` does. Run as a script, this writes the plain tests' files."""

import argparse
import collections
import json
from pathlib import Path

import numpy as np
import pytest
import torch

import minitensor as mt
from minitensor.checkpoint.layout import FLOAT8
from minitensor.core.dtypes import BY_NAME


@pytest.fixture(params=["zip", "legacy"])
def through(request, tmp_path):
    def save_and_load(value, **options):
        zipped = request.param == "zip"
        torch.save(value, tmp_path / "x.pt", _use_new_zipfile_serialization=zipped, **options)
        return mt.load(tmp_path / "x.pt")

    return save_and_load


def summary(x):
    return str(x.dtype).split(".")[-1], tuple(x.shape), x.tolist()


@pytest.mark.parametrize("dtype", BY_NAME)
def test_every_dtype_and_layout(through, dtype):
    whole = (torch.arange(24) % 7).reshape(2, 3, 4).to(getattr(torch, dtype))
    views = [whole, whole.permute(2, 0, 1), whole[1, ::2, 1:], whole[1, 2, 3], whole[:, :0]]
    views += [whole[0, :1].expand(5, 4), whole.flatten().unfold(0, 3, 2), whole.new_empty(0)]
    assert list(map(summary, through(views))) == list(map(summary, views))


@pytest.mark.parametrize("name", FLOAT8.values())
def test_float8_is_widened(through, name):
    theirs = torch.arange(256, dtype=torch.uint8).view(getattr(torch, name)).reshape(16, 16).T
    np.testing.assert_array_equal(through(theirs).numpy(), theirs.float().numpy(), strict=True)


def test_lazy_signs_parameters_and_attributes(through):
    z, tagged = torch.tensor([1 + 2j, 3 - 4j]), torch.ones(2)
    noted = torch.nn.Parameter(torch.ones(1))
    tagged.note = noted.note = "kept by PyTorch"
    saved = [z, z.conj(), torch.ones(2)._neg_view(), tagged, noted, torch.nn.Parameter(z)]
    loaded = through(saved)
    assert list(map(summary, loaded)) == list(map(summary, saved))
    assert not any(x.requires_grad for x in loaded)


@pytest.mark.parametrize("protocol", [1, 2, 3, 4, 5])
def test_plain_values(through, protocol):
    plain = [None, True, -(2**70), 0.1, "é\n", b"\0\xff", b"", (1, ()), {(1, "a"): {2}}, 1 - 2j]
    plain += [frozenset([1]), collections.Counter([3, 3]), list(range(3000)), bytearray(b"ab")]
    assert through(plain, pickle_protocol=protocol) == plain
    others = [np.float32(0.5), np.int64(3), np.True_, torch.Size([2, 3]), torch.device("cuda", 1)]
    loaded = through([*others, torch.bfloat16], pickle_protocol=protocol)
    assert repr(loaded) == repr([0.5, 3, True, (2, 3), "cuda:1", mt.bfloat16])


def test_training_goes_on_from_pytorchs_checkpoint(through):
    def build(library):
        nn = library.nn
        model = nn.Sequential(nn.Linear(3, 4), nn.BatchNorm1d(4), nn.Tanh(), nn.Linear(4, 1))
        return model, library.optim.Adam(model.parameters(), 0.01, eps=1e-3)

    def step(library, model, optimizer):
        optimizer.zero_grad()
        (model(library.tensor(x)) ** 2).mean().backward()
        optimizer.step()

    x = np.random.default_rng(0).standard_normal((8, 3), np.float32)
    theirs, ours = build(torch), build(mt)
    step(torch, *theirs)
    for part, state in zip(ours, through([part.state_dict() for part in theirs]), strict=True):
        part.load_state_dict(state)
    step(torch, *theirs)
    step(mt, *ours)
    for name, value in theirs[0].state_dict().items():
        np.testing.assert_allclose(ours[0].state_dict()[name].numpy(), value, 1e-4, 1e-6)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("make", "named"),
    [
        (lambda: torch.nn.Linear(1, 1), r"torch.nn.modules.linear.Linear.*state_dict\(\)"),
        (lambda: {"args": argparse.Namespace()}, "argparse.Namespace"),
        (lambda: torch.eye(2).to_sparse(), "_rebuild_sparse_tensor"),
        (lambda: torch.ones(1, device="meta"), "_rebuild_meta_tensor"),
        (lambda: torch.ones(1, dtype=torch.complex32), "torch.complex32"),
        (lambda: torch.ones(1).untyped_storage(), "a bare storage"),
        (lambda: np.ones(2), "numpy._core.multiarray._reconstruct"),
        (lambda: {torch.ones(1): 1}, "in a key"),
    ],
)
def test_what_is_refused_is_named(through, make, named):
    with pytest.raises(mt.CheckpointError, match=named):
        through(make())


@pytest.mark.filterwarnings("ignore")
def test_torchscript_is_named(tmp_path):
    torch.jit.trace(torch.nn.ReLU(), torch.ones(1)).save(tmp_path / "x.pt")
    with pytest.raises(mt.CheckpointError, match="TorchScript"):
        mt.load(tmp_path / "x.pt")


def test_an_archive_without_checksums(tmp_path):
    with torch.utils.serialization.config.patch("save.compute_crc32", False):
        torch.save(torch.arange(3), tmp_path / "x.pt")
    assert mt.load(tmp_path / "x.pt").tolist() == [0, 1, 2]


def test_shards(tmp_path):
    places = {name: f"pytorch_model-0000{n}-of-00002.bin" for n, name in enumerate("ab", 1)}
    for name, file in places.items():
        torch.save({name: torch.tensor(ord(name))}, tmp_path / file)
    torch.save(argparse.Namespace(), tmp_path / "training_args.bin")
    (tmp_path / "pytorch_model.bin.index.json").write_text(json.dumps({"weight_map": places}))
    assert {name: x.item() for name, x in mt.load(tmp_path).items()} == {"a": 97, "b": 98}


if __name__ == "__main__":
    weight = torch.arange(6.0).reshape(2, 3)
    model = collections.OrderedDict(weight=weight, tied=weight[:], column=weight.T[1])
    model["mask"], model["half"] = torch.tensor([True, False]), torch.tensor(1.5).bfloat16()
    run = {"model": model, "epoch": 3, "best": np.float64(0.25), "betas": (0.9, None)}
    folder = Path(__file__).parents[1] / "data"
    torch.save(run, folder / "zip.pt")
    torch.save(run, folder / "legacy.pt", _use_new_zipfile_serialization=False)
