"""The kernel cache on disk.

An entry is named by a hash of everything that went into it and is never changed, so it cannot be
stale. It is written under another name and then renamed, and it carries a checksum, so it cannot
be torn. Any trouble with the disk is a miss.
"""

from __future__ import annotations

import contextlib
import hashlib
import importlib.util
import os
import sys
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from minitensor.machinery import formulas

_CHECKSUM_BYTES = 32
_HARMLESS = {
    "NUMBA_CACHE_DIR",
    "NUMBA_ENABLE_CUDASIM",
    "NUMBA_NUM_THREADS",
    "NUMBA_THREADING_LAYER",
}


def folder() -> Path:
    """`MINITENSOR_CACHE_DIR`, or the user's cache folder."""
    if chosen := os.environ.get("MINITENSOR_CACHE_DIR"):
        return Path(chosen)
    usual = "~/Library/Caches" if sys.platform == "darwin" else "~/.cache"
    base = os.environ.get("XDG_CACHE_HOME") or os.environ.get("LOCALAPPDATA") or usual
    return Path(base).expanduser() / "minitensor"


def toolchain(*packages: str, files: Iterable[Path]) -> str:
    """What decides the code besides the function: versions, settings, and our compiler's source."""
    here = Path(__file__).parent
    paths = [here / name for name in ("formulas.py", "instructions.py", "linker.py")] + list(files)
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
        stored = (folder() / f"{key}.kernel").read_bytes()
    except (OSError, RuntimeError):  # the latter if there is no home folder
        return None
    checksum, payload = stored[:_CHECKSUM_BYTES], stored[_CHECKSUM_BYTES:]
    return payload if checksum == _checksum(key, payload) else None


def write(key: str, payload: bytes) -> None:
    """Store an entry if the disk allows."""
    with contextlib.suppress(OSError, RuntimeError):
        folder().mkdir(mode=0o700, parents=True, exist_ok=True)
        draft = folder() / f"{key}.{os.urandom(8).hex()}.draft"
        try:
            draft.write_bytes(_checksum(key, payload) + payload)
            draft.replace(folder() / f"{key}.kernel")
        finally:
            draft.unlink(missing_ok=True)


def _checksum(key: str, payload: bytes) -> bytes:
    return hashlib.sha256(key.encode() + payload).digest()
