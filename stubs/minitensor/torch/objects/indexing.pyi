# Made from the source by tools/make_stubs.py.
"""`x[key]`, where PyTorch's rules are not NumPy's."""

from typing import Any
from minitensor.core.tensor import Tensor
from minitensor.torch.door.classes import extends

def _is_plain(key: Any) -> bool: ...
def _item(item: Any) -> Any:
    """One entry of a key as a plain one or a tensor."""

def _resolve(x: Tensor, key: Any) -> tuple[Tensor, Any]:
    """A view, and a key for it in NumPy's terms. Integers select before the arrays do."""

@extends(Tensor, shared=True)
class _Tensor:
    def __getitem__(self: Any, key: Any) -> Tensor: ...
    def __setitem__(self: Any, key: Any, value: Any) -> None: ...
