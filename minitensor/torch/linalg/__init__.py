"""`torch.linalg`."""

from __future__ import annotations

import minitensor as mt
from minitensor.torch.door.tables import public
from minitensor.torch.linalg import factorisations, norms, solving

LinAlgError = mt.linalg.LinAlgError

TABLE = factorisations.TABLE | norms.TABLE | solving.TABLE
globals().update({name: public(f, name) for name, f in TABLE.items()})
__all__ = ["LinAlgError"]
__all__ += TABLE
