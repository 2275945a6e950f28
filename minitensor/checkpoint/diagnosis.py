"""Saying what is wrong with a file that the safetensors library has refused."""

from __future__ import annotations

import os
from typing import BinaryIO

from minitensor.checkpoint import layout
from minitensor.core.loading import first_use

_SIGNATURES: dict[tuple[bytes, ...], str] = {
    (b"version https://git-lfs",): "a Git LFS pointer, not the data; run `git lfs pull`",
    (b"\x80\x02", b"\x80\x03", b"\x80\x04", b"\x80\x05", b"(dp0", b"(lp0", b"}q\x00", b"]q\x00"): (
        "a pickle, but not a whole one from torch.save; minitensor never runs pickles"
    ),
    (b"././@PaxHeader", b"sys_info\0"): (
        "a tar archive, as PyTorch 0.1 wrote; have PyTorch save it anew"
    ),
    (b"\x93NUMPY",): "a NumPy array; read it with mt.tensor(numpy.load(path))",
    (b"\x89HDF",): "an HDF5 file",
    (b"GGUF",): "a GGUF file",
    (b"\x1f\x8b\x08",): "compressed with gzip; unpack it first",
    (b"<!DOCTYPE", b"<!doctype", b"<html", b"<?xml"): "a web page, perhaps from a failed download",
}
_WORTH_PARSING = 1 << 22  # bytes of header; an error must not take long


def diagnose(file: BinaryIO) -> str | None:
    """The cause, or None if it lies in the header's details, which the library says best."""
    size, start = os.fstat(file.fileno()).st_size, file.read(32)
    if not start:
        return "the file is empty"
    length = int.from_bytes(start[:8], "little")
    if not layout.is_framed(start):
        for signatures, kind in _SIGNATURES.items():
            if start.startswith(signatures):
                return f"it is {kind}"
    if size <= 8:
        return f"it is truncated, or is not a safetensors file: it has only {size} bytes"
    if start[8:9] != b"{":
        return f"it is not a safetensors file: it starts with {start[:16]!r}"
    if length > layout.MAX_HEADER:
        return (
            f"its header is too large: it claims {length:,} bytes, of {layout.MAX_HEADER:,} allowed"
        )
    if 8 + length > size:
        return (
            f"it is truncated: the header alone needs {8 + length:,} bytes, but there are {size:,}"
        )
    expected = _expected_size(file, length) if length <= _WORTH_PARSING else None
    if expected is None or expected == size:
        return None
    fault = "is truncated" if size < expected else "has extra bytes at its end"
    return f"it {fault}: the header describes {expected:,} bytes, but there are {size:,}"


def _expected_size(file: BinaryIO, length: int) -> int | None:
    with first_use():
        import json

    file.seek(8)
    try:
        header = json.loads(file.read(length))
        ends = [int(x["data_offsets"][1]) for name, x in header.items() if name != "__metadata__"]
    except (ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError):
        return None
    return 8 + length + max(ends, default=0)
