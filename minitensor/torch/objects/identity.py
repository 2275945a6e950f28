"""What changes a tensor itself rather than its values: `data`, `detach_`, `resize_` and copies."""

from __future__ import annotations

import copy
import math
from typing import Any

import numpy as np

import minitensor as mt
from minitensor.core import graph
from minitensor.core.device_array import address_of
from minitensor.core.errors import AutogradError, DTypeError
from minitensor.core.graph import LEAF, Version, node_of, version_of
from minitensor.core.shapes import spread
from minitensor.core.spec import Spec
from minitensor.core.tensor import Tensor, wrap
from minitensor.core.watching import opaque
from minitensor.torch.door.classes import add_member, extends


def share(cls: type, values: Tensor, requires_grad: bool = False) -> Any:
    """A leaf of some class over the memory of `values`."""
    x: Any = object.__new__(cls)
    x._data, x._spec, x._version = values._data, values._spec, version_of(values)
    x._node = x._base = x._grad = None
    x._tracked = False
    return x.requires_grad_() if requires_grad else x


def _put_under(x: Tensor, data: Any, spec: Spec) -> None:
    x._data, x._spec = data, spec
    if x._node is not None and x._node.op is LEAF:
        x._node.spec = spec


def _get_data(x: Tensor) -> Tensor:
    """The values with no history. Autograd does not see a write to those of an op's result."""
    history = node_of(x if x._base is None else x._base)
    return x.detach() if history is None or history.op is LEAF else wrap(x._data, x._spec)


def _set_data(x: Tensor, values: Tensor) -> None:
    """Put other memory under a tensor. Graphs that saved it see the new values, if they fit."""
    if not isinstance(values, Tensor):
        raise TypeError(f"data must be a tensor, not {type(values).__name__}")
    if values._data is x._data:  # as after `x.data += y`
        return
    fits = (values.shape, values.dtype, values.device) == (x.shape, x.dtype, x.device)
    if x.requires_grad and values.dtype._kind != x.dtype._kind:
        raise DTypeError(f"data: a {x.dtype} tensor that requires grad cannot hold {values.dtype}")
    opaque("assigning to a tensor's data")
    version = Version()
    version.count, version.writer = version_of(x).count + (not fits), "an assignment to data"
    x._version = version
    _put_under(x, values._data, values._spec)


def _reshaping(name: str) -> Any:
    """The in-place form of a method that makes a view."""

    def call(x: Tensor, *args: Any, **kwargs: Any) -> Tensor:
        if x.requires_grad and x.is_leaf and mt.is_grad_enabled():
            raise AutogradError(f"{name}_: the tensor is a leaf that requires grad; use {name}")
        opaque("changing a tensor's shape in place")
        view = getattr(x, name)(*args, **kwargs)
        if view is not x:
            node = view._node or node_of(x)
            if x._base is None:  # a graph that saved the tensor must not take it in its new shape
                version = version_of(x)
                version.count, version.writer = version.count + 1, f"{name}_"
            _put_under(x, view._data, view._spec)
            graph.attach(x, node)
        return x

    return call


for _name in ("squeeze", "unsqueeze", "t", "transpose", "swapaxes", "swapdims"):
    add_member(Tensor, f"{_name}_", _reshaping(_name))


def _copy_of_values(x: Tensor, memo: dict[Any, Any]) -> Tensor:
    """A copy. Those that one `deepcopy` makes of a tensor and of its views share memory too."""
    base = x if x._base is None else x._base
    if base.device.type != "cpu" or not base._spec.contiguous or not x._spec.size:
        return mt.tensor(x)
    start = address_of(base._data)
    if (key := (start, base._spec)) not in memo:
        memo[key] = base, mt.tensor(base)  # while the original lives, its address is no other's
    whole: Tensor = memo[key][1]
    if base is x:
        return whole
    opaque("copying a view")
    memory, offset = whole._data.reshape(-1).view(np.uint8), address_of(x._data) - start
    part = wrap(np.ndarray(x._spec.shape, x._data.dtype, memory, offset, x._spec.strides), x._spec)
    part._version = version_of(whole)
    return part


@extends(Tensor)
class _Tensor:
    data = property(_get_data, _set_data)

    @property
    def retains_grad(self: Any) -> bool:
        return self.grad_fn is not None and self.grad_fn.holder is not None

    def backward(
        self: Any,
        gradient: Any = None,
        retain_graph: bool | None = None,
        create_graph: bool = False,
        inputs: Any = None,
    ) -> None:
        if gradient is not None:
            gradient = gradient.to(self.dtype)
        mt.autograd.backward(self, [gradient], retain_graph, create_graph, inputs=inputs)

    def detach_(self: Any) -> Any:
        if self.is_leaf:
            return self.requires_grad_(False)
        opaque("detach_")
        self._base = None
        graph.attach(self, None)
        return self

    def set_(self: Any, source: Any = None) -> Any:
        _set_data(self, self.new_empty(0) if source is None else source)
        return self

    def resize_(self: Any, *sizes: Any, memory_format: Any = None) -> Any:
        shape = spread("resize_", sizes)
        if shape == self.shape:
            return self
        if self.requires_grad:
            raise AutogradError("resize_: the tensor requires grad; use reshape")
        if not self.is_contiguous():
            raise NotImplementedError("resize_: minitensor resizes only contiguous tensors")
        flat, count = self.reshape(-1), math.prod(shape)
        if count > len(flat):
            flat = mt.concat([flat, self.new_zeros(count - len(flat))])
        return self.set_(flat[:count].reshape(shape))

    def resize_as_(self: Any, the_template: Tensor, *, memory_format: Any = None) -> Any:
        return self.resize_(the_template.shape)

    def __copy__(self: Any) -> Any:
        result = share(type(self), self, self.requires_grad)
        vars(result).update(vars(self))
        return result

    def __deepcopy__(self: Any, memo: dict[Any, Any]) -> Any:
        result = memo[id(self)] = share(type(self), _copy_of_values(self, memo), self.requires_grad)
        if not isinstance(self, mt.nn.Parameter):
            result._grad = copy.deepcopy(self._grad, memo)
        vars(result).update(copy.deepcopy(vars(self), memo))
        return result
