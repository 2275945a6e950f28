"""Under minitensor.torch, tensors and the functions of `torch` give PyTorch's results."""

import json
import subprocess
import sys

import pytest
import torch
import torch_calls


@pytest.fixture(scope="module")
def ours():
    command = [sys.executable, "-m", "minitensor.torch", torch_calls.__file__]
    return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)


@pytest.mark.parametrize("call", torch_calls.CALLS)
def test_a_call_gives_pytorchs_result(ours, call):
    theirs = torch_calls.outcome(torch, call)
    assert ("raises" in theirs and isinstance(theirs, dict)) == call.endswith("# raises")
    assert torch_calls.agree(ours[call], theirs), (ours[call], theirs)
