"""A model's parameters as one vector."""

from __future__ import annotations

from collections.abc import Iterable

import minitensor as mt
from minitensor.core.dispatch import as_tensor, check_writable
from minitensor.core.errors import ShapeError
from minitensor.core.grad_mode import no_grad
from minitensor.core.tensor import Tensor
from minitensor.ops.writing import as_value


def parameters_to_vector(parameters: Iterable[Tensor]) -> Tensor:
    """The values of some tensors, end to end. Gradients flow back to them.

    >>> nn.utils.parameters_to_vector(nn.Linear(3, 2).parameters()).shape
    (8,)
    """
    return mt.concat(_listed("parameters_to_vector", parameters), None)


@no_grad()
def vector_to_parameters(vec: Tensor, parameters: Iterable[Tensor]) -> None:
    """Copy a vector into some tensors, as the inverse of `parameters_to_vector`.

    >>> layer = nn.Linear(2, 1)
    >>> nn.utils.vector_to_parameters(mt.arange(3.0), layer.parameters())
    >>> [p.tolist() for p in layer.parameters()]
    [[[0.0, 1.0]], [2.0]]
    """
    name = "vector_to_parameters"
    vec, targets = as_tensor(name, vec), _listed(name, parameters)
    sizes = [x.size for x in targets]
    if vec.shape != (sum(sizes),):
        raise ShapeError(f"{name}: the parameters need a shape ({sum(sizes)},), not {vec.shape}")
    values = []
    for x, part in zip(targets, mt.split(vec.clone(), sizes), strict=True):
        check_writable(name, x)
        values.append(as_value(name, part.reshape(x.shape), x, x.shape))
    for x, value in zip(targets, values, strict=True):
        x.copy_(value)


def _listed(name: str, parameters: Iterable[Tensor]) -> list[Tensor]:
    if not isinstance(parameters, Iterable):
        kind = type(parameters).__name__
        raise TypeError(f"{name}: expected tensors, such as model.parameters(), not a {kind}")
    if not (tensors := [as_tensor(name, x) for x in parameters]):
        raise ValueError(f"{name}: there are no parameters; was the iterator used up?")
    return tensors
