"""The same tests serve three levels of evidence.

With NUMBA_ENABLE_CUDASIM=1 they run on the simulator. With MINITENSOR_TEST_DRIVER=stand-in they
run on the stand-in for NVIDIA's libraries, which also compiles and assembles each kernel. With
neither they need a GPU.
"""

import os

import pytest

import minitensor as mt

if os.environ.get("MINITENSOR_TEST_DRIVER") == "stand-in":
    import stand_in

    stand_in.install()


@pytest.fixture(autouse=True)
def _no_fault_is_left_behind():
    yield
    mt.cuda.synchronize()
