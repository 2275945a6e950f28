# Made from the source by tools/make_stubs.py.
"""The mechanism: serving imports, extending the engine's classes, and defining functions."""
