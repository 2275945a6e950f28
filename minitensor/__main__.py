"""The command line: `python -m minitensor warm`."""

from __future__ import annotations

import argparse

from minitensor.warming import command as warm


def main() -> None:
    """Run the command that the command line names."""
    parser = argparse.ArgumentParser(
        prog="python -m minitensor", epilog="To run a PyTorch program: python -m minitensor.torch"
    )
    commands = parser.add_subparsers(title="commands", required=True)
    warm.describe(commands.add_parser("warm", help=warm.SUMMARY))
    warm.run(parser.parse_args())


if __name__ == "__main__":
    main()
