"""Checkpoints: nested tensors and plain values in one safetensors file."""
