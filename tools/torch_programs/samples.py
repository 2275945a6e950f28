"""Small data in the formats that the programs read, so that none of them downloads any."""

import pickle
import shutil
from pathlib import Path

import numpy as np
from PIL import Image

TEXT = (Path(__file__).parents[2] / "LICENSE").read_text().lower() * 12


def digits(root, name="MNIST", count=256):
    """IDX files of noise, in which the label is the place of a bright bar."""
    folder, rng = Path(root, name, "raw"), np.random.default_rng(0)
    folder.mkdir(parents=True, exist_ok=True)
    for part, n in (("train", count), ("t10k", 128)):
        labels = rng.integers(0, 10, n, np.uint8)
        images = rng.integers(0, 64, (n, 28, 28), np.uint8)
        images[np.arange(n), 4 + 2 * labels] = 255
        for kind, x in (("images-idx3", images), ("labels-idx1", labels)):
            header = bytes([0, 0, 8, x.ndim]) + np.array(x.shape, ">u4").tobytes()
            (folder / f"{part}-{kind}-ubyte").write_bytes(header + x.tobytes())


def pictures(folder, count=16, size=64):
    """A folder of smooth colour pictures."""
    folder.mkdir(parents=True, exist_ok=True)
    for number, x in enumerate(np.random.default_rng(0).integers(0, 256, (count, 6, 6, 3), "u1")):
        Image.fromarray(x).resize((size, size), Image.BICUBIC).save(folder / f"{number}.png")


def words(folder):
    folder.mkdir(parents=True, exist_ok=True)
    for part, text in (("train", TEXT), ("valid", TEXT[:1500]), ("test", TEXT[:1500])):
        (folder / f"{part}.txt").write_text(text)


def characters(folder):
    """What nanoGPT's prepare.py writes."""
    folder.mkdir(parents=True, exist_ok=True)
    letters = dict(enumerate(sorted(set(TEXT))))
    codes = {letter: code for code, letter in letters.items()}
    for part in ("train", "val"):
        np.array([codes[letter] for letter in TEXT], np.uint16).tofile(folder / f"{part}.bin")
    meta = {"vocab_size": len(codes), "itos": letters, "stoi": codes}
    (folder / "meta.pkl").write_bytes(pickle.dumps(meta))


def make(top, checkouts):
    """Fill a folder, and return the one in it that the programs run in."""
    here = top / "a" / "b"
    for root in (here / "data", top / "a" / "data", top / "data", top / "data" / "mnist"):
        digits(root)
    digits(top / "a" / "data", "FashionMNIST")
    pictures(here / "pictures" / "all")
    words(here / "words")
    characters(here / "data" / "letters")
    (here / "results").mkdir()
    (here / "names.txt").write_text("\n".join(x for x in TEXT.split() if x.isalpha()))
    for configurator in checkouts.glob("nanoGPT/configurator.py"):  # read from where it runs
        shutil.copy(configurator, here)
    return here
