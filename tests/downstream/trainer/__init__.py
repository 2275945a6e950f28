"""A user's training package. It passes strict mypy and strict pyright, with no cast or ignore."""
