"""PyTorch's code generator, of which programs use only the settings."""
