"""Work that is held back, so that all of it can start as one CUDA graph.

A replay adds its launches as pieces, while its Python goes on. They start when it ends, or when
anything else needs the GPU, so the order is that of plain launches. The second time that the same
pieces come, they are also captured. From then on they are one launch.
"""

from __future__ import annotations

import warnings
import weakref
from collections import deque
from collections.abc import Callable, Hashable
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from minitensor.core.errors import DeviceError
from minitensor.core.loading import first_use, lock
from minitensor.core.watching import users_frame

if TYPE_CHECKING:
    from minitensor.machinery.cuda.gpu import Gpu
    from minitensor.machinery.cuda.pool import Block

MOST_GRAPHS: int = 8  # that end with one piece


class Graph:
    """Captured launches, and the scratch memory and tables that they have the addresses of."""

    def __init__(self, handle: int, blocks: list[Block]) -> None:
        self.handle, self.blocks = handle, blocks


# By the keys of some pieces, the least lately used first. None if they have come only once.
Graphs: TypeAlias = dict[Hashable, Graph | None]


class Piece(NamedTuple):
    key: Hashable  # pieces with equal keys make the very same launches
    start: Callable[[], None]  # it makes those, and does nothing else
    graphs: Graphs  # its owner's, so that they go when that does


class Backlog:
    """What is held back from one GPU."""

    def __init__(self, gpu: Gpu) -> None:
        self._gpu, self._unused = gpu, deque[int]()
        self._can_capture = True
        self.pieces: list[Piece] = []

    def submit(self) -> None:
        """Start it all."""
        with lock:
            pieces, self.pieces = self.pieces, []
            if not pieces:
                return
            key, graphs = tuple([piece.key for piece in pieces]), pieces[-1].graphs
            has_come, graph = key in graphs, graphs.pop(key, None)
            graphs[key] = graph
            if graph is not None:
                self._gpu.call("cuGraphLaunch", graph.handle, self._gpu.stream)
                self._gpu.may_have_fault = True
                return
            if len(graphs) > MOST_GRAPHS:
                del graphs[next(iter(graphs))]
            if has_come and self._can_capture:
                graphs[key] = self._captured([piece.start for piece in pieces])
                return
            for piece in pieces:
                piece.start()

    def destroy_unused(self) -> None:
        with lock:
            while self._unused:
                self._gpu.call("cuGraphExecDestroy", self._unused.popleft())

    def _captured(self, starts: list[Callable[[], None]]) -> Graph | None:
        """First the work is done plainly, which leaves a capture nothing to load or allocate."""
        gpu = self._gpu
        self.destroy_unused()
        with first_use(), gpu.pool.keeping() as blocks:
            for start in starts:
                start()
            try:
                handle = gpu.capture(starts)
            except DeviceError as error:
                self._can_capture = False
                message = f"compile: no CUDA graph could be made, so each op is a launch: {error}"
                warnings.warn(message, RuntimeWarning, stacklevel=users_frame()[1])
                return None
        graph = Graph(handle, blocks)
        # A finalizer can run at any point in any thread, so it only leaves a note.
        weakref.finalize(graph, self._unused.append, handle).atexit = False
        return graph
