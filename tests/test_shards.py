"""Models as they are published: in a folder, and in shards with an index."""

import json

import numpy as np
import pytest
from safetensors.numpy import save_file

import minitensor as mt

FIRST, SECOND = (f"model-0000{n}-of-00002.safetensors" for n in (1, 2))
PLACES = {"b": SECOND, "a": FIRST, "c": SECOND}
INDEX = "model.safetensors.index.json"


@pytest.fixture
def folder(tmp_path):
    save_file({"a": np.array([1])}, tmp_path / FIRST)
    save_file({"b": np.array([2]), "c": np.array([3])}, tmp_path / SECOND)
    (tmp_path / INDEX).write_text(json.dumps({"metadata": {}, "weight_map": PLACES}))
    (tmp_path / "config.json").write_text("{}")
    return tmp_path


def values(path):
    return [(name, x.item()) for name, x in mt.load(path).items()]


def test_shards_load_by_their_index_or_their_folder(folder):
    mt.save({"z": mt.ones(1)}, folder / "consolidated.safetensors")
    assert values(folder / INDEX) == values(folder) == [("b", 2), ("a", 1), ("c", 3)]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_an_index_that_was_edited_on_windows(folder, encoding):
    text = json.dumps({"weight_map": PLACES}, indent=2)
    (folder / INDEX).write_text(text, encoding, newline="\r\n")
    assert dict(values(folder)) == {"a": 1, "b": 2, "c": 3}


def test_a_folder_with_one_file(tmp_path):
    with pytest.raises(mt.CheckpointError, match=r"has no \.safetensors file"):
        mt.load(tmp_path)
    mt.save({"x": mt.ones(1)}, tmp_path / "adapter.safetensors")
    assert values(tmp_path) == [("x", 1)]
    mt.save({}, tmp_path / "other.safetensors")
    with pytest.raises(mt.CheckpointError, match=r"several models.*adapter.*other"):
        mt.load(tmp_path)


def test_a_checkpoint_may_have_an_indexs_name(tmp_path):
    mt.save({"x": mt.ones(1)}, tmp_path / INDEX)
    assert values(tmp_path / INDEX) == [("x", 1)]


def test_part_of_a_model_is_not_taken_for_the_whole(folder):
    (folder / SECOND).write_bytes((folder / SECOND).read_bytes()[:-1])
    with pytest.raises(mt.CheckpointError, match=f"in its shard '{SECOND}', it is truncated"):
        mt.load(folder)
    (folder / SECOND).unlink()
    with pytest.raises(mt.CheckpointError, match=f"'{SECOND}' is missing"):
        mt.load(folder)
    (folder / INDEX).unlink()
    with pytest.raises(mt.CheckpointError, match="not their index"):
        mt.load(folder)


@pytest.mark.parametrize(
    ("index", "cause"),
    [
        ({"weight_map": {"b": FIRST}}, "lacks the tensor 'b'"),
        ({"weight_map": {"a": INDEX}}, "not a safetensors file"),
        ({"weight_map": {"a": f"../{FIRST}"}}, "outside its folder"),
        ({"weight_map": {"a": f"/{FIRST}"}}, "outside its folder"),
        ({"weight_map": {"a": f"C:{FIRST}"}}, "outside its folder"),
        ({"weight_map": {"a": "\0"}}, "is missing"),
        ({"weight_map": {"a": 1}}, "not an index"),
        ([], "not an index"),
        ('{"weight_map": ', "not valid JSON"),
    ],
)
def test_a_bad_index_is_refused(folder, index, cause):
    (folder / INDEX).write_text(index if isinstance(index, str) else json.dumps(index))
    with pytest.raises(mt.CheckpointError, match=cause):
        mt.load(folder)
