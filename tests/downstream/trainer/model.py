"""A small residual network."""

import minitensor as mt
from minitensor import nn
from minitensor.nn import functional as F


class Residual(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.conv = nn.Conv2d(channels, channels, 3, padding=1, bias=False)
        self.norm = nn.BatchNorm2d(channels)
        self.gain = nn.Parameter(mt.ones(1))

    def forward(self, x: mt.Tensor) -> mt.Tensor:
        return F.relu(x + self.gain * self.norm(self.conv(x)))


def initialise(module: nn.Module) -> None:
    if isinstance(module, (nn.Conv2d, nn.Linear)):
        nn.init.kaiming_normal_(module.weight, nonlinearity="relu")
        if module.bias is not None:
            nn.init.zeros_(module.bias)


def build(channels: int, depth: int) -> nn.Sequential:
    layers: list[nn.Module] = [nn.Conv2d(1, channels, 3, padding=1)]
    layers += [Residual(channels) for _ in range(depth)]
    model = nn.Sequential(*layers, nn.MaxPool2d(2), nn.Flatten(), nn.Linear(16 * channels, 2))
    return model.apply(initialise)
