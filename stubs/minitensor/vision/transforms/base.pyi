# Made from the source by tools/make_stubs.py.
"""The bases of transforms."""

from minitensor.nn.module import Module
from minitensor.vision.transforms.arguments import Picture

class Settings:
    """Something that is shown as its class and its attributes."""

    def __repr__(self) -> str: ...

class Transform(Settings, Module):
    """A module that takes a Pillow image or a tensor, and returns the same kind."""

    def __call__(self, img: Picture) -> Picture: ...

class Crops(Settings, Module):
    """A module that returns several images of the kind that it takes."""

    def __call__(self, img: Picture) -> tuple[Picture, ...]: ...
