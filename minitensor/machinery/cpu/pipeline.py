"""Numba's passes, cut down to what a kernel needs: they end in the text of LLVM IR.

A user's formula may be anything that Numba takes, so it goes through nearly all of them. Our own
functions are plain, and take a short way. This overrides private methods of Numba.
"""

from __future__ import annotations

import inspect
from collections.abc import Callable
from typing import Any

import llvmlite.binding as llvm
from numba.core import (
    analysis,
    codegen,
    compiler,
    compiler_machinery,
    funcdesc,
    interpreter,
    ir_utils,
    rewrites,
    ssa,
    transforms,
    typed_passes,
    typing,
)

from minitensor.machinery import formulas
from minitensor.machinery.cpu.generation import linked
from minitensor.machinery.cpu.inference import inferred
from minitensor.machinery.cpu.loops import describe_loops
from minitensor.machinery.cpu.lowering import Lowering

_Library: Any = codegen.JITCodeLibrary
_Compiler: Any = compiler.Compiler
_Interpreter: Any = interpreter.Interpreter
_Inference: Any = typed_passes.NopythonTypeInference


class Text(_Library):  # type: ignore[misc]
    """A library that stays as the text of LLVM IR.

    Numba would optimise each helper, and each caller of it again, and make machine code of them
    all. We need that once, for the whole kernel.
    """

    def __init__(self, generator: Any) -> None:
        codegen.CodeLibrary.__init__(self, generator, "kernel")
        self._texts: list[str] = []
        self._called: list[Any] = []

    def add_ir_module(self, module: Any, finish: Callable[[], None] = lambda: None) -> None:
        for function in module.functions:
            describe_loops(function)
        finish()
        self._texts.append(str(module))

    def add_linking_library(self, library: Any) -> None:
        library._ensure_finalized()
        self._called.append(library)

    def texts(self) -> list[str]:
        """Its own, and those of all that it calls."""
        found = [self]
        for library in found:
            found += [x for x in dict.fromkeys(getattr(library, "_called", ())) if x not in found]
        # Numba's own come last, since of those the linker takes only what is already called for.
        ours = [text for x in found if isinstance(x, Text) for text in x._texts]
        return ours + [str(x._get_module_for_linking()) for x in found if not isinstance(x, Text)]

    def _get_module_for_linking(self) -> Any:
        """For a function that Numba compiles in its own way, such as a lambda in a formula."""
        module = linked(self.texts())
        for function in module.functions:
            if not function.is_declaration and function.linkage == llvm.Linkage.external:
                function.linkage = "linkonce_odr"
        return module

    def finalize(self) -> None:
        self._finalized = True

    def get_pointer_to_function(self, name: str) -> int:
        return 0

    @property
    def codegen(self) -> Any:
        return self

    def set_env(self, name: str, environment: object) -> None:
        """In place of the code generator's, which would write into the machine code."""


class _Reader(_Interpreter):  # type: ignore[misc]
    def post_process(self, peepholes: list[Any], statements: Any) -> Any:
        """Of Numba's tidying passes, we need those that put starred arguments together."""
        needed = [x for x in peepholes if x.__name__.endswith(("_to_tuple", "_function_kw"))]
        return super().post_process(needed, statements)


@compiler_machinery.register_pass(mutates_CFG=True, analysis_only=False)
class _Typing(_Inference):  # type: ignore[misc]
    _name = "minitensor_typing"

    def run_pass(self, state: Any) -> Any:
        # Without its runtime Numba would not let a helper return a view, for fear of who owns it.
        target, state.targetctx = state.targetctx, state.targetctx.subtarget(enable_nrt=True)
        try:
            return super().run_pass(state)
        finally:
            state.targetctx = target


class Pipeline(_Compiler):  # type: ignore[misc]
    def define_pipelines(self) -> Any:
        (manager,) = super().define_pipelines()
        # One looks long for expressions of whole arrays. One ends lifetimes, for the allocator.
        idle = "nopython_rewrites", "" if self.state.flags.nrt else "ir_legalization"
        kept = [x for x in manager.passes if x[0].name() not in idle]
        manager.passes = [(_Typing if x is _Inference else x, text) for x, text in kept]
        return [manager]

    def _compile_bytecode(self) -> Any:
        state = self.state
        state.library = Text(state.targetctx.codegen())
        if state.flags.nrt or not _is_plain(state.func_id.func):
            return super()._compile_bytecode()
        with compiler.ConfigStack().enter(state.flags.copy()):
            _read(state)
            return _lower(state, *inferred(state.typingctx, state.func_ir, state.args))


def _is_plain(function: Any) -> bool:
    """Whether it is ours, with no inner function, generator, `try`, `with` or `isinstance`."""
    code = function.__code__
    has_inner = any(isinstance(x, type(code)) for x in code.co_consts)
    is_odd = code.co_exceptiontable or inspect.isgeneratorfunction(function)
    return not (formulas.is_users(function) or has_inner or is_odd or "isinstance" in code.co_names)


def _read(state: Any) -> None:
    """From bytecode to statements in which each variable is assigned once.

    These are Numba's passes, without the analysis of lifetimes that follows each.
    """
    statements = state.func_ir = _Reader(state.func_id).interpret(state.bc)
    statements.blocks = transforms.canonicalize_cfg(statements.blocks)  # one way back to each loop
    analysis.rewrite_semantic_constants(statements, state.args)
    analysis.dead_branch_prune(statements, state.args)
    for kind in rewrites.rewrite_registry.rewrites["before-inference"]:
        rewrite = kind(state)
        for label in statements.blocks:
            while rewrite.match(statements, statements.blocks[label], None, None):
                statements.blocks[label] = rewrite.apply()
    ssa.reconstruct_ssa(statements)
    statements._definitions = ir_utils.build_definitions(statements.blocks)
    analysis.dead_branch_prune(statements, state.args)


def _lower(state: Any, variables: Any, result: Any, calls: Any) -> Any:
    target, library = state.targetctx, state.library
    described = funcdesc.PythonFunctionDescriptor.from_specialized_function(
        state.func_ir, variables, result, calls, mangler=target.mangler,
        inline=True, noalias=False, abi_tags=[],
    )  # fmt: skip
    with target.push_code_library(library):
        lowering = Lowering(target, library, described, state.func_ir)
        lowering.lower()
    described.typemap = described.calltypes = None  # or they would keep every statement alive
    handle = target.get_executable(library, described, lowering.env)
    target.insert_user_function(handle, described, [library])
    return compiler.compile_result(
        typing_context=state.typingctx, target_context=target, entry_point=handle, library=library,
        signature=typing.signature(result, *state.args), fndesc=described,
        environment=lowering.env, objectmode=False, lifted=(), reload_init=[],
    )  # fmt: skip
