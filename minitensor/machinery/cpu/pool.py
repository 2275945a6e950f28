"""The thread pool, and the call from Python into a kernel.

A kernel's entry is a native function `entry(buffers, parameters, chunk, scratch)` that does one
chunk of the work and returns 0. `buffers` holds the addresses of its arrays, and `scratch` is
memory of the running thread's own. A phase is all the chunks of one kernel, and a job is a built-in
Python function that runs some phases in turn.

The caller takes chunks from the front, and helper threads take them from the back. So a helper that
is asleep or slow delays nobody, and each thread tends to meet the data that it cached last time.
Helpers spin for a moment after a job and then sleep. While one Python thread has the pool, others
run their jobs alone.
"""

from __future__ import annotations

import ctypes
import functools
import os
import sys
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from minitensor.core import threads
from minitensor.core.loading import lock
from minitensor.core.registry import Run
from minitensor.core.spec import Array
from minitensor.machinery.cpu import native
from minitensor.machinery.instructions import (
    Instruction,
    atomic_add,
    atomic_load,
    atomic_swap,
    c_function,
    call,
    compare_and_swap,
    relax,
    words,
)
from minitensor.machinery.unpacking import Entry

SCRATCH_BYTES: int = 1 << 21
MAX_BUFFERS: int = 64

# A job, in words. Its phases follow.
BOARD, LONG, WORKSPACE, PHASES, FIRST_PHASE = range(5)
# A phase, in words. MAP and EPILOGUE are 0, or how many bytes past PARAMETERS those lie.
KERNEL, CHUNKS, WAVE, NEEDS, LENGTH, MAP, EPILOGUE, PARAMETERS = range(8)
FAULTY, NO_MEMORY = 1, 2
# The board that the threads share, in bytes. What changes often has a cache line to itself.
TICKETS, DONE, OWNED, PHASE, BUFFERS, STATUS, CORE = 0, 64, 128, 192, 200, 208, 216
THREADS, STARTED, SCRATCH, SERVE, NONE, FAULT, SEATS = 256, 264, 272, 280, 288, 296, 320
# A helper's seat, in bytes.
ASLEEP, ALARM, NUMBER, ITS_BOARD, ITS_SCRATCH, SEAT_BYTES = 0, 8, 16, 24, 32, 64

_SPINS = 1 << 14  # about 0.3 ms: longer than the gap between two ops of a training step
_LONG = 1 << 14  # simple operations, above which a job lets go of the GIL
_MASK_BYTES = 1024
_DATA = object.__basicsize__  # where in an ndarray its data pointer lies; part of NumPy's ABI
TABLE_BYTES = (
    8 * MAX_BUFFERS
)  # two lie before the scratch memory: for `buffers`, and for an epilogue
_OWN_BYTES = 2 * TABLE_BYTES + SCRATCH_BYTES + 64

_malloc: Instruction = c_function("malloc")
_free = c_function("free")
_give_way = c_function("SwitchToThread" if sys.platform == "win32" else "sched_yield")
_release_gil, _take_gil = c_function("PyEval_SaveThread"), c_function("PyEval_RestoreThread")
_new_lock = c_function("PyThread_allocate_lock")
_acquire, _release = c_function("PyThread_acquire_lock"), c_function("PyThread_release_lock")
_start_thread = c_function("PyThread_start_new_thread")
_incref, _raise = c_function("Py_IncRef"), c_function("PyErr_SetObject")
_new_int, _decref = c_function("PyLong_FromLongLong"), c_function("Py_DecRef")
_no_memory = c_function("PyErr_NoMemory")


class KernelFault(ArithmeticError):
    """A kernel met a value that it cannot take. The argument is the number of its phase."""

    def __str__(self) -> str:
        return "a scalar formula raised an exception for one of the values"


def _align(place: int) -> int:
    return (place + 63) & -64


def _wait(spins: int) -> None:
    if spins % 64 == 63:
        _give_way()  # so that spinning costs little when there are more threads than cores
    else:
        relax()


if sys.platform == "linux":
    _get_core = c_function("sched_getcpu")
    _get_cores, _set_cores = c_function("sched_getaffinity"), c_function("sched_setaffinity")

    def _core() -> int:
        core: int = _get_core() & 0xFFFFFFFF
        return core

    def _leave(core: int, mask: int) -> None:
        """Move this thread off a core, and then let it run anywhere again."""
        if core < 8 * _MASK_BYTES and _get_cores(0, _MASK_BYTES, mask) & 0xFFFFFFFF == 0:
            allowed = words(mask)[core >> 6]
            words(mask)[core >> 6] = allowed & ~(1 << (core & 63))
            if _set_cores(0, _MASK_BYTES, mask) & 0xFFFFFFFF == 0:
                words(mask)[core >> 6] = allowed
                _set_cores(0, _MASK_BYTES, mask)

else:

    def _core() -> int:
        return -1

    def _leave(core: int, mask: int) -> None:
        pass


def _run_chunk(phase: int, buffers: int, chunk: int, scratch: int) -> int:
    larger = 0
    if words(phase)[NEEDS] > SCRATCH_BYTES:
        larger = _malloc(words(phase)[NEEDS] + TABLE_BYTES + 64)
        if not larger:
            return NO_MEMORY
        scratch = _align(larger) + TABLE_BYTES
    failed = call(words(phase)[KERNEL], buffers, phase + 8 * PARAMETERS, chunk, scratch)
    if larger:
        _free(larger)
    return FAULTY if failed else 0


def _take_chunk(board: int, from_back: bool, scratch: int) -> bool:
    """Run one chunk of the job on the board. False if none is left."""
    while True:
        tickets = atomic_load(board + TICKETS)
        first, end = tickets & 0xFFFFFFFF, tickets >> 32
        if first >= end:
            return False
        if compare_and_swap(board + TICKETS, tickets, tickets + (-(1 << 32) if from_back else 1)):
            break
    # The job cannot end before this chunk does, so only now is it safe to look at.
    phase, buffers = words(board + PHASE)[0], words(board + BUFFERS)[0]
    status = _run_chunk(phase, buffers, end - 1 if from_back else first, scratch)
    if status:
        atomic_swap(board + STATUS, status)
    atomic_add(board + DONE, 1)
    return True


def _serve(seat: int) -> int:
    """A helper thread's life. It never touches Python."""
    board, scratch = words(seat + ITS_BOARD)[0], words(seat + ITS_SCRATCH)[0]
    spins = 0
    while board:
        wanted = words(seat + NUMBER)[0] < atomic_load(board + THREADS)
        # Linux may wake a helper on the caller's core, and leave it there while another is idle.
        if wanted and spins % 64 == 0 and _core() == words(board + CORE)[0]:
            _leave(_core(), scratch)
        if wanted and _take_chunk(board, True, scratch):
            spins = 0
        elif wanted and spins < _SPINS:
            _wait(spins)
            spins += 1
        else:
            # A job posted just before this goes unhelped, which is only slower.
            atomic_swap(seat + ASLEEP, 1)
            _acquire(words(seat + ALARM)[0], 1)
            spins = 0
    return 0


def _rouse(board: int, helpers: int) -> None:
    """Wake the first few helpers, and start those that do not exist yet."""
    for number in range(1, helpers + 1):
        seat = board + SEATS + number * SEAT_BYTES
        if number > words(board + STARTED)[0]:
            alarm, scratch = _new_lock(), _malloc(_OWN_BYTES)
            if alarm and scratch:
                _acquire(alarm, 1)
                words(seat + ALARM)[0] = alarm
                words(seat + ITS_SCRATCH)[0] = _align(scratch) + TABLE_BYTES
                words(seat + NUMBER)[0], words(seat + ITS_BOARD)[0] = number, board
                _start_thread(words(board + SERVE)[0], seat)  # if it fails, the rest do its share
            words(board + STARTED)[0] = number
        elif atomic_load(seat + ASLEEP) and atomic_swap(seat + ASLEEP, 0):
            _release(words(seat + ALARM)[0])


def _share(board: int, phase: int, buffers: int, scratch: int) -> int:
    wave = words(phase)[WAVE]
    words(board + PHASE)[0], words(board + BUFFERS)[0] = phase, buffers
    words(board + STATUS)[0] = words(board + DONE)[0] = 0
    words(board + CORE)[0] = _core()
    end = 0
    while end < words(phase)[CHUNKS]:
        first, end, spins = end, end + wave, 0
        atomic_swap(board + TICKETS, end << 32 | first)
        _rouse(board, min(wave, atomic_load(board + THREADS)) - 1)
        while atomic_load(board + DONE) < end:
            if not _take_chunk(board, False, scratch):
                _wait(spins)
                spins += 1
    status: int = atomic_load(board + STATUS)
    return status


def _find_buffers(buffers: int, phase: int, arrays: int, count: int, workspace: int) -> None:
    """A phase's buffers are the arrays and then the workspace, or places in them that it lists."""
    if words(phase)[MAP]:
        places = words(phase + 8 * PARAMETERS + words(phase)[MAP])
        for i in range(places[0]):
            array = words(arrays)[places[1 + 2 * i]]
            words(buffers)[i] = words(array + _DATA)[0] + places[2 + 2 * i]
    else:
        for i in range(count):
            words(buffers)[i] = words(words(arrays)[i] + _DATA)[0]
        words(buffers)[count] = _align(workspace)


def _launch(job_array: int, arrays: int, count: int) -> int:
    """The body of a built-in function, in CPython's METH_FASTCALL convention."""
    job = words(job_array + _DATA)[0]
    board = words(job)[BOARD]
    owner = compare_and_swap(board + OWNED, 0, 1)
    memory = words(board + SCRATCH)[0] if owner else _malloc(_OWN_BYTES)
    workspace = _malloc(words(job)[WORKSPACE] + 64) if words(job)[WORKSPACE] else 0
    status = NO_MEMORY if not memory or (words(job)[WORKSPACE] and not workspace) else 0
    buffers = _align(memory)
    scratch = buffers + 2 * TABLE_BYTES

    thread_state = _release_gil() if words(job)[LONG] else 0
    phase, begun = job + 8 * FIRST_PHASE, 0
    while begun < words(job)[PHASES] and not status:
        _find_buffers(buffers, phase, arrays, count, workspace)
        if owner and words(phase)[WAVE] > 1:
            status = _share(board, phase, buffers, scratch)
        else:
            for chunk in range(words(phase)[CHUNKS]):
                status |= _run_chunk(phase, buffers, chunk, scratch)
        phase += 8 * words(phase)[LENGTH]
        begun += 1
    if workspace:
        _free(workspace)
    if owner:
        atomic_swap(board + OWNED, 0)
    else:
        _free(memory)
    if thread_state:
        _take_gil(thread_state)

    if status == FAULTY:
        number = _new_int(begun - 1)
        _raise(words(board + FAULT)[0], number)
        _decref(number)
        return 0
    if status:
        _no_memory()
        return 0
    none: int = words(board + NONE)[0]
    _incref(none)
    return none


class Phase(NamedTuple):
    """A kernel, and what to run it with."""

    kernel: Entry
    chunks: int
    parameters: Array
    scratch: int = 0  # how many bytes a chunk needs, if that may be more than SCRATCH_BYTES
    finishes: bool = False  # whether the kernel calls `finish` on each piece of its result
    waves: int = 1  # equal runs of chunks, each of which ends before the next begins
    # What a compiled function adds: each buffer as (array, offset), and what `finish` calls.
    places: Sequence[tuple[int, int]] = ()
    epilogue: Sequence[int] = ()


class Job(np.ndarray[Any, np.dtype[np.int64]]):
    """The words that `_launch` reads, and what they were made from."""

    phases: Sequence[Phase]
    work: int
    workspace: int


class _MethodDef(ctypes.Structure):
    _fields_ = (
        ("name", ctypes.c_char_p),
        ("function", ctypes.c_void_p),
        ("flags", ctypes.c_int),
        ("doc", ctypes.c_char_p),
    )


class _Pool:
    """The board's memory, and the means to make built-in functions that use it."""

    board: Any
    _method: _MethodDef
    _bind: Any
    _scratch: Any

    def __init__(self) -> None:
        size = SEATS + SEAT_BYTES * threads.MAX_THREADS
        raw = np.zeros(size + 64, np.uint8)
        self.board = raw[-raw.ctypes.data % 64 :][:size].view(np.int64)
        self._scratch = np.empty(_OWN_BYTES, np.uint8)
        self.board[SCRATCH // 8] = self._scratch.ctypes.data
        self.board[SERVE // 8] = address(_serve)
        self.board[NONE // 8], self.board[FAULT // 8] = id(None), id(KernelFault)
        self._method = _MethodDef(b"kernel", address(_launch), 0x80, None)
        pointer = ctypes.c_void_p
        signature = ctypes.PYFUNCTYPE(ctypes.py_object, pointer, ctypes.py_object, pointer)
        self._bind = signature(("PyCFunction_NewEx", ctypes.pythonapi))
        # Never freed, since helpers read the board until the process ends.
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(self))
        self.resize()
        threads.listeners.append(self.resize)
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=self.forget_helpers)

    def resize(self) -> None:
        self.board[THREADS // 8] = threads.get_num_threads()

    def forget_helpers(self) -> None:
        """A forked child has none of the threads, and none of the jobs that they were running."""
        self.board[: THREADS // 8] = self.board[STARTED // 8] = self.board[SEATS // 8 :] = 0

    def bind(self, job: Job) -> Run:
        job[BOARD] = self.board.ctypes.data
        run: Run = self._bind(ctypes.addressof(self._method), job, None)
        return run


_pool = functools.cache(_Pool)


def in_turn(phases: Sequence[Phase], work: int, workspace: int = 0) -> Run:
    """A function of fewer than MAX_BUFFERS arrays that runs the phases.

    It checks nothing: the arrays must be what the parameters describe. Unless the `work`, in
    simple operations, is small, other Python threads run meanwhile. The phases share `workspace`
    bytes, as one more buffer.
    """
    with lock:
        _find([*[phase.kernel for phase in phases], _serve, _launch])
        written: list[Any] = [[0, work > _LONG, workspace, len(phases)]]
        for phase in phases:
            places = [n for place in phase.places for n in place]
            own, places = len(phase.parameters), [len(phase.places), *places] if places else []
            length = PARAMETERS + own + len(places) + len(phase.epilogue)
            ends = 8 * own if places else 0, 8 * (own + len(places)) if phase.epilogue else 0
            chunks = phase.chunks, phase.chunks // phase.waves
            written.append([address(phase.kernel), *chunks, phase.scratch, length, *ends])
            written += [phase.parameters, places, phase.epilogue]
        made = np.concatenate([np.asarray(part, np.int64) for part in written]).view(Job)
        made.phases, made.work, made.workspace = phases, work, workspace
        return _pool().bind(made)


def job_of(run: Run) -> Job | None:
    """The job that is all that a kernel's `run` does, if it is."""
    found = getattr(getattr(run, "__wrapped__", run), "__self__", None)
    return found if isinstance(found, Job) else None


def entries_of(run: Run) -> list[Entry]:
    """Those whose machine code a job runs."""
    job = job_of(run)
    listed = [] if job is None else job.tolist()
    return list(dict.fromkeys(x for word in listed for x in native.functions.get(word, ())))


_found: dict[native.Native, int] = {}  # our kernels are fixed once made, so each is looked up once


def _find(functions: Sequence[native.Native]) -> None:
    if new := [x for x in functions if x not in _found]:
        _found.update(zip(new, native.addresses(new), strict=True))


def address(function: native.Native) -> int:
    _find([function])
    return _found[function]
