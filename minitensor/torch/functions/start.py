"""The commonest names."""

import minitensor as mt
from minitensor.core import dtypes
from minitensor.torch.door.tables import constants, functions, methods, renamed

constants(dtypes.BY_NAME)
constants({"Tensor": mt.Tensor, "long": mt.int64, "float": mt.float32, "no_grad": mt.no_grad})
functions({name: getattr(mt, name) for name in ("tensor", "zeros", "ones", "randn", "manual_seed")})
functions({"cat": renamed(mt.concat), "stack": renamed(mt.stack)})
methods({"sum": renamed(mt.sum), "mean": renamed(mt.mean), "softmax": renamed(mt.softmax)})
