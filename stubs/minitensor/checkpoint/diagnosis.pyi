# Made from the source by tools/make_stubs.py.
"""Saying what is wrong with a file that the safetensors library has refused."""

from typing import BinaryIO

_SIGNATURES: dict[tuple[bytes, ...], str] = ...

def diagnose(file: BinaryIO) -> str | None:
    """The cause, or None if it lies in the header's details, which the library says best."""

def _expected_size(file: BinaryIO, length: int) -> int | None: ...
