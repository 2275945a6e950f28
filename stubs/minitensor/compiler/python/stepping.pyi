# Made from the source by tools/make_stubs.py.
"""Being told of each frame that a thread enters, and of each instruction of the chosen ones."""

from collections.abc import Callable
from types import FrameType
from typing import TypeAlias

OnEntry: TypeAlias = Callable[[FrameType], bool]
OnInstruction: TypeAlias = Callable[[FrameType, int], None]
