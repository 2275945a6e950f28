"""Downloads that are checked, show their progress, and never leave half a file."""

from __future__ import annotations

import hashlib
import http.client
import os
import shutil
import sys
import time
import urllib.error
import urllib.request
from collections.abc import Sequence
from typing import IO

from minitensor.checkpoint.writing import replacing

TIMEOUT: float = 60  # seconds of silence from a server
_PIECE = 1 << 16  # bytes


class _Failure(Exception):
    """One server did not give the file. A full disk is not this, since no other would do better."""


def fetch(urls: Sequence[str], path: str, md5: str) -> None:
    """See that `path` has a checksum, by downloading it from the first URL that can give it."""
    if os.path.isfile(path) and _md5_of(path) == md5:
        return
    os.makedirs(os.path.dirname(path) or ".", exist_ok=True)
    failures = []
    for url in urls:
        try:
            with replacing(path) as draft:
                with open(draft, "wb") as file:
                    _download(url, file, os.path.basename(path))
                if (found := _md5_of(draft)) != md5:
                    raise _Failure(f"its MD5 checksum is {found}, not {md5}")
            return
        except _Failure as failure:
            failures.append(f"\n  {url}: {failure}")
    raise RuntimeError(
        f"the download failed; try again, or put the file at {path!r} yourself:{''.join(failures)}"
    )


def unpack(source: IO[bytes], path: str) -> None:
    """Write what an archive holds to a file, whole or not at all."""
    os.makedirs(os.path.dirname(path), exist_ok=True)
    with replacing(path) as draft, open(draft, "wb") as file:
        shutil.copyfileobj(source, file)


def _md5_of(path: str) -> str:
    with open(path, "rb") as file:
        return hashlib.file_digest(file, lambda: hashlib.md5(usedforsecurity=False)).hexdigest()


def _download(url: str, file: IO[bytes], name: str) -> None:
    request = urllib.request.Request(url, headers={"User-Agent": "minitensor"})
    try:
        response = urllib.request.urlopen(request, timeout=TIMEOUT)
    except (OSError, http.client.HTTPException) as error:
        if isinstance(error, urllib.error.HTTPError):
            error.close()
        raise _Failure(error) from None
    stated = response.headers.get("Content-Length", "")
    total = int(stated) if stated.isdecimal() else 0
    with response, _Progress(name, total) as progress:
        while True:
            try:
                piece = response.read(_PIECE)
            except (OSError, http.client.HTTPException) as error:
                raise _Failure(error) from None
            if not piece:
                break
            file.write(piece)
            progress.advance(len(piece))
    if progress.done < total:
        raise _Failure(f"it broke off after {progress.done:,} of {total:,} bytes")


class _Progress:
    """A line on standard error, which is rewritten often on a terminal and seldom in a log."""

    done: int = 0

    def __init__(self, name: str, total: int) -> None:
        self._name, self._total, self._due = name, total, 0.0
        self._pause = 0.1 if sys.stderr and sys.stderr.isatty() else 2.0

    def __enter__(self) -> _Progress:
        self.advance(0)
        return self

    def advance(self, count: int) -> None:
        self.done += count
        if time.monotonic() >= self._due:
            self._due = time.monotonic() + self._pause
            self._show("")

    def __exit__(self, *exception: object) -> None:
        self._show("\n")

    def _show(self, end: str) -> None:
        amount = f"{self.done / 1e6:.1f} MB"
        if self._total:
            amount += f" of {self._total / 1e6:.1f} ({self.done / self._total:.0%})"
        print(f"\rDownloading {self._name}: {amount}", end=end, file=sys.stderr, flush=True)
