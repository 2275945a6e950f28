"""PyTorch's commonest spellings fail with an error that says what to write."""

import os
import re
import subprocess
import sys
import types

import numpy as np
import pytest

import minitensor as mt
from minitensor import nn
from minitensor.core import noting, spellings


@pytest.mark.parametrize(
    ("call", "error", "advice"),
    [
        (lambda x: x.view(-1), AttributeError, "x.reshape(shape)"),
        (lambda x: x.view(-1), AttributeError, "python -m minitensor.torch"),
        (lambda x: x.max(0).values, AttributeError, "only the values"),
        (lambda x: x.float(), AttributeError, "x.to(mt.float32)"),
        (lambda x: nn.Parameter(x).data, AttributeError, "x.detach()"),
        (lambda x: mt.Tensor([1, 2]), TypeError, "mt.tensor(data)"),
        (lambda x: x.to(x), mt.DTypeError, "to(other.device, other.dtype)"),
        (lambda x: nn.ReLU().to(x), mt.DTypeError, "to(other.device, other.dtype)"),
    ],
)
def test_anywhere(call, error, advice):
    with pytest.raises(error, match=re.escape(advice)):
        call(mt.ones(2))


class Calls(nn.Module):
    def __init__(self, function):
        self.forward = function


def values_and_indices(x):
    _, _ = mt.max(x.reshape(4, 1), 1)


def two_of_three(x):
    _, _ = x.max(1).tile((3,))


def without_brackets(x):
    with mt.no_grad:
        pass


@pytest.mark.parametrize(
    ("call", "advice"),
    [
        (lambda x: x.size(0), "x.shape[0]"),
        (lambda x: x.reshape(x.T.size(0), -1), "x.shape[0]"),
        (lambda x: x.sum(dim=0), "axis="),
        (lambda x: x.sum(0, keepdim=True), "keepdims="),
        (lambda x: x.std(unbiased=True), "correction="),
        (lambda x: x.flatten(start_dim=1), "start_axis="),
        (lambda x: mt.tril(x, diagonal=1), "k="),
        (lambda x: mt.concat([x, x], dim=0), "axis="),
        (lambda x: mt.median(x, dim=0), "axis="),
        (lambda x: nn.functional.softmax(x, dim=0), "axis="),
        (lambda x: nn.Softmax(dim=0), "axis="),
        (lambda x: mt.cat([x, x]), "mt.concat"),
        (lambda x: mt.vmap(mt.exp, in_dims=0), "in_axes="),
        (lambda x: mt.load("file", map_location="cpu"), "device="),
        (values_and_indices, "x.argmax(axis)"),
        (lambda x: mt.no_grad(mt.exp), "@mt.no_grad()"),
        (without_brackets, "mt.no_grad():`"),
        # These are not PyTorch's spellings, or the advice would not work.
        (lambda x: "text".cat, None),
        (lambda x: x.sum(other=0), None),
        (lambda x: x.ndim(), None),
        (two_of_three, None),
        (lambda x: (x.size + 1)(), None),
        (lambda x: x.exp(dim=0), None),
        (lambda x: np.swapaxes(np.ones(2), dim=0), None),
    ],
)
def test_within_a_model(call, advice):
    with pytest.raises((AttributeError, TypeError, ValueError)) as caught:
        nn.Sequential(Calls(call))(mt.ones(2, 2))
    notes = getattr(caught.value, "__notes__", [])
    assert [note.removesuffix(f". {spellings.DOOR}").split()[-1] for note in notes] == (
        [advice] if advice else []
    )


def test_in_a_script_and_its_threads():
    program = (
        "import threading, minitensor as mt\n"
        "thread = threading.Thread(target=lambda: mt.ones(2).sum(dim=0))\n"
        "thread.start(); thread.join()\n"
        "mt.ones(2).size(0)\n"
    )
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    done = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, env=environment
    )
    assert done.returncode == 1
    assert "write axis=" in done.stderr
    assert "write x.shape or x.shape[0]" in done.stderr
    assert "minitensor.torch" in done.stderr


def test_the_import_of_the_loader():
    with pytest.raises(ModuleNotFoundError) as caught:
        __import__("minitensor.utils.data")
    noting.note_respelling(caught.value)
    assert "import minitensor.data" in caught.value.__notes__[0]


def test_in_a_notebook(monkeypatch):
    """Against a stand-in for IPython. The notebook on tensors does it with the real one."""
    shell = types.SimpleNamespace(showtraceback=lambda **options: sys.exception().__notes__)
    monkeypatch.setitem(sys.modules, "IPython", types.SimpleNamespace(get_ipython=lambda: shell))
    monkeypatch.setattr(sys, "excepthook", sys.excepthook)
    monkeypatch.setattr(noting.threading, "excepthook", noting.threading.excepthook)
    noting.watch_shown_errors()
    try:
        mt.ones(2).size(0)
    except TypeError:
        (note,) = shell.showtraceback(running_compiled_code=True)
    assert "x.shape[0]" in note


def test_the_names_are_absent():
    x = mt.ones(1)
    for name in spellings._METHODS:
        assert not hasattr(x, name)
        assert not hasattr(mt.Tensor, name)
        assert name not in dir(x)
    assert not any(hasattr(mt, name) for name in spellings.FUNCTIONS)


def test_each_piece_of_advice_runs():
    tables = spellings._METHODS, spellings._ASSIGNMENTS, spellings.FUNCTIONS
    for advice in [text for table in tables for text in table.values()]:
        names = {"mt": mt, "nn": nn, "x": mt.ones(2, 2), "y": mt.ones(2, 2), "shape": (2, 2)}
        names |= {"axis": 0, "source": 0, "destination": 1, "repeats": 2, "repetitions": (2, 1)}
        names |= {"low": 0, "high": 1, "mean": 0, "std": 1, "value": 3, "data": [1]}
        names |= {"mask": mt.tensor([True, False]), "indices": mt.tensor([1])}
        names |= {"np": np, "dtype": mt.int64}
        for code in re.findall("`(.*?)`", advice) or [advice.partition(", which")[0]]:
            exec(code, names)


def test_attributes_keep_the_interpreters_quick_lookup():
    assert not hasattr(mt.Tensor, "__getattr__")
    assert "__getattr__" not in vars(mt)
    assert type(mt.ones(2).size) is int
