# Made from the source by tools/make_stubs.py.
"""Downloads that are checked, show their progress, and never leave half a file."""

from collections.abc import Sequence
from typing import IO

TIMEOUT: float = ...

class _Failure(Exception):
    """One server did not give the file. A full disk is not this, since no other would do better."""

def fetch(urls: Sequence[str], path: str, md5: str) -> None:
    """See that `path` has a checksum, by downloading it from the first URL that can give it."""

def unpack(source: IO[bytes], path: str) -> None:
    """Write what an archive holds to a file, whole or not at all."""

def _md5_of(path: str) -> str: ...
def _download(url: str, file: IO[bytes], name: str) -> None: ...

class _Progress:
    """A line on standard error, which is rewritten often on a terminal and seldom in a log."""

    done: int = ...

    def __init__(self, name: str, total: int) -> None: ...
    def __enter__(self) -> _Progress: ...
    def advance(self, count: int) -> None: ...
    def __exit__(self, *exception: object) -> None: ...
    def _show(self, end: str) -> None: ...
