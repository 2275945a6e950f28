"""Checkpoints: nested tensors and plain values in one safetensors file, or in PyTorch's."""
