"""Having other processes make batches, while the caller works on those before."""

from __future__ import annotations

import collections
import itertools
import multiprocessing
import os
import pickle
import weakref
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from minitensor.core.watching import opaque
from minitensor.data.serving import Job, Reply, Request, serve

_DIED = "DataLoader: a worker died, perhaps for lack of memory; try num_workers=0 to see why"


class Workers:
    """A loader's processes. Each starts when first needed, and all end when this is dropped."""

    job: Job
    user: weakref.ref[Pass] | None = None  # the pass that has them

    def __init__(self, job: Job, context: Any) -> None:
        if context is None or isinstance(context, str):
            context = multiprocessing.get_context(context)
        self.job, self._context = job, context
        self._started: dict[int, tuple[Any, Any]] = {}  # each one's process, and the pipe to it
        self._owed, self._unwanted = [0] * job.workers, [0] * job.workers  # counts of replies
        self.close = weakref.finalize(self, _end, self._started, os.getpid())

    def __reduce__(self) -> tuple[Any, ...]:
        return type(None), ()  # a copy of a loader starts its own

    @property
    def free(self) -> bool:
        """Whether a new pass may have them."""
        return self.close.alive and (self.user is None or self.user() is None)

    def take(self, user: Pass) -> None:
        """Begin a pass. What the last one left unread is to be thrown away."""
        self.user, self._unwanted = weakref.ref(user), self._owed.copy()

    def send(self, number: int, request: Request) -> None:
        """Ask a worker for a batch. If it has died, `receive` says so."""
        message = pickle.dumps(request)
        if number not in self._started:
            self._start(number)
        try:
            self._started[number][1].send_bytes(message)
        except OSError:
            pass
        except BaseException:  # such as Ctrl-C, with half a message in the pipe
            self.close()
            raise
        self._owed[number] += 1

    def receive(self, number: int, timeout: float) -> bytes:
        """A worker's next reply. After a timeout, it can be waited for again."""
        while self._ready(number, timeout):
            try:
                message: bytes = self._started[number][1].recv_bytes()
            except BaseException as error:
                self.close()
                if isinstance(error, EOFError | OSError):
                    raise RuntimeError(_DIED) from None
                raise
            self._owed[number] -= 1
            if not self._unwanted[number]:
                return message
            self._unwanted[number] -= 1
        raise TimeoutError(f"DataLoader: no batch came within the timeout of {timeout} s")

    def _ready(self, number: int, timeout: float) -> bool:
        if not self.close.alive:
            raise RuntimeError("DataLoader: this pass has lost its workers; start another")
        try:
            return bool(self._started[number][1].poll(timeout or None))
        except OSError:  # on Windows, if the worker has died
            return True

    def _start(self, number: int) -> None:
        ours, theirs = self._context.Pipe()
        arguments = self.job, number, theirs, ours
        process = self._context.Process(target=serve, args=arguments, daemon=True)
        with theirs:
            try:
                process.start()
            except BaseException as error:
                ours.close()
                self.close()
                if isinstance(error, pickle.PicklingError | AttributeError | TypeError):
                    error.add_note(
                        "DataLoader: workers that are not forked get the dataset, collate_fn and "
                        "worker_init_fn by pickling; define them at the top of a module, with no "
                        "lambda, or use num_workers=0"
                    )
                raise
        self._started[number] = process, ours


def _end(started: dict[int, tuple[Any, Any]], owner: int) -> None:
    if os.getpid() != owner:  # a forked child has a copy
        return
    for process, _ in started.values():
        process.kill()
    for process, connection in started.values():
        process.join()
        connection.close()


class Pass(Iterator[Any]):
    """One pass's batches, in order. An error takes the place of its batch, and the rest follow.

    Each worker has `ahead` requests to work on, and gets another for each reply that is read. With
    no `tasks`, the workers read a stream.
    """

    def __init__(
        self,
        hire: Callable[[], Workers],
        tasks: Iterable[object] | None,
        *,
        seed: int,
        stream_seed: int,
        ahead: int,
        timeout: float,
    ) -> None:
        self._hire: Callable[[], Workers] | None = hire
        self._workers: Workers | None = None
        self._tasks = None if tasks is None else itertools.chain(tasks)
        self._seeds, self._ahead, self._timeout = (seed, stream_seed), ahead, timeout
        self._place, self._asked = 0, set[int]()
        # The worker that owes each batch to come, or the error that kept it from being asked for.
        self._due = collections.deque[tuple[int, Exception | None]]()
        # Until its first batch shows that a stream is shared out, the others must not touch it.
        self._trying = tasks is None

    def __next__(self) -> Any:
        opaque("taking a batch from a DataLoader")
        if self._hire is not None:  # only now, so that samplers draw when they would with none
            self._workers, self._hire = self._hire(), None
            self._workers.take(self)
            everyone = [*range(self._workers.job.workers)]
            self._ask(self._workers, [0] if self._trying else everyone * self._ahead)
        while self._due and (workers := self._workers):
            reply = self._take(workers)
            if reply.error is not None:
                try:
                    raise reply.error
                finally:
                    del reply  # a cycle through the traceback would keep the workers alive
            if not reply.ended:
                return reply.batch
        if self._workers is not None:
            self._workers.user = None
            self._workers = None  # which ends them, unless the loader keeps them
        raise StopIteration

    def _take(self, workers: Workers) -> Reply:
        number, error = self._due[0]
        message = b"" if error else workers.receive(number, self._timeout)
        self._due.popleft()
        try:
            reply: Reply = Reply(error=error) if error else pickle.loads(message)
        except Exception as failure:
            reply = Reply(error=failure)
        wanted = [] if reply.ended else [number]
        if self._trying:
            readers = range(1, workers.job.workers) if reply.shared else ()
            wanted, self._trying = [*readers, *wanted] * self._ahead, False
        self._ask(workers, wanted)
        return reply

    def _ask(self, workers: Workers, numbers: Iterable[int]) -> None:
        for number in numbers:
            try:
                task = None if self._tasks is None else next(self._tasks)
            except StopIteration:
                return
            except Exception as error:
                self._due.append((number, error))
                continue
            first = number not in self._asked
            workers.send(number, Request(*self._seeds, first, self._place, task))
            self._asked.add(number)
            self._due.append((number, None))
            self._place += 1
