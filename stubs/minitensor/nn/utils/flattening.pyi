# Made from the source by tools/make_stubs.py.
"""A model's parameters as one vector."""

from collections.abc import Iterable
from minitensor.core.grad_mode import no_grad
from minitensor.core.tensor import Tensor

def parameters_to_vector(parameters: Iterable[Tensor]) -> Tensor:
    """The values of some tensors, end to end. Gradients flow back to them.

    >>> nn.utils.parameters_to_vector(nn.Linear(3, 2).parameters()).shape
    (8,)
    """

@no_grad()
def vector_to_parameters(vec: Tensor, parameters: Iterable[Tensor]) -> None:
    """Copy a vector into some tensors, as the inverse of `parameters_to_vector`.

    >>> layer = nn.Linear(2, 1)
    >>> nn.utils.vector_to_parameters(mt.arange(3.0), layer.parameters())
    >>> [p.tolist() for p in layer.parameters()]
    [[[0.0, 1.0]], [2.0]]
    """

def _listed(name: str, parameters: Iterable[Tensor]) -> list[Tensor]: ...
