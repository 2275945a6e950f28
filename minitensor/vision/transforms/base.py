"""The bases of transforms."""

from __future__ import annotations

from typing import TYPE_CHECKING

from minitensor.nn.module import Module
from minitensor.vision.transforms.arguments import Picture


class Settings:
    """Something that is shown as its class and its attributes."""

    def __repr__(self) -> str:
        names = [name for name in vars(self) if name[0] != "_" and name != "training"]
        return f"{type(self).__name__}({', '.join(f'{x}={vars(self)[x]!r}' for x in names)})"


class Transform(Settings, Module):
    """A module that takes a Pillow image or a tensor, and returns the same kind."""

    if TYPE_CHECKING:  # a checker cannot take a generic signature from `forward`

        def __call__(self, img: Picture) -> Picture: ...


class Crops(Settings, Module):
    """A module that returns several images of the kind that it takes."""

    if TYPE_CHECKING:

        def __call__(self, img: Picture) -> tuple[Picture, ...]: ...
