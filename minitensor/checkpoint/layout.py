"""The names and numbers that writing and reading a file must agree on."""

from __future__ import annotations

from minitensor.core.spec import Array

VERSION: int = 1
MAX_HEADER: int = 100_000_000  # bytes; the safetensors library's own limit

# Keys of the safetensors metadata.
VERSION_KEY: str = "minitensor.format"
TREE_KEY: str = "minitensor.tree"
CHECKSUM_KEY: str = "minitensor.crc32"

# The safetensors codes of the dtypes that both have.
DTYPES: dict[str, str] = {
    "BOOL": "bool",
    **{f"I{bits}": f"int{bits}" for bits in (8, 16, 32, 64)},
    **{f"U{bits}": f"uint{bits}" for bits in (8, 16, 32, 64)},
    **{f"F{bits}": f"float{bits}" for bits in (16, 32, 64)},
    "BF16": "bfloat16",
    "C64": "complex64",
}


def checksum(data: Array | str) -> int:
    """The CRC-32 of a row-major array's bytes, or of text in UTF-8."""
    import zlib

    return zlib.crc32(data.encode() if isinstance(data, str) else data.reshape(-1).view("u1").data)
