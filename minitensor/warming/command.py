"""The options of `python -m minitensor warm`, and what it prints."""

from __future__ import annotations

import argparse
import contextlib
import sys
import tempfile
import time

import minitensor as mt
from minitensor.core import registry
from minitensor.machinery import cache
from minitensor.warming.programs import PROGRAMS
from minitensor.warming.workers import Failure, Task, in_parallel

SUMMARY: str = "compile the usual CPU kernels now, so that programs start quickly"
MAX_JOBS: int = 8  # by default; each takes about 300 MB

_DESCRIPTION = """\
Compile the usual CPU kernels into the cache, by running small typical programs.
The cache is in MINITENSOR_CACHE_DIR, or else in your cache folder. Its kernels
serve this kind of processor, and these versions of Python and of the packages."""
_BAR = 30  # characters


def describe(parser: argparse.ArgumentParser) -> None:
    """Give a parser the command's options."""
    parser.description, parser.formatter_class = _DESCRIPTION, argparse.RawTextHelpFormatter
    listed = "".join(f"\n  {name:13}{x.__doc__ or ''}" for name, x in PROGRAMS.items())
    parser.add_argument(
        "programs", nargs="*", type=_program, metavar="program", help=f"by default, all:{listed}"
    )
    parser.add_argument(
        "--dtype", action="append", choices=["float32", "float64", "bfloat16", "float16"],
        metavar="DTYPE", help="float32 (default), float64, bfloat16 or float16; may be repeated",
    )  # fmt: skip
    parser.add_argument(
        "-j", "--jobs", type=_count, default=min(mt.get_num_threads(), MAX_JOBS), metavar="N",
        help="how many processes to use (here by default %(default)s)",
    )  # fmt: skip


def _program(name: str) -> str:
    if name not in PROGRAMS:
        raise argparse.ArgumentTypeError(f"{name!r} is not one of {', '.join(PROGRAMS)}")
    return name


def _count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"expected a whole number of at least 1, got {text!r}")
    return int(text)


def run(options: argparse.Namespace) -> None:
    """Fill the cache, or exit with a message."""
    names, dtypes = options.programs or PROGRAMS, options.dtype or ["float32"]
    tasks = list(dict.fromkeys(Task(name, dtype) for name in names for dtype in dtypes))
    start = time.perf_counter()
    try:
        _check_settings()
        compiled = _with_progress(tasks, options.jobs)
    except (Failure, ValueError) as error:
        sys.exit(f"minitensor warm: {error}")
    except KeyboardInterrupt:
        print("minitensor warm: interrupted. The kernels so far are kept.", file=sys.stderr)
        sys.exit(130)
    if compiled:
        print(f"Compiled the kernels in {time.perf_counter() - start:.0f} s, into {cache.folder()}")
    else:
        print(f"The kernels were already in {cache.folder()}")


def _check_settings() -> None:
    if registry.setting() == "python":
        raise Failure("with MINITENSOR_KERNELS=python nothing is compiled; unset it")
    try:
        tempfile.TemporaryFile(dir=cache.made_folder()).close()
    except (OSError, RuntimeError) as error:
        raise Failure(
            f"the cache cannot be written ({error}); set MINITENSOR_CACHE_DIR to a folder that can"
        ) from None


def _with_progress(tasks: list[Task], jobs: int) -> int:
    """Run the tasks, and count their compiles. A terminal gets a bar, and a log a line for each."""
    compiled, is_terminal = 0, sys.stderr.isatty()

    def show(done: int, news: str) -> None:
        line = f"{done}/{len(tasks)} {news}"
        if is_terminal:
            line = f"\r[{'#' * (_BAR * done // len(tasks)):{_BAR}}] {line:32}"
        print(line, end="" if is_terminal else "\n", file=sys.stderr, flush=True)

    show(0, "compiling")
    try:
        with contextlib.closing(in_parallel(tasks, jobs)) as results:
            for done, (task, count) in enumerate(results, 1):
                compiled += count
                show(done, f"{task.program} ({task.dtype})")
    finally:
        if is_terminal:
            print(file=sys.stderr)
    return compiled
