"""Run a PyTorch program with its chance pinned, and note the loss at each `backward`.

    python pinned.py record NOTES STEPS program.py [argument ...]
    python -m minitensor.torch pinned.py replay NOTES STEPS program.py [argument ...]

Recording keeps each model's weights at its first call, and the result of each random call that the
program makes itself. Replaying puts those in place of its own. Dropout and shuffling are off, and
there is no network. The program is stopped after STEPS losses, or with 0 runs to its end.
"""

import atexit
import functools
import os
import pickle
import random
import runpy
import sys
from pathlib import Path

import numpy as np
import torch
from torch import nn

MODE, NOTES, STEPS = sys.argv[1], Path(sys.argv[2]), int(sys.argv[3])
RANDOM = {
    torch: "rand randn randint randperm rand_like randn_like normal multinomial bernoulli",
    torch.Tensor: "normal_ uniform_ bernoulli_ random_ multinomial",
    torch.distributions.Categorical: "sample",
    torch.distributions.Normal: "sample",
    nn.init: "normal_ uniform_ xavier_uniform_ xavier_normal_ kaiming_uniform_ kaiming_normal_",
}

values = pickle.loads(NOTES.read_bytes())["values"] if MODE == "replay" else []
losses, seen = [], {}
module_call, backward, real_compile = nn.Module.__call__, torch.Tensor.backward, torch.compile


def pin(x):
    if MODE == "record":
        values.append(x.detach().numpy().copy())
    else:
        x.data.copy_(torch.from_numpy(values.pop(0)).reshape(x.shape))
    return x


def pinned(f):
    @functools.wraps(f)
    def call(*args, **kwargs):
        caller = sys._getframe(1).f_globals.get("__name__", "").partition(".")[0]
        result = f(*args, **kwargs)
        is_library = caller in ("torch", "torchvision", "minitensor")
        return result if is_library or not result.numel() else pin(result)

    return call


def rsample(normal, sample_shape=()):
    return normal.loc + normal.scale * torch.randn(normal._extended_shape(sample_shape))


def is_lazy(module):
    return hasattr(module, "has_uninitialized_params") and module.has_uninitialized_params()


def pin_weights(model):
    for module in model.modules():
        if id(module) in seen or is_lazy(module):
            continue
        seen[id(module)] = module
        if "Dropout" in type(module).__name__:
            module.p = 0.0
        if isinstance(module, nn.RNNBase | nn.MultiheadAttention):
            module.dropout = 0.0
        for _, x in sorted([*module.named_parameters("", False), *module.named_buffers("", False)]):
            pin(x)


def call_module(module, *args, **kwargs):
    if id(module) not in seen:
        if is_lazy(module):
            with torch.no_grad():
                module_call(module, *args, **kwargs)
        pin_weights(module)
    return module_call(module, *args, **kwargs)


def compile_module(model):
    """PyTorch is the reference, so it stays eager. Ours compiles, with nothing in its way."""
    pin_weights(model)
    nn.Module.__call__ = module_call
    return model if MODE == "record" else real_compile(model)


def noted_backward(loss, *args, **kwargs):
    losses.append(loss.detach().sum().item())
    backward(loss, *args, **kwargs)
    if len(losses) == STEPS:
        raise SystemExit(0)


def in_order(init):
    def call(loader, dataset, batch_size=1, shuffle=None, *args, **kwargs):
        init(loader, dataset, batch_size, None, *args, **kwargs)

    return call


def no_network(event, arguments):
    if event in ("socket.getaddrinfo", "urllib.Request"):
        raise SystemExit(f"the program tried to reach {arguments[0]}; give it local data")


def write_notes(process=os.getpid()):  # noqa: B008
    if process == os.getpid():
        notes = {"values": values, "losses": losses}
        NOTES.with_suffix(".replayed" if MODE == "replay" else NOTES.suffix).write_bytes(
            pickle.dumps(notes)
        )


def main():
    for owner, names in RANDOM.items():
        for name in names.split():
            setattr(owner, name, pinned(getattr(owner, name)))
    nn.Module.__call__, torch.Tensor.backward = call_module, noted_backward
    torch.compile, torch.distributions.Normal.rsample = compile_module, rsample
    nn.functional.dropout = lambda input, *args, **kwargs: input
    loader = torch.utils.data.DataLoader
    loader.__init__ = in_order(loader.__init__)
    sampler = torch.utils.data.RandomSampler
    sampler.__iter__ = lambda self: (n % len(self.data_source) for n in range(len(self)))
    random.seed(0)
    np.random.seed(0)
    sys.addaudithook(no_network)
    atexit.register(write_notes)
    sys.argv[:] = sys.argv[4:]
    sys.path[0] = os.path.dirname(os.path.abspath(sys.argv[0]))
    runpy.run_path(sys.argv[0], run_name="__main__")


if __name__ == "__main__":
    main()
