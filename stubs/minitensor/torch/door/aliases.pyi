# Made from the source by tools/make_stubs.py.
"""The modules that need no file of their own, with the module whose `__all__` each one has."""

def _below(package: str, source: str, names: str) -> dict[str, str]:
    """PyTorch spreads over many modules what one of ours holds."""

ALIASES: dict[str, str] = ...
