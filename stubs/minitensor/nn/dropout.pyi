# Made from the source by tools/make_stubs.py.
"""Dropout as modules. In eval mode they return their input."""

from minitensor.core.tensor import Tensor
from minitensor.nn.layer import Layer

class _Dropout(Layer):
    p: float
    inplace: bool

    def __init__(self, p: float = 0.5, inplace: bool = False) -> None: ...

class Dropout(_Dropout):
    """In training, zeroes each element with probability p, and divides the rest by 1 - p.

    >>> nn.Dropout(0.5).eval()(mt.ones(2)).tolist()
    [1.0, 1.0]
    """

    def forward(self, input: Tensor) -> Tensor: ...

class Dropout1d(_Dropout):
    """Dropout of whole channels, for an input of shape (N, C, L) or (C, L).

    >>> nn.Dropout1d(0.2)(mt.ones(2, 3, 4)).shape
    (2, 3, 4)
    """

    def forward(self, input: Tensor) -> Tensor: ...

class Dropout2d(_Dropout):
    """Dropout of whole channels, for an input of shape (N, C, H, W).

    >>> nn.Dropout2d(0.2)(mt.ones(2, 3, 4, 4)).shape
    (2, 3, 4, 4)
    """

    def forward(self, input: Tensor) -> Tensor: ...

class Dropout3d(_Dropout):
    """Dropout of whole channels, for an input of shape (N, C, D, H, W) or (C, D, H, W).

    >>> nn.Dropout3d(0.2)(mt.ones(2, 3, 4, 4, 4)).shape
    (2, 3, 4, 4, 4)
    """

    def forward(self, input: Tensor) -> Tensor: ...

class AlphaDropout(_Dropout):
    """The dropout for a SELU, which keeps a mean of 0 and a variance of 1.

    >>> round(nn.AlphaDropout(0.2)(mt.randn(100_000)).var().item(), 1)
    1.0
    """

    def forward(self, input: Tensor) -> Tensor: ...

class FeatureAlphaDropout(_Dropout):
    """AlphaDropout of whole channels, for an input of shape (N, C, ...).

    >>> nn.FeatureAlphaDropout(0.2)(mt.ones(2, 3, 4)).shape
    (2, 3, 4)
    """

    def forward(self, input: Tensor) -> Tensor: ...
