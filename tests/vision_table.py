"""Calls of the image functions, and what torchvision 0.28 gives for them.

With torchvision installed, running this file records its results again.
"""

from pathlib import Path

import numpy as np
from PIL import Image

RECORDED = Path(__file__).parent / "data" / "torchvision.npz"
PIXELS = np.random.default_rng(0).integers(20, 240, (6, 9, 3), np.uint8)
NEAREST, BILINEAR, BICUBIC = 0, 2, 3  # as Pillow numbers them
CORNERS = [[0, 0], [8, 0], [8, 5], [0, 5]], [[1.1, 0], [7, 1], [8, 4], [0, 5]]

CALLS = [
    ("resize", 4),
    ("resize", [8], BILINEAR, 10),
    ("resize", (3, 11), BICUBIC),
    ("resize", (4, 4), NEAREST),
    ("resize", (4, 4), BILINEAR, None, None),
    ("crop", 1, 2, 3, 4),
    ("crop", -2, 7, 4, 4),
    ("center_crop", (3, 4)),
    ("center_crop", (9, 2)),
    ("resized_crop", 1, 1, 4, 5, (3, 3)),
    ("ten_crop", 2),
    ("pad", (1, 2, 0, -1), 1),
    ("pad", 1, 0, "edge"),
    ("pad", (2, 1), 0, "reflect"),
    ("pad", (2, -1, 0, 1), 0, "symmetric"),
    ("hflip",),
    ("vflip",),
    ("rotate", 31),
    ("rotate", -71, BILINEAR, True, None, [1]),
    ("rotate", 40, NEAREST, True, [2, 1]),
    ("affine", 20, (1, -1), 1.3, [10, -15], BILINEAR),
    ("affine", -17, (0, 1), 0.8, 12, NEAREST, [1], [3, 2]),
    ("perspective", *CORNERS),
    ("rgb_to_grayscale",),
    ("rgb_to_grayscale", 3),
    ("adjust_brightness", 1.4),
    ("adjust_contrast", 0.6),
    ("adjust_saturation", 1.7),
    ("adjust_sharpness", 2),
    ("adjust_hue", -0.3),
    ("adjust_gamma", 1.8, 1.2),
    ("invert",),
    ("solarize", 0.5),
    ("autocontrast",),
    ("gaussian_blur", (3, 5)),
    ("gaussian_blur", 3, 1.5),
]
OF_BYTES = [("posterize", 3), ("equalize",)]
OF_FLOATS = [
    ("normalize", [0.1, 0.2, 0.3], [2, 3, 4]),
    ("erase", 1, 2, 3, 4, 0.5),
    ("to_pil_image",),
    ("make_grid", 1, 1, True, None, True, 0.5),
    ("make_grid", 8, 2, True, (0.2, 0.6)),
]
CASES = [
    *[(kind, *call) for call in CALLS + OF_BYTES for kind in ("pillow", "uint8")],
    *[("float32", *call) for call in CALLS + OF_FLOATS],
    ("pillow", "to_tensor"),
    ("pillow", "pil_to_tensor"),
]


def result_of(case, vision, tensor):
    """An array, from one library's `vision` and its function that makes tensors."""
    kind, name, *arguments = case
    pixels = np.tile(PIXELS, (4, 3, 1)) if name == "equalize" else PIXELS  # it needs 256 or more
    planes = pixels.transpose(2, 0, 1)
    planes = planes if kind == "uint8" else planes / np.float32(255)
    if name == "make_grid":
        batch = tensor(np.stack([planes[:1], planes[1:2] / 2, planes[2:]]))
        return np.asarray(vision.utils.make_grid(batch, *arguments))
    image = Image.fromarray(pixels) if kind == "pillow" else tensor(planes)
    result = getattr(vision.transforms.functional, name)(image, *arguments)
    return np.stack(list(map(np.asarray, result))) if name == "ten_crop" else np.asarray(result)


if __name__ == "__main__":
    import torch
    import torchvision

    results = {repr(case): result_of(case, torchvision, torch.tensor) for case in CASES}
    np.savez_compressed(RECORDED, **results)
