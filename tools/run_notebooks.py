"""Run the notebooks in examples/, or those named, each in a new kernel and an empty folder.

The executed copies go to build/notebooks, for the site. One that is newer than its notebook and
than the package is kept. A notebook that has been saved with outputs is a failure. So is a cell
that raises, unless its tag is "raises-exception" and the error has what its metadata `shows`.
"""

import os
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import nbformat
from ipykernel.kernelspec import write_kernel_spec
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbclient import NotebookClient

ROOT = Path(__file__).resolve().parent.parent
EXECUTED = ROOT / "build" / "notebooks"


def is_current(path):
    copy, sources = EXECUTED / path.name, [path, *(ROOT / "minitensor").rglob("*.py")]
    return copy.exists() and copy.stat().st_mtime > max(x.stat().st_mtime for x in sources)


def run(path):
    notebook = nbformat.read(path, 4)
    nbformat.validate(notebook)
    if any(cell.get("outputs") for cell in notebook.cells):
        sys.exit(f"{path.name} has outputs; clear them before you commit it")
    start = time.perf_counter()
    with tempfile.TemporaryDirectory() as folder:
        # The kernel is this very interpreter, whichever others Jupyter knows of.
        write_kernel_spec(Path(folder, "kernels", "python3"))
        specs = KernelSpecManager(kernel_dirs=[str(Path(folder, "kernels"))])
        manager = AsyncKernelManager(kernel_spec_manager=specs)
        if sys.platform != "win32":  # so that it opens no port
            manager.transport, manager.ip = "ipc", str(Path(folder, "socket"))
        client = NotebookClient(notebook, km=manager, timeout=600)
        client.execute(cwd=folder, cleanup_kc=True)
    for cell in notebook.cells:
        errors = "".join(line for x in cell.get("outputs", ()) for line in x.get("traceback", ()))
        if cell.metadata.get("shows", "") not in errors:
            sys.exit(
                f"{path.name}: no error of this cell says {cell.metadata.shows!r}:\n{cell.source}"
            )
    EXECUTED.mkdir(parents=True, exist_ok=True)
    nbformat.write(notebook, EXECUTED / path.name)
    print(f"{path.name}: {time.perf_counter() - start:.0f} s", flush=True)


if __name__ == "__main__":
    os.environ["MINITENSOR_QUIET"] = "1"  # the notice of a compile says nothing to a reader
    stale = [path for path in sorted(ROOT.glob("examples/*.ipynb")) if not is_current(path)]
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(run, [*map(Path, sys.argv[1:])] or stale))
