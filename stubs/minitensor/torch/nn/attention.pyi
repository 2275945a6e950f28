# Made from the source by tools/make_stubs.py.
"""`torch.nn.attention`. There is one kernel, so the choice of one changes nothing."""

import contextlib
from collections.abc import Iterator

__all__ = ["SDPBackend", "sdpa_kernel"]

@contextlib.contextmanager
def sdpa_kernel(*args: object, **kwargs: object) -> Iterator[None]:
    """A block in which attention is what it always is."""
