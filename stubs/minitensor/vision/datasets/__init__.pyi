# Made from the source by tools/make_stubs.py.
"""Image datasets, in the folders that torchvision uses, so that the two can share them."""

from minitensor.vision.datasets.base import VisionDataset
from minitensor.vision.datasets.cifar import CIFAR10, CIFAR100
from minitensor.vision.datasets.folder import DatasetFolder, ImageFolder
from minitensor.vision.datasets.mnist import KMNIST, MNIST, FashionMNIST

__all__ = [
    "CIFAR10",
    "CIFAR100",
    "KMNIST",
    "MNIST",
    "DatasetFolder",
    "FashionMNIST",
    "ImageFolder",
    "VisionDataset",
]
