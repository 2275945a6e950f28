"""Image transforms and grids."""

import io
import pickle

import numpy as np
import pytest
from PIL import Image
from support import output_of, python
from vision_table import CASES, PIXELS, RECORDED, result_of

import minitensor as mt
from minitensor import vision
from minitensor.vision import transforms as T
from minitensor.vision.transforms import functional as F

PICTURE = Image.fromarray(PIXELS)
RANDOM = [
    T.RandomCrop(7, 1, pad_if_needed=True, padding_mode="reflect"),
    T.RandomResizedCrop(4),
    T.RandomHorizontalFlip(),
    T.RandomVerticalFlip(),
    T.RandomRotation(45),
    T.RandomAffine(0, (0.3, 0.3), (0.8, 1.2), (0, 10, 0, 10)),
    T.RandomPerspective(),
    T.ColorJitter(0.4, 0.4, 0.4, 0.1),
    T.GaussianBlur(3),
    T.RandomGrayscale(0.5),
    T.RandomInvert(),
    T.RandomPosterize(2),
    T.RandomSolarize(128),
    T.RandomAdjustSharpness(2),
    T.RandomAutocontrast(),
    T.RandomApply([T.Pad(1)]),
    T.RandomOrder([T.Pad(1), T.CenterCrop(2)]),
    T.RandomChoice([T.Pad(1), T.CenterCrop(2)]),
    T.Compose([T.ToTensor(), T.RandomErasing(value="random")]),
]


@pytest.mark.parametrize("case", CASES, ids=lambda case: "-".join(case[:2]))
def test_torchvisions_results(case):
    with np.load(RECORDED) as recorded:
        expected = recorded[repr(case)]
    found = result_of(case, vision, mt.tensor)
    assert (found.dtype, found.shape) == (expected.dtype, expected.shape)
    # A float that is next to a whole number or a half may become either byte.
    allowed = {"pillow": 0, "uint8": 1, "float32": 2e-6}[case[0]]
    np.testing.assert_allclose(found.astype(float), expected, 0, allowed)
    if case[0] == "uint8":
        assert (found != expected).mean() < 0.1


@pytest.mark.parametrize("transform", RANDOM, ids=lambda x: type(x).__name__)
def test_a_random_transform_varies_follows_the_seed_and_pickles(transform):
    def results(transform):
        mt.manual_seed(1)
        return [np.asarray(transform(PICTURE)).tobytes() for _ in range(8)]

    first = results(transform)
    assert first == results(pickle.loads(pickle.dumps(transform)))
    assert len(set(first)) > 1


def test_what_is_drawn_covers_its_range():
    crops = {T.RandomCrop.get_params(PICTURE, (5, 7)) for _ in range(100)}
    assert crops == {(top, left, 5, 7) for top in range(2) for left in range(3)}
    flips = [T.RandomHorizontalFlip(0.25)(PICTURE) is not PICTURE for _ in range(1000)]
    assert 200 < sum(flips) < 300
    large = mt.empty(1, 1000, 1000)
    drawn = [T.RandomResizedCrop.get_params(large, (0.1, 0.2), (2, 4)) for _ in range(300)]
    top, left, height, width = np.array(drawn).T
    assert max(top + height) <= 1000 >= max(left + width)
    for values, ends in (height * width / 1e6, [0.1, 0.2]), (width / height, [2, 4]):
        np.testing.assert_allclose([values.min(), values.max()], ends, 0.03)
    assert T.RandomResizedCrop.get_params(mt.empty(10, 100), (1, 1), (1, 2)) == (0, 40, 10, 20)
    _, _, height, width, _ = T.RandomErasing.get_params(large, (0.04, 0.04), (4, 4), 0)
    assert (height, width) == (400, 100)
    moves = {T.RandomAffine.get_params(0, (0.2, 0), None, None, [10, 50])[1] for _ in range(100)}
    assert moves == {(x, 0) for x in range(-2, 3)}


def test_a_batch_is_changed_as_each_image_is_and_has_a_gradient():
    batch = mt.rand(2, 2, 3, 6, 9, dtype=mt.float64, requires_grad=True)
    chain = mt.nn.Sequential(
        *(T.Resize(4), T.Pad(1, (0.1, 0.2, 0.3)), T.RandomRotation((30, 30), 2, fill=0.5)),
        *(T.ColorJitter(contrast=(0.5, 0.5)), T.Normalize((0, 0.5, 1), 2)),
    )
    np.testing.assert_allclose(chain(batch)[1, 0].numpy(), chain(batch[1, 0]).numpy(), 1e-12)
    chain(batch).sum().backward()
    step = 1e-6 * mt.randn(batch.shape, dtype=mt.float64)
    change = (chain(batch + step) - chain(batch - step)).sum().item() / 2
    assert (batch.grad * step).sum().item() == pytest.approx(change, 1e-5)


def test_a_write_to_a_result_leaves_the_source_alone():
    source, array = mt.ones(3, 2, 2), np.ones((2, 2), np.float32)
    for result in F.hflip(source), F.vflip(source), F.to_tensor(array), T.Grayscale(3)(source):
        assert T.Normalize(1, 1, inplace=True)(result) is result
        assert abs(result).max() < 1e-3
    assert source.all()
    assert array.all()


@pytest.mark.parametrize(
    ("mode", "value", "expected"),
    [
        ("1", 1, [1.0]),
        ("L", 51, [0.2]),
        ("LA", (51, 255), [0.2, 1]),
        ("CMYK", (0, 51, 102, 255), [0, 0.2, 0.4, 1]),
        ("I;16", 40000, [40000]),
        ("I;16B", 40000, [40000]),
        ("I", -7, [-7]),
        ("F", 2.5, [2.5]),
    ],
)
def test_every_mode_of_image(mode, value, expected):
    image = Image.new(mode, (3, 2), value)
    assert F.to_tensor(image)[:, 1, 2].tolist() == pytest.approx(expected)
    back = F.to_pil_image(F.pil_to_tensor(image), mode.removesuffix("B"))
    padded = F.pad(image, 1, padding_mode="edge")
    assert padded.mode == mode
    assert F.to_tensor(back)[:, 0, 0].tolist() == F.to_tensor(padded)[:, 0, 0].tolist()


def test_a_mask_keeps_its_labels():
    mask = mt.tensor([[2**40 + 1, 3]])
    assert F.resize(mask, (1, 4), T.InterpolationMode.NEAREST).tolist() == [
        [2**40 + 1] * 2 + [3] * 2
    ]
    image = Image.new("P", (2, 2), 1)
    image.putpalette([0, 0, 0, 9, 8, 7])
    for mode in ("constant", "reflect"):
        assert F.pad(image, 1, 0, mode).convert("RGB").getpixel((1, 1)) == (9, 8, 7)


def test_values_beyond_white_and_black_do_not_wrap_round():
    values = mt.tensor([[-0.1, 0.5, 1.1]])
    assert np.asarray(F.to_pil_image(values)).tolist() == [[0, 127, 255]]
    assert F.convert_image_dtype(values, mt.uint8).tolist() == [[0, 127, 255]]
    levels = mt.tensor([0, 128, 255], dtype=mt.uint8)
    assert F.convert_image_dtype(levels, mt.int16).tolist() == [0, 16384, 32640]
    for dtype in mt.int16, mt.int64, mt.float16, mt.float32:
        assert F.convert_image_dtype(F.convert_image_dtype(levels, dtype), mt.uint8).tolist() == [
            0,
            128,
            255,
        ]


def test_saving_an_image(tmp_path):
    planes, path = F.pil_to_tensor(PICTURE), tmp_path / "grid.png"
    for given in planes, (planes / 255).requires_grad_():
        vision.save_image([given, given], path, padding=0)
        with Image.open(path) as saved:
            np.testing.assert_array_equal(saved, np.tile(PIXELS, (1, 2, 1)))
    before = path.read_bytes()
    with pytest.raises(OSError, match="RGBA"):
        vision.save_image(mt.ones(4, 2, 2), path, "jpeg")
    assert path.read_bytes() == before
    vision.save_image(mt.tensor([[-1.0, 0.5, 2.0]]), file := io.BytesIO(), "bmp")
    assert np.asarray(Image.open(file)).tolist() == [[[0] * 3, [128] * 3, [255] * 3]]


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: T.Compose([T.ToTensor]), TypeError, r"write ToTensor\(\)"),
        (lambda: T.Compose(T.ToTensor()), TypeError, "a list of transforms"),
        (lambda: T.Resize(28, 28), TypeError, "InterpolationMode"),
        (lambda: T.Resize((1, 2, 3)), ValueError, "1 or 2 numbers"),
        (lambda: T.Resize(4)(PIXELS), TypeError, "ToTensor or ToPILImage"),
        (lambda: T.Resize(4, max_size=4)(PICTURE), ValueError, "max_size"),
        (lambda: T.Resize(4, Image.LANCZOS)(mt.ones(8, 8)), ValueError, "for Pillow's"),
        (lambda: T.ToTensor()(mt.ones(2, 2)), TypeError, "ConvertImageDtype"),
        (lambda: T.Normalize(0, 1)(PICTURE), TypeError, "put ToTensor before"),
        (lambda: T.Normalize(0, 1)(F.pil_to_tensor(PICTURE)), mt.DTypeError, "uint8"),
        (lambda: T.Normalize([0] * 3, 1)(mt.ones(1, 2, 2)), ValueError, r"\(1, 2, 2\): mean"),
        (lambda: T.Normalize(0, 0)(mt.ones(1, 2, 2)), ValueError, "std must not be 0"),
        (lambda: T.ToPILImage()(mt.ones(8, 8, 3)), mt.ShapeError, r"\(C, H, W\)"),
        (lambda: T.RandomCrop(7)(PICTURE), mt.ShapeError, "7 by 7 .* 6 by 9"),
        (lambda: T.RandomHorizontalFlip(50), ValueError, "from 0 to 1"),
        (lambda: T.RandomResizedCrop(4, (1, 0.5)), ValueError, "scale"),
        (lambda: T.RandomRotation(-1), ValueError, "at least 0"),
        (lambda: T.RandomErasing(p=0)(PICTURE), TypeError, "put ToTensor before"),
        (lambda: T.RandomChoice([abs], [0]), ValueError, "cannot choose"),
        (lambda: T.ColorJitter(hue=0.6), ValueError, "hue"),
        (lambda: T.ColorJitter(-1), ValueError, "brightness"),
        (lambda: T.GaussianBlur(4), ValueError, "odd"),
        (lambda: T.Pad(1, padding_mode="wrap"), ValueError, "padding_mode"),
        (lambda: F.adjust_hue(mt.ones(8, 8, 3), 0.1), mt.ShapeError, "1 or 3 channels"),
        (lambda: vision.make_grid(mt.ones(0, 3, 2, 2)), mt.ShapeError, "make_grid"),
        (lambda: vision.save_image(mt.ones(8, 8, 3), io.BytesIO()), mt.ShapeError, "4 channels"),
    ],
)
def test_mistakes(call, error, message):
    with pytest.raises(error, match=message):
        call()


def test_pillow_is_needed_only_on_first_use():
    code = """
        import sys
        sys.modules["PIL"] = None
        import minitensor as mt
        try:
            mt.vision.transforms
        except ImportError as error:
            print(error)
    """
    assert "`vision` extra" in output_of(python(code))
