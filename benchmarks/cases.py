"""The timed cases. Each makes, for one library, a function to time and values to compare."""

import numpy as np
import workloads

CHECKED_STEPS = 5

# Each is a function of the library and two matrices of one shape.
KERNELS = {
    "add": lambda lib, x, y: x + y,
    "exp": lambda lib, x, y: lib.exp(x),
    "add-row": lambda lib, x, row: x + row,
    "add-column": lambda lib, x, column: x + column,
    "add-transposed": lambda lib, x, transposed: x + transposed,
    "sum": lambda lib, x, y: x.sum(),
    "sum-axis-0": lambda lib, x, y: x.sum(0),
    "sum-axis-1": lambda lib, x, y: x.sum(1),
    "max-axis-0": lambda lib, x, y: x.amax(0) if lib.__name__ == "torch" else x.max(0),
    "max-axis-1": lambda lib, x, y: x.amax(1) if lib.__name__ == "torch" else x.max(1),
    "softmax": lambda lib, x, y: numpy_softmax(x) if lib is np else x.softmax(1),
    "layer-norm": lambda lib, x, row: (
        numpy_layer_norm(x, row)
        if lib is np
        else lib.nn.functional.layer_norm(x, row.shape, row, row)
    ),
}


def numpy_softmax(x):
    out = x - x.max(1, keepdims=True)
    np.exp(out, out=out)
    out /= out.sum(1, keepdims=True)
    return out


def numpy_layer_norm(x, row):
    out = x - x.mean(1, keepdims=True)
    out /= np.sqrt(np.vecdot(out, out)[:, None] / x.shape[1] + 1e-5)
    out *= row
    out += row
    return out


def random(lib, shape, seed=0, dtype="float32"):
    """The same values for every library, in memory that it allocated itself."""
    return lib.asarray(np.random.default_rng(seed).random(shape, dtype), copy=True)


def sample(x):
    """The shape and some values from all over a result."""
    values = np.asarray(x.detach() if hasattr(x, "detach") else x)
    places = np.linspace(0, values.size - 1, min(values.size, 251)).astype(int)
    return [*values.shape, *values.flat[places].tolist()]


def sampled(function):
    return function, sample(function())


def peer_step(lib, peer, name):
    """`step(x, y)` as this peer is best given it, and the function that makes its inputs."""
    net, tensor = workloads.model(lib, name), lib.tensor
    if peer == "torch.compile":  # the fused optimizer is one kernel already
        lib.compiler.reset()  # or earlier models would count as recompiles, which it limits
        return workloads.training_step(lib, net, lib.compile), tensor
    if peer == "torch.channels_last":
        net = net.to(memory_format=lib.channels_last)

        def tensor(array):
            x = lib.tensor(array)
            return x.to(memory_format=lib.channels_last) if x.ndim == 4 else x

    step = workloads.training_step(lib, net)
    return lib.compile(step) if peer == "mt.compile" else step, tensor


def bound_step(lib, peer, name, batch_factor=1):
    """A function of no arguments that takes a step. It has not been called yet."""
    if peer == "jax.jit":
        import jax_twin

        return jax_twin.jitted_step(name)
    step, tensor = peer_step(lib, peer, name)
    x, y = map(tensor, workloads.batch(name, batch_factor))
    return lambda: step(x, y)


def train(lib, peer, name, batch_factor=1, checked_steps=CHECKED_STEPS):
    step = bound_step(lib, peer, name, batch_factor)
    return step, [step().item() for _ in range(checked_steps)]


def small_add(lib, peer, recording):
    x, y = random(lib, 16), random(lib, 16, seed=1)
    if recording:
        x.requires_grad_()
    return sampled(lambda: x + y)


def kernel(lib, peer, name, rows, columns):
    shapes = {"add-row": columns, "layer-norm": columns, "add-column": (rows, 1)}
    x, function = random(lib, (rows, columns)), KERNELS[name]
    if name == "add-transposed":
        y = random(lib, (columns, rows), seed=1).T
    else:
        y = random(lib, shapes.get(name, (rows, columns)), seed=1)
    return sampled(lambda: function(lib, x, y))


def matmul(lib, peer, left, right, transposed, dtype):
    a, b = random(lib, left, 0, dtype), random(lib, right, 1, dtype)
    a, b = a.T if transposed == "left" else a, b.T if transposed == "right" else b
    return sampled(lambda: a @ b)


def optimizer(lib, peer, name, sizes):
    parameters = [random(lib, size, seed).requires_grad_() for seed, size in enumerate(sizes)]
    for seed, parameter in enumerate(parameters, len(sizes)):
        parameter.grad = random(lib, tuple(parameter.shape), seed) - 0.5
    before = sample(parameters[-1])
    step = getattr(lib.optim, name)(parameters, **{"fused": True} if peer == "torch" else {}).step
    for _ in range(CHECKED_STEPS):
        step()
    return step, (1e3 * np.subtract(sample(parameters[-1]), before)).tolist()


def chain(lib, peer, length, size):
    """One elementwise op on `size` values, or ten of them, each on the last one's result."""

    def one(x):
        return x * 1.5

    def ten(x):
        y = lib.relu(x * 1.5 - 0.25) * x + 1
        return lib.abs(y * y - x) * 0.5 + x

    function, x = {1: one, 10: ten}[length], random(lib, size)
    function = lib.compile(function) if peer == "mt.compile" else function
    return sampled(lambda: function(x))
