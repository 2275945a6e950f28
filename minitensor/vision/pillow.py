"""Pillow, or an error that says how to get it."""

try:
    from PIL import Image, ImageEnhance, ImageOps
except ImportError as error:
    raise ImportError(
        "minitensor.vision needs Pillow; install minitensor's `vision` extra, which is the same "
        "as `pip install pillow`"
    ) from error

__all__ = ["Image", "ImageEnhance", "ImageOps"]
