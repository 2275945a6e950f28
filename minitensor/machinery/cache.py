"""The kernel cache on disk.

An entry is named by a hash of everything that went into it and is never changed, so it cannot be
stale. It is written under another name and then renamed, and it carries a checksum, so it cannot
be torn. Any trouble with the disk is a miss, so any process may delete any entry at any time.
"""

from __future__ import annotations

import contextlib
import hashlib
import importlib.util
import os
import re
import sys
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from minitensor.machinery import formulas

LIMIT: int = 256 << 20  # bytes; past it, the entries that have gone unused the longest are deleted

_COMPILER = "arrays", "formulas", "instructions", "intrinsics", "linker", "unpacking"
_CHECKSUM_BYTES = 32
_OUR_NAMES = r"[0-9a-f]{64}\.(kernel|[0-9a-f]{16}\.draft)"
_HARMLESS = {
    "NUMBA_CACHE_DIR",
    "NUMBA_ENABLE_CUDASIM",
    "NUMBA_NUM_THREADS",
    "NUMBA_THREADING_LAYER",
}

failure: Exception | None = None  # why the last entry that could not be stored was not

_allowance = 0  # how many more bytes this process may write before it prunes again


def folder() -> Path:
    """`MINITENSOR_CACHE_DIR`, or the user's cache folder."""
    if chosen := os.environ.get("MINITENSOR_CACHE_DIR"):
        return Path(chosen)
    usual = "~/Library/Caches" if sys.platform == "darwin" else "~/.cache"
    base = os.environ.get("XDG_CACHE_HOME") or os.environ.get("LOCALAPPDATA") or usual
    return Path(base).expanduser() / "minitensor"


def made_folder() -> Path:
    """The folder, which now exists. If it is new, only its owner can use it."""
    folder().mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder()


def toolchain(*packages: str, files: Iterable[Path]) -> str:
    """What decides the code besides the function: versions, settings, and our compiler's source."""
    here = Path(__file__).parent
    paths = [here / f"{name}.py" for name in _COMPILER] + list(files)
    for package in ("numba", "llvmlite", *packages):
        found = importlib.util.find_spec(package)
        if found is None or found.origin is None:
            raise ImportError(f"minitensor's kernels need {package}, which is not installed")
        paths += [
            p for p in map(Path(found.origin).with_name, ("_version.py", "VERSION")) if p.exists()
        ]
    settings = [
        x for x in os.environ.items() if x[0].startswith("NUMBA_") and x[0] not in _HARMLESS
    ]
    sources = [hashlib.sha256(path.read_bytes()).hexdigest() for path in paths]
    return repr((sys.version, np.__version__, sorted(settings), sources))


def key_of(environment: str, function: object) -> str:
    return hashlib.sha256((environment + formulas.fingerprint(function)).encode()).hexdigest()


def read(key: str) -> bytes | None:
    """The entry, if it is there and whole."""
    try:
        path = folder() / f"{key}.kernel"
        stored = path.read_bytes()
    except (OSError, RuntimeError):  # the latter if there is no home folder
        return None
    with contextlib.suppress(OSError):
        os.utime(path)  # the time of its last use, which few file systems keep themselves
    checksum, payload = stored[:_CHECKSUM_BYTES], stored[_CHECKSUM_BYTES:]
    return payload if checksum == _checksum(key, payload) else None


def write(key: str, payload: bytes) -> None:
    """Store an entry if the disk allows."""
    global _allowance, failure
    try:
        made_folder()
        size = _CHECKSUM_BYTES + len(payload)
        if size > _allowance:  # listing the folder is slow, so make room for many entries at once
            _allowance = max(size, LIMIT // 16)
            _prune(LIMIT - _allowance)
        _allowance -= size
        draft = folder() / f"{key}.{os.urandom(8).hex()}.draft"
        try:
            draft.write_bytes(_checksum(key, payload) + payload)
            draft.replace(folder() / f"{key}.kernel")
        finally:
            draft.unlink(missing_ok=True)
    except (OSError, RuntimeError) as error:
        if read(key) is None:  # Windows refuses to replace a file that another process has open
            failure = error.with_traceback(None)


def _prune(room: int) -> None:
    """Keep the latest used files that fit. Drafts count, since a killed process leaves one."""
    files = []
    with os.scandir(folder()) as listing:
        for file in listing:
            if re.fullmatch(_OUR_NAMES, file.name):
                with contextlib.suppress(OSError):
                    files.append((file.stat().st_mtime_ns, file.stat().st_size, file.path))
    for _, size, path in sorted(files, reverse=True):
        room -= size
        if room < 0:
            with contextlib.suppress(OSError):
                os.unlink(path)


def _checksum(key: str, payload: bytes) -> bytes:
    return hashlib.sha256(key.encode() + payload).digest()
