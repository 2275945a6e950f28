"""Run a PyTorch program on minitensor: `python -m minitensor.torch train.py --its --flags`."""

from __future__ import annotations

import argparse
import os
import runpy
import sys

from minitensor.torch import install


def main() -> None:
    """Run the script or the module that the command line names, as `python` would."""
    parser = argparse.ArgumentParser(
        prog="python -m minitensor.torch",
        usage="%(prog)s [-h] (script | -m module | -c code | --check script) [argument ...]",
        description="Run a PyTorch program, unmodified, on minitensor.",
    )
    kind = parser.add_mutually_exclusive_group()
    kind.add_argument("-m", action="store_true", help="run a module, as python -m does")
    kind.add_argument("-c", action="store_true", help="run some code, as python -c does")
    kind.add_argument("--check", action="store_true", help="list the names that minitensor lacks")
    parser.add_argument("program", nargs=argparse.REMAINDER, help="with its own arguments")
    options = parser.parse_args()
    if not options.program:
        parser.error("name the program to run")
    program = options.program[0]
    if not (options.m or options.c or os.path.exists(program)):
        parser.error(f"there is no file {program!r}")

    sys.argv[:] = options.program
    install()
    if options.check:
        from minitensor.torch.door.checking import check

        sys.exit(check(options.program))
    if options.m:
        runpy.run_module(program, run_name="__main__", alter_sys=True)
    elif options.c:
        sys.argv[0] = "-c"
        module = sys.modules["__main__"] = type(sys)("__main__")
        exec(compile(program, "<string>", "exec", dont_inherit=True), vars(module))
    else:
        if not sys.flags.safe_path:
            sys.path[0] = os.path.dirname(os.path.realpath(program))
        runpy.run_path(os.path.abspath(program), run_name="__main__")


if __name__ == "__main__":
    main()
