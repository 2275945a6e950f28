"""`torch.special`."""

from __future__ import annotations

import minitensor as mt
from minitensor.torch.door.arguments import binary
from minitensor.torch.door.tables import NAMES, public, renamed

# Those that `torch` itself has. The last name is the one there.
_SHARED = """
    digamma psi/digamma erf erfc erfinv exp2 expit/sigmoid expm1 gammainc/igamma gammaincc/igammac
    gammaln/lgamma i0 modified_bessel_i0/i0 log1p log_softmax logit logsumexp multigammaln/mvlgamma
    polygamma round sinc softmax xlogy
"""
_TABLE = {
    **{row.split("/")[0]: NAMES[row.split("/")[-1]] for row in _SHARED.split()},
    **{
        n: renamed(getattr(mt, n))
        for n in ["entr", "erfcx", "i0e", "i1", "i1e", "log_ndtr", "ndtr", "ndtri"]
    },
    "modified_bessel_i1": renamed(mt.i1),
    "xlog1py": binary(mt.xlog1py, to_float=True),
    "zeta": binary(mt.zeta, to_float=True),
}
globals().update({name: public(f, name) for name, f in _TABLE.items()})
__all__ = list(_TABLE)
