"""The same tests serve three levels of evidence.

With NUMBA_ENABLE_CUDASIM=1 they run on the simulator. With MINITENSOR_TEST_DRIVER=stand-in they
run on the stand-in for NVIDIA's libraries, which also compiles and assembles each kernel. With
neither they need a GPU.
"""

import os
import re

import pytest

import minitensor as mt

if os.environ.get("MINITENSOR_TEST_DRIVER") == "stand-in":
    import stand_in

    stand_in.install()


def pytest_addoption(parser):
    parser.addoption("--at-once", action="store_true", help="show each failure as it happens")


class AtOnce:
    """For a run that may be killed before its summary."""

    def __init__(self, config):
        self.config = config

    def pytest_runtest_logreport(self, report):
        if report.failed:
            crash = getattr(report.longrepr, "reprcrash", None)
            reason = (crash.message if crash else report.longreprtext).partition("\n")[0]
            text = f"\n{report.longreprtext}\nFAILED {report.nodeid} - {reason:.200}\n"
            self.config.get_terminal_writer().write(text, flush=True)

    pytest_collectreport = pytest_runtest_logreport


def pytest_configure(config):
    if config.getoption("--at-once", False) and not hasattr(config, "workerinput"):
        config.pluginmanager.register(AtOnce(config))


@pytest.fixture(autouse=True)
def _no_fault_is_left_behind():
    yield
    try:
        mt.cuda.synchronize()
    except mt.DeviceError as error:
        # After an illegal access the context refuses everything. Another worker takes over.
        if "PYTEST_XDIST_WORKER" in os.environ and re.search(
            r"CUDA_ERROR_\w+ \(7\d\d\)", str(error)
        ):
            os._exit(1)
        raise
