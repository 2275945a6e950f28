"""The modules that need no file of their own, with the module whose `__all__` each one has."""

ALIASES: dict[str, str] = {}
