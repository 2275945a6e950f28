# Made from the source by tools/make_stubs.py.
"""`torchvision.datasets`."""

from typing import Any
from minitensor.vision import datasets

class FakeData(datasets.VisionDataset[Any, Any]):
    """Images of noise, with labels by chance. Each index always gives the same sample."""

    def __init__(
        self,
        size: int = 1000,
        image_size: tuple[int, int, int] = (3, 224, 224),
        num_classes: int = 10,
        transform: Any = None,
        target_transform: Any = None,
        random_offset: int = 0,
    ) -> None: ...
    def __len__(self) -> int: ...
    def __getitem__(self, index: Any) -> Any: ...

__all__ = list(_names)
