"""Seeing what the runtime does."""
