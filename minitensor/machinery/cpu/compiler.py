"""Compiling a plain function, and all that it calls, to an object file."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import llvmlite.binding as llvm
import numba
from llvmlite import ir
from numba import extending
from numba.core import codegen, compiler, compiler_machinery, errors, typed_passes
from numba.core.registry import cpu_target

from minitensor.machinery.cpu.native import NUMBA, RAISED
from minitensor.machinery.cpu.routines import ROUTINE
from minitensor.machinery.cpu.target import host, process_has
from minitensor.machinery.instructions import I32
from minitensor.machinery.linker import Linker, does_not_compile, types

_numba: Any = numba
_Library: Any = codegen.JITCodeLibrary
_Metadata: Any = ir.MDValue
_Compiler: Any = compiler.Compiler
_Inference: Any = typed_passes.NopythonTypeInference


class _Unfinished(_Library):  # type: ignore[misc]
    """A library that stays as LLVM IR.

    Numba would optimise each helper, and each caller of it again, and make machine code of them
    all. We need that once, for the whole kernel, which takes a third of the time.
    """

    def add_ir_module(self, module: Any) -> None:
        for function in module.functions:
            _describe_loops(function)
        super().add_ir_module(module)

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalize_dynamic_globals()
        self._finalized = True

    def get_pointer_to_function(self, name: str) -> int:
        self._ensure_finalized()
        return 0

    @property
    def codegen(self) -> Any:
        return self

    def set_env(self, name: str, environment: object) -> None:
        """In place of the code generator's, which would write into the machine code."""


class _AccessGroup(_Metadata):  # type: ignore[misc]
    def descr(self, text: list[str]) -> None:
        text.append("distinct !{}\n")


def _describe_loops(function: Any) -> None:
    """Turn the marks of `interleave` and its kin into LLVM's metadata."""
    hints: list[tuple[Any, ...]] = []
    if hasattr(function, "interleaves"):
        hints.append(("llvm.loop.interleave.count", I32(4)))
    if hasattr(function, "unrolls"):
        hints.append(("llvm.loop.unroll.full",))
    if hasattr(function, "stays_rolled"):
        hints.append(("llvm.loop.unroll.runtime.disable",))
    if hasattr(function, "independent"):
        group = _AccessGroup(function.module, (), str(len(function.module.metadata)))
        hints.append(("llvm.loop.parallel_accesses", group))
        for access in (x for block in function.blocks for x in block.instructions):
            place = access.operands[-1] if access.opname in ("load", "store") else None
            if isinstance(place, ir.GEPInstr) and not isinstance(place.pointer, ir.AllocaInstr):
                access.set_metadata("llvm.access.group", group)
    seen = set()
    for block in function.blocks if hints else ():
        seen.add(block)
        if block.terminator.opname == "br" and block.terminator.operands[-1] in seen:
            module = function.module
            node = module.add_metadata([f"loop {len(module.metadata)}"])
            node.operands = node, *map(module.add_metadata, hints)  # it must begin with itself
            block.terminator.set_metadata("llvm.loop", node)


@compiler_machinery.register_pass(mutates_CFG=True, analysis_only=False)
class _Typing(_Inference):  # type: ignore[misc]
    """Lets a helper return a view. Without its runtime Numba refuses, for fear of who owns it."""

    _name = "minitensor_typing"

    def run_pass(self, state: Any) -> Any:
        target, state.targetctx = state.targetctx, state.targetctx.subtarget(enable_nrt=True)
        try:
            return super().run_pass(state)
        finally:
            state.targetctx = target


class _Pipeline(_Compiler):  # type: ignore[misc]
    def define_pipelines(self) -> Any:
        self.state.library = _Unfinished(self.state.targetctx.codegen(), "kernel")
        (manager,) = super().define_pipelines()
        # This pass looks for expressions of whole arrays, and takes long to find none.
        kept = [x for x in manager.passes if x[0].name() != "nopython_rewrites"]
        manager.passes = [(_Typing if x is _Inference else x, text) for x, text in kept]
        return [manager]


# No fastmath: it would make `isnan` false. Kernels ask for fused and regrouped arithmetic by name.
_OPTIONS = {
    "boundscheck": True,  # for arrays in users' formulas; kernels' own are in `arrays.py`
    "error_model": "numpy",
    "no_cpython_wrapper": True,
    "no_cfunc_wrapper": True,
    "pipeline_class": _Pipeline,
    "_nrt": False,
}


@functools.cache
def _linker(allocates: bool) -> Linker:
    return Linker(extending, {**_OPTIONS, "_nrt": allocates, "forceinline": True}, {})


def compile_function(function: Callable[..., object], symbol: str) -> tuple[bytes, list[str]]:
    """An object file that defines `symbol`, and what must be loaded before it."""
    module = _optimised(function, symbol)
    outside = [x.name for x in [*module.functions, *module.global_variables] if x.is_declaration]
    if "numba_gil_ensure" in outside:  # which would wait for the caller, who waits for it
        raise TypeError(
            "the formula does not compile: it calls Python, as `print` and `@` do. Write a loop; "
            "or, to debug it as plain Python, set MINITENSOR_KERNELS=python"
        )
    lacking = [x for x in outside if not x.startswith("llvm.") and not process_has(x)]
    needs = {x if x.startswith(ROUTINE) else NUMBA for x in lacking}
    return host().machine().emit_object(module), sorted(needs)


def assembly(function: Callable[..., object]) -> str:
    """The function's machine code as text. This compiles it afresh."""
    text: str = host().machine().emit_assembly(_optimised(function, function.__name__))
    return text


def _lowered(function: Callable[..., object], allocates: bool = False) -> Any:
    """Numba's result. Its allocator slows every view, so only a kernel that needs it has it."""
    returns = types.void if function.__annotations__.get("return") == "None" else types.int64
    signature = returns(*[types.int64] * function.__code__.co_argcount)
    disabled, _numba.config.DISABLE_JIT = _numba.config.DISABLE_JIT, 0  # entries need pointers
    try:
        compile_now = _numba.njit(signature, **{**_OPTIONS, "_nrt": allocates})
        return compile_now(_linker(allocates).specialise(function)).overloads[signature.args]
    except (errors.NumbaError, errors.UnsupportedBytecodeError) as error:
        if allocates or not getattr(function, "may_allocate", False):
            raise does_not_compile(error) from None
    finally:
        _numba.config.DISABLE_JIT = disabled
    return _lowered(function, allocates=True)


def _optimised(function: Callable[..., object], symbol: str) -> Any:
    result, count = _lowered(function), function.__code__.co_argcount
    if result.library.has_dynamic_globals:
        raise TypeError("the formula refers to an array too large to compile in; pass an operand")
    module = llvm.parse_assembly(result.library.get_llvm_str())
    module.link_in(llvm.parse_assembly(_entry(module, symbol, result.fndesc.mangled_name, count)))
    for value in [*module.functions, *module.global_variables]:
        if not value.is_declaration and value.name != symbol:
            value.linkage = "internal"
    options = llvm.create_pipeline_tuning_options(3)
    options.loop_vectorization, options.slp_vectorization = True, False
    machine = host().machine()
    builder = llvm.create_pass_builder(machine, options)
    builder.getModulePassManager().run(module, builder)
    return module


def load_runtime() -> None:
    """Have Numba tell LLVM where its helper functions are."""
    cpu_target.target_context.refresh()


def _entry(module: Any, symbol: str, inner: str, count: int) -> str:
    """A C function around one of Numba's, which returns a status and writes its result."""
    arguments = "".join(f", i64 %a{i}" for i in range(count))
    return f"""
        target datalayout = "{module.data_layout}"
        target triple = "{module.triple}"
        declare i32 @"{inner}"(ptr, ptr{arguments})
        define i64 @{symbol}({arguments[2:]}) {{
            %result = alloca i64
            %exception = alloca ptr
            %status = call i32 @"{inner}"(ptr %result, ptr %exception{arguments})
            %fine = icmp eq i32 %status, 0
            %value = load i64, ptr %result
            %answer = select i1 %fine, i64 %value, i64 {RAISED}
            ret i64 %answer
        }}
    """
