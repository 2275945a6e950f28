# Made from the source by tools/make_stubs.py.
"""The part of safetensors that needs PyTorch."""
