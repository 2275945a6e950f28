"""On a real GPU: run the CUDA tests, and then the timings beside PyTorch, within 8 minutes.

Each part is a process of its own, so that one that kills its context ends no other. The failures of
all are listed last. `--rehearse` needs no GPU: it only shows that this script and the timings run.
"""

import argparse
import contextlib
import importlib.util
import os
import re
import shutil
import signal
import subprocess
import sys
import time
import tomllib
from importlib import metadata
from pathlib import Path
from typing import NamedTuple

from packaging.requirements import Requirement  # which pytest needs too

ROOT = Path(__file__).resolve().parent.parent
# When each stage must be over, in seconds from the start. Time that one leaves goes to the next.
TESTS_END, TIMINGS_END, END = 250, 410, 460
GRACE = 8  # for a part that is interrupted to say what it has found
TIMINGS = {
    "gpt2": ["benchmarks/gpu.py", "gpt2"],
    "resnet18": ["benchmarks/gpu.py", "resnet18"],
    "small": ["benchmarks/gpu.py", "small"],
    "ops": ["benchmarks/gpu.py", "ops"],
    "kernels": ["benchmarks/gpu_kernels.py"],
}
FIRST = ["test_cuda_runtime", "test_cuda_compile", "test_cuda_training", "hardware_checks"]
LAST = ["layer_checks", "test_cuda_ops"]  # the longest, in case time runs out


class Part(NamedTuple):
    name: str
    process: subprocess.Popen
    log: Path
    start: float


def start(name, arguments, logs):
    log = logs / f"{name}.log"
    with log.open("wb") as file:
        process = subprocess.Popen(
            [sys.executable, "-u", *arguments],
            cwd=ROOT,
            # Some plugins warn as they start, and our tests take every warning as an error.
            env={**os.environ, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"},
            stdout=file,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )
    return Part(name, process, log, time.monotonic())


def has_ended(part, deadline):
    try:
        part.process.wait(max(0, deadline - time.monotonic()))
    except subprocess.TimeoutExpired:
        return False
    return True


def stop(parts):
    """Interrupt them, and then kill what is left, with the processes that they have started."""
    for part in parts:
        part.process.send_signal(signal.SIGINT if os.name == "posix" else signal.SIGTERM)
    deadline = time.monotonic() + GRACE
    for part in parts:
        has_ended(part, deadline)
        # Even if it has: a process that it left behind would share the GPU with the timings.
        if os.name == "posix":
            with contextlib.suppress(ProcessLookupError):
                os.killpg(part.process.pid, signal.SIGKILL)
        part.process.wait()


def finish(parts, deadline, shows=False):
    """Wait for some parts, and return a line for each thing that went wrong."""
    try:
        late = [part for part in parts if not has_ended(part, deadline)]
    except KeyboardInterrupt:
        stop(parts)
        raise
    stop(late)
    failures = []
    for part in parts:
        text = part.log.read_text(encoding="utf-8", errors="replace").strip()
        last = text.rpartition("\n")[2]
        print(f"== {part.name}, {time.monotonic() - part.start:.0f} s\n{text if shows else last}")
        found = re.findall(r"^(?:FAILED|MISSED) .*", text, re.MULTILINE)
        if part in late:
            found.append("ran out of time")
        elif part.process.returncode not in (0, bool(found)):
            found.append(f"ended with status {part.process.returncode}: {last}")
        failures += [f"{part.name}: {line}" for line in found]
    return failures


def pytest_on(names, workers=0):
    options = ["-q", "--tb=short", "-rs", "--at-once", "--continue-on-collection-errors"]
    if workers and importlib.util.find_spec("xdist"):
        options += ["-p", "xdist.plugin", "-n", str(workers), "--max-worker-restart=100"]
        options += ["--maxschedchunk=2"]  # or a few workers would be dealt all the first tests
    return ["-m", "pytest", *options, *[f"tests/cuda/{name}.py" for name in names]]


def misfits():
    """The packages that are installed in other versions than the project asks for."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    for text in project["dependencies"] + project["optional-dependencies"]["cuda"]:
        wanted = Requirement(text)
        for found in metadata.distributions(name=wanted.name):
            if not wanted.specifier.contains(found.version, prereleases=True):
                yield f"{found.name} is {found.version}, but minitensor needs {wanted.specifier}"


def prepare(rehearses):
    """Set the environment up, and say what it is."""
    sys.path.insert(0, str(ROOT))
    os.environ["PYTHONPATH"] = os.pathsep.join([str(ROOT), os.environ.get("PYTHONPATH", "")])
    os.environ["COLUMNS"] = "200"  # for pytest's summary
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
    for name in ("NUMBA_ENABLE_CUDASIM", "MINITENSOR_TEST_DRIVER"):
        os.environ.pop(name, None)
    # A toolkit's NVVM lies off the linker's path. One that pip has installed is still preferred.
    if (nvcc := shutil.which("nvcc")) and "CUDA_PATH" not in os.environ:
        os.environ.setdefault("CUDA_HOME", str(Path(nvcc).resolve().parents[1]))
    # A shell's background job ignores this signal, and so would each part.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    for line in misfits():
        print(f"Note: {line}")
    if rehearses:
        os.environ["MINITENSOR_TEST_DRIVER"] = "stand-in"
        print("A rehearsal: nothing is computed, so the figures mean nothing.")
        return
    try:
        import minitensor as mt

        print(f"GPU: {mt.cuda.get_device_name()}")
    except (ImportError, RuntimeError) as error:
        sys.exit(f"gpu-check needs a GPU, and found none that it can use: {error}")
    wanted = re.compile(r"numba.*|numpy|torch|cuda-pathfinder|nvidia-(cublas|cudnn|nvvm).*")
    found = {f"{x.name} {x.version}" for x in metadata.distributions() if wanted.fullmatch(x.name)}
    print(", ".join(sorted(found)))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--logs", type=Path, default=ROOT / "build/gpu-check", help="a folder")
    parser.add_argument("--rehearse", action="store_true", help="at tiny sizes, on the stand-in")
    options, began = parser.parse_args(), time.monotonic()
    sys.stdout.reconfigure(line_buffering=True)
    prepare(options.rehearse)
    (logs := options.logs).mkdir(parents=True, exist_ok=True)
    others = sorted({x.stem for x in ROOT.glob("tests/cuda/test_*.py")} - {*FIRST, *LAST})
    workers = max(1, min(12, (os.cpu_count() or 1) - 4))
    tests, large = pytest_on([*FIRST, *others, *LAST], workers), pytest_on(["large_checks"])
    timings = TIMINGS
    if options.rehearse:
        tests, large = ([*x, "--collect-only"] for x in (tests, large))
        os.environ["OMP_NUM_THREADS"] = "1"  # for PyTorch, which runs on the CPU
        timings = {name: ["tests/cuda/stand_in.py", *x, "--tiny"] for name, x in TIMINGS.items()}

    # Nearly all of the time goes on compiling, so the timings' kernels compile beside the tests.
    warming = [start(f"warm-{name}", [*x, "--warm"], logs) for name, x in timings.items()]
    failures = finish([*warming, start("tests", tests, logs)], began + TESTS_END)
    for done, (name, arguments) in enumerate(timings.items()):
        now = time.monotonic()  # each may take twice its share, so that one hang spoils no other
        share = (began + TIMINGS_END - now) * 2 / (len(timings) - done + 1)
        failures += finish([start(name, arguments, logs)], now + share, shows=True)
    failures += finish([start("large", large, logs)], began + END)

    print(f"\n{len(failures)} failures in {time.monotonic() - began:.0f} s; the logs are in {logs}")
    print(*failures, sep="\n")
    sys.exit(bool(failures))


if __name__ == "__main__":
    main()
