"""Image datasets. Downloads come from a server that the test starts, on this machine."""

import gzip
import hashlib
import http.server
import io
import os
import pickle
import tarfile
import threading

import numpy as np
import pytest
from PIL import Image

import minitensor as mt
from minitensor.vision import datasets, transforms

RNG = np.random.default_rng(0)
DIGITS, COLOURS = (RNG.integers(0, 256, x, np.uint8) for x in [(3, 28, 28), (2, 3, 32, 32)])


class Handler(http.server.BaseHTTPRequestHandler):
    """/good/ has the files, /wrong/ other bytes, /short/ half of each, and the rest nothing."""

    def do_GET(self):
        self.server.asked.append(self.path)
        _, kind, name = self.path.split("/")
        data = self.server.files[name]
        if kind not in ("good", "wrong", "short"):
            self.send_error(404)
            return
        self.send_response(200)
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write({"good": data, "wrong": data[::-1], "short": data[:9]}[kind])

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked, server.url = [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def md5(data):
    return hashlib.md5(data).hexdigest()


def idx(array):
    return bytes([0, 0, 8, array.ndim]) + np.array(array.shape, ">u4").tobytes() + array.tobytes()


@pytest.fixture
def mnist(server, monkeypatch):
    """Points a class at some of the server's folders."""
    arrays = DIGITS, np.array([5, 0, 4], np.uint8), DIGITS[2:], np.array([7], np.uint8)
    names = [name for name, _ in datasets.MNIST.resources]
    server.files = {name: gzip.compress(idx(x)) for name, x in zip(names, arrays, strict=True)}

    def served(kind, *folders):
        monkeypatch.setattr(kind, "mirrors", [f"{server.url}/{folder}/" for folder in folders])
        monkeypatch.setattr(kind, "resources", [(x, md5(server.files[x])) for x in names])
        return kind

    return served


@pytest.mark.parametrize("kind", [datasets.MNIST, datasets.FashionMNIST, datasets.KMNIST])
def test_mnist_is_downloaded_once(kind, mnist, server, tmp_path, capsys):
    train = mnist(kind, "good")(tmp_path, download=True)
    assert "Downloading t10k-labels-idx1-ubyte.gz: 0.0 MB of 0.0 (100%)" in capsys.readouterr().err
    assert (tmp_path / kind.__name__ / "raw/train-images-idx3-ubyte").read_bytes() == idx(DIGITS)
    assert (len(train), train[1][0].mode, train[-1][1]) == (3, "L", 4)
    assert (train.data.dtype, train.targets.dtype) == (mt.uint8, mt.int64)
    assert train.class_to_idx[kind.classes[9]] == 9
    ((x, y),) = mt.data.DataLoader(kind(tmp_path, False, transforms.ToTensor(), float, True))
    np.testing.assert_array_equal(x.numpy(), DIGITS[None, 2:] / np.float32(255), strict=True)
    assert (y.tolist(), len(server.asked)) == ([7.0], 4)


def test_a_failed_download_leaves_nothing_and_tries_the_next_mirror(mnist, tmp_path):
    causes = r"(?s)absent.*404.*wrong.*checksum is.*short.*broke off after 9 "
    with pytest.raises(RuntimeError, match=causes):
        mnist(datasets.MNIST, "absent", "wrong", "short")(tmp_path, download=True)
    assert os.listdir(tmp_path / "MNIST/raw") == []
    (tmp_path / "MNIST/raw/train-images-idx3-ubyte.gz").write_bytes(b"half of an earlier try")
    assert len(mnist(datasets.MNIST, "wrong", "good")(tmp_path, download=True)) == 3


def test_mnist_files_that_were_put_there_by_hand(mnist, server, tmp_path):
    kind, raw = mnist(datasets.MNIST, "absent"), tmp_path / "MNIST/raw"
    with pytest.raises(RuntimeError, match="is not there; pass download=True"):
        kind(tmp_path)
    raw.mkdir(parents=True)
    for name, data in server.files.items():
        (raw / name).write_bytes(data)
    assert kind(tmp_path).data.tolist() == kind(tmp_path, download=True).data.tolist()
    assert not server.asked
    for data, cause in [
        (idx(DIGITS)[:-1], "describes 2,368 bytes, but has 2,367"),
        (b"<html>", "starts with b'<html>'"),
        (idx(DIGITS[:2]), "3 labels for 2 images"),
    ]:
        (raw / "train-images-idx3-ubyte").write_bytes(data)
        with pytest.raises(RuntimeError, match=cause):
            kind(tmp_path)


def as_python_2_pickled(rows, labels):
    """A batch in the opcodes of the published files, where bytes are strings."""
    array = b"cnumpy.core.multiarray\n_reconstruct\ncnumpy\nndarray\nK\0\x85U\1b\x87R"
    dtype = b"cnumpy\ndtype\nU\2u1K\0K\1\x87R(K\3U\1|NNNJ\xff\xff\xff\xffJ\xff\xff\xff\xffK\0tb"
    data = b"T" + rows.size.to_bytes(4, "little") + rows.tobytes()
    array += b"(K\1K%cM\0\x0c\x86%b\x89%btb" % (len(rows), dtype, data)
    return b"\x80\2}(U\4data%bU\6labels](%beu." % (array, b"".join(b"K%c" % x for x in labels))


ROWS = COLOURS.reshape(2, -1)
CIFAR = {
    datasets.CIFAR10: {
        **{f"data_batch_{n}": as_python_2_pickled(ROWS, [n % 2, 2]) for n in range(1, 6)},
        "test_batch": as_python_2_pickled(ROWS[1:], [1]),
        "batches.meta": pickle.dumps({"label_names": ["cat", "dog", "frog"]}, 2),
    },
    datasets.CIFAR100: {
        "train": pickle.dumps({"data": ROWS, "fine_labels": [1, 2], "coarse_labels": [0, 0]}, 5),
        "test": pickle.dumps({b"data": ROWS[1:], b"fine_labels": [1]}, 2),
        "meta": pickle.dumps({b"fine_label_names": [b"cat", b"dog", b"frog"]}, 4),
    },
}


@pytest.mark.parametrize(("kind", "count"), [(datasets.CIFAR10, 10), (datasets.CIFAR100, 2)])
def test_cifar(kind, count, server, tmp_path, monkeypatch):
    with tarfile.open(fileobj=(packed := io.BytesIO()), mode="w:gz") as archive:
        for name, data in {**CIFAR[kind], "../../stray": b""}.items():
            member = tarfile.TarInfo(f"{kind.base_folder}/{name}")
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
    server.files = {kind.filename: packed.getvalue()}
    monkeypatch.setattr(kind, "url", f"{server.url}/good/{kind.filename}")
    monkeypatch.setattr(kind, "tgz_md5", md5(packed.getvalue()))
    train, test = (kind(tmp_path / "data", part, download=True) for part in (True, False))
    assert (train.data.shape, train.targets[:2]) == ((count, 32, 32, 3), [1, 2])
    assert (train.class_to_idx, len(test), test[0][1]) == ({"cat": 0, "dog": 1, "frog": 2}, 1, 1)
    for image, _ in train[1], test[0]:
        np.testing.assert_array_equal(transforms.PILToTensor()(image).numpy(), COLOURS[1])
    assert (len(server.asked), os.listdir(tmp_path)) == (1, ["data"])
    (tmp_path / "data" / kind.base_folder / next(iter(CIFAR[kind]))).write_bytes(
        b"cos\ngetpid\n)R."
    )
    with pytest.raises(RuntimeError, match=r"needs 'os\.getpid'"):
        kind(tmp_path / "data")


def put(root, name, image=None, **options):
    (root / name).parent.mkdir(parents=True, exist_ok=True)
    if image is None:
        (root / name).write_bytes(b"not an image")
    else:
        image.save(root / name, **options)


def test_a_folder_of_images(tmp_path):
    images = ["cat/b.PNG", "cat/c.jpeg", "cat/more/a.bmp", "dög/a.webp"]
    for name in reversed(images):
        put(tmp_path, name, Image.new("L", (3, 2)))
    for name in "cat/._b.PNG", "cat/notes.txt", ".ipynb_checkpoints/a.png", "cat/.cache/a.png":
        put(tmp_path, name)
    dataset = datasets.ImageFolder(tmp_path, transforms.ToTensor())
    assert [os.path.normpath(tmp_path / name) for name in images] == [x for x, _ in dataset.imgs]
    assert (dataset.classes, dataset.targets) == (["cat", "dög"], [0, 0, 0, 1])
    assert [x.shape for x, _ in dataset] == [(3, 2, 3)] * 4
    put(tmp_path, "cat/a.png")
    with pytest.raises(OSError, match=r"cannot read the image .*a\.png"):
        datasets.ImageFolder(tmp_path)[0]
    with pytest.raises(FileNotFoundError, match=r"\['dög'\].*allow_empty"):
        datasets.DatasetFolder(tmp_path, len, ".TXT")
    assert len(datasets.DatasetFolder(tmp_path, len, ".TXT", allow_empty=True)) == 1
    with pytest.raises(FileNotFoundError, match="has no folders"):
        datasets.ImageFolder(tmp_path / "dög")


@pytest.mark.skipif(os.name == "nt", reason="making a link needs a privilege")
def test_links_are_followed_but_not_in_circles(tmp_path):
    put(tmp_path, "elsewhere/a.png")
    put(tmp_path, "root/cat/b.png")
    (tmp_path / "root/cat/more").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "root/cat/again").symlink_to(tmp_path / "root/cat")
    assert len(datasets.ImageFolder(tmp_path / "root")) == 2


def test_images_as_people_save_them_give_the_same_pixels(tmp_path):
    grey = Image.fromarray(DIGITS[0, :4])
    deep, exif = Image.fromarray(DIGITS[0, :4] * np.uint16(257)), Image.Exif()
    exif[0x0112] = 6  # the camera was on its side
    put(tmp_path, "x/sideways.png", grey.transpose(Image.Transpose.ROTATE_90), exif=exif)
    put(tmp_path, "x/palette.png", grey.convert("P"), transparency=bytes(range(256)))
    put(tmp_path, "x/alpha.png", grey.convert("LA"))
    put(tmp_path, "x/misnamed.jpg", grey, format="png")
    for kind in "png", "tif", "pgm":
        put(tmp_path, f"x/deep.{kind}", deep)
    found = [image.tobytes() for image, _ in datasets.ImageFolder(tmp_path)]
    assert found == [grey.convert("RGB").tobytes()] * 7
