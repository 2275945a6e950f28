"""Train a classifier of handwritten digits with Lamb, and show which kernels did the work.

The data are the 1,797 images of 8 by 8 pixels that scikit-learn ships, from the UCI "Optical
Recognition of Handwritten Digits" set of E. Alpaydin and C. Kaynak.
"""

from collections import Counter

from sklearn.datasets import load_digits

import minitensor as mt
from minitensor import nn, optim
from minitensor.nn import functional as F

EPOCHS, BATCH, HELD_OUT, RATE = 30, 128, 360, 0.02


def main() -> float:
    mt.manual_seed(0)
    digits = load_digits()
    images, labels = mt.tensor(digits.data / 16, dtype=mt.float32), mt.tensor(digits.target)
    test, train = mt.randperm(len(images)).split([HELD_OUT, len(images) - HELD_OUT])

    model = nn.Sequential(nn.Linear(64, 256), nn.ReLU(), nn.Linear(256, 10))
    optimizer = optim.Lamb(
        model.parameters(), lr=RATE, exclude_from_weight_decay_fn=lambda p: p.ndim < 2
    )

    def step(x: mt.Tensor, y: mt.Tensor) -> float:
        loss = F.cross_entropy(model(x), y)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        return loss.item()

    print(f"Training on {len(train)} images. The first run compiles kernels for some seconds.")
    for epoch in range(1, EPOCHS + 1):
        for group in optimizer.param_groups:
            group["lr"] = RATE * (1 - (epoch - 1) / EPOCHS)
        batches = train[mt.randperm(len(train))].split(BATCH)
        losses = [step(images[batch], labels[batch]) for batch in batches]
        with mt.no_grad():
            accuracy = (model(images[test]).argmax(1) == labels[test]).mean().item()
        if epoch == 1 or epoch % 5 == 0:
            loss = sum(losses) / len(losses)
            print(f"epoch {epoch:2}   loss {loss:.4f}   held-out accuracy {accuracy:.1%}")

    calls: Counter[tuple[str, str]] = Counter()
    micros: Counter[tuple[str, str]] = Counter()
    for op in mt.explain(step, images[train[:BATCH]], labels[train[:BATCH]]).steps:
        calls[op.op, op.backend] += 1
        micros[op.op, op.backend] += round(op.seconds * 1e6)
    print(f"\nThe kernels of one step:\n{'op':22}{'back end':10}{'calls':>5}{'time':>10}")
    for (name, backend), time in micros.most_common():
        print(f"{name:22}{backend:10}{calls[name, backend]:5}{time:7} us")
    print(f"\nFinal accuracy on {HELD_OUT} held-out images: {accuracy:.1%}")
    return accuracy


if __name__ == "__main__":
    main()
