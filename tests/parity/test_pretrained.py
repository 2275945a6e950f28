"""The examples' models with real weights, beside the transformers library's in PyTorch.

The first run downloads 400 MB from Hugging Face.
"""

import copy
import re

import finetune_resnet
import generate
import llama
import numpy as np
import pytest
import safetensors.torch
import torch
import transformers
from PIL import Image
from sklearn.datasets import load_sample_images

import minitensor as mt
from minitensor.nn import functional as F

PROMPTS = ["The best way to learn a language is", "Zoë paid €3 for 日本茶, and then she said:"]
# From timm's keys to those of the same network in the transformers library.
RESNET_KEYS = {
    r"^conv1": "resnet.embedder.embedder.convolution",
    r"^bn1": "resnet.embedder.embedder.normalization",
    r"^layer(\d)": lambda match: f"resnet.encoder.stages.{int(match[1]) - 1}.layers",
    r"conv(\d)": lambda match: f"layer.{int(match[1]) - 1}.convolution",
    r"bn(\d)": lambda match: f"layer.{int(match[1]) - 1}.normalization",
    r"downsample\.0": "shortcut.convolution",
    r"downsample\.1": "shortcut.normalization",
    r"^fc": "classifier.1",
}


def resnet_key(key):
    for pattern, replacement in RESNET_KEYS.items():
        key = re.sub(pattern, replacement, key)
    return key


def assert_logits_agree(ours, theirs):
    np.testing.assert_allclose(ours.numpy(), theirs.detach().numpy(), rtol=0, atol=1e-3)


def relative_error(ours, theirs):
    assert ours.shape == theirs.shape
    return np.linalg.norm(ours.numpy() - theirs.numpy()) / np.linalg.norm(theirs.numpy())


@pytest.fixture(scope="module")
def gpt2():
    name = generate.DEFAULT_MODEL
    return (
        generate.GPT2.from_pretrained(name),
        transformers.GPT2LMHeadModel.from_pretrained(name).eval(),
        transformers.AutoTokenizer.from_pretrained(name),
    )


@pytest.fixture(scope="module")
def resnet():
    name = finetune_resnet.DEFAULT_MODEL
    config = transformers.ResNetConfig(
        layer_type="basic", depths=[2] * 4, hidden_sizes=[64, 128, 256, 512], num_labels=1000
    )
    theirs = transformers.ResNetForImageClassification(config).eval()
    state = safetensors.torch.load_file(generate.model_file(name, "model.safetensors"))
    theirs.load_state_dict({resnet_key(key): value for key, value in state.items()})
    return finetune_resnet.ResNet18.from_pretrained(name), theirs


def photographs(size):
    """A pagoda and a flower, which scikit-learn ships."""
    samples = [(Image.fromarray(pixels), "") for pixels in load_sample_images().images]
    return mt.stack([image for image, _ in finetune_resnet.Images(samples, size)])


@pytest.mark.parametrize("prompt", PROMPTS)
def test_gpt2_logits(gpt2, prompt):
    ours, theirs, tokenizer = gpt2
    ids = tokenizer(prompt).input_ids
    tokens = mt.tensor([ids, ids[::-1]])
    expected = theirs(torch.tensor(tokens.numpy())).logits
    with mt.no_grad():
        assert_logits_agree(ours(tokens), expected)
        cache = generate.Cache(ours, len(ids), batch_size=2)
        pieces = [ours(piece, cache) for piece in tokens.split([3, 1, len(ids) - 4], 1)]
        assert_logits_agree(mt.concat(pieces, 1), expected)


@pytest.mark.parametrize("prompt", PROMPTS)
def test_gpt2_greedy_text(gpt2, prompt):
    ours, theirs, tokenizer = gpt2
    ids = tokenizer(prompt).input_ids
    expected = theirs.generate(torch.tensor([ids]), max_new_tokens=20, do_sample=False)[0]
    for use_cache in (True, False):
        assert (
            ids + list(generate.generate(ours, ids, 20, use_cache=use_cache)) == expected.tolist()
        )


def test_gpt2_gradients(gpt2):
    ours, theirs, tokenizer = gpt2  # in evaluation mode, since dropout's draws would differ
    theirs = copy.deepcopy(theirs).double()  # its float32 gradients are off by 4 parts in 10,000
    tokens = np.array([tokenizer(" ".join(PROMPTS)).input_ids[:24]]).reshape(2, 12)
    logits = ours(mt.tensor(tokens[:, :-1]))
    loss = F.cross_entropy(logits.flatten(0, 1), mt.tensor(tokens[:, 1:]).flatten())
    scores = theirs(torch.tensor(tokens[:, :-1])).logits
    expected = torch.nn.functional.cross_entropy(scores.mT, torch.tensor(tokens[:, 1:]))
    assert loss.item() == pytest.approx(expected.item(), rel=1e-5)
    loss.backward()
    expected.backward()
    for name, parameter in ours.named_parameters():
        grad = theirs.transformer.get_parameter(name).grad
        assert relative_error(parameter.grad, grad.t() if ".c_" in name else grad) < 1e-4, name


@pytest.mark.parametrize("tied", [False, True])
def test_llama_logits_and_text(tied, tmp_path):
    """A small random model, as the transformers library saves it."""
    torch.manual_seed(0)
    config = transformers.LlamaConfig(
        vocab_size=50, hidden_size=48, intermediate_size=40, num_hidden_layers=2,
        num_attention_heads=6, num_key_value_heads=2, tie_word_embeddings=tied, eos_token_id=None,
        initializer_range=0.3, rope_parameters={"rope_type": "default", "rope_theta": 50.0},
    )  # fmt: skip
    theirs, ids = transformers.LlamaForCausalLM(config).eval(), [3, 41, 5, 9, 26, 5]
    theirs.save_pretrained(tmp_path / "wide")
    ours, expected = llama.Llama.from_pretrained(tmp_path / "wide"), theirs(torch.tensor([ids]))
    with mt.no_grad():
        assert_logits_agree(ours(mt.tensor([ids])), expected.logits)
    text = theirs.generate(torch.tensor([ids]), max_new_tokens=10, do_sample=False)[0]
    assert ids + list(generate.generate(ours, ids, 10, compiled=False)) == text.tolist()

    theirs.bfloat16().save_pretrained(tmp_path / "half")
    with mt.no_grad():
        logits = llama.Llama.from_pretrained(tmp_path / "half")(mt.tensor([ids]))
    assert logits.dtype == mt.bfloat16
    assert relative_error(logits.to(mt.float32), expected.logits.detach()) < 0.1


@pytest.mark.parametrize("size", [224, 97])
def test_resnet_logits(resnet, size):
    ours, theirs = resnet
    images = photographs(size)
    with mt.no_grad():
        assert_logits_agree(ours(images), theirs(torch.tensor(images.numpy())).logits)


def test_resnet_fine_tuning_step(resnet):
    # In float32, rounding can put an input of a ReLU on the other side of 0, and one such input
    # changes the gradients of all earlier layers by a part in a hundred.
    ours, theirs = (copy.deepcopy(model).train().double() for model in resnet)
    images, labels = photographs(64).to(mt.float64), [663, 985]
    F.cross_entropy(ours(images), mt.tensor(labels)).backward()
    theirs(torch.tensor(images.numpy()), labels=torch.tensor(labels)).loss.backward()
    for name, parameter in ours.named_parameters():
        grad = theirs.get_parameter(resnet_key(name)).grad
        assert relative_error(parameter.grad, grad) < 1e-9, name

    mt.optim.SGD(ours.parameters(), lr=0.01).step()
    torch.optim.SGD(theirs.parameters(), lr=0.01).step()
    expected = theirs.state_dict()  # with the running statistics
    for name, value in ours.state_dict().items():
        assert relative_error(value, expected[resnet_key(name)]) < 1e-9, name
