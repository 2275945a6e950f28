# Made from the source by tools/make_stubs.py.
"""Small, typical programs. Whichever kernels they run are the usual ones.

Their tensors are just large enough to get compiled kernels. Those that take longest come first, and
neighbours have little in common, since they run at the same time.
"""

from collections.abc import Callable
import minitensor as mt
from minitensor import nn

def _matrix(rows: int = 64, columns: int = 300) -> mt.Tensor: ...
def _backward(y: mt.Tensor) -> None: ...
def _classify(model: nn.Module, x: mt.Tensor) -> None:
    """A step of training, and an evaluation."""

def mlp() -> None:
    """linear layers and the common losses"""

def arithmetic() -> None:
    """operators, comparisons and casts"""

def cnn() -> None:
    """convolution, batch norm and pooling"""

def transformer() -> None:
    """embeddings, attention and layer norm"""

def reductions() -> None:
    """sums, means, extremes and softmax"""

def recurrent() -> None:
    """LSTM, GRU and RNN"""

def functions() -> None:
    """activations, exp, log and their kin"""

def optimizers() -> None:
    """SGD, Adam, AdamW, RMSprop and clipping"""

def random() -> None:
    """random numbers"""

def indexing() -> None:
    """gathering, masks and joins"""

PROGRAMS: dict[str, Callable[[], None]] = ...
