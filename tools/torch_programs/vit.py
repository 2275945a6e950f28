"""Train the models of vit-pytorch, which is a library, for a few steps."""

import sys

import torch

sys.path.insert(0, sys.argv[1])
import vit_pytorch

SIZES = dict(image_size=32, patch_size=8, num_classes=10, dim=32, depth=2, heads=2, mlp_dim=64)
images, labels = torch.randn(8, 3, 32, 32), torch.randint(0, 10, (8,))
for model in (vit_pytorch.ViT(**SIZES), vit_pytorch.SimpleViT(**SIZES)):
    optimizer = torch.optim.Adam(model.parameters(), 1e-3)
    for _ in range(5):
        optimizer.zero_grad()
        torch.nn.functional.cross_entropy(model(images), labels).backward()
        optimizer.step()
