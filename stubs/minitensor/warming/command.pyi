# Made from the source by tools/make_stubs.py.
"""The options of `python -m minitensor warm`, and what it prints."""

import argparse
from minitensor.warming.workers import Task

SUMMARY: str = ...
MAX_JOBS: int = ...

def describe(parser: argparse.ArgumentParser) -> None:
    """Give a parser the command's options."""

def _program(name: str) -> str: ...
def _count(text: str) -> int: ...
def run(options: argparse.Namespace) -> None:
    """Fill the cache, or exit with a message."""

def _check_settings() -> None: ...
def _with_progress(tasks: list[Task], jobs: int) -> int:
    """Run the tasks, and count their compiles. A terminal gets a bar, and a log a line for each."""
