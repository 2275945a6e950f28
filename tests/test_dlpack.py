"""What a DLPack capsule says about its memory."""

import ctypes

import numpy as np
import pytest

import minitensor as mt

IS_COPIED = 2


def flags_of(capsule):
    signature = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
    address = signature(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, b"dltensor_versioned")
    return ctypes.c_uint64.from_address(address + 24).value  # after the version and two pointers


@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
@pytest.mark.parametrize(
    ("step", "copy", "flags"),
    [
        (1, None, 0),
        (1, False, 0),
        (1, True, IS_COPIED),
        (-1, None, IS_COPIED),
        (-1, True, IS_COPIED),
    ],
)
def test_a_copy_says_that_it_is_one(dtype, step, copy, flags):
    x = mt.ones(4, dtype=dtype)[::step]
    assert flags_of(x.__dlpack__(max_version=(1, 0), copy=copy)) == flags


def test_a_reversed_tensor_reaches_new_and_old_consumers():
    x = mt.arange(4)[::-1]

    class Old:
        def __dlpack__(self, stream=None):
            return x.__dlpack__()

    assert np.from_dlpack(x).tolist() == np.from_dlpack(Old()).tolist() == [3, 2, 1, 0]
