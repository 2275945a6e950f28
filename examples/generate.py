"""Continue a text with a pretrained GPT-2, keeping the keys and values of earlier tokens.

    python examples/generate.py "The best way to learn a language is" --temperature 0.8

The default weights are Hugging Face's distilbert/distilgpt2 (Apache 2.0, 350 MB). Any GPT-2 in
safetensors form will do, by its name there or as a folder. `llama.py` runs another family.
"""

import argparse
import json
import math
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Self, TypeAlias

import minitensor as mt
from minitensor import nn
from minitensor.nn import functional as F

DEFAULT_MODEL = "distilbert/distilgpt2"


class Config(NamedTuple):
    """The sizes of a GPT-2, under the names that its config.json gives them."""

    vocab_size: int = 50257
    n_positions: int = 1024
    n_embd: int = 768
    n_layer: int = 6
    n_head: int = 12
    layer_norm_epsilon: float = 1e-5
    resid_pdrop: float = 0.0
    eos_token_id: int | None = None


# One layer's keys and values, each (batch, heads, capacity, head size).
Memory: TypeAlias = tuple[mt.Tensor, mt.Tensor]


class Cache:
    """Room for each layer's keys and values, of which the first `length` positions are filled."""

    def __init__(self, model: "Decoder", capacity: int, batch_size: int = 1) -> None:
        (layers, heads, size), like = model.memory_sizes(), next(model.parameters())
        shape = batch_size, heads, capacity, size
        self.keys, self.values = (
            [mt.zeros(shape, dtype=like.dtype, device=like.device) for _ in range(layers)]
            for _ in "kv"
        )
        self.capacity, self.length = capacity, 0

    def layers(self) -> list[Memory]:
        return list(zip(self.keys, self.values, strict=True))


class Decoder(nn.Module):
    """A model that predicts each token from those before it."""

    config: Any  # with `n_positions` and `eos_token_id`

    def forward(
        self, tokens: mt.Tensor, cache: Cache | None = None, last_only: bool = False
    ) -> mt.Tensor:
        """Logits for the token after each of `tokens` (batch, length), or after the last alone.

        With a cache, `tokens` follow those that it holds, and are added to it.
        """
        start, room = 0, self.config.n_positions
        if cache is not None:
            start, room = cache.length, min(cache.capacity, room)
        end = start + tokens.shape[1]
        if end > room:
            raise ValueError(
                f"{type(self).__name__}: got {end} tokens, but there is room for {room}"
            )
        if cache is not None:
            cache.length = end
        places = mt.arange(start, end, device=tokens.device)
        return self.logits(tokens, places, cache.layers() if cache else None, last_only)

    def logits(
        self, tokens: mt.Tensor, places: mt.Tensor, memories: list[Memory] | None, last_only: bool
    ) -> mt.Tensor:
        """The same, for tokens at some places in the text. It changes nothing but tensors."""
        raise NotImplementedError

    def memory_sizes(self) -> tuple[int, int, int]:
        """The number of layers, the heads of keys in each, and the size of a head."""
        raise NotImplementedError


def attend(
    q: mt.Tensor, k: mt.Tensor, v: mt.Tensor, places: mt.Tensor, memory: Memory | None
) -> mt.Tensor:
    """Causal attention, from (batch, heads, new, head size) to (batch, new, width)."""
    if memory is None:
        mixed = F.scaled_dot_product_attention(q, k, v, is_causal=True, enable_gqa=True)
    else:  # all of it is attended to, under a mask, so that no shape depends on the place
        keys, values = memory
        keys[:, :, places], values[:, :, places] = k, v
        mask = mt.arange(keys.shape[2], device=q.device) <= places[:, None]
        mixed = F.scaled_dot_product_attention(q, keys, values, mask, enable_gqa=True)
    return mixed.transpose(1, 2).flatten(2)


class Attention(nn.Module):
    def __init__(self, config: Config) -> None:
        super().__init__()
        self.heads = config.n_head
        self.c_attn = nn.Linear(config.n_embd, 3 * config.n_embd)
        self.c_proj = nn.Linear(config.n_embd, config.n_embd)

    def forward(self, x: mt.Tensor, places: mt.Tensor, memory: Memory | None) -> mt.Tensor:
        batch, new, _ = x.shape
        q, k, v = self.c_attn(x).reshape(batch, new, 3, self.heads, -1).permute(2, 0, 3, 1, 4)
        return self.c_proj(attend(q, k, v, places, memory))


class MLP(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.c_fc = nn.Linear(width, 4 * width)
        self.c_proj = nn.Linear(4 * width, width)

    def forward(self, x: mt.Tensor) -> mt.Tensor:
        return self.c_proj(F.gelu(self.c_fc(x), approximate="tanh"))


class Block(nn.Module):
    def __init__(self, config: Config) -> None:
        super().__init__()
        self.ln_1 = nn.LayerNorm(config.n_embd, config.layer_norm_epsilon)
        self.attn = Attention(config)
        self.ln_2 = nn.LayerNorm(config.n_embd, config.layer_norm_epsilon)
        self.mlp = MLP(config.n_embd)
        self.drop = nn.Dropout(config.resid_pdrop)

    def forward(self, x: mt.Tensor, places: mt.Tensor, memory: Memory | None) -> mt.Tensor:
        x = x + self.drop(self.attn(self.ln_1(x), places, memory))
        return x + self.drop(self.mlp(self.ln_2(x)))


class GPT2(Decoder):
    """The language model of Radford and others (2019). Its output layer is its token embedding."""

    def __init__(self, config: Config) -> None:
        super().__init__()
        self.config = config
        self.wte = nn.Embedding(config.vocab_size, config.n_embd)
        self.wpe = nn.Embedding(config.n_positions, config.n_embd)
        self.h = nn.ModuleList([Block(config) for _ in range(config.n_layer)])
        self.ln_f = nn.LayerNorm(config.n_embd, config.layer_norm_epsilon)
        with mt.no_grad():  # at the usual size, an embedding would give huge first logits
            self.wte.weight *= 0.02
            self.wpe.weight *= 0.02

    def memory_sizes(self) -> tuple[int, int, int]:
        return self.config.n_layer, self.config.n_head, self.config.n_embd // self.config.n_head

    def logits(
        self, tokens: mt.Tensor, places: mt.Tensor, memories: list[Memory] | None, last_only: bool
    ) -> mt.Tensor:
        x = self.wte(tokens) + self.wpe(places)
        for layer, block in enumerate(self.h):
            x = block(x, places, memories[layer] if memories else None)
        return F.linear(self.ln_f(x[:, -1:] if last_only else x), self.wte.weight)

    @classmethod
    def from_pretrained(cls, name_or_folder: str | Path = DEFAULT_MODEL) -> Self:
        """The model that the transformers library saved, in evaluation mode."""
        saved = saved_config(name_or_folder, FIXED_OPTIONS)
        model = cls(Config(**{key: saved[key] for key in Config._fields if key in saved}))
        state = {}
        for key, value in mt.load(model_file(name_or_folder, "model.safetensors")).items():
            if not key.endswith((".attn.bias", ".attn.masked_bias", "lm_head.weight")):
                # Those are masks and a copy of wte. Linear weights were saved as (in, out).
                is_linear = ".c_" in key and value.ndim == 2
                state[key.removeprefix("transformer.")] = value.T if is_linear else value
        model.load_state_dict(state)
        return model.eval()


# Other values of these would load without complaint, and give wrong logits.
FIXED_OPTIONS = {
    "model_type": "gpt2",
    "activation_function": "gelu_new",
    "scale_attn_weights": True,
    "scale_attn_by_inverse_layer_idx": False,
    "tie_word_embeddings": True,
}


def model_file(name_or_folder: str | Path, file: str) -> Path:
    """A file of a model in a folder, or else on Hugging Face, from where it is fetched once."""
    if Path(name_or_folder).is_dir():
        return Path(name_or_folder, file)
    from huggingface_hub import hf_hub_download

    return Path(hf_hub_download(str(name_or_folder), file))


def saved_config(name_or_folder: str | Path, fixed: dict[str, Any]) -> dict[str, Any]:
    """A model's config.json, which must not differ from the options that are fixed here."""
    saved = json.loads(model_file(name_or_folder, "config.json").read_bytes())
    for key, value in fixed.items():
        if saved.get(key, value) != value:
            raise ValueError(f"{name_or_folder} has {key} {saved[key]!r}; only {value!r} will do")
    return saved


def choose(logits: mt.Tensor, temperature: float, top_k: int | None) -> mt.Tensor:
    """The likeliest token at temperature 0, or else one drawn from the `top_k` likeliest."""
    if temperature == 0:
        return logits.argmax()
    if top_k and top_k < len(logits):
        logits = logits.masked_fill(logits < logits.topk(top_k).values[-1], -math.inf)
    return mt.multinomial(mt.softmax(logits.to(mt.float32) / temperature), 1)[0]


def next_token(
    model: Decoder,
    token: mt.Tensor,
    place: mt.Tensor,
    memories: list[Memory],
    temperature: float,
    top_k: int | None,
) -> mt.Tensor:
    """The token after one. Its place is a tensor, so all calls replay one recording."""
    logits = model.logits(token.reshape(1, 1), place, memories, last_only=True)
    return choose(logits[0, 0], temperature, top_k)


compiled_next_token = mt.compile(next_token)


def generate(
    model: Decoder,
    prompt: Sequence[int],
    max_new_tokens: int,
    temperature: float = 0.0,
    top_k: int | None = None,
    use_cache: bool = True,
    compiled: bool = True,
) -> Iterator[int]:
    """The tokens that follow a prompt, one by one, up to and including an end-of-text token.

    When the text outgrows the model's context, it goes on from the later half of it.
    """
    if not prompt or temperature < 0:
        raise ValueError("generate: the prompt must not be empty, nor the temperature negative")
    context, device = model.config.n_positions, next(model.parameters()).device
    window = list(prompt[-context:])
    cache = Cache(model, min(len(window) + max_new_tokens, context))
    step, memories = compiled_next_token if compiled else next_token, cache.layers()
    token = None  # the last of the window, if the cache holds all the others
    for _ in range(max_new_tokens):
        if len(window) > context:
            window, token = window[-context // 2 :], None
        with mt.no_grad():
            if token is not None and use_cache:
                place = mt.tensor([len(window) - 1], device=device)
                token = step(model, token, place, memories, temperature, top_k)
            else:
                cache.length, whole = 0, mt.tensor([window], device=device)
                logits = model(whole, cache if use_cache else None, last_only=True)
                token = choose(logits[0, 0], temperature, top_k)
        window.append(int(token))
        yield window[-1]
        if window[-1] == model.config.eos_token_id:
            return


def main(
    argv: Sequence[str] | None = None,
    load: Callable[[str], Decoder] = GPT2.from_pretrained,
    default_model: str = DEFAULT_MODEL,
) -> str:
    from tokenizers import Tokenizer
    from tokenizers.decoders import DecodeStream

    parser = argparse.ArgumentParser(description="Continue a text with a pretrained model.")
    parser.add_argument("prompt", nargs="?", default="The best way to learn a language is")
    parser.add_argument("--model", default=default_model, help="a Hugging Face name, or a folder")
    parser.add_argument("--tokens", type=int, default=60, help="the most tokens to add")
    parser.add_argument("--temperature", type=float, default=0.0, help="0 takes the likeliest")
    parser.add_argument("--top-k", type=int, default=50, help="draw from so many; 0 for all")
    parser.add_argument("--no-cache", action="store_true", help="recompute all earlier tokens")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--device", default="cpu")
    parser.add_argument(
        "--dtype", choices=["float32", "bfloat16", "float16"], help="or as it loads"
    )
    args = parser.parse_args(argv)
    if not args.prompt or min(args.tokens, args.temperature, args.top_k) < 0:
        parser.error("the prompt must not be empty, nor any number negative")

    tokenizer = Tokenizer.from_file(str(model_file(args.model, "tokenizer.json")))
    model = load(args.model).to(args.device)
    model = model.to(args.dtype) if args.dtype else model
    mt.manual_seed(args.seed)
    text: str = args.prompt
    prompt = tokenizer.encode(text).ids
    stream = DecodeStream(skip_special_tokens=True)  # a character may span several tokens
    print(text, end="", flush=True)
    options = args.tokens, args.temperature, args.top_k, not args.no_cache
    for token in generate(model, prompt, *options):
        piece = stream.step(tokenizer, token) or ""
        text += piece
        print(piece, end="", flush=True)
    print()
    return text


if __name__ == "__main__":
    main()
