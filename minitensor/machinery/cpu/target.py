"""The processor that kernels are compiled for. It follows Numba's settings, with no import."""

from __future__ import annotations

import ctypes
import functools
import os
import sys
from typing import Any, NamedTuple

from minitensor.core.loading import first_use


class Target(NamedTuple):
    triple: str
    name: str
    features: str

    def has(self, feature: str) -> bool:
        return f"+{feature}" in self.features.split(",")

    @property
    def is_x86(self) -> bool:
        return self.triple.startswith("x86_64")

    @property
    def vector_bytes(self) -> int:
        return 64 if self.has("avx512f") else 32 if self.has("avx") else 16

    @property
    def registers(self) -> int:
        """How many vector registers there are."""
        return 16 if self.is_x86 and not self.has("avx512f") else 32

    @property
    def converts_float16(self) -> bool:
        """Whether one instruction widens or narrows float16."""
        return self.has("f16c") or self.triple.startswith(("aarch64", "arm64"))

    @property
    def multiplies_pairs(self) -> bool:
        """Whether a dot product of two pairs of bfloat16 is quicker than two multiply-adds.

        The Xeons that have AMX split that instruction into several.
        """
        return self.has("avx512bf16") and not self.has("amx-bf16")

    @property
    def multiplies_squares(self) -> bool:
        """Whether there is a matrix unit for bfloat16, AMX, that this process may use."""
        return self.has("amx-bf16") and self.vector_bytes == 64 and _is_granted_amx()

    def machine(self) -> Any:
        """A code generator with the settings that Numba gives its own, but for whole vectors."""
        import llvmlite.binding as llvm

        # For Intel's cores, LLVM would fill only half of each register in the loops it vectorises.
        whole = ",-prefer-256-bit" if self.has("avx512f") else ""
        return llvm.Target.from_triple(self.triple).create_target_machine(
            cpu=self.name,
            features=self.features + whole,
            opt=3,
            reloc="static" if self.is_x86 else "default",
            codemodel="jitdefault",
            jit=True,
        )


@functools.cache
def host() -> Target:
    """This machine, unless `NUMBA_CPU_NAME` or `NUMBA_CPU_FEATURES` narrows it."""
    with first_use():
        import llvmlite.binding as llvm  # only now, since it is slow to load

    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    # LLVM also says "generic" of a processor that is newer than itself, whose features still hold.
    asked = os.environ.get("NUMBA_CPU_NAME")
    features = os.environ.get("NUMBA_CPU_FEATURES", "" if asked == "generic" else None)
    if features is None:
        try:
            features = llvm.get_host_cpu_features().flatten()
        except RuntimeError:  # LLVM cannot tell on some systems; the name then implies them
            features = ""
    return Target(llvm.get_process_triple(), asked or llvm.get_host_cpu_name(), features)


@functools.cache
def _is_granted_amx() -> bool:
    """Linux kills a process that has not asked. Its answer holds for all threads, and for forks."""
    if sys.platform != "linux":
        return False
    arch_prctl, request_permission, tile_data = map(ctypes.c_long, (158, 0x1023, 18))
    return bool(_libraries()[0].syscall(arch_prctl, request_permission, tile_data) == 0)


def process_has(symbol: str) -> bool:
    """Whether LLVM finds a symbol in any Python process, with no help from Numba."""
    return any(hasattr(library, symbol) for library in _libraries())


@functools.cache
def _libraries() -> list[ctypes.CDLL]:
    if sys.platform == "win32":  # which has no handle for the whole process
        return [ctypes.pythonapi, ctypes.CDLL("ucrtbase"), ctypes.CDLL("kernel32")]
    return [ctypes.CDLL(None)]
