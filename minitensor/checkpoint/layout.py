"""The names and numbers that writing and reading a file must agree on."""

from __future__ import annotations

import numpy as np

from minitensor.core.loading import first_use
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

# The dtypes of one byte that are read as float32, by their safetensors codes. The names are those
# of ml_dtypes and of PyTorch.
FLOAT8: dict[str, str] = {
    "F8_E4M3": "float8_e4m3fn",
    "F8_E4M3FNUZ": "float8_e4m3fnuz",
    "F8_E5M2": "float8_e5m2",
    "F8_E5M2FNUZ": "float8_e5m2fnuz",
    "F8_E8M0": "float8_e8m0fnu",
}


def widened(data: Array, name: str) -> Array:
    """The float32 values of some bytes, which hold one of the `FLOAT8` dtypes."""
    with first_use():
        import ml_dtypes

    values = np.arange(256, dtype=np.uint8).view(getattr(ml_dtypes, name))
    with np.errstate(invalid="ignore"):
        result: Array = values.astype(np.float32)[data]
    return result


def is_framed(start: bytes) -> bool:
    """Whether a file begins as safetensors do. A header's length can look like any signature."""
    return start[8:9] == b"{" and int.from_bytes(start[:8], "little") <= MAX_HEADER


def checksum(data: Array | str) -> int:
    """The CRC-32 of a row-major array's bytes, or of text in UTF-8."""
    import zlib

    return zlib.crc32(data.encode() if isinstance(data, str) else data.reshape(-1).view("u1").data)
