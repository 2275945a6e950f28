"""What PyTorch's tensors, dtypes and devices have, besides the functions that are methods."""
