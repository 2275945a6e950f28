"""Train a small GPT on the characters of a text file, and have it write more of the same.

    python examples/char_gpt.py novel.txt --steps 2000

Without a file, the text is the language reference that Python's own help() shows. The model is
that of generate.py, at a small size, and it writes by replaying that file's compiled `next_token`.
"""

import argparse
import codecs
import math
import unicodedata
from collections.abc import Sequence
from pathlib import Path

import charset_normalizer
from generate import GPT2, Config, generate

import minitensor as mt
from minitensor import nn, optim
from minitensor.nn import functional as F

HEAD_SIZE, SHORTEST_TEXT, EVALUATION_BATCHES = 32, 20, 8


def read_text(path: Path, encoding: str | None) -> str:
    """A file's text, with one form of line ending and of each accented letter."""
    allowed = [codecs.lookup(encoding).name] if encoding else None
    found = charset_normalizer.from_path(
        path, cp_isolation=allowed, threshold=1 if allowed else 0.2
    )
    if (best := found.best()) is None:
        raise ValueError(f"{path} is not text in {encoding or 'a known encoding'}; see --encoding")
    print(f"Read {path} as {best.encoding}.")
    return unicodedata.normalize("NFC", str(best).replace("\r\n", "\n").replace("\r", "\n"))


def python_reference() -> str:
    from pydoc_data.topics import topics

    # Some topics repeat others, and a repeat that was held out would flatter the model.
    paragraphs = "\n\n".join(topics.values()).split("\n\n")
    return "\n\n".join(dict.fromkeys(paragraphs))


def batch_loss(model: GPT2, tokens: mt.Tensor, size: int, seed: int | None = None) -> mt.Tensor:
    """The loss of predicting each next character, in `size` passages from random places."""
    length, device = min(model.config.n_positions, len(tokens) - 1), tokens.device
    generator = None if seed is None else mt.Generator().manual_seed(seed)
    starts = mt.randint(0, len(tokens) - length, (size, 1), device=device, generator=generator)
    passages = tokens[starts + mt.arange(length + 1, device=device)]
    return F.cross_entropy(model(passages[:, :-1]).flatten(0, 1), passages[:, 1:].flatten())


@mt.no_grad()
def evaluate(model: GPT2, tokens: mt.Tensor, size: int) -> float:
    """The mean loss on passages that are the same at every call."""
    model.eval()
    losses = [batch_loss(model, tokens, size, seed) for seed in range(EVALUATION_BATCHES)]
    return mt.stack(losses).mean().item()


def fit(model: GPT2, tokens: mt.Tensor, steps: int, batch_size: int, lr: float) -> float:
    """Train on the first nine tenths of a text, and return the loss on the rest."""
    train, test = tokens.split([len(tokens) - len(tokens) // 10, len(tokens) // 10])
    optimizer = optim.AdamW(
        model.parameters(), lr, weight_decay=0.1, exclude_from_weight_decay_fn=lambda p: p.ndim < 2
    )
    schedule = optim.lr_scheduler.LambdaLR(  # a short warm-up, and then half a cosine
        optimizer, lambda t: min(20 * (t + 1) / steps, (1 + math.cos(math.pi * t / steps)) / 2)
    )
    for step in range(1, steps + 1):
        loss = batch_loss(model.train(), train, batch_size)
        optimizer.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
        schedule.step()
        if step % 100 == 0 or step == steps:
            held_out = evaluate(model, test, batch_size)
            print(f"step {step:5}   loss {loss.item():.3f}   held-out loss {held_out:.3f}")
    return held_out


def main(argv: Sequence[str] | None = None) -> float:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("file", nargs="?", type=Path)
    parser.add_argument("--encoding", help="the file's, such as cp1252; by default it is detected")
    parser.add_argument("--steps", type=int, default=1000)
    parser.add_argument("--batch-size", type=int, default=16)
    parser.add_argument("--context", type=int, default=64, help="the characters seen at once")
    parser.add_argument("--layers", type=int, default=3)
    parser.add_argument("--heads", type=int, default=4, help=f"each adds {HEAD_SIZE} to the width")
    parser.add_argument("--dropout", type=float, default=0.0)
    parser.add_argument("--lr", type=float, default=3e-3)
    parser.add_argument("--prompt", help="how the sample starts; by default as the text does")
    parser.add_argument("--sample", type=int, default=500, help="how many characters to write")
    parser.add_argument("--temperature", type=float, default=0.7)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--device", default="cpu")
    args = parser.parse_args(argv)
    if min(args.steps, args.batch_size, args.context, args.layers, args.heads) < 1:
        parser.error("--steps, --batch-size, --context, --layers and --heads must be at least 1")
    if min(args.sample, args.temperature) < 0:
        parser.error("--sample and --temperature must not be negative")
    try:
        text = read_text(args.file, args.encoding) if args.file else python_reference()
    except (OSError, LookupError, ValueError) as error:
        parser.error(str(error))
    if len(text) < SHORTEST_TEXT:
        parser.error(f"{args.file} has {len(text)} characters; at least {SHORTEST_TEXT} are needed")
    alphabet = sorted(set(text))
    codes = {character: code for code, character in enumerate(alphabet)}
    prompt = unicodedata.normalize("NFC", args.prompt or text[:16])
    if unknown := sorted(set(prompt) - set(alphabet)):
        parser.error(f"the prompt has characters that the text lacks: {unknown}")

    mt.manual_seed(args.seed)
    config = Config(
        vocab_size=len(alphabet),
        n_positions=min(args.context, len(text) // 2),
        n_embd=args.heads * HEAD_SIZE,
        n_layer=args.layers,
        n_head=args.heads,
        resid_pdrop=args.dropout,
    )
    model = GPT2(config).to(args.device)
    print(f"Training on {len(text):,} characters, of {len(alphabet)} kinds.")
    tokens = mt.tensor([codes[character] for character in text], device=args.device)
    held_out = fit(model, tokens, args.steps, args.batch_size, args.lr)
    written = generate(model.eval(), [codes[c] for c in prompt], args.sample, args.temperature)
    print(f"\n{prompt}{''.join(alphabet[code] for code in written)}")
    return held_out


if __name__ == "__main__":
    main()
