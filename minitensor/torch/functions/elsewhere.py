"""The names of `torch` that belong to a namespace below it, which loads at their first call."""

from __future__ import annotations

import importlib
from typing import Any

from minitensor.torch.door.tables import NAMES, Function, constants

_HOMES = {
    "serialization": "save load",
    "func": "vmap",
    "nn.functional": """
        conv1d conv2d conv3d conv_transpose1d conv_transpose2d conv_transpose3d bilinear prelu
        avg_pool1d adaptive_avg_pool1d max_pool1d max_pool2d max_pool3d layer_norm group_norm
        rms_norm dropout alpha_dropout celu selu rrelu threshold hardshrink cosine_similarity
        pairwise_distance pdist pixel_shuffle pixel_unshuffle channel_shuffle
    """,
}


def _from(home: str, name: str) -> Function:
    def call(*args: Any, **kwargs: Any) -> Any:
        if "train" in kwargs and "dropout" in name:
            kwargs["training"] = kwargs.pop("train")
        return getattr(importlib.import_module(f"minitensor.torch.{home}"), name)(*args, **kwargs)

    call.__name__ = call.__qualname__ = name
    return call


for _home, _names in _HOMES.items():
    constants({name: _from(_home, name) for name in _names.split() if name not in NAMES})
