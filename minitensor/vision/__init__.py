"""Image datasets, transforms and grids, as torchvision's. They need Pillow: the `vision` extra."""

from typing import TYPE_CHECKING

from minitensor.core.deferred import defer

if TYPE_CHECKING:
    from minitensor.vision import datasets, transforms, utils
    from minitensor.vision.utils import make_grid, save_image

__all__ = ["datasets", "make_grid", "save_image", "transforms", "utils"]

defer(globals(), "utils", namespaces=("datasets", "transforms", "utils"))
