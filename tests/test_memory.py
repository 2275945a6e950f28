"""The pool of large blocks."""

import sys

import pytest
from support import output_of, python


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_idle_blocks_are_given_back_before_a_memory_error():
    code = """
        import resource
        import minitensor as mt

        x = mt.zeros(4 << 20)
        mt.argsort(x[:8], descending=True)
        for work in (
            lambda: mt.empty(25 << 20),  # a block of the pool
            lambda: mt.empty(65 << 20),  # too large for one
            lambda: mt.argsort(x, descending=True),  # NumPy's temporaries
        ):
            resource.setrlimit(resource.RLIMIT_AS, (resource.RLIM_INFINITY,) * 2)
            blocks = [mt.empty(10 << 20) for _ in range(6)]  # 240 MiB
            with open("/proc/self/statm") as file:
                used = int(file.read().split()[0]) * resource.getpagesize()
            resource.setrlimit(resource.RLIMIT_AS, (used + (40 << 20), resource.RLIM_INFINITY))
            del blocks
            print(work().size >> 20)
    """
    assert output_of(python(code)).split() == ["25", "65", "4"]
