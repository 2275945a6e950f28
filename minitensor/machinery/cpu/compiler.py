"""Compiling a plain function, and all that it calls, to an object file."""

from __future__ import annotations

import functools
from typing import Any, cast

import llvmlite.binding as llvm
import numba
from llvmlite import ir
from numba import extending
from numba.core import codegen, compiler, compiler_machinery, errors, typed_passes
from numba.core.registry import cpu_target

from minitensor.machinery import arrays
from minitensor.machinery.cpu.native import NUMBA, RAISED
from minitensor.machinery.cpu.routines import ROUTINE
from minitensor.machinery.cpu.target import host, process_has
from minitensor.machinery.instructions import I32, I64
from minitensor.machinery.linker import Linker, does_not_compile, types
from minitensor.machinery.unpacking import Entry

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
    # Unrolling a loop of unknown length only adds code, and would cost the tile its registers.
    unrolling = "full" if hasattr(function, "unrolls") else "runtime.disable"
    hints: list[tuple[Any, ...]] = [(f"llvm.loop.unroll.{unrolling}",)]
    if hasattr(function, "interleaves"):
        hints.append(("llvm.loop.interleave.count", I32(4)))
    if hasattr(function, "independent"):
        group = _AccessGroup(function.module, (), str(len(function.module.metadata)))
        hints.append(("llvm.loop.parallel_accesses", group))
        for access in (x for block in function.blocks for x in block.instructions):
            place = access.operands[-1] if access.opname in ("load", "store") else None
            if isinstance(place, ir.GEPInstr) and not isinstance(place.pointer, ir.AllocaInstr):
                access.set_metadata("llvm.access.group", group)
    seen = set()
    for block in function.blocks:
        seen.add(block)
        if block.terminator.opname == "br" and block.terminator.operands[-1] in seen:
            module = function.module
            node = module.add_metadata([f"loop {len(module.metadata)}"])
            node.operands = node, *map(module.add_metadata, hints)  # it must begin with itself
            block.terminator.set_metadata("llvm.loop", node)


@compiler_machinery.register_pass(mutates_CFG=True, analysis_only=False)
class _Typing(_Inference):  # type: ignore[misc]
    _name = "minitensor_typing"

    def run_pass(self, state: Any) -> Any:
        # Without its runtime Numba would not let a helper return a view, for fear of who owns it.
        target, state.targetctx = state.targetctx, state.targetctx.subtarget(enable_nrt=True)
        # It goes over a function until no type changes, and would work out each call every time.
        context, outer = state.typingctx, vars(state.typingctx).get("resolve_function_type")
        resolve = functools.partial(type(context).resolve_function_type, context)
        known = functools.cache(lambda function, given: resolve(function, given, {}))
        context.resolve_function_type = lambda f, given, named: (
            resolve(f, given, named) if named or isinstance(f, str) else known(f, tuple(given))
        )
        try:
            return super().run_pass(state)
        finally:
            state.targetctx, context.resolve_function_type = target, outer or resolve


class _Pipeline(_Compiler):  # type: ignore[misc]
    def define_pipelines(self) -> Any:
        self.state.library = _Unfinished(self.state.targetctx.codegen(), "kernel")
        (manager,) = super().define_pipelines()
        # One looks long for expressions of whole arrays. One ends lifetimes, for the allocator.
        idle = "nopython_rewrites", "" if self.state.flags.nrt else "ir_legalization"
        kept = [x for x in manager.passes if x[0].name() not in idle]
        manager.passes = [(_Typing if x is _Inference else x, text) for x, text in kept]
        return [manager]


# No fastmath: it would make `isnan` false. Kernels ask for fused and regrouped arithmetic by name.
_OPTIONS = {
    "boundscheck": True,  # for arrays in users' formulas; kernels' own are in `arrays.py`
    "error_model": "numpy",
    "no_cpython_wrapper": True,
    "no_cfunc_wrapper": True,
    "pipeline_class": _Pipeline,
    "forceinline": True,
}


@functools.cache
def _linker(allocates: bool) -> Linker:
    return Linker(extending, {**_OPTIONS, "_nrt": allocates}, {})


def compile_function(entry: Entry, symbol: str) -> tuple[bytes, list[str]]:
    """An object file that defines `symbol`, and what must be loaded before it."""
    module = _optimised(entry, symbol)
    outside = [x.name for x in [*module.functions, *module.global_variables] if x.is_declaration]
    if "numba_gil_ensure" in outside:  # which would wait for the caller, who waits for it
        raise TypeError(
            "the formula does not compile: it calls Python, as `print` and `@` do. Write a loop; "
            "or, to debug it as plain Python, set MINITENSOR_KERNELS=python"
        )
    lacking = [x for x in outside if not x.startswith("llvm.") and not process_has(x)]
    needs = {x if x.startswith(ROUTINE) else NUMBA for x in lacking}
    return host().machine().emit_object(module), sorted(needs)


def assembly(entry: Entry) -> str:
    """The machine code as text. This compiles it afresh."""
    text: str = host().machine().emit_assembly(_optimised(entry, "entry"))
    return text


def _lowered(entry: Entry, given: tuple[Any, ...], allocates: bool = False) -> Any:
    """Numba's result. Its allocator slows every view, so only a kernel that needs it has it."""
    disabled, _numba.config.DISABLE_JIT = _numba.config.DISABLE_JIT, 0  # we need machine code
    try:
        compile_now = _numba.njit(given, **_OPTIONS, _nrt=allocates)
        return compile_now(_linker(allocates).specialise(entry.kernel)).overloads[given]
    except (errors.NumbaError, errors.UnsupportedBytecodeError) as error:
        if allocates or not any(getattr(x, "access", 0) for x in given):
            raise does_not_compile(error) from None
    finally:
        _numba.config.DISABLE_JIT = disabled
    return _lowered(entry, given, allocates=True)


def _with_entry(entry: Entry, symbol: str) -> Any:
    """The kernel's module, with a C function that calls it as Numba's own functions would."""
    leading = [types.range_state64_type if x is range else types.int64 for x in entry.leading]
    rest = arrays.numba_type(cast("Any", entry.returns)())
    result = _lowered(entry, (*leading, *rest))
    if result.library.has_dynamic_globals:
        raise TypeError("the formula refers to an array too large to compile in; pass an operand")
    context, described = result.target_context, result.fndesc
    outer = context.create_module(symbol)
    function = ir.Function(outer, ir.FunctionType(I64, [I64] * entry.inputs), symbol)
    builder = ir.IRBuilder(function.append_basic_block())
    called = context.declare_function(outer, described), described.restype, described.argtypes
    unpacked = entry.emit(builder, *function.args)

    def call(*first: Any) -> Any:
        pairs = zip(described.argtypes, [*first, *unpacked], strict=True)
        given = [arrays.closed(context, builder, *pair) for pair in pairs]
        status, value = context.call_conv.call_function(builder, *called, given)
        with builder.if_then(status.is_error, likely=False):
            builder.ret(I64(RAISED))
        return value

    returned = entry.run(builder, function.args, call)
    builder.ret(returned if getattr(returned, "type", None) == I64 else I64(0))
    _describe_loops(function)
    module = llvm.parse_assembly(result.library.get_llvm_str())
    module.link_in(llvm.parse_assembly(str(outer)))
    return module


def _optimised(entry: Entry, symbol: str) -> Any:
    module = _with_entry(entry, symbol)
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
