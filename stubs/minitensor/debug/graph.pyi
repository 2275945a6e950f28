# Made from the source by tools/make_stubs.py.
"""graph: a tensor's history, with the order and the gradients of the walk back through it."""

from collections.abc import Mapping
from minitensor.core.tensor import Tensor
from minitensor.nn.module import Module
from minitensor.debug.boxes import Graph

def graph(
    output: Tensor,
    names: Module | Mapping[str, Tensor] | None = None,
    *,
    depth: int | None = None,
    max_boxes: int = 60,
    gradients: bool = True,
) -> Graph:
    """The autograd graph behind a tensor, with its constants, gradients and backward order.

    A 0-d tensor shows its value and its gradient; any other, its shape and its gradient's norm.
    Parameters are named after the modules that ran; `names` names other tensors. A graph of more
    than `max_boxes` folds by module, and `depth` chooses the level: 0 for the outermost modules, 1
    for their children. If that is not enough, its middle becomes one box.

    For a loss, the gradients come from a backward walk that changes no `grad` and frees nothing.
    If `backward` has freed the graph, a hook would be called, or `gradients` is false, there is no
    walk, and only the leaves show a gradient: their `grad`.

    >>> x = mt.tensor([3.0, 4.0], requires_grad=True)
    >>> [(box.name, box.gradient) for box in mt.graph((x * x).sum(), {"x": x}).boxes]
    [('x', 10.0), ('multiply', 1.4142135623730951), ('sum', 1.0)]
    >>> w = mt.tensor(2.0, requires_grad=True)
    >>> [(box.name, box.value, box.signed_gradient) for box in mt.graph(5 - w, {"w": w}).boxes]
    [('w', 2.0, -1.0), ('constant', 5, None), ('subtract', 3.0, 1.0)]
    """
