"""LLVM's part of a compile: from IR to an object file, which another thread can do."""

from __future__ import annotations

import contextlib
import ctypes
from collections.abc import Sequence
from typing import Any

import llvmlite.binding as llvm
from llvmlite.binding import ffi

from minitensor.machinery.cpu.routines import ROUTINE
from minitensor.machinery.cpu.target import host, process_has

NUMBA: str = "numba"  # among a function's needs: it calls into Numba's own runtime


class Generation:
    """The texts of some modules, linked into one that exports `symbol`.

    It shares none of LLVM's objects with anything else, so `run` needs no lock.
    """

    routines: list[str]  # those that it calls, once optimising has dropped the dead calls
    _declared: list[str]

    def __init__(self, texts: Sequence[str], symbol: str) -> None:
        with contextlib.ExitStack() as stack:  # a module must go before its context does
            own = stack.enter_context
            context = llvm.create_context()
            context._owned = True  # or the collector might free it first
            stack.callback(context._dispose)
            self._module = own(linked(texts, context))
            self.routines, self._declared = [], []
            for value in [*self._module.functions, *self._module.global_variables]:
                if value.name.startswith("numba.dynamic.globals"):
                    raise TypeError(
                        "the formula refers to an array too large to compile in; pass an operand. "
                        "Or it passes a lambda to a function; call the lambda itself"
                    )
                if value.name.startswith(ROUTINE):
                    self._declared.append(value.name)
                elif not value.is_declaration and value.name != symbol:
                    value.linkage = "internal"
            options = llvm.create_pipeline_tuning_options(3)
            options.loop_vectorization, options.slp_vectorization = True, False
            self._machine = host().machine()
            self._builder = own(llvm.create_pass_builder(self._machine, options))
            self._passes = own(self._builder.getModulePassManager())
            self._complaint, self._code = own(ffi.OutputString()), None
            self._owned = stack.pop_all()

    def run(self) -> None:
        """The slow part. It goes past llvmlite's lock, for which the next compile would wait."""
        library = ffi.lib._lib
        library.LLVMPY_RunNewModulePassManager(self._passes, self._module, self._builder)
        find = library.LLVMPY_GetNamedFunction
        self.routines = [x for x in self._declared if find(self._module, x.encode())]
        emit = library.LLVMPY_TargetMachineEmitToMemory
        self._code = emit(self._machine, self._module, 1, self._complaint)

    def result(self) -> tuple[bytes, list[str]]:
        """After `run`, once: the object file, and what must be loaded before it."""
        with self._owned:
            if not self._code:
                raise RuntimeError(f"LLVM made no machine code: {self._complaint}")
            self._owned.callback(ffi.lib.LLVMPY_DisposeMemoryBuffer, self._code)
            start = ffi.lib.LLVMPY_GetBufferStart(self._code)
            code = ctypes.string_at(start, ffi.lib.LLVMPY_GetBufferSize(self._code))
            values = [*self._module.functions, *self._module.global_variables]
            outside = [x.name for x in values if x.is_declaration]
        if "numba_gil_ensure" in outside:  # which would wait for the caller, who waits for it
            raise TypeError(
                "the formula does not compile: it calls Python, as `print` and `@` do. Write a "
                "loop; or, to debug it as plain Python, set MINITENSOR_KERNELS=python"
            )
        lacking = [x for x in outside if not x.startswith("llvm.") and not process_has(x)]
        return code, sorted({x if x.startswith(ROUTINE) else NUMBA for x in lacking})

    def assembly(self) -> str:
        """In place of `run` and `result`: the machine code as text."""
        with self._owned:
            self._passes.run(self._module, self._builder)
            return str(self._machine.emit_assembly(self._module))


def linked(texts: Sequence[str], context: Any = None) -> Any:
    """One module of them all."""
    with contextlib.ExitStack() as stack:  # after an error, none may outlive the context
        module, *others = [stack.enter_context(llvm.parse_assembly(x, context)) for x in texts]
        for other in others:
            module.link_in(other)
        stack.pop_all()
    return module
