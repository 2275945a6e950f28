# Made from the source by tools/make_stubs.py.
"""The command line: `python -m minitensor warm`."""

def main() -> None:
    """Run the command that the command line names."""
