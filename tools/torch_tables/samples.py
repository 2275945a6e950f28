"""Running one sample. The same code runs under PyTorch and under minitensor, as `torch`.

A sample is pickled as a call of one of the `run_` functions. Each returns what is to be compared:
a dict from labels to arrays and plain values.
"""

import builtins
import io
import marshal
import pickle
import types

import numpy as np
import torch


class _Loader(pickle.Unpickler):
    def __init__(self, sample, wide):
        super().__init__(io.BytesIO(sample))
        self.wide = wide

    def find_class(self, module, name):
        found = super().find_class(module, name)
        if self.wide and found in (make_tensor, make_module):
            return lambda *args: found(*args, wide=True)
        return found


def run(sample, wide=False):
    """The outcome of a pickled sample; in double precision if `wide`."""
    runner, *args = _Loader(sample, wide).load()
    return runner(*args)


def named(name):
    """What a dotted name that starts with `torch` stands for."""
    found = torch
    for part in name.split(".")[1:]:
        found = getattr(found, part)
    return found


def make_tensor(array, dtype, requires_grad, wide=False):
    if wide:
        dtype = {torch.float32: torch.float64, torch.complex64: torch.complex128}.get(dtype, dtype)
    return torch.from_numpy(array.copy()).to(dtype).requires_grad_(requires_grad)


def make_module(cls, args, kwargs, state, training, wide=False):
    module = cls(*args, **kwargs)
    module.load_state_dict(state)
    return (module.double() if wide else module.float()).train(training)


def make_function(code, names, defaults, keywords, closure):
    cells = tuple(types.CellType(value) for value in closure)
    names = {"__builtins__": builtins, **names}
    function = types.FunctionType(marshal.loads(code), names, None, defaults, cells)
    function.__kwdefaults__ = keywords
    return function


def call(function, *args, **kwargs):
    """Stands for the tables' wrapper that sets the seed, since the streams differ anyway."""
    return function(*args, **kwargs)


def as_array(x):
    x = x.detach()
    if getattr(x, "is_sparse", False):
        x = x.to_dense()
    x = x.float() if x.dtype == torch.bfloat16 else x  # NumPy has neither of these
    x = x.cfloat() if str(x.dtype) == "torch.complex32" else x
    return np.array((x.resolve_conj().resolve_neg() if x.is_complex() else x).numpy())


def _leaves(label, value):
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list | tuple):
        return [leaf for i, item in enumerate(value) for leaf in _leaves(f"{label}[{i}]", item)]
    return [(label, value)]


def _describe(label, value):
    described = {}
    for place, leaf in _leaves(label, value):
        if isinstance(leaf, torch.Tensor):
            described[f"{place}.shape"] = tuple(leaf.shape)
            described[f"{place}.dtype"] = str(leaf.dtype)
            described[place] = as_array(leaf)
        else:
            described[place] = np.array(leaf) if isinstance(leaf, float) else repr(leaf)
    return described


def _tracked(value):
    return [x for _, x in _leaves("", value) if isinstance(x, torch.Tensor) and x.requires_grad]


def _gradients(result, inputs):
    """The gradients of a fixed random weighting of the results. None counts as zeros."""
    total = None
    for i, y in enumerate(_leaves("", result)):
        for x in _tracked(y[1]):
            x = torch.view_as_real(x.resolve_conj()) if x.is_complex() else x
            weights = np.random.default_rng(i).uniform(-1, 1, tuple(x.shape)).astype(np.float32)
            term = (x * torch.from_numpy(weights)).sum()
            total = term if total is None else total + term
    found = [None] * len(inputs)
    if total is not None and inputs:
        found = torch.autograd.grad(total, inputs, allow_unused=True)
    filled = [torch.zeros_like(x) if g is None else g for x, g in zip(inputs, found, strict=True)]
    return _describe("gradient", filled)


def run_op(op, args, kwargs, settle, with_gradients):
    inputs = _tracked([args, kwargs])
    result = op(*args, **kwargs)
    outcome = _describe("result", result)
    if settle:
        outcome = {key: value for key, value in outcome.items() if key.endswith(("shape", "dtype"))}
        result = settle(result)
        outcome |= _describe("settled", result)
    return outcome | (_gradients(result, inputs) if with_gradients else {})


def run_module(module, args, kwargs):
    inputs = _tracked([args, kwargs]) + list(module.parameters())
    result = module(*args, **kwargs)
    outcome = _describe("result", result) | _gradients(result, inputs)
    state = module.state_dict()
    return outcome | _describe("state", dict(state)) | {"keys": repr(list(state))}


def run_optimizer(cls, kwargs, parameters, targets):
    optimizer = cls(parameters, **kwargs)

    def closure():
        optimizer.zero_grad()
        loss = sum(torch.cosh(p - t).sum() for p, t in zip(parameters, targets, strict=True))
        loss.backward()
        return loss

    start = [p.detach().clone() for p in parameters]
    for _ in range(7):
        optimizer.step(closure)
    return _describe("moved", [p - s for p, s in zip(parameters, start, strict=True)])


# A factorisation is free to choose its vectors' signs, and the order of complex eigenvalues. These
# give what it is not free to choose.


def settle_svd(result, transposed=True):
    if isinstance(result, torch.Tensor):
        return result
    u, s, v = result
    k = s.shape[-1]
    u, vh = u[..., :k], v[..., :k, :] if transposed else v[..., :k].mH
    return s, u.abs(), vh.abs(), (u * s[..., None, :]) @ vh


def settle_old_svd(result):
    return settle_svd(result, transposed=False)


def settle_eigh(result):
    values, vectors = result
    return values, vectors.abs(), (vectors * values[..., None, :]) @ vectors.mH


def settle_eigvals(values):
    return values.real.sort()[0], values.imag.sort()[0], values.abs().sort()[0]


def settle_eig(result):
    values, vectors = result
    product = (vectors * values[..., None, :]) @ torch.linalg.inv(vectors)
    return settle_eigvals(values), vectors.abs().square().sum(-2), product
