"""`torch.onnx`, which many programs import for an option that they seldom use."""

from minitensor.torch.door.signatures import never, refused

__all__ = ["export", "is_in_onnx_export"]

export = refused("torch.onnx.export", "save the state_dict(), and export from PyTorch")
is_in_onnx_export = never
