# Made from the source by tools/make_stubs.py.
"""Recording a user's function: its ops, and all else that it reads and does."""

import contextlib
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import Any
from minitensor.compiler.arguments import Arguments, Snapshot
from minitensor.compiler.obstacles import Place
from minitensor.compiler.python.following import Follower
from minitensor.compiler.python.guards import Change
from minitensor.compiler.python.reach import Reach
from minitensor.compiler.steps import Buffer, Grads, Moment
from minitensor.compiler.trace import Trace
from minitensor.core.graph import Node
from minitensor.core.plan import Plan
from minitensor.core.spec import Array, Spec
from minitensor.core.tensor import Tensor
from minitensor.core.watching import Scope

class CallTrace(Trace):
    arguments: Arguments
    reach: Reach
    start: int
    leaves: dict[Tensor, None]
    old_grads: dict[Tensor, Buffer | None]
    lasting: Change | None
    _follower: Follower
    _snapshot: Snapshot
    _settings: tuple[Hashable, ...]
    _scope: Scope
    _stoppers: contextlib.ExitStack
    _live: dict[int, object]
    _before_lending: list[Change]

    def __init__(self, arguments: Arguments, snapshot: Snapshot) -> None: ...
    @contextlib.contextmanager
    def following(self, function: object, args: tuple[Any, ...]) -> Iterator[None]:
        """Follow the Python of a call, until it ends or meets an obstacle."""

    def _reach_roots(self, function: object, args: tuple[Any, ...]) -> None: ...
    def refuse(self, what: str, cure: str, place: Place | None = None) -> None: ...
    def grads(self) -> Grads: ...
    def changes(self) -> list[Change]:
        """What the call has assigned so far. Any change that a replay cannot make is `lasting`."""

    def outlasts(self, x: Any) -> bool:
        """Whether something will be the same thing in every replay."""

    def moment(self, what: str) -> Moment: ...
    def run(
        self,
        plan: Plan,
        operands: Sequence[Any],
        results: Sequence[Array],
        run: Callable[[], object],
    ) -> None: ...
    def visit(self, node: Node | None) -> None: ...
    def consult(self, thing: Any) -> None: ...
    def _consult_groups(self, groups: list[dict[str, Any]]) -> None: ...
    def grad(self, x: Tensor, reads: bool) -> None: ...
    def repeat(
        self, function: Callable[..., Any], args: Sequence[Any], kwargs: Any, uses_tensors: bool
    ) -> Any: ...
    def _check_what_callbacks_change(self) -> None:
        """Guards are checked before a replay, so they cannot cover what its callbacks change."""

def fits(grad: Tensor, spec: Spec | None) -> bool:
    """Whether a replay can use a gradient from before the call as one of a spec."""

def _lendings() -> int: ...
def _below(inner: Scope, outer: Scope) -> Scope: ...
def _containers_in(waiting: list[Any]) -> set[int]:
    """The ids of the dicts and lists in which some live objects keep their state."""
