"""`torch.nn.attention`. There is one kernel, so the choice of one changes nothing."""

import contextlib
import enum
from collections.abc import Iterator

__all__ = ["SDPBackend", "sdpa_kernel"]

SDPBackend = enum.Enum("SDPBackend", "MATH FLASH_ATTENTION EFFICIENT_ATTENTION CUDNN_ATTENTION")


@contextlib.contextmanager
def sdpa_kernel(*args: object, **kwargs: object) -> Iterator[None]:
    """A block in which attention is what it always is."""
    yield
