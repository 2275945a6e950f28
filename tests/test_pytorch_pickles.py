"""PyTorch's files, whole, damaged and forged. tests/parity/test_pytorch_files.py wrote the two."""

import contextlib
import io
import pickle
import random
import struct
import tracemalloc
import zipfile
from pathlib import Path

import pytest

import minitensor as mt

FILES = {x: (Path(__file__).parent / "data" / f"{x}.pt").read_bytes() for x in ("zip", "legacy")}


@pytest.fixture
def load(tmp_path):
    def load_bytes(data):
        (tmp_path / "file").write_bytes(data)
        return mt.load(tmp_path / "file")

    return load_bytes


def packed(records, compression=zipfile.ZIP_STORED):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", compression) as archive:
        for name, data in records.items():
            archive.writestr(f"archive/{name}", data)
    return buffer.getvalue()


with zipfile.ZipFile(io.BytesIO(FILES["zip"])) as archive:
    RECORDS = {name.partition("/")[2]: archive.read(name) for name in archive.namelist()}


def opcodes(*values):
    return b"".join(pickle.dumps(value, 2)[2:-1] for value in values)


def tensor(offset=0, shape=(4,), strides=(1,), count=4, kind="Float", key="0"):
    storage = b"(%bctorch\n%bStorage\n%btQ" % (
        opcodes("storage"),
        kind.encode(),
        opcodes(key, "cpu", count),
    )
    window = opcodes(offset, shape, strides, False, None)
    return b"ctorch._utils\n_rebuild_tensor_v2\n(%b%btR" % (storage, window)


def forged(body, data=bytes(16), **records):
    return packed({"data.pkl": b"\x80\x02" + body + b".", "data/0": data, **records})


@contextlib.contextmanager
def little_memory():
    tracemalloc.start()
    try:
        yield
        assert tracemalloc.get_traced_memory()[1] < 16 << 20
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    "data", [*FILES.values(), packed(RECORDS, zipfile.ZIP_DEFLATED)], ids=[*FILES, "deflated"]
)
def test_a_checkpoint_from_pytorch(load, data):
    run = load(data)
    model = run.pop("model")
    assert run == {"epoch": 3, "best": 0.25, "betas": (0.9, None)}
    assert {name: (str(x.dtype), x.tolist()) for name, x in model.items()} == {
        "weight": ("float32", [[0, 1, 2], [3, 4, 5]]),
        "tied": ("float32", [[0, 1, 2], [3, 4, 5]]),
        "column": ("float32", [1, 4]),
        "mask": ("bool", [True, False]),
        "half": ("bfloat16", 1.5),
    }


def test_a_write_to_shared_memory_cannot_spoil_a_gradient(load):
    model = load(FILES["zip"])["model"]
    loss = (model["weight"] * mt.ones(3, requires_grad=True)).sum()
    model["column"].zero_()
    assert model["tied"].tolist() == [[0, 0, 2], [3, 0, 5]]
    with pytest.raises(RuntimeError, match="changed in place"):
        loss.backward()


def test_a_file_from_a_big_endian_machine(load):
    data = struct.pack(">4f", 1, 2, 3, 4)
    assert load(forged(tensor(), data, byteorder="big")).tolist() == [1, 2, 3, 4]
    halves = tensor(shape=(4,), strides=(2,), count=8, kind="BFloat16")
    assert load(forged(halves, data, byteorder="big")).tolist() == [1, 2, 3, 4]
    pairs = tensor(shape=(2,), count=2, kind="ComplexFloat")
    assert load(forged(pairs, data, byteorder="big")).tolist() == [1 + 2j, 3 + 4j]


def test_nothing_in_a_file_is_run(load, tmp_path):
    call = b"cos\nmkdir\n" + opcodes((str(tmp_path / "made"),)) + b"R"
    with pytest.raises(mt.CheckpointError, match=r"needs 'os\.mkdir'"):
        load(forged(call))
    assert not (tmp_path / "made").exists()


def test_what_a_small_file_repeats_takes_no_memory(load):
    doubled = b"]q\0" + b"h\0\x86q\0" * 50
    with little_memory():
        vast, shared = load(forged(tensor(3, (2**20, 2**20), (0, 0)) + doubled + b"\x86"))
    assert vast.shape == (2**20, 2**20)
    assert shared[0] is shared[1]


BAD = [
    (forged(tensor(offset=1)), "offset 1 reaches outside its storage '0', which has 4"),
    (forged(tensor(shape=(2, 2), strides=(3, 1))), "reaches outside"),
    (forged(tensor(shape=(3,), strides=(2**62,))), "reaches outside"),
    (forged(tensor(offset=4, shape=(), strides=())), "reaches outside"),
    (forged(tensor(offset=-1)), "not a count"),
    (forged(tensor(offset=3, strides=(-1,))), "not a count"),
    (forged(tensor(shape=(4.0,))), "not a count"),
    (forged(tensor(strides=(1, 1))), "impossible"),
    (forged(tensor(shape=(1,) * 33, strides=(1,) * 33)), "32 axes"),
    (forged(tensor(shape=(2**40, 2**40), strides=(0, 0))), "too large"),
    (forged(tensor(count=2**40)), "has 16 bytes, not"),
    (forged(tensor(key="1")), "'data/1' is missing"),
    (forged(tensor() + tensor(count=8) + b"\x86"), "two sizes"),
    (forged(tensor() + tensor(kind="Int") + b"\x86"), "two dtypes"),
    (forged(tensor(kind="QInt8")), "torch.QInt8Storage"),
    (forged(b"ctorch\nSize\n"), "a class or a function"),
    (forged(b"ctorch\nSize\n}b"), "is given a state"),
    (forged(opcodes("builtins", "eval") + b"\x93"), "builtins.eval"),
    (forged(b"(ios\nsystem\n"), "opcode INST"),
    (forged(b"\x8e" + (2**40).to_bytes(8, "little")), "ends too soon"),
    (forged(b"Nr\xff\xff\xff\x7fN"), "does not end with one value"),
    (forged(b"cbuiltins\nbytearray\n" + opcodes((2**40,)) + b"R"), "damaged"),
    (forged(opcodes(10**4300)), "over 4300 digits"),
    (forged(b"]q\0h\0a"), "contains itself"),
    (forged(b")" + b"\x85" * 20_000), "more than 64 deep"),
    (forged(b"})" + b"\x85" * 20_000 + b"Ns"), "in a key"),
    (
        forged(
            b"cbuiltins\nset\nr\1\1\0\0"
            + opcodes(([*range(999)],))
            + b"q\7"
            + b"j\1\1\0\0h\7R" * 999
        ),
        "far more",
    ),
    (packed({"data.pkl": bytes(8 << 20)}, zipfile.ZIP_DEFLATED), "compressed too far"),
    (packed({"x.npy": b""}), "numpy.load"),
    (FILES["zip"].replace(struct.pack("<f", 5), struct.pack("<f", 6)), "'data/0' is damaged"),
    (FILES["zip"][:-30], "truncated"),
    (FILES["legacy"][:-1], "is truncated"),
    (FILES["legacy"] + b"\0", "extra bytes"),
]


@pytest.mark.parametrize(("data", "cause"), BAD, ids=[cause for _, cause in BAD])
def test_the_cause_is_named(load, data, cause):
    with little_memory(), pytest.raises(mt.CheckpointError, match=cause):
        load(data)


def damaged(data, rng):
    data = bytearray(data)
    for _ in range(rng.randint(1, 3)):
        at, other = rng.randrange(len(data)), rng.randrange(len(data))
        new = rng.choice([rng.randbytes(1), b"\xff" * 4, b"\0", data[other : other + 8]])
        data[at : at + rng.choice([0, len(new), len(new), 9])] = new
    return bytes(data[: rng.randrange(len(data))] if rng.random() < 0.1 else data)


@pytest.mark.parametrize("seed", [0, *(pytest.param(n, marks=pytest.mark.slow) for n in (1, 2, 3))])
@pytest.mark.parametrize("part", [*FILES, "data.pkl"])
def test_damage_gives_only_checkpoint_errors(load, part, seed):
    """An archive's checksums catch most damage, so its pickle is also damaged beneath them."""
    rng, whole, refused = random.Random(seed), repr(load(FILES["zip"])), 0
    with little_memory():
        for _ in range(150):
            data = damaged(FILES.get(part) or RECORDS[part], rng)
            try:
                loaded = load(data if part in FILES else packed({**RECORDS, part: data}))
            except mt.CheckpointError:
                refused += 1
            else:
                assert part != "zip" or repr(loaded) == whole
    assert refused > 75
