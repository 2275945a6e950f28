"""Train, stop, and resume from the checkpoint."""

import tempfile
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

import minitensor as mt
from minitensor import nn, optim
from minitensor.optim.lr_scheduler import CosineAnnealingLR, LRScheduler

from .data import Batch, loaders
from .model import build


@dataclass
class Run:
    model: nn.Module
    optimizer: optim.Optimizer
    schedule: LRScheduler
    epoch: int = 0

    def save(self, path: Path) -> None:
        state = {
            "model": self.model.state_dict(),
            "optimizer": self.optimizer.state_dict(),
            "schedule": self.schedule.state_dict(),
            "random": mt.get_rng_state(),
            "epoch": self.epoch,
        }
        mt.save(state, path)

    def load(self, path: Path) -> None:
        state = mt.load(path)
        self.model.load_state_dict(state["model"])
        self.optimizer.load_state_dict(state["optimizer"])
        self.schedule.load_state_dict(state["schedule"])
        mt.set_rng_state(state["random"])
        self.epoch = state["epoch"]


def new_run(device: str = "cpu") -> Run:
    model = build(channels=4, depth=1).to(device)
    decayed = [p for p in model.parameters() if p.ndim > 1]
    others = [p for p in model.parameters() if p.ndim <= 1]
    optimizer = optim.AdamW([{"params": decayed}, {"params": others, "weight_decay": 0}], lr=0.02)
    return Run(model, optimizer, CosineAnnealingLR(optimizer, T_max=4))


def train(
    run: Run, batches: Iterable[Batch], criterion: Callable[[mt.Tensor, mt.Tensor], mt.Tensor]
) -> float:
    run.model.train()
    losses: list[float] = []
    for images, labels in batches:
        loss = criterion(run.model(images), labels)
        run.optimizer.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(run.model.parameters(), 1.0)
        run.optimizer.step()
        losses.append(loss.item())
    run.schedule.step()
    run.epoch += 1
    return sum(losses) / len(losses)


@mt.no_grad()
def evaluate(model: nn.Module, loader: mt.data.DataLoader[Batch]) -> float:
    model.eval()
    right = 0
    for images, labels in loader:
        right += (model(images).argmax(axis=1) == labels).sum().item()
    return right / len(loader.dataset)


def main() -> None:
    mt.manual_seed(0)
    train_loader, valid_loader = loaders(count=128, batch_size=16)
    run, criterion = new_run(), nn.CrossEntropyLoss()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "run.safetensors")
        for _ in range(2):
            loss = train(run, train_loader, criterion)
            print(f"{run.epoch}: loss {loss:.3f}, rate {run.optimizer.param_groups[0]['lr']:.4f}")
        run.save(path)
        unbroken = [train(run, train_loader, criterion) for _ in range(2)]
        resumed = new_run()
        resumed.load(path)
    assert [train(resumed, train_loader, criterion) for _ in range(2)] == unbroken
    assert evaluate(resumed.model, valid_loader) > 0.9


if __name__ == "__main__":
    main()
