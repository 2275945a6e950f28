"""Training code gives PyTorch's results through `minitensor.torch`, and files go both ways."""

import pickle
import subprocess
import sys

import numpy as np
import pytest
import torch
import training_cases as cases


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("training")


@pytest.fixture(scope="module")
def whole(folder):
    return cases.attempt(cases.save_whole, folder / "theirs.pt")


@pytest.fixture(scope="module")
def ours(folder, whole):
    subprocess.run([sys.executable, "-m", "minitensor.torch", cases.__file__, folder], check=True)
    return pickle.loads((folder / "results").read_bytes())


def assert_same(got, expected):
    for x in (got, expected):
        if isinstance(x, Exception):
            raise x
    if isinstance(expected, dict):
        got, expected = ([list(x), list(x.values())] for x in (got, expected))
    if isinstance(expected, list):
        for pair in zip(got, expected, strict=True):
            assert_same(*pair)
    elif isinstance(expected, np.ndarray | float):
        np.testing.assert_allclose(got, expected, rtol=1e-4, atol=1e-5, strict=True)
    else:
        assert got == expected


@pytest.mark.parametrize("name", cases.CASES)
def test_case(name, ours):
    assert_same(ours[name], cases.attempt(cases.CASES[name]))


@pytest.mark.parametrize("name", ["saved", "reloaded", "loaded"])
def test_whole_models_run_here(name, ours, whole):
    assert_same(ours[name], whole)


def test_pytorch_runs_our_whole_models(ours, folder, whole):
    assert_same(cases.attempt(cases.run_whole, folder / "ours.pt"), whole)


def test_pytorch_opens_our_weights_without_running_code(ours, folder):
    expected = cases.filled(torch.nn.Linear(2, 3)).bfloat16().state_dict()
    loaded = torch.load(folder / "weights.pt", weights_only=True)
    torch.testing.assert_close(loaded, {"model": expected}, rtol=0, atol=0)
