"""The part of safetensors that needs PyTorch."""
