# Made from the source by tools/make_stubs.py.
"""`torchvision`: the datasets, transforms and grids of `minitensor.vision`."""

__all__ = ["__version__"]
__version__ = "0.28.0+minitensor"
