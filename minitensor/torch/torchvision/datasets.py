"""`torchvision.datasets`."""

from __future__ import annotations

from typing import Any

import minitensor as mt
from minitensor.torch.door.signatures import public_names
from minitensor.vision import datasets, transforms
from minitensor.vision.datasets.folder import IMG_EXTENSIONS, default_loader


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
    ) -> None:
        super().__init__(transform=transform, target_transform=target_transform)
        self.size, self.image_size, self.num_classes = size, image_size, num_classes
        self.random_offset = random_offset

    def __len__(self) -> int:
        return self.size

    def __getitem__(self, index: Any) -> Any:
        if index >= self.size:
            raise IndexError(f"FakeData: index {index} is out of range for {self.size} samples")
        generator = mt.Generator().manual_seed(index + self.random_offset)
        image = transforms.ToPILImage()(mt.rand(self.image_size, generator=generator))
        return self._sample(image, int(mt.randint(0, self.num_classes, (), generator=generator)))


_names = public_names(datasets) | {
    "FakeData": FakeData,
    "IMG_EXTENSIONS": IMG_EXTENSIONS,
    "default_loader": default_loader,
    "pil_loader": default_loader,
}
globals().update(_names)
__all__ = list(_names)
