# Made from the source by tools/make_stubs.py.
"""Image datasets, transforms and grids, as torchvision's. They need Pillow: the `vision` extra."""

from minitensor.vision import datasets, transforms, utils
from minitensor.vision.utils import make_grid, save_image

__all__ = ["datasets", "make_grid", "save_image", "transforms", "utils"]
