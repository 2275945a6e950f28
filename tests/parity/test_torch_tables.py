"""A fixed part of `make torch-tables`, and that its judge can tell a wrong result."""

import json
import pickle
import subprocess
import sys
from pathlib import Path

import pytest

TOOL = Path(__file__).parents[2] / "tools" / "torch_tables"

OPS = """
    add clamp cat cumsum gather index_add max.reduction_with_dim sort std topk view where addmm
    tensor_split rot90 put slice_scatter nanmedian trapezoid cov kron svd logdet lu_unpack ormqr
    triangular_solve float_power logaddexp2 xlogy stft fft.fft2 fft.hfftn fft.ihfft2 fft.irfftn
    linalg.cholesky_ex linalg.eigh linalg.lstsq linalg.matrix_rank linalg.norm linalg.pinv
    linalg.solve_ex linalg.tensorsolve signal.windows.exponential signal.windows.nuttall
    nn.functional.linear nn.functional.softmin nn.functional.mse_loss
"""
MODULES = "Linear Embedding GRUCell LayerNorm NLLLoss ReflectionPad1d"
OPTIMIZERS = "Adamax ASGD LBFGS SGD"
ENTRIES = [
    f"{table}.{name}"
    for table, names in {"op": OPS, "module": MODULES, "optim": OPTIMIZERS}.items()
    for name in names.split()
]


def replay(folder, *patterns):
    subprocess.run([sys.executable, TOOL, "--folder", folder, *patterns], check=True)


def verdict(folder, name):
    return json.loads((folder / "float32" / f"{name}.verdict").read_text())


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tables")
    replay(folder, *ENTRIES)
    return folder


@pytest.mark.parametrize("name", ENTRIES)
def test_an_entry_is_right_on_all_its_samples(folder, name):
    found = verdict(folder, name)
    assert (found["verdict"], found["reasons"], found["without values"]) == ("right", [], 0)


def test_a_small_change_in_a_value_a_gradient_or_a_dtype_is_seen(folder, tmp_path):
    recorded = pickle.loads((folder / "float32" / "op.addmm.samples").read_bytes())
    recorded[0][1]["result"] *= 1.001
    recorded[1][1]["gradient[0]"] *= 1.001
    recorded[2][1]["result.dtype"] = "torch.float64"
    (tmp_path / "float32").mkdir()
    (tmp_path / "float32" / "op.names").write_text("op.addmm")
    (tmp_path / "float32" / "op.addmm.samples").write_bytes(pickle.dumps(recorded))
    replay(tmp_path, "op.addmm")
    found = verdict(tmp_path, "op.addmm")
    assert found["verdict"] == "different"
    assert [why.split()[2] for why in found["reasons"]] == ["result", "gradient[0]", "result.dtype"]
