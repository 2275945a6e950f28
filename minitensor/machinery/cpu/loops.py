"""Passing a kernel's hints about its loops on to LLVM."""

from __future__ import annotations

from typing import Any

from llvmlite import ir

from minitensor.machinery.instructions import I32

_Metadata: Any = ir.MDValue


class _AccessGroup(_Metadata):  # type: ignore[misc]
    def descr(self, text: list[str]) -> None:
        text.append("distinct !{}\n")


def describe_loops(function: Any) -> None:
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
            place: Any = access.operands[-1] if access.opname in ("load", "store") else None
            is_element = getattr(place, "opname", "") == "getelementptr"
            if is_element and not isinstance(place.operands[0], ir.AllocaInstr):
                access.set_metadata("llvm.access.group", group)
    seen = set()
    for block in function.blocks:
        seen.add(block)
        if block.terminator.opname == "br" and block.terminator.operands[-1] in seen:
            module = function.module
            node = module.add_metadata([f"loop {len(module.metadata)}"])
            node.operands = node, *map(module.add_metadata, hints)  # it must begin with itself
            block.terminator.set_metadata("llvm.loop", node)
