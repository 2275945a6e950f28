"""From Numba's typed statements to LLVM IR, with less of both Python's time and IR.

Numba keeps each variable in memory, and goes through memory for each field of an array, a slice or
a range. Here they are values, and what our kernels do on every line is emitted directly. All else
is left to Numba. No references are counted, so this is not for a function that allocates.
"""

from __future__ import annotations

import copy
import operator
from collections.abc import Sequence
from typing import Any

from numba.core import callconv, cpu, ir, lowering
from numba.core.analysis import compute_cfg_from_blocks
from numba.core.errors import LoweringError, NumbaError
from numba.cpython.builtins import do_minmax

from minitensor.machinery import arrays
from minitensor.machinery.arrays import KernelArray, types
from minitensor.machinery.cpu.builder import Frugal
from minitensor.machinery.instructions import (
    ENDLESS,
    I64,
    Register,
    fields_of,
    is_constant,
    stack_slot,
)
from minitensor.machinery.linker import emitted

_Context: Any = cpu.CPUContext
_Convention: Any = callconv.CPUCallConv
_Lower: Any = lowering.Lower
_ir: Any = ir

EXTREMES: dict[Any, Any] = {min: operator.lt, max: operator.gt}
_STEPS = {"start": 0, "stop": 1, "step": 2}  # the fields of a slice or a range
_implementations: dict[Any, Any] = {}
_packers: dict[Any, Any] = {}


class _Calls(_Convention):  # type: ignore[misc]
    def return_status_propagate(self, builder: Any, status: Any) -> None:
        if isinstance(builder, Frugal):  # nobody asks which exception it was
            builder.ret(status.code)
        else:
            super().return_status_propagate(builder, status)

    def decorate_function(self, function: Any, names: Any, kinds: Any, noalias: bool) -> None:
        super().decorate_function(function, (), kinds, noalias)  # to name each field takes long


class _Target(_Context):  # type: ignore[misc]
    """Numba's context, which looks for each operation's code only once."""

    @property
    def call_conv(self) -> Any:
        return _Calls(self)

    def get_arg_packer(self, kinds: Any) -> Any:
        key = tuple(kinds)
        if key not in _packers:
            _packers[key] = super().get_arg_packer(kinds)
        return _packers[key]

    def refresh(self) -> None:
        for registry in list(self._registries):  # which are all imported by now
            self.install_registry(registry)

    def get_function(self, function: Any, signature: Any, _firstcall: bool = True) -> Any:
        key = function, signature
        if key not in _implementations:
            _implementations[key] = super().get_function(function, signature, _firstcall)
        found = object.__new__(type(_implementations[key]))
        vars(found).update(vars(_implementations[key]), _context=self)
        return found


class Lowering(_Lower):  # type: ignore[misc]
    """For a function in which each variable is assigned once, as Numba leaves it after typing."""

    builder: Any
    context: Any

    def init(self) -> None:
        self.context = copy.copy(self.context)
        self.context.__class__ = _Target
        self._values: dict[str, Register] = {}
        self._slots: dict[str, Register] = {}

    def lower(self) -> None:
        self.emit_environment_object()
        self.lower_normal_function(self.fndesc)
        self.library.add_ir_module(self.module, self.builder.finish)

    def setup_function(self, described: Any) -> None:
        super().setup_function(described)
        self.builder = Frugal(self.entry_block)

    # Variables

    def lower_function_body(self) -> Any:
        """Where paths meet, a variable has a slot, which each of them fills as it ends."""
        self.pre_lower()
        entry = self.builder.block
        sent: dict[int, list[Any]] = {label: [] for label in self.blocks}
        for label, block in self.blocks.items():
            self.blkmap[label] = self.function.append_basic_block(f"B{label}")
            for line in block.find_insts(_ir.Assign):
                if isinstance(line.value, _ir.Expr) and line.value.op == "phi":
                    name, phi = line.target.name, line.value
                    kind = self.context.get_value_type(self.typeof(name))
                    self._slots[name] = stack_slot(self.builder, kind)
                    for source, value in zip(phi.incoming_blocks, phi.incoming_values, strict=True):
                        sent[source].append((name, value))
        for label in compute_cfg_from_blocks(self.func_ir.blocks).topo_order():
            self.builder.position_at_end(self.blkmap[label])
            *lines, last = self.blocks[label].body
            for line in lines:
                self._lower_line(line)
            for name, value in sent[label]:
                kind = self.typeof(name)
                is_set = value is not _ir.UNDEFINED
                value = (
                    self._cast_var(value, kind) if is_set else self.context.get_constant_null(kind)
                )
                self.builder.store(value, self._slots[name])
            self._lower_line(last)
        return entry

    def _lower_line(self, line: Any) -> None:
        self.loc = line.loc
        try:
            if not isinstance(line, _ir.Assign):
                self.lower_inst(line)
            elif (name := line.target.name) in self._slots:
                self._values[name] = self.builder.load(self._slots[name])
            else:
                self._values[name] = self.lower_assign(self.typeof(name), line)
        except NumbaError as error:
            raise error.add_context(f'lowering "{line}" at {line.loc}') from None
        except NotImplementedError as error:
            raise LoweringError(str(error), line.loc) from error

    def loadvar(self, name: str) -> Register:
        return self._values[name]

    # Operations

    def lower_inst(self, line: Any) -> None:
        if not isinstance(line, _ir.SetItem | _ir.StaticSetItem) or not self._is_direct(
            line.target
        ):
            super().lower_inst(line)
            return
        index = line.index if isinstance(line, _ir.SetItem) else line.index_var
        signature = self.fndesc.calltypes[line]
        given = self._cast_all([line.target, index, line.value], signature)
        arrays.set_item(self.context, self.builder, signature, given)

    def lower_expr(self, kind: Any, x: Any) -> Register:
        shortcut = getattr(self, f"_{x.op}", None)
        value = shortcut(kind, x) if shortcut else None
        return super().lower_expr(kind, x) if value is None else value

    # Each of these is named after an expression, and gives None for what it leaves to Numba.

    def _binop(self, kind: Any, x: Any) -> Register:
        signature = self.fndesc.calltypes[x]
        if x.static_rhs is not _ir.UNDEFINED or not all(map(is_number, signature.args)):
            return None
        operation = x.immutable_fn if x.op == "inplace_binop" else x.fn
        emit = self.context.get_function(operation, signature)
        value = emit(self.builder, self._cast_all([x.lhs, x.rhs], signature))
        return self.context.cast(self.builder, value, signature.return_type, kind)

    _inplace_binop = _binop

    def _getitem(self, kind: Any, x: Any) -> Register:
        if not self._is_direct(x.value):
            return None
        signature = self.fndesc.calltypes[x]
        if isinstance(signature.args[1], types.Array):
            return None
        given = self._cast_all([x.value, x.index if x.op == "getitem" else x.index_var], signature)
        value = arrays.get_item(self.context, self.builder, signature, given)
        return self.context.cast(self.builder, value, signature.return_type, kind)

    _static_getitem = _getitem

    def _getattr(self, kind: Any, x: Any) -> Register:
        whole, value = self.typeof(x.value.name), self.loadvar(x.value.name)
        if isinstance(whole, KernelArray):
            return arrays.attribute(self.context, self.builder, whole, value, x.attr)
        if isinstance(whole, types.SliceType | types.RangeType) and x.attr in _STEPS:
            return self.builder.extract_value(value, _STEPS[x.attr])
        return None

    def _call(self, kind: Any, x: Any) -> Register:
        function: Any = getattr(self.typeof(x.func.name), "typing_key", None)
        signature = self.fndesc.calltypes[x]
        if hasattr(function, "instruction"):
            given = self.fold_call_args(None, signature, x.args, x.vararg, x.kws)
            value = emitted(function.instruction, self.context, self.builder, signature.args, given)
            return self.context.cast(self.builder, value, signature.return_type, kind)
        if function not in (len, min, max, range, slice) or x.kws or x.vararg:
            return None
        if function is len and isinstance(signature.args[0], KernelArray):
            return self.builder.extract_value(self.loadvar(x.args[0].name), [arrays.SHAPE, 0])
        if function in EXTREMES and all(map(is_number, signature.args)):
            given = self._cast_all(x.args, signature)
            value = do_minmax(self.context, self.builder, signature.args, given, EXTREMES[function])
            return self.context.cast(self.builder, value, signature.return_type, kind)
        if kind in (types.slice2_type, types.range_state64_type) and 0 < len(x.args) < 3:
            pairs = zip(self._cast_all(x.args, signature), signature.args, strict=True)
            *_, start, stop = None, *[None if of is types.none else end for end, of in pairs]
            ends = I64(0) if start is None else start, I64(ENDLESS) if stop is None else stop
            return self.context.make_tuple(self.builder, kind, [*ends, I64(1)])
        return None

    def _getiter(self, kind: Any, x: Any) -> Register:
        """Numba's iterator, of a range whose step is known to be 1."""
        if self.typeof(x.value.name) != types.range_state64_type:
            return None
        start, stop, step = fields_of(self.builder, self.loadvar(x.value.name))
        if not is_constant(step, 1):
            return None
        position, left = stack_slot(self.builder, I64), stack_slot(self.builder, I64)
        self.builder.store(start, position)
        self.builder.store(self.builder.sub(stop, start), left)
        return self.context.make_tuple(self.builder, kind, [position, stop, step, left])

    def _iternext(self, kind: Any, x: Any) -> Register:
        if self.typeof(x.value.name) != types.range_iter64_type:
            return None
        builder = self.builder
        position, _, step, left = fields_of(builder, self.loadvar(x.value.name))
        value, count = builder.load(position), builder.load(left)
        builder.store(builder.sub(count, I64(1), flags=["nsw"]), left)
        builder.store(builder.add(value, step), position)
        return self.context.make_tuple(
            builder, kind, [value, builder.icmp_signed(">", count, I64(0))]
        )

    def _pair_first(self, kind: Any, x: Any) -> Register:
        return self.builder.extract_value(self.loadvar(x.value.name), int(x.op == "pair_second"))

    _pair_second = _pair_first

    def _is_direct(self, variable: Any) -> bool:
        kind = self.typeof(variable.name)
        return isinstance(kind, KernelArray) and not kind.access

    def _cast_all(self, variables: Sequence[Any], signature: Any) -> list[Register]:
        return [self._cast_var(*pair) for pair in zip(variables, signature.args, strict=True)]


def is_number(kind: Any) -> bool:
    return isinstance(kind, types.Number | types.Boolean)
