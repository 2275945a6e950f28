# Made from the source by tools/make_stubs.py.
"""`torch.nn.utils.parametrizations`."""

__all__ = ["spectral_norm", "weight_norm"]
