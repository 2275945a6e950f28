# Made from the source by tools/make_stubs.py.
"""Seeing what the runtime does."""
