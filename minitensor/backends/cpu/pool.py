"""The thread pool, and the call from Python into a kernel.

A kernel is a native function `kernel(buffers, parameters, chunk, scratch)` that does one chunk of
the work and returns 0. `buffers` holds the addresses of its arrays, and `scratch` is memory of the
running thread's own. `job` makes a built-in Python function that runs all the chunks.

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
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from minitensor.backends.cpu import native
from minitensor.backends.instructions import (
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
from minitensor.core import threads
from minitensor.core.loading import lock
from minitensor.core.registry import Run

SCRATCH_BYTES: int = 1 << 21
MAX_BUFFERS: int = 64
GRAIN: int = 1 << 14  # simple operations below which sharing work costs more than it saves

# A job, in words. The kernel's parameters follow.
KERNEL, CHUNKS, LONG, BOARD, PARAMETERS = range(5)
# The board that the threads share, in bytes. What changes often has a cache line to itself.
TICKETS, DONE, OWNED, JOB, BUFFERS, STATUS = 0, 64, 128, 192, 200, 208
THREADS, STARTED, SCRATCH, SERVE, NONE, FAULT, SEATS = 256, 264, 272, 280, 288, 296, 320
# A helper's seat, in bytes.
ASLEEP, ALARM, NUMBER, ITS_BOARD, ITS_SCRATCH, SEAT_BYTES = 0, 8, 16, 24, 32, 64

_SPINS = 1 << 14  # about 0.3 ms: longer than the gap between two ops of a training step
_DATA = object.__basicsize__  # where in an ndarray its data pointer lies; part of NumPy's ABI
_BUFFER_TABLE = 8 * MAX_BUFFERS

_malloc: Instruction = c_function("malloc")
_free = c_function("free")
_give_way = c_function("SwitchToThread" if sys.platform == "win32" else "sched_yield")
_release_gil, _take_gil = c_function("PyEval_SaveThread"), c_function("PyEval_RestoreThread")
_new_lock = c_function("PyThread_allocate_lock")
_acquire, _release = c_function("PyThread_acquire_lock"), c_function("PyThread_release_lock")
_start_thread = c_function("PyThread_start_new_thread")
_incref, _raise = c_function("Py_IncRef"), c_function("PyErr_SetNone")
_no_memory = c_function("PyErr_NoMemory")


class KernelFault(ArithmeticError):
    """A kernel met a value that it cannot take."""

    def __str__(self) -> str:
        return "a scalar formula raised an exception for one of the values"


def _align(address: int) -> int:
    return (address + 63) & -64


def _wait(spins: int) -> None:
    if spins % 64 == 63:
        _give_way()  # so that spinning costs little when there are more threads than cores
    else:
        relax()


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
    job, buffers = words(board + JOB)[0], words(board + BUFFERS)[0]
    chunk = end - 1 if from_back else first
    if call(words(job)[KERNEL], buffers, job + 8 * PARAMETERS, chunk, scratch):
        atomic_swap(board + STATUS, 1)
    atomic_add(board + DONE, 1)
    return True


def _serve(seat: int) -> int:
    """A helper thread's life. It never touches Python."""
    board, scratch = words(seat + ITS_BOARD)[0], words(seat + ITS_SCRATCH)[0]
    spins = 0
    while board:
        wanted = words(seat + NUMBER)[0] < atomic_load(board + THREADS)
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
            alarm, scratch = _new_lock(), _malloc(SCRATCH_BYTES + 64)
            if alarm and scratch:
                _acquire(alarm, 1)
                words(seat + ALARM)[0], words(seat + ITS_SCRATCH)[0] = alarm, _align(scratch)
                words(seat + NUMBER)[0], words(seat + ITS_BOARD)[0] = number, board
                _start_thread(words(board + SERVE)[0], seat)  # if it fails, the rest do its share
            words(board + STARTED)[0] = number
        elif atomic_load(seat + ASLEEP) and atomic_swap(seat + ASLEEP, 0):
            _release(words(seat + ALARM)[0])


def _share(board: int, job: int, buffers: int, scratch: int) -> int:
    chunks = words(job)[CHUNKS]
    words(board + JOB)[0], words(board + BUFFERS)[0] = job, buffers
    words(board + STATUS)[0] = words(board + DONE)[0] = 0
    atomic_swap(board + TICKETS, chunks << 32)
    _rouse(board, min(chunks, atomic_load(board + THREADS)) - 1)
    spins = 0
    while atomic_load(board + DONE) < chunks:
        if not _take_chunk(board, False, scratch):
            _wait(spins)
            spins += 1
    status: int = atomic_load(board + STATUS)
    return status


def _launch(job_array: int, arrays: int, count: int) -> int:
    """The body of a built-in function, in CPython's METH_FASTCALL convention."""
    job = words(job_array + _DATA)[0]
    board, chunks = words(job)[BOARD], words(job)[CHUNKS]
    owner = compare_and_swap(board + OWNED, 0, 1)
    memory = words(board + SCRATCH)[0] if owner else _malloc(_BUFFER_TABLE + SCRATCH_BYTES + 64)
    if not memory:
        _no_memory()
        return 0
    buffers = _align(memory)
    scratch = buffers + _BUFFER_TABLE
    for i in range(count):
        words(buffers)[i] = words(words(arrays)[i] + _DATA)[0]

    thread_state = _release_gil() if words(job)[LONG] else 0
    status = 0
    if owner and chunks > 1:
        status = _share(board, job, buffers, scratch)
    else:
        for chunk in range(chunks):
            status |= call(words(job)[KERNEL], buffers, job + 8 * PARAMETERS, chunk, scratch)
    if owner:
        atomic_swap(board + OWNED, 0)
    else:
        _free(memory)
    if thread_state:
        _take_gil(thread_state)

    if status:
        _raise(words(board + FAULT)[0])
        return 0
    none: int = words(board + NONE)[0]
    _incref(none)
    return none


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
        self._scratch = np.empty(_BUFFER_TABLE + SCRATCH_BYTES + 64, np.uint8)
        self.board[SCRATCH // 8] = self._scratch.ctypes.data
        self.board[SERVE // 8] = native.address(_serve)
        self.board[NONE // 8], self.board[FAULT // 8] = id(None), id(KernelFault)
        self._method = _MethodDef(b"kernel", native.address(_launch), 0x80, None)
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

    def bind(self, job: list[int]) -> Run:
        job[BOARD] = self.board.ctypes.data
        run: Run = self._bind(ctypes.addressof(self._method), np.array(job, np.int64), None)
        return run


_pool = functools.cache(_Pool)


def job(kernel: Callable[..., int], chunks: int, parameters: Iterable[int], work: int) -> Run:
    """A function of up to MAX_BUFFERS arrays that runs the kernel's chunks.

    It checks nothing: the arrays must be what the parameters describe. Unless the `work`, in
    simple operations, is small, other Python threads run meanwhile.
    """
    with lock:
        return _pool().bind([_address(kernel), chunks, work > GRAIN, 0, *parameters])


# Our kernels are fixed once made, so each is looked up once.
_address = functools.cache(native.address)


def split(items: int, work: int) -> tuple[int, int]:
    """(chunks, items in each) for sharing out equal items that come to `work` in all."""
    chunks = max(1, min(items, work // GRAIN, 8 * threads.get_num_threads()))
    each = -(-items // chunks)
    return -(-items // each), each
