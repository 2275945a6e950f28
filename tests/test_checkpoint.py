"""mt.save and mt.load: what is kept, and what a failed save leaves."""

import collections
import errno
import math
import os
import sys
import time
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy
from hypothesis import given, settings
from hypothesis import strategies as st
from support import ALL, LAYOUTS, output_of, python, sample

import minitensor as mt
from minitensor import nn

linux = pytest.mark.skipif(sys.platform != "linux", reason="it uses Linux's limits and /proc")


@pytest.fixture
def path(tmp_path):
    return tmp_path / "run.safetensors"


def bits(x):
    return x.dtype, x.shape, x.numpy().tobytes()


@pytest.mark.parametrize("dtype", ALL)
def test_every_dtype_shape_and_layout(dtype, path):
    rng = np.random.default_rng(0)
    saved = {
        f"{shape} {name}": mt.asarray(arrange(sample(rng, shape, dtype)))
        for shape in [(), (0,), (2, 0), (3, 4)]
        for name, arrange in LAYOUTS.items()
    }
    saved["T"] = saved["(3, 4) contiguous"].T
    saved["broadcast"] = mt.broadcast_to(saved["() contiguous"], (2, 2))
    saved["most axes"] = mt.ones((1,) * 32, dtype=dtype)
    mt.save(saved, path)
    loaded = mt.load(path, device="cpu")
    assert [(k, bits(x)) for k, x in loaded.items()] == [(k, bits(x)) for k, x in saved.items()]
    assert not loaded["T"].zero_().any()


KEYS = st.text(max_size=3) | st.integers()
PLAIN = st.none() | st.booleans() | KEYS | st.floats() | st.complex_numbers() | st.binary()
TREES = st.recursive(
    PLAIN | st.integers(0, 9).map(mt.tensor),
    lambda x: st.lists(x) | st.lists(x).map(tuple) | st.dictionaries(KEYS, x),
    max_leaves=12,
)


@settings(max_examples=40)  # each waits for the disk
@given(TREES)
def test_any_tree_comes_back(tmp_path, tree):
    mt.save(tree, tmp_path / "tree")
    assert repr(mt.load(tmp_path / "tree")) == repr(tree)


def test_names_that_collide_and_kindred_types(path):
    x = list(mt.arange(7))
    tree = {"a.b": x[0], "a": {"b": x[1]}, 1: x[2], "1": x[3], "__metadata__": x[4], "\ud800": x[5]}
    mt.save(tree, path)
    assert repr(mt.load(path)) == repr(tree)
    mt.save(
        collections.OrderedDict(a=np.float32(0.5), b=np.int8(3), c=nn.Parameter(mt.ones(1))), path
    )
    assert repr(mt.load(path)) == repr({"a": 0.5, "b": 3, "c": mt.ones(1)})


def test_awkward_values_come_back(path):
    mask = np.array([[255, 0], [2, 1]], np.uint8).view(bool)  # as from an image of one bit
    vast = mt.empty((0, 2**62), dtype=mt.uint8)
    mt.save([mt.asarray(mask), mt.asarray(mask)[0, 0], vast, 10**4300 - 1], path)
    whole, one, empty, number = mt.load(path)
    assert (whole.numpy().tobytes(), one.numpy().tobytes()) == (b"\1\0\1\1", b"\1")
    assert (empty.shape, number) == (vast.shape, 10**4300 - 1)
    assert mask.tobytes() == b"\xff\0\2\1"


def test_a_tensor_that_changes_while_it_is_saved_leaves_the_earlier_file(path, monkeypatch):
    mt.save("old", path)
    x, write = mt.zeros(3), safetensors.serialize_file
    monkeypatch.setattr(safetensors, "serialize_file", lambda *a: (x.fill_(1), write(*a)))
    with pytest.raises(mt.CheckpointError, match=r"nothing was saved.*another thread"):
        mt.save(x, path)
    assert mt.load(path) == "old"


def test_a_flat_dict_is_a_plain_safetensors_file(path):
    values = np.arange(6.0).reshape(2, 3)
    mt.save({"layer.weight": mt.asarray(values).T}, path)
    assert {k: x.tolist() for k, x in safetensors.numpy.load_file(path).items()} == {
        "layer.weight": values.T.tolist()
    }
    with safetensors.safe_open(path, "np") as file:
        assert file.metadata()["format"] == "pt"
    safetensors.numpy.save_file({"layer.weight": values}, path, {"format": "np"})
    assert {k: x.tolist() for k, x in mt.load(path).items()} == {"layer.weight": values.tolist()}


def test_tied_weights_load_and_stay_tied(path):
    source, target = (nn.Sequential(nn.Linear(2, 2), nn.Linear(2, 2)) for _ in range(2))
    for model in (source, target):
        model[1].weight = model[0].weight
    mt.save(source.state_dict(), path)
    target.load_state_dict(mt.load(path))
    assert target[1].weight is target[0].weight
    assert bits(target[1].weight) == bits(source[0].weight)


def test_a_model_that_does_not_fit_lists_everything_and_is_unchanged(path):
    model = nn.Sequential(nn.Linear(2, 2), nn.Linear(2, 2))
    before = [bits(p) for p in model.parameters()]
    saved = {
        "0.weight": mt.ones(2, 2),
        "0.bias": mt.ones(3),
        "1.weight": mt.ones(1),
        "z": mt.ones(1),
    }
    mt.save(saved, path)
    with pytest.raises(mt.CheckpointError, match=r"'1.bias'.*'z'.*0\.bias.*1\.weight"):
        model.load_state_dict(mt.load(path))
    assert [bits(p) for p in model.parameters()] == before


def test_tensors_outlive_their_file(path):
    mt.save({"x": mt.ones(100_000)}, path)
    loaded = mt.load(path)
    os.truncate(path, 0)
    assert loaded["x"].numpy().sum() == 100_000


def test_a_file_of_format_1_loads_for_good():
    """The file is never to be written again. A new format gets a new file beside it."""
    loaded = mt.load(Path(__file__).parent / "data" / "format_1.safetensors")
    for dtype in ALL:
        assert bits(loaded["dtypes"][dtype]) == bits(mt.tensor([[0, 1, 3]]).astype(dtype))
    assert repr(loaded["plain"]) == repr(
        [
            None,
            True,
            -(2**70),
            0.1,
            -0.0,
            math.inf,
            math.nan,
            1 - 2j,
            "é\n",
            b"\0\xff",
            (1, ()),
            {2: []},
        ]
    )
    assert [x.shape for x in loaded["shapes"]] == [(), (0, 3)]
    model = nn.Linear(1, 1, bias=False)
    optimizer = mt.optim.Adam(model.parameters())
    schedule = mt.optim.lr_scheduler.StepLR(optimizer, 100)
    for owner, name in [(model, "model"), (optimizer, "optimizer"), (schedule, "schedule")]:
        owner.load_state_dict(loaded[name])
    assert mt.Generator().set_state(loaded["generator"]).initial_seed() == 7
    # It was saved after one step from 1, with a gradient of 2 and a rate of 0.5, halved every step.
    model.weight.grad = mt.full((1, 1), 2.0)
    optimizer.step()
    schedule.step()
    assert (model.weight.item(), schedule.get_last_lr()) == (pytest.approx(0.25), [0.125])


def nest(depth):
    return mt.ones(1) if depth == 0 else {"a": nest(depth - 1)}


def test_what_cannot_be_saved_leaves_the_earlier_file(path):
    mt.save(nest(64), path)
    loop = []
    loop += [loop, loop]
    for bad, error, match in [
        (nest(65), mt.CheckpointError, "more than 64 deep"),
        (loop, mt.CheckpointError, "contains itself"),
        ({"a": [nn.ReLU()]}, TypeError, r"obj\['a'\]\[0\] is a ReLU.*state_dict"),
        ({"a": -(10**4300)}, mt.CheckpointError, "over 4300 digits"),
        ({10**4300: 1}, mt.CheckpointError, "over 4300 digits"),
        ({"\ud83d\ude00": 1, "\U0001f600": 2}, mt.CheckpointError, "would not load"),
        (np.ones(2), TypeError, "mt.asarray"),
        ({(1, 2): 3}, TypeError, "key"),
    ]:
        with pytest.raises(error, match=match):
            mt.save(bad, path)
    with pytest.raises(TypeError, match=r"save\(obj, path\)"):
        mt.save(path, {})
    with pytest.raises(FileNotFoundError, match="no folder"):
        mt.save(1, path.parent / "absent" / "file")
    with pytest.raises(IsADirectoryError):
        mt.save(1, path.parent)
    assert (repr(mt.load(path)), os.listdir(path.parent)) == (repr(nest(64)), [path.name])


@linux
def test_links_and_permissions_are_kept(path):
    link, plain = path.with_name("latest"), path.with_name("plain")
    plain.touch()
    mt.save(1, path)
    assert path.stat().st_mode == plain.stat().st_mode
    path.chmod(0o640)
    link.symlink_to(path)
    mt.save(2, link)
    assert (link.is_symlink(), mt.load(path), path.stat().st_mode & 0o777) == (True, 2, 0o640)


@linux
def test_the_data_is_flushed_before_the_rename_and_the_folder_after(path, monkeypatch):
    mt.save("old", path)
    flushed = []
    monkeypatch.setattr(
        os, "fsync", lambda fd: flushed.append((os.fstat(fd).st_ino, mt.load(path)))
    )
    mt.save("new", path)
    assert flushed == [(path.stat().st_ino, "old"), (path.parent.stat().st_ino, "new")]


@linux
def test_running_out_of_room_leaves_the_earlier_file(path, monkeypatch):
    mt.save("old", path)
    code = f"""
        import resource, minitensor as mt
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))
        try:
            mt.save(mt.empty(100_000), {str(path)!r})
        except OSError as error:
            print(error.errno)
    """
    assert output_of(python(code)) == str(errno.EFBIG)

    def full(descriptor):  # some file systems say so only now
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match="No space"):
        mt.save("new", path)
    assert (mt.load(path), os.listdir(path.parent)) == ("old", [path.name])


@pytest.mark.parametrize("delay", [0, 0.003, 0.02])
def test_a_killed_save_leaves_a_whole_file(path, delay):
    mt.save((0, mt.zeros(1)), path)
    code = f"""
        import itertools, numpy as np, minitensor as mt
        for n in itertools.count(1):
            mt.save((n, mt.asarray(np.full(4_000_000, n))), {str(path)!r})
    """
    with python(code) as process:
        try:
            while not list(path.parent.glob(".*.saving")):
                assert process.poll() is None, process.stdout.read()
            time.sleep(delay)
        finally:
            process.kill()
    number, values = mt.load(path)
    assert (values.numpy() == number).all()
    mt.save("after", path)
    assert mt.load(path) == "after"


@linux
def test_load_needs_little_more_memory_than_the_tensors(path):
    size = 32 << 20
    mt.save([mt.asarray(np.ones(size, "u1")), mt.asarray(np.ones(size // 16, "c16"))], path)
    code = f"""
        import json, re, safetensors, minitensor as mt
        def used(kind):
            return int(re.search(kind + r":\\s*(\\d+)", open("/proc/self/status").read())[1]) * 1024
        before = used("VmRSS")
        loaded = mt.load({str(path)!r})
        print(used("VmHWM") - before)
    """
    assert 0.9 < int(output_of(python(code))) / (2 * size) < 1.1
