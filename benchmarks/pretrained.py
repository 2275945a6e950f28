"""Inference with pretrained networks, whose weights are fetched from Hugging Face on first use.

minitensor runs the classes in examples/.
"""

import pkgutil
import sys
from pathlib import Path

import cases

sys.path.append(str(Path(__file__).parents[1] / "examples"))

RESNET, GPT2 = "timm/resnet18.a1_in1k", "distilbert/distilgpt2"
PROMPT = [464, 1266, 835, 284, 2193, 257, 3303, 318]  # The best way to learn a language is
SMOLLM2 = "HuggingFaceTB/SmolLM2-135M-Instruct"
SMOLLM2_PROMPT = [504, 1450, 970, 288, 835, 253, 1789, 314]  # the same words
NEW_TOKENS = 32


def torch_resnet18(torch, layout):
    from huggingface_hub import hf_hub_download
    from safetensors.torch import load_file

    F, saved = torch.nn.functional, load_file(hf_hub_download(RESNET, "model.safetensors"))
    w = {k: x.clone(memory_format=layout) if x.ndim == 4 else x.clone() for k, x in saved.items()}

    def layer(x, convolution, norm, stride=1):
        kernel = w[f"{convolution}.weight"]
        state = (w[f"{norm}.{key}"] for key in ("running_mean", "running_var", "weight", "bias"))
        return F.batch_norm(F.conv2d(x, kernel, None, stride, kernel.shape[-1] // 2), *state)

    def forward(x):
        x = F.max_pool2d(layer(x, "conv1", "bn1", 2).relu_(), 3, 2, 1)
        for block in (f"layer{i}.{j}" for i in range(1, 5) for j in range(2)):
            shrinks = f"{block}.downsample.0.weight" in w
            y = layer(x, f"{block}.conv1", f"{block}.bn1", 1 + shrinks).relu_()
            if shrinks:
                x = layer(x, f"{block}.downsample.0", f"{block}.downsample.1", 2)
            x = layer(y, f"{block}.conv2", f"{block}.bn2").add_(x).relu_()
        return F.linear(x.mean((2, 3)), w["fc.weight"], w["fc.bias"])

    return forward


def resnet18(lib, peer):
    """The logits of one image."""
    image = cases.random(lib, (1, 3, 224, 224))
    if peer == "minitensor":
        from finetune_resnet import ResNet18

        model, mode = ResNet18.from_pretrained(RESNET), lib.no_grad
    else:
        layout = lib.channels_last if peer == "torch.channels_last" else lib.contiguous_format
        model, mode = torch_resnet18(lib, layout), lib.inference_mode
        image = image.contiguous(memory_format=layout)

    def classify():
        with mode():
            return model(image)

    return cases.sampled(classify)


def writer(lib, peer, ours, name, prompt, dtype):
    """A function that gives greedy text, with a cache of keys and values."""
    if peer == "minitensor":
        import generate

        model = pkgutil.resolve_name(ours).from_pretrained(name).to(dtype)
        return lambda: list(generate.generate(model, prompt, NEW_TOKENS))
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    model = transformers.AutoModelForCausalLM.from_pretrained(name, dtype=getattr(lib, dtype))

    def write():
        with lib.inference_mode():
            text = model.generate(lib.tensor([prompt]), max_new_tokens=NEW_TOKENS, do_sample=False)
        return text[0, len(prompt) :].tolist()

    return write


def with_tokens(write, compared=NEW_TOKENS):
    tokens = write()
    assert len(tokens) == NEW_TOKENS, "the text ended early"
    # In bytes, so that the tolerance of the comparison cannot let a neighbouring token pass.
    return write, [part for token in tokens[:compared] for part in divmod(token, 256)]


def distilgpt2(lib, peer):
    return with_tokens(writer(lib, peer, "generate.GPT2", GPT2, PROMPT, "float32"))


def smollm2(lib, peer, dtype):
    """In half precision, rounding decides a near tie sooner or later. So the start is compared."""
    return with_tokens(writer(lib, peer, "llama.Llama", SMOLLM2, SMOLLM2_PROMPT, dtype), 4)
