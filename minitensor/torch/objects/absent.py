"""The errors for members that PyTorch's tensors have and ours lack.

A `__getattr__` would serve for any name, but would slow down the lookup of every attribute.
"""

from __future__ import annotations

from typing import Any

from minitensor.core.tensor import Tensor
from minitensor.core.value import Value
from minitensor.torch.door.classes import add_member
from minitensor.torch.door.importing import lacks

_NAMES = """
    align_as align_to as_strided_ as_strided_scatter ccol_indices chalf coalesce col_indices
    crow_indices dense_dim dequantize dim_order geqrf indices int_repr is_coalesced map2_ map_
    module_load q_scale q_zero_point qscheme refine_names register_post_accumulate_grad_hook rename
    row_indices share_memory_ smm sparse_dim sparse_mask sspaddmm storage storage_type to_mkldnn
    to_padded_tensor to_sparse to_sparse_coo to_sparse_csc to_sparse_csr untyped_storage values xpu
"""


class _Absent:
    def __init__(self, name: str) -> None:
        self.name = name

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        raise AttributeError(lacks(f"{Tensor.__name__}.{self.name}"))


for _name in _NAMES.split():
    add_member(Value, _name, _Absent(_name))  # on the base, so that a real one would come first
