"""Each script in examples/ runs from end to end at a toy size, with no download."""

import json
import math
import unicodedata

import char_gpt
import finetune_resnet
import generate
import mnist_cnn
import numpy as np
import pytest
import tokenizers
from PIL import Image

import minitensor as mt

TEXT = "Zoë naïvely ordered a café crème.\nThe waiter brought thé à la menthe instead.\n" * 3
TINY = generate.Config(vocab_size=6, n_positions=8, n_embd=8, n_layer=2, n_head=2)
TOY_GPT = ["--steps=100", "--lr=0.01", "--layers=1", "--heads=1", "--context=8", "--sample=12"]


@pytest.fixture
def gpt2():
    """A random model whose choices depend on the whole text, and not just on its last token."""
    model = generate.GPT2(TINY).eval()
    model.load_state_dict({key: mt.randn(x.shape) for key, x in model.state_dict().items()})
    return model


def save_as_transformers_does(model, folder, **options):
    state = {
        f"transformer.{k}": x.T if x.ndim == 2 and ".c_" in k else x
        for k, x in model.state_dict().items()
    }
    mt.save(state | {"transformer.h.0.attn.bias": mt.ones(1)}, folder / "model.safetensors")
    (folder / "config.json").write_text(json.dumps(model.config._asdict() | options))
    words = tokenizers.Tokenizer(
        tokenizers.models.WordLevel({c: i for i, c in enumerate("abcdef")}, "a")
    )
    words.pre_tokenizer = tokenizers.pre_tokenizers.Whitespace()
    words.decoder = tokenizers.decoders.Fuse()
    words.save(str(folder / "tokenizer.json"))


def test_the_cnn_learns_from_a_few_digits():
    assert mnist_cnn.main(["--limit", "400", "--epochs", "3", "--batch-size", "16"]) > 0.7


def test_a_cache_gives_the_same_logits_and_is_written_in_place(gpt2):
    tokens, cache = mt.randint(0, 6, (2, 8)), generate.Cache(gpt2, 8, batch_size=2)
    memory = cache.keys[1].numpy()
    with mt.no_grad():
        whole, last = gpt2(tokens), gpt2(tokens, last_only=True)
        pieces = mt.concat([gpt2(piece, cache) for piece in tokens.split([3, 1, 4], 1)], 1)
    np.testing.assert_allclose(pieces.numpy(), whole.numpy(), atol=1e-4)
    np.testing.assert_allclose(last.numpy(), whole.numpy()[:, -1:], atol=1e-4)
    assert memory.all()
    with pytest.raises(ValueError, match="9 tokens, but there is room for 8"):
        gpt2(tokens[:, :1], cache)


def test_generation_goes_on_past_the_context_and_stops_at_the_end_of_text(gpt2):
    def sample(**options):
        mt.manual_seed(1)
        return list(generate.generate(gpt2, [1, 2], 20, **options))

    drawn = sample(temperature=3.0)
    assert len(drawn) == 20
    assert drawn == sample(temperature=3.0, use_cache=False)
    assert drawn == sample(temperature=3.0, compiled=False)
    assert drawn != sample() == sample(temperature=3.0, top_k=1)
    gpt2.config = TINY._replace(eos_token_id=drawn[5])
    assert sample(temperature=3.0) == drawn[: drawn.index(drawn[5]) + 1]


def test_generation_from_a_folder(gpt2, tmp_path):
    save_as_transformers_does(gpt2, tmp_path)
    expected = "".join("abcdef"[token] for token in generate.generate(gpt2, [1, 2], 5))
    assert generate.main(["b c", "--model", str(tmp_path), "--tokens", "5"]) == f"b c{expected}"
    save_as_transformers_does(gpt2, tmp_path, activation_function="relu")
    with pytest.raises(ValueError, match="activation_function 'relu'"):
        generate.GPT2.from_pretrained(tmp_path)


@pytest.mark.parametrize("text", [TEXT, "ab" * 10], ids=["short", "shortest"])
def test_the_character_model_learns(text, tmp_path):
    (tmp_path / "text").write_text(text, "utf-8")
    assert char_gpt.main([str(tmp_path / "text"), *TOY_GPT]) < math.log(len(set(text))) / 2


@pytest.mark.parametrize(
    ("content", "encoding"),
    [
        (TEXT.replace("\n", "\r\n").encode("utf-8-sig"), None),
        (unicodedata.normalize("NFD", TEXT).encode(), None),
        (TEXT.encode("utf-16"), None),
        (TEXT.encode("cp1252"), "windows-1252"),
    ],
    ids=["windows", "decomposed", "utf-16", "named"],
)
def test_text_reads_the_same_however_it_was_saved(content, encoding, tmp_path):
    (tmp_path / "text").write_bytes(content)
    assert char_gpt.read_text(tmp_path / "text", encoding) == TEXT


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (b"", [], "has 0 characters"),
        (bytes(range(256)) * 4, [], "is not text"),
        (TEXT.encode("cp1252"), ["--encoding", "utf-8"], "is not text in utf-8"),
        (TEXT.encode(), ["--prompt", "Zoë?"], "the text lacks: ['?']"),
    ],
    ids=["empty", "binary", "another encoding", "prompt"],
)
def test_unusable_text_is_refused(content, options, message, tmp_path, capsys):
    (tmp_path / "text").write_bytes(content)
    with pytest.raises(SystemExit):
        char_gpt.main([str(tmp_path / "text"), *options])
    assert message in capsys.readouterr().err


def test_fine_tuning_on_a_folder_of_images(tmp_path):
    for name, mode, shade in ("dark", "L", 20), ("light", "RGBA", (230, 230, 230, 255)):
        (folder := tmp_path / "images" / name).mkdir(parents=True)
        for i in range(3):
            Image.new(mode, (20 + i, 30), shade).save(folder / f"{i}.PNG")
        for stray in ("notes.txt", "._0.png"):
            (folder / stray).write_text("not an image")
    before = finetune_resnet.ResNet18(3).state_dict()
    mt.save(before, tmp_path / "model.safetensors")
    options = ["--model", tmp_path, "--size", 16, "--epochs", 1, "--save", tmp_path / "tuned"]
    finetune_resnet.main(list(map(str, [tmp_path / "images", *options])))
    after = finetune_resnet.ResNet18.from_pretrained(tmp_path / "tuned").state_dict()
    assert json.loads((tmp_path / "tuned/classes.json").read_text()) == ["dark", "light"]
    assert (after["fc.weight"].shape, after["bn1.num_batches_tracked"].item()) == ((2, 512), 1)
    change = (after["conv1.weight"] - before["conv1.weight"]).abs().max()
    assert change.item() == pytest.approx(1e-3, rel=0.01)  # Adam's first step is its rate


def test_pictures_are_turned_upright_and_scaled_to_eight_bits(tmp_path):
    def pixels(name):
        image, _ = finetune_resnet.Images([(tmp_path / name, "")], 2)[0]
        return (image.numpy()[0] * 0.229 + 0.485) * 255

    exif = Image.Exif()
    exif[0x0112] = 6  # the camera was on its side, so the top row is the right column
    Image.fromarray(np.uint8([[255, 255], [0, 0]])).save(tmp_path / "turned.png", exif=exif)
    np.testing.assert_allclose(pixels("turned.png"), [[0, 255], [0, 255]], atol=1e-3)
    for name in ("deep.png", "deep.pgm"):
        Image.new("I;16", (2, 2), 0x8000).save(tmp_path / name)
        np.testing.assert_allclose(pixels(name), 128, atol=1e-3)
    (tmp_path / "cut.png").write_bytes((tmp_path / "deep.png").read_bytes()[:40])
    with pytest.raises(OSError, match=r"cannot read the image .*cut\.png"):
        pixels("cut.png")
