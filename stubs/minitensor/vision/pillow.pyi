# Made from the source by tools/make_stubs.py.
"""Pillow, or an error that says how to get it."""

from PIL import Image, ImageEnhance, ImageOps

__all__ = ["Image", "ImageEnhance", "ImageOps"]
