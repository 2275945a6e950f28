import gc
import os
import zlib

import pytest
from hypothesis import HealthCheck, settings

os.environ["SCIPY_ARRAY_API"] = "1"  # SciPy and scikit-learn read it when they are imported

import minitensor as mt
from minitensor.core.plan import plans

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--one-in", type=int, default=1, help="run a fixed share of each sweep")


def pytest_collection_modifyitems(config, items):
    step, kept, left = config.getoption("--one-in"), [], []
    for item in items:
        is_left = item.get_closest_marker("sweep") and zlib.crc32(item.name.encode()) % step
        (left if is_left else kept).append(item)
    config.hook.pytest_deselected(items=left)
    items[:] = kept


def pytest_collection_finish(session):
    # Compiling makes much garbage, and each full collection would go through all the tests too.
    gc.freeze()
    gc.set_threshold(20_000)
    # Hypothesis asks the collector who holds its generator, and a frozen holder is not reported.
    session.config.addinivalue_line("filterwarnings", "ignore:It looks like `register_random`")


@pytest.fixture(autouse=True)
def _seeded():
    mt.manual_seed(0)


def _with_kernels(setting, monkeypatch):
    monkeypatch.setenv("MINITENSOR_KERNELS", setting)
    plans.clear()
    yield setting
    plans.clear()


@pytest.fixture(params=["default", "numba"])
def kernels(request, monkeypatch):
    """Runs a test twice: with the default kernels, and with Numba's wherever there is one."""
    yield from _with_kernels(request.param, monkeypatch)


@pytest.fixture
def python_kernels(monkeypatch):
    """The kernels run uncompiled."""
    yield from _with_kernels("python", monkeypatch)


@pytest.fixture
def threads():
    """`mt.set_num_threads`, undone after the test."""
    before = mt.get_num_threads()
    yield mt.set_num_threads
    mt.set_num_threads(before)
