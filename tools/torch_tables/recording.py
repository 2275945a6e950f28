"""Recording the samples of PyTorch's own test tables, with PyTorch's results."""

import functools
import io
import marshal
import pickle
import re
import types

import numpy as np
import samples
import torch

# What is private or out of scope, and one internal op whose samples take 400 MB.
_LEFT_OUT = re.compile(
    r"^_[^_]|\._|^torch\.ops|sparse|^masked\.|jiterator|(?<!index)_copy$|as_strided|polynomial|bessel"
    r"|grid_sampler_3d"
)
_UNSET = re.compile(r"empty|resize_")  # their values are whatever memory held
_SETTLE = {
    "svd": samples.settle_old_svd,
    "linalg.svd": samples.settle_svd,
    "linalg.eigh": samples.settle_eigh,
    "linalg.eig": samples.settle_eig,
    "linalg.eigvals": samples.settle_eigvals,
}


class _Named(str):
    """Loads as the thing of this name."""

    def __reduce__(self):
        return samples.named, (str(self),)


@functools.cache
def _public_names():
    spaces = [
        "signal.windows",
        "special",
        "fft",
        "linalg",
        "optim",
        "nn",
        "nn.functional",
        "Tensor",
    ]
    return {
        id(getattr(samples.named(space), name)): f"{space}.{name}"
        for space in [*(f"torch.{space}" for space in spaces), "torch"]
        for name in dir(samples.named(space))
        if not name.startswith("_") or space == "torch.Tensor"
        if callable(getattr(samples.named(space), name))
    }


def _global_names(code):
    inner = [_global_names(c) for c in code.co_consts if isinstance(c, types.CodeType)]
    return set(code.co_names).union(*inner)


class _Writer(pickle.Pickler):
    """Pickles PyTorch's objects as public calls, which either `torch` can make."""

    def reducer_override(self, x):
        if isinstance(x, torch.Tensor):
            return samples.make_tensor, (samples.as_array(x), x.dtype, x.requires_grad)
        if isinstance(x, torch.nn.Module):
            state = dict(x.state_dict())
            return samples.make_module, (type(x), *x.made_with, state, x.training)
        if isinstance(x, torch.dtype | torch.memory_format | torch.layout):
            return samples.named, (str(x),)
        if isinstance(x, torch.device):
            return torch.device, (str(x),)
        if isinstance(x, torch.Size):
            return torch.Size, (tuple(x),)
        if isinstance(x, types.ModuleType) and x.__name__.startswith("torch"):
            return samples.named, (x.__name__,)
        if callable(x) and id(x) in _public_names():
            return samples.named, (_public_names()[id(x)],)
        if isinstance(x, types.FunctionType) and x.__module__.startswith("torch.testing"):
            if x.__name__ == "wrapper_set_seed":
                return functools.partial, (samples.call,)
            names = {n: x.__globals__[n] for n in _global_names(x.__code__) if n in x.__globals__}
            names = {n: v for n, v in names.items() if n == "torch" or callable(v)}
            closure = [cell.cell_contents for cell in x.__closure__ or ()]
            code = marshal.dumps(x.__code__)
            return samples.make_function, (code, names, x.__defaults__, x.__kwdefaults__, closure)
        return NotImplemented


def _pickled(*call):
    file = io.BytesIO()
    _Writer(file).dump(call)
    return file.getvalue()


def _record(sample, shapes_only=False):
    """A sample, its outcome, and how far rounding took each array from that in double precision."""
    runner, *args = pickle.loads(sample)  # making a layer draws numbers too
    before = torch.get_rng_state()
    outcome = runner(*args)
    if shapes_only or not torch.equal(before, torch.get_rng_state()):
        return sample, {k: v for k, v in outcome.items() if not isinstance(v, np.ndarray)}, None
    try:
        wide = samples.run(sample, wide=True)
    except (RuntimeError, TypeError):  # the sample names float32 itself
        wide = {}
    rounding = {}
    for key, value in outcome.items():
        is_inexact = isinstance(value, np.ndarray) and value.dtype.kind in "fc"
        if is_inexact and key in wide and wide[key].shape == value.shape:
            error = np.abs(value - wide[key])
            rounding[key] = float(error.max(where=np.isfinite(error), initial=0))
    return sample, outcome, rounding


def _op_samples(op, dtype):
    name = f"torch.{op.name}"
    try:
        function = _Named(name) if samples.named(name) is op.op else op.op
    except AttributeError:
        function = op.op
    tracked = op.supports_autograd and dtype in op.supported_backward_dtypes("cpu")
    tracked &= dtype.is_floating_point or dtype.is_complex
    for s in op.sample_inputs("cpu", dtype, requires_grad=tracked):
        call = samples.run_op, function, (s.input, *s.args), s.kwargs, _SETTLE.get(op.name)
        try:
            yield _record(_pickled(*call, tracked), bool(_UNSET.search(op.name)))
        except RuntimeError:  # PyTorch has no gradient for this sample
            yield _record(_pickled(*call, False), bool(_UNSET.search(op.name)))


def _remember_arguments(cls, *args, **kwargs):
    module = object.__new__(cls)
    vars(module)["made_with"] = args, kwargs
    return module


def _module_samples(entry):
    for training in (True, False) if entry.train_and_eval_differ else (True,):
        options = {"device": "cpu", "dtype": torch.float32, "requires_grad": True}
        for s in entry.module_inputs_func(entry, training=training, **options):
            made, given = s.constructor_input, s.forward_input
            module = entry.module_cls(*made.args, **made.kwargs).train(training)
            if entry.is_lazy:  # it has no weights to record until it has run
                module(*given.args, **given.kwargs)
                module.__class__ = entry.module_cls
            yield _record(_pickled(samples.run_module, module, given.args, given.kwargs))


def _optimizer_samples(entry):
    for s in entry.optim_inputs_func(device="cpu"):
        parameters = [torch.randn(shape, requires_grad=True) for shape in [(3, 4), (5, 2)]]
        targets = [torch.randn_like(p) for p in parameters]
        call = samples.run_optimizer, entry.optim_cls, s.kwargs, parameters, targets
        yield _record(_pickled(*call))


def entries(table, op_dtype):
    """The entries of "op", "module" or "optim" that are kept, each as a maker of samples."""
    if table == "op":
        from torch.testing._internal.common_methods_invocations import op_db

        dtype = getattr(torch, op_dtype)
        kept = [op for op in op_db if dtype in op.supported_dtypes("cpu")]
        kept = [op for op in kept if not type(op.op).__module__.startswith("torch._ops")]
        found = {op.full_name: op for op in kept if not _LEFT_OUT.search(op.name)}
        return {name: functools.partial(_op_samples, op, dtype) for name, op in found.items()}
    if table == "module":
        from torch.testing._internal.common_modules import module_db

        found = {entry.module_cls.__name__: entry for entry in module_db}
        return {name: functools.partial(_module_samples, entry) for name, entry in found.items()}
    from torch.testing._internal.common_optimizers import optim_db

    found = {e.optim_cls.__name__: e for e in optim_db if not e.only_supports_sparse_grads}
    return {name: functools.partial(_optimizer_samples, entry) for name, entry in found.items()}


def record(make_samples):
    """The bytes of one entry's recording."""
    torch.nn.Module.__new__ = _remember_arguments  # so that a layer can be made again
    torch.manual_seed(0)
    return pickle.dumps(list(make_samples()))
