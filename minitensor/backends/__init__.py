"""Kernels on raw buffers. A device's back ends load when its first op is planned."""
