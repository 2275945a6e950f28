"""Stand-ins for libcuda, cuBLAS and cuDNN, so that the code for a real GPU runs with none.

They are C functions as far as ctypes can tell. Loading a module assembles its PTX for sm_80 and
sm_90. A launch hands its words to the simulator's build of the same kernel. While they are
`hollow`, nothing is compiled or computed, and only the calls can be checked. As a program, this
runs another in that way: `python tests/cuda/stand_in.py script.py arguments`.
"""

import contextlib
import ctypes
import functools
import importlib.util
import re
import runpy
import subprocess
import sys
import tempfile
import traceback
from pathlib import Path
from types import SimpleNamespace

import stand_in_driver as driver
import stand_in_libraries as libraries
from stand_in_driver import ATTRIBUTES, kernels, launched, state, waits

from minitensor.core.loading import lock
from minitensor.core.plan import plans
from minitensor.core.watching import out_of_sight
from minitensor.machinery import cache
from minitensor.machinery.cuda import blas, dnn, entries, gpu, library, runtime

__all__ = ["ATTRIBUTES", "TOOLKIT", "assembled", "calls", "kernels", "launched", "waits"]

TOOLKIT = Path(importlib.util.find_spec("nvidia").submodule_search_locations[0]) / "cu13"

calls = []  # the names of the functions that were called
installed = {}  # the libraries, by name
find_real = library.find


def assembled(ptx, architecture="sm_90"):
    """What ptxas says of some PTX."""
    ptx = re.sub(rb"\.target sm_\d+", b".target " + architecture.encode(), ptx)
    key = cache.key_of("ptxas", ptx)
    if (report := cache.read(key)) is None:
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "kernel.ptx").write_bytes(ptx)
            command = [TOOLKIT / "bin/ptxas", "-v", f"-arch={architecture}", "kernel.ptx"]
            report = subprocess.run(command, cwd=folder, capture_output=True, check=True).stderr
        cache.write(key, report)
    return report.decode()


def compiled(original, source, capability):
    if state.is_hollow and source.name != "relay":  # which the trial of graphs needs
        text = ".entry hollow()"
        kernels.append(SimpleNamespace(program=source, ptx=text, run=lambda blocks, words: None))
        return text.encode()
    ptx = original(source, capability)
    report, text = assembled(ptx), ptx.decode()
    assert capability == (9, 0)
    for said in (report, assembled(ptx, "sm_80")):
        assert set(re.findall(r"(\d+) bytes spill", said)) == {"0"}, f"{source.name} spills: {said}"
    types = re.findall(r"\.param\s+\.(\w+)", text.partition(".entry")[2].partition(")")[0])
    assert types == ["u64"] * source.words
    run = entries.compiled_for_cpu(source)
    kernels.append(SimpleNamespace(program=source, ptx=text, report=report, run=run))
    return ptx


def status_of(name, function, arguments):
    with lock:
        calls.append(name)
        if not state.is_ready and name not in ("cuInit", "cuGetErrorName"):
            return driver.NOT_INITIALIZED
        try:
            function(*arguments)
        except driver.Refused as refusal:
            return refusal.args[0]
        except Exception:  # it cannot pass through C
            traceback.print_exc()
            return driver.INVALID_VALUE
        return 0


def exported(functions, prototypes):
    def export(name):
        def run(*arguments):
            with out_of_sight.get()():  # as a real one would be, to a call that is recorded
                return status_of(name, functions[name], arguments)

        return ctypes.CFUNCTYPE(ctypes.c_int, *prototypes[name])(run)

    return SimpleNamespace(**{name: export(name) for name in prototypes})


def install():
    installed["cublas"] = exported(libraries.CUBLAS, blas.PROTOTYPES)
    installed["cudnn"] = exported(libraries.CUDNN, dnn.PROTOTYPES)
    gpu.open_library = lambda: exported(driver.FUNCTIONS, gpu.PROTOTYPES)
    library.find = installed.get
    gpu.compiled = functools.partial(compiled, gpu.compiled)


@contextlib.contextmanager
def anew(hollow=False):
    """Within this block the GPUs are opened again, as in a new process."""
    before = runtime._drivers.copy()
    runtime._drivers.clear(), plans.clear()
    state.is_hollow = hollow
    try:
        yield
        for opened in runtime._drivers.values():
            opened.synchronize()
    finally:
        state.is_hollow = False
        runtime._drivers.clear(), plans.clear()
        runtime._drivers.update(before)


if __name__ == "__main__":
    del sys.argv[0]
    sys.path.insert(0, str(Path(sys.argv[0]).parent))
    install()
    with anew(hollow=True):
        runpy.run_path(sys.argv[0], run_name="__main__")
