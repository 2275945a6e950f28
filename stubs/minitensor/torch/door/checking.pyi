# Made from the source by tools/make_stubs.py.
"""`--check`: the names of PyTorch's that a program uses and we lack, found without running it."""

import ast
from collections.abc import Iterator
from pathlib import Path

def check(paths: list[str]) -> int:
    """Print what some files or folders, and their own modules, lack. Gives the exit status."""

def lacking(tree: ast.AST) -> dict[str, int]:
    """Each name that is not served, with the first line that uses it."""

def _variables(function: ast.AST) -> set[str]:
    """A function's own names, which hide imported ones, as `data` often does."""

def _first_gap(name: str) -> str | None:
    """The shortest start of a dotted name that is not there."""

def _own_modules(tree: ast.AST, path: Path, top: Path) -> Iterator[Path]:
    """The files beside the program that a module imports."""
