"""The cache on disk never serves stale or wrong code, and trouble with it is only a miss."""

import errno
import os
import shutil
from pathlib import Path

import pytest
from support import output_of, python

import minitensor as mt
from minitensor.machinery import cache

PROGRAM = """
    import sys, minitensor as mt
    sys.dont_write_bytecode = True
    import helpers

    @mt.extend.elementwise()
    def formula(x):
        return helpers.scaled(x) + {shift}

    print(formula(mt.ones(3, dtype="{dtype}"))[0].item(), "numba" in sys.modules)
"""


@pytest.fixture(scope="module")
def warm_cache(tmp_path_factory):
    """A cache with the thread pool and the driver in it, which are the slow part to compile."""
    folder = tmp_path_factory.mktemp("cache")
    output_of(python("import minitensor as mt; -mt.ones(5000)", MINITENSOR_CACHE_DIR=str(folder)))
    return folder


@pytest.fixture
def start(tmp_path, warm_cache):
    shutil.copytree(warm_cache, tmp_path / "cache")

    def start(shift=1.0, factor=2, dtype="float32", **environment):
        source = f"FACTOR = {factor}\ndef scaled(x):\n    return x * FACTOR\n"
        helpers = tmp_path / "helpers.py"
        if not helpers.exists() or helpers.read_text() != source:
            helpers.write_text(source)
        path = os.pathsep.join([str(tmp_path), os.environ.get("PYTHONPATH", "")])
        environment = {
            "MINITENSOR_CACHE_DIR": str(tmp_path / "cache"),
            "PYTHONPATH": path,
            **environment,
        }
        return python(PROGRAM.format(shift=shift, dtype=dtype), **environment)

    return start


def test_a_change_to_a_formula_a_helper_or_a_flag_recompiles(start):
    assert output_of(start()) == "3.0 True"
    assert output_of(start()) == "3.0 False"
    assert output_of(start(shift=2.0)) == "4.0 True"
    assert output_of(start(factor=5)) == "6.0 True"
    assert output_of(start(NUMBA_OPT="1")) == "3.0 True"
    assert output_of(start()) == "3.0 False"


@pytest.mark.slow
def test_processes_compile_different_dtypes_at_once(start):
    expected = {"float32": "2.0999999046325684", "float64": "2.1", "float16": "2.099609375"}
    for compiles in (True, False):
        processes = {dtype: start(shift=0.1, dtype=dtype) for dtype in expected}
        for dtype, process in processes.items():
            assert output_of(process) == f"{expected[dtype]} {compiles}"


@pytest.mark.slow
def test_damaged_entries_are_misses(start, tmp_path):
    assert output_of(start()) == "3.0 True"
    files = sorted((tmp_path / "cache").iterdir())
    contents = [file.read_bytes() for file in files]
    damage = [
        lambda x: b"",
        lambda x: x[:-1],
        lambda x: x[:99] + bytes([x[99] ^ 1]) + x[100:],
        lambda x: contents[0],
    ]
    for i, file in enumerate(files):
        file.write_bytes(damage[i % 4](contents[i]))
    assert output_of(start()) == "3.0 True"
    assert output_of(start()) == "3.0 False"


@pytest.mark.slow
def test_no_place_to_write(start, tmp_path):
    (tmp_path / "file").touch()  # nobody, not even root, can make a folder under a file
    nowhere = str(tmp_path / "file" / "below")
    assert output_of(start(MINITENSOR_CACHE_DIR="", XDG_CACHE_HOME="", HOME=nowhere)) == "3.0 True"


def test_a_full_disk_leaves_nothing_behind(tmp_path, monkeypatch):
    def write_some(path, data):
        path.write_text("partial")
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setenv("MINITENSOR_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(Path, "write_bytes", write_some)
    assert mt.extend.elementwise()(lambda x: x + 41.0)(mt.ones(())).item() == 42
    assert not list(cache.folder().iterdir())


@pytest.fixture
def small_cache(tmp_path, monkeypatch):
    """An empty cache with room for about 32 entries of 1,000 bytes."""
    monkeypatch.setenv("MINITENSOR_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(cache, "LIMIT", 34_000)
    monkeypatch.setattr(cache, "_allowance", 0)
    return tmp_path


def key(number):
    return f"{number:064x}"


def test_the_cache_is_bounded_and_keeps_what_is_in_use(small_cache):
    abandoned, foreign = small_cache / f"{key(999)}.{'0' * 16}.draft", small_cache / "my.kernel"
    for file in (abandoned, foreign):
        file.touch()
        os.utime(file, (0, 0))
    for number in range(100):
        cache.write(key(number), bytes(1000))
        os.utime(small_cache / f"{key(number)}.kernel", (number + 1, number + 1))
        assert cache.read(key(0)) == bytes(1000)
        assert sum(file.stat().st_size for file in small_cache.iterdir()) <= cache.LIMIT
    kept = [number for number in range(100) if cache.read(key(number))]
    assert len(kept) >= 30
    assert kept == [0, *range(101 - len(kept), 100)]
    assert (abandoned.exists(), foreign.exists()) == (False, True)


def test_processes_prune_one_cache_at_once(small_cache):
    code = """
        from minitensor.machinery import cache

        cache.LIMIT = 34_000
        for number in range(600):
            name, payload = f"{number % 50:064x}", bytes([number % 50]) * 1000
            cache.write(name, payload)
            assert cache.read(name) in (payload, None)
    """
    for process in [python(code) for _ in range(3)]:
        assert output_of(process) == ""
    assert 0 < sum(file.stat().st_size for file in small_cache.iterdir()) < 1.25 * cache.LIMIT


def test_a_helper_that_changes_within_a_process(monkeypatch):
    def helper(x):
        return x + STEP

    def op():
        return mt.extend.elementwise()(lambda x: helper(x))(mt.zeros(())).item()

    assert op() == 1
    monkeypatch.setitem(globals(), "STEP", 2.0)
    assert op() == 2


STEP = 1.0
