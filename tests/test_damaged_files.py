"""Whatever a file holds, `load` gives what was saved or a CheckpointError that names the cause."""

import json
import pickle
import time
import zlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import minitensor as mt

SAVED = {
    "w": mt.tensor([[1.0, 2.0]]),
    "more": [mt.tensor([True]), mt.tensor(1j, dtype="complex128"), (3, 0.5, "x")],
}
ONE = {"dtype": "U8", "shape": [1], "data_offsets": [0, 1]}
ENTRY = {"tensor": {"name": "x", "dtype": "uint8", "shape": [1], "crc32": zlib.crc32(b"\7")}}


def framed(header, data=b""):
    text = header if isinstance(header, bytes) else json.dumps(header).encode()
    return len(text).to_bytes(8, "little") + text + data


def ours(tree, version="1", stored=ONE, data=b"\7"):
    """A file of one tensor, made from the manual's description of the format."""
    text = tree if isinstance(tree, str) else json.dumps(tree)
    crc = str(zlib.crc32(text.encode()))
    metadata = {"minitensor.format": version, "minitensor.tree": text, "minitensor.crc32": crc}
    return framed({"__metadata__": metadata, "x": stored}, data)


def empty(*shape, dtype="F32"):
    return framed({"x": {"dtype": dtype, "shape": shape, "data_offsets": [0, 0]}})


@pytest.fixture
def load(tmp_path):
    def load_bytes(data):
        (tmp_path / "file").write_bytes(data)
        return mt.load(tmp_path / "file")

    return load_bytes


@pytest.fixture(scope="module")
def good(tmp_path_factory):
    path = tmp_path_factory.mktemp("good") / "file"
    mt.save(SAVED, path)
    return path.read_bytes()


def test_the_documented_format_loads(load):
    loaded = load(ours({"dict": [["a", {"tuple": [ENTRY, {"float": "-inf"}]}]]}))
    assert repr(loaded) == repr({"a": (mt.tensor([7], dtype="uint8"), -mt.inf)})


@pytest.mark.parametrize(
    ("code", "data", "values"),
    [
        ("F8_E4M3", b"\x38\xc0\x7e", [1, -2, 448]),
        ("F8_E5M2", b"\x3c\x7b\xfc", [1, 57344, -mt.inf]),
        ("F8_E4M3FNUZ", b"\x40\x7f\x01", [1, 240, 2**-10]),
        ("F8_E5M2FNUZ", b"\x40\x7f\x01", [1, 57344, 2**-17]),
        ("F8_E8M0", b"\x7f\xfe\x7e", [1, 2**127, 0.5]),
    ],
)
def test_float8_is_widened(load, code, data, values):
    header = {"y": {"dtype": code, "shape": [1, 3], "data_offsets": [1, 4]}, "x": ONE}
    loaded = load(framed(header, b"\7" + data))["y"]
    assert (loaded.dtype, loaded.tolist()) == (mt.float32, [values])


def test_a_mask_that_was_stored_with_255_for_true_loads(load):
    entry = {"tensor": {**ENTRY["tensor"], "dtype": "bool", "crc32": zlib.crc32(b"\xff")}}
    stored = {**ONE, "dtype": "BOOL"}
    for mask in (
        load(ours(entry, stored=stored, data=b"\xff")),
        load(framed({"x": stored}, b"\xff"))["x"],
    ):
        assert (mask.dtype, mask.numpy().tobytes()) == (mt.bool, b"\1")


BAD = [
    (b"", "is empty"),
    (b"abc", "only 3 bytes"),
    (ours(ENTRY)[:-1], "is truncated: the header describes"),
    (ours(ENTRY)[:40], "is truncated: the header alone"),
    (ours(ENTRY) + b"\0", "extra bytes"),
    (ours(ENTRY)[:-1] + b"\6", "'x' is damaged: its checksum"),
    (ours(ENTRY).replace(b"U8", b"I8"), "dtype or shape has changed"),
    (ours([ENTRY, 1234]).replace(b"1234", b"1235"), "structure is damaged: the checksum"),
    *[(pickle.dumps({"a": 1}, protocol), "a pickle") for protocol in range(6)],
    (b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n", "Git LFS pointer"),
    (b"PK\3\4" + bytes(40), "zip archive"),
    (b"<!DOCTYPE html><title>404</title>", "web page"),
    (b"epoch,loss\n1,0.5\n", "not a safetensors file"),
    ((2**63).to_bytes(8, "little") + b"{}", "header is too large"),
    ((100_000_001).to_bytes(8, "little") + b"{}", "header is too large"),
    (framed(b'{"x": nonsense}'), "header is damaged"),
    (framed(b'{"x":' + b"[" * 100_000), "header is damaged"),
    (framed({"x": ONE, "y": ONE}, b"\7"), "header is damaged"),
    (framed({"x": {**ONE, "shape": [2**40]}}, b"\7"), "header is damaged"),
    (framed({"x": {**ONE, "dtype": "BOOL"}}, b"\7"), "neither 0 nor 1"),
    (framed({"x": {**ONE, "dtype": "F4", "shape": [2]}}, b"\7"), "F4, a dtype that"),
    (empty(0, 2**63), "too large"),
    (empty(*[0] * 100), "100 axes"),
    (empty(*[0] * 32, 2, dtype="F64"), "33 axes"),
    (ours(ENTRY, "2"), "format version 2, .* upgrade"),
    (ours(ENTRY, "one"), "version is damaged"),
    (ours("[" * 65 + "]" * 65), "more than 64 deep"),
    (ours("[" * 100_000 + "]" * 100_000), "more than 64 deep"),
    (ours([ENTRY, ENTRY]), "used twice"),
    (ours([]), r"no place for the tensors \['x'\]"),
    (ours({"set": [ENTRY]}), "no meaning"),
    (ours({"dict": [["a", ENTRY], ["a", 1]]}), "no meaning"),
]


@pytest.mark.parametrize(("data", "cause"), BAD, ids=[cause for _, cause in BAD])
def test_the_cause_is_named_at_once(load, data, cause):
    start = time.process_time()
    with pytest.raises(mt.CheckpointError, match=f"file': .*{cause}"):
        load(data)
    assert time.process_time() - start < 1


def test_a_missing_file_is_the_usual_error(tmp_path):
    with pytest.raises(FileNotFoundError):
        mt.load(tmp_path / "absent")


def test_every_truncation_is_refused(load, good):
    for length in range(1, len(good)):
        with pytest.raises(mt.CheckpointError, match="truncated"):
            load(good[:length])


EDITS = st.tuples(st.integers(0, 10**6), st.integers(0, 3), st.binary(max_size=3))
OVERWRITES = st.tuples(st.integers(0, 10**6), st.just(1), st.binary(min_size=1, max_size=1))


@pytest.mark.slow
@settings(max_examples=600)
@given(st.lists(EDITS | OVERWRITES, min_size=1, max_size=2))
def test_a_mutated_file_is_refused_or_is_the_same(load, good, edits):
    data = bytearray(good)
    for place, length, new in edits:
        data[place % len(data) : place % len(data) + length] = new
    try:
        loaded = load(data)
    except mt.CheckpointError:
        return
    assert repr(loaded) == repr(SAVED)


WORDS = st.sampled_from([*ENTRY["tensor"], "tensor", "dict", "tuple", "float", "complex", "bytes"])
JSON = st.recursive(
    st.sampled_from([None, True, 1, 10**400, 0.5, "x", "inf", "00", "complex128", ENTRY]),
    lambda x: st.lists(x, max_size=2) | st.dictionaries(WORDS, x, max_size=1),
    max_leaves=6,
)


@settings(max_examples=300)
@given(JSON, st.dictionaries(WORDS, JSON, max_size=1))
def test_any_structure_with_a_right_checksum_is_refused_or_read(load, node, change):
    try:
        loaded = load(ours([node, {"tensor": {**ENTRY["tensor"], **change}}]))
    except mt.CheckpointError:
        return
    assert loaded[1].tolist() == [7]
