# Made from the source by tools/make_stubs.py.
"""PyTorch's spellings and meanings, for programs that were written for it.

Run one with `python -m minitensor.torch train.py`. In a notebook, `%load_ext minitensor.torch`.

`door` serves the imports and changes the classes. `functions` holds the names of `torch` itself,
and `objects` the members of its tensors, dtypes and devices. Every other file is the namespace of
its name: `nn/functional.py` is `torch.nn.functional`.
"""

__all__ = ["install"]

def install() -> None:
    """Make `import torch` give minitensor, and the whole process speak PyTorch from now on.

    It cannot be undone, and it is refused if the real PyTorch is already imported.
    """

def load_ipython_extension(shell: object) -> None:
    """IPython calls this for `%load_ext minitensor.torch`."""
