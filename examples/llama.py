"""Continue a text with a model of the Llama family, in the precision of its saved weights.

    python examples/llama.py "The best way to learn a language is" --temperature 0.8

The default weights are Hugging Face's HuggingFaceTB/SmolLM2-135M-Instruct (Apache 2.0, 270 MB of
bfloat16). Each token reads all of them once, so in half precision it takes about half the time.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, Self

import generate
from generate import Memory

import minitensor as mt
from minitensor import nn
from minitensor.nn import functional as F

DEFAULT_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
# Other values of these would load without complaint, and give wrong logits.
FIXED_OPTIONS = {"model_type": "llama", "hidden_act": "silu", "rope_scaling": None}


class Config(NamedTuple):
    """The sizes of a Llama, under the names that its config.json gives them."""

    vocab_size: int
    hidden_size: int
    intermediate_size: int
    num_hidden_layers: int
    num_attention_heads: int
    num_key_value_heads: int
    max_position_embeddings: int = 2048
    rms_norm_eps: float = 1e-6
    rope_theta: float = 10000.0
    tie_word_embeddings: bool = False
    eos_token_id: int | None = None

    @property
    def n_positions(self) -> int:
        return self.max_position_embeddings

    @property
    def head_size(self) -> int:
        return self.hidden_size // self.num_attention_heads


class Rotation(NamedTuple):
    """Turns each pair of a head's values, half a head apart, by an angle that grows with place."""

    cos: mt.Tensor
    sin: mt.Tensor  # (places, 2, head size / 2), with a minus sign for the first of each pair

    @classmethod
    def at(cls, places: mt.Tensor, config: Config, dtype: mt.DType) -> Self:
        steps = mt.arange(0, config.head_size, 2, dtype=mt.float32, device=places.device)
        angles = places[:, None, None] * config.rope_theta ** (-steps / config.head_size)
        sin = mt.sin(angles)
        return cls(mt.cos(angles).to(dtype), mt.concat([-sin, sin], 1).to(dtype))

    def __call__(self, x: mt.Tensor) -> mt.Tensor:
        pairs = x.reshape(*x.shape[:-1], 2, -1)
        return (pairs * self.cos + mt.flip(pairs, -2) * self.sin).flatten(-2)


class Attention(nn.Module):
    def __init__(self, config: Config) -> None:
        super().__init__()
        width, shared = config.hidden_size, config.num_key_value_heads * config.head_size
        self.head_size = config.head_size
        self.q_proj = nn.Linear(width, width, bias=False)
        self.k_proj = nn.Linear(width, shared, bias=False)
        self.v_proj = nn.Linear(width, shared, bias=False)
        self.o_proj = nn.Linear(width, width, bias=False)

    def forward(
        self, x: mt.Tensor, places: mt.Tensor, rotate: Rotation, memory: Memory | None
    ) -> mt.Tensor:
        q, k, v = (
            layer(x).reshape(*x.shape[:2], -1, self.head_size).transpose(1, 2)
            for layer in (self.q_proj, self.k_proj, self.v_proj)
        )
        return self.o_proj(generate.attend(rotate(q), rotate(k), v, places, memory))


class MLP(nn.Module):
    def __init__(self, width: int, inner: int) -> None:
        super().__init__()
        self.gate_proj = nn.Linear(width, inner, bias=False)
        self.up_proj = nn.Linear(width, inner, bias=False)
        self.down_proj = nn.Linear(inner, width, bias=False)

    def forward(self, x: mt.Tensor) -> mt.Tensor:
        return self.down_proj(F.silu(self.gate_proj(x)) * self.up_proj(x))


class Block(nn.Module):
    def __init__(self, config: Config) -> None:
        super().__init__()
        self.input_layernorm = nn.RMSNorm(config.hidden_size, config.rms_norm_eps)
        self.self_attn = Attention(config)
        self.post_attention_layernorm = nn.RMSNorm(config.hidden_size, config.rms_norm_eps)
        self.mlp = MLP(config.hidden_size, config.intermediate_size)

    def forward(
        self, x: mt.Tensor, places: mt.Tensor, rotate: Rotation, memory: Memory | None
    ) -> mt.Tensor:
        x = x + self.self_attn(self.input_layernorm(x), places, rotate, memory)
        return x + self.mlp(self.post_attention_layernorm(x))


class Llama(generate.Decoder):
    """The language model of Touvron and others (2023), with keys that groups of heads share."""

    def __init__(self, config: Config) -> None:
        super().__init__()
        self.config = config
        self.embed_tokens = nn.Embedding(config.vocab_size, config.hidden_size)
        self.layers = nn.ModuleList([Block(config) for _ in range(config.num_hidden_layers)])
        self.norm = nn.RMSNorm(config.hidden_size, config.rms_norm_eps)
        if not config.tie_word_embeddings:
            self.lm_head = nn.Linear(config.hidden_size, config.vocab_size, bias=False)

    def memory_sizes(self) -> tuple[int, int, int]:
        return len(self.layers), self.config.num_key_value_heads, self.config.head_size

    def logits(
        self, tokens: mt.Tensor, places: mt.Tensor, memories: list[Memory] | None, last_only: bool
    ) -> mt.Tensor:
        x = self.embed_tokens(tokens)
        rotate = Rotation.at(places, self.config, x.dtype)
        for layer, block in enumerate(self.layers):
            x = block(x, places, rotate, memories[layer] if memories else None)
        head = self.embed_tokens if self.config.tie_word_embeddings else self.lm_head
        return F.linear(self.norm(x[:, -1:] if last_only else x), head.weight)

    @classmethod
    def from_pretrained(cls, name_or_folder: str | Path = DEFAULT_MODEL) -> Self:
        """The model that the transformers library saved, in its dtype and in evaluation mode."""
        saved = generate.saved_config(name_or_folder, FIXED_OPTIONS)
        saved |= saved.get("rope_parameters") or {}  # where newer files have `rope_theta`
        if saved.get("rope_type", "default") != "default":
            raise ValueError(
                f"{name_or_folder} has rope_type {saved['rope_type']!r}; only 'default' will do"
            )
        saved.setdefault("num_key_value_heads", saved["num_attention_heads"])
        if isinstance(saved.get("eos_token_id"), list):  # the first is the end of the text
            saved["eos_token_id"] = saved["eos_token_id"][0]
        model = cls(Config(**{key: saved[key] for key in Config._fields if key in saved}))
        state = mt.load(generate.model_file(name_or_folder, "model.safetensors"))
        model.load_state_dict({k.removeprefix("model."): x for k, x in state.items()}, assign=True)
        return model.eval()


def main(argv: Sequence[str] | None = None) -> str:
    return generate.main(argv, Llama.from_pretrained, DEFAULT_MODEL)


if __name__ == "__main__":
    main()
