"""explain: what the dispatcher decided for each op of a function."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, Generic, NamedTuple, ParamSpec, TypeVar

from minitensor.core import modes
from minitensor.core.devices import DeviceLike
from minitensor.core.dtypes import DType
from minitensor.core.op import View
from minitensor.core.plan import Described, Plan
from minitensor.core.registry import Backend
from minitensor.core.spec import Array, Spec
from minitensor.debug.tables import Table
from minitensor.debug.watcher import Watcher

_P = ParamSpec("_P")
_R = TypeVar("_R")


class _Fields(NamedTuple):
    op: str
    operands: tuple[str, ...]
    dtype: DType  # after promotion
    transforms: tuple[str, ...]
    results: tuple[str, ...]
    backend: Backend
    kernel: str
    seconds: float  # in the transforms and the kernel, without any compiling


class Step(_Fields):
    """One op that ran, as a named tuple. Operands and results are written like "float32[2, 3]".

    The fields are `op`, `operands`, `dtype` (after promotion), `transforms`, `results`, `backend`,
    `kernel` and `seconds`.
    """

    _plan: Plan | None = None

    def source(self, device: DeviceLike | None = None) -> str:
        """The Python source of the kernel that ran, and of the helpers compiled into it.

        `device="cuda"` gives the kernel that would serve the same call on a GPU, and needs none.
        """
        from minitensor.debug.kernels import source_of

        return source_of(self._planned(), device)

    def assembly(self, device: DeviceLike | None = None) -> str:
        """The kernel's assembly, or for CUDA its PTX. `device` is as for `source`."""
        from minitensor.debug.kernels import assembly_of

        return assembly_of(self._planned(), device)

    def _planned(self) -> Plan:
        if self._plan is None:
            reason = "a view runs none" if self.kernel == "view" else "it is a copy of a step"
            raise ValueError(f"there is no kernel to show for this {self.op}: {reason}")
        return self._plan

    def __getstate__(self) -> None:
        """A plan holds machine code, so it is left out of a pickle."""


class Report(Generic[_R]):
    """What `explain` saw, and what the function returned. It prints as a table."""

    steps: list[Step]
    result: _R

    def __init__(self, steps: list[Step], result: _R) -> None:
        self.steps, self.result = steps, result

    def _table(self) -> Table:
        rows = [
            (
                step.op,
                ", ".join(step.operands),
                str(step.dtype),
                ", ".join(step.results),
                f"{step.backend}: {step.kernel}",
                f"{step.seconds * 1e6:.0f} us",
                "; ".join(step.transforms),
            )
            for step in self.steps
        ]
        return Table(("op", "operands", "dtype", "results", "kernel", "time", "transforms"), rows)

    def __repr__(self) -> str:
        return self._table().text()

    def _repr_html_(self) -> str:
        return self._table().html()


def written(x: Described) -> str:
    """An operand or a result as a step shows it."""
    return repr(x) if isinstance(x, Spec) else x.__name__


class _Recorder(Watcher):
    steps: list[Step]

    def __init__(self) -> None:
        self.steps = []

    def run(
        self,
        plan: Plan,
        operands: Sequence[Any],
        results: Sequence[Array],
        run: Callable[[], object],
    ) -> None:
        _, seconds = self.timed_run(plan, operands, results, run)
        call, kernel = plan.call, plan.kernel
        transforms = tuple(f"operand {change.operand}: {change.reason}" for change in plan.changes)
        transforms += modes.remarks.get()
        self.steps.append(
            Step(
                call.op.name,
                tuple(map(written, plan.given)),
                call.dtype,
                transforms,
                tuple(map(written, call.results)),
                kernel.backend,
                kernel.name,
                seconds,
            )
        )
        self.steps[-1]._plan = plan

    def view(self, op: View, operand: Spec, result: Spec) -> None:
        super().view(op, operand, result)
        self.steps.append(
            Step(
                op.name,
                (repr(operand),),
                operand.dtype,
                (),
                (repr(result),),
                "numpy" if operand.device == "cpu" else "cuda",
                "view",
                0.0,
            )
        )


def explain(fn: Callable[_P, _R], /, *args: _P.args, **kwargs: _P.kwargs) -> Report[_R]:
    """Run `fn`, and report each op's operands, promoted dtype, transforms, kernel and time.

    >>> report = mt.explain(mt.add, mt.arange(5000), mt.ones(5000))
    >>> [(step.op, step.backend, step.transforms) for step in report.steps]
    [('add', 'numba', ('operand 0: int64 cast to the promoted dtype, float32',))]
    """
    recorder = _Recorder()
    recorder.start()
    try:
        return Report(recorder.steps, fn(*args, **kwargs))
    finally:
        recorder.stop()
