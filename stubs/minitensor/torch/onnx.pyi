# Made from the source by tools/make_stubs.py.
"""`torch.onnx`, which many programs import for an option that they seldom use."""

__all__ = ["export", "is_in_onnx_export"]
