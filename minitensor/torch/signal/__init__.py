"""`torch.signal`, which holds only `windows`."""
