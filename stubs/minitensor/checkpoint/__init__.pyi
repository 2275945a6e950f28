# Made from the source by tools/make_stubs.py.
"""Checkpoints: nested tensors and plain values in one safetensors file, or in PyTorch's."""
