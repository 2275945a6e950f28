"""Switching a process over to PyTorch, with the processes that it starts."""

from __future__ import annotations

import importlib
import multiprocessing
import multiprocessing.spawn
import pkgutil
import sys
from typing import Any

from minitensor.core import errors, spellings
from minitensor.torch import functions, install, objects
from minitensor.torch.door import classes, importing, launching

# PyTorch raises RuntimeError for all of these.
_RUNTIME_ERRORS = (errors.ShapeError, errors.DTypeError, errors.LinAlgError, errors.CheckpointError)


def open_door() -> None:
    """What `install` does."""
    if importing.Finder in sys.meta_path:
        return
    for name in importing.PACKAGES:
        if sys.modules.get(name) is not None:
            raise RuntimeError(
                f"minitensor.torch.install: the real {name} is already imported; call install() "
                "first, in a new process or after restarting the notebook's kernel"
            )
    load_definitions()
    for error in _RUNTIME_ERRORS:
        error.__bases__ += (RuntimeError,)
    for name in spellings._METHODS:  # the errors that say what to write in place of these
        delattr(spellings.AbsentMethods, name)
    classes.apply()
    sys.meta_path.insert(0, importing.Finder)
    _pass_on_to_children()
    launching.describe_rank()


def load_definitions() -> None:
    """Fill in the tables of functions and members. This alone changes nothing."""
    for package in (objects, functions):
        for module in pkgutil.iter_modules(package.__path__, f"{package.__name__}."):
            importlib.import_module(module.name)


class _Installs:
    """Unpickling one calls `install`."""

    def __reduce__(self) -> tuple[Any, ...]:
        return install, ()


def _pass_on_to_children() -> None:
    """A spawned process unpickles its preparation data before it imports the main module."""
    prepare = multiprocessing.spawn.get_preparation_data

    def get_preparation_data(name: str) -> dict[str, Any]:
        return {**prepare(name), "minitensor.torch": _Installs()}

    multiprocessing.spawn.get_preparation_data = get_preparation_data
    if sys.platform != "win32":
        # By default the fork server imports the main module, and with it the real PyTorch.
        multiprocessing.set_forkserver_preload(["minitensor"])
