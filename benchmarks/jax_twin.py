"""A workload's step as a pure JAX function, translated layer by layer from the minitensor model.

Images are channels-last and weights have their outputs last, as JAX's own libraries keep them.
"""

import jax
import numpy as np
import workloads
from jax import lax
from jax import numpy as jnp

import minitensor as mt

tree = jax.tree.map


def pair(value):
    return (value, value) if isinstance(value, int) else tuple(value)


def weights_of(layer):
    """The layer's parameters, in dicts nested as its children are."""
    own = {name: np.array(p.numpy()) for name, p in layer.named_parameters(recurse=False)}
    if axes := {"Linear": (1, 0), "Conv2d": (2, 3, 1, 0)}.get(type(layer).__name__):
        own["weight"] = own["weight"].transpose(axes)
    elif type(layer).__name__ in ("LSTM", "GRU"):
        own = {name: array.T for name, array in own.items()}
    return own | {name: weights_of(child) for name, child in layer.named_children()}


def normalised(w, x, mean, variance):
    return (x - mean) * lax.rsqrt(variance + 1e-5) * w["weight"] + w["bias"]


def lstm_step(state, from_input, from_state):
    i, f, g, o = jnp.split(from_input + from_state, 4, axis=1)
    c = jax.nn.sigmoid(f) * state[1] + jax.nn.sigmoid(i) * jnp.tanh(g)
    return jax.nn.sigmoid(o) * jnp.tanh(c), c


def gru_step(state, from_input, from_state):
    (xr, xz, xn), (hr, hz, hn) = (jnp.split(x, 3, axis=1) for x in (from_input, from_state))
    new = jnp.tanh(xn + jax.nn.sigmoid(xr + hr) * hn)
    return (new + jax.nn.sigmoid(xz + hz) * (state[0] - new),)


def sweep(layer, w, x, suffix):
    """One recurrent layer in one direction, for an `x` with time first."""
    step, parts = {"LSTM": (lstm_step, 2), "GRU": (gru_step, 1)}[type(layer).__name__]

    def affine(x, source):
        return x @ w[f"weight_{source}{suffix}"] + w[f"bias_{source}{suffix}"]

    def advance(state, from_input):
        state = step(state, from_input, affine(state[0], "hh"))
        return state, state[0]

    inputs = affine(x.reshape(-1, x.shape[-1]), "ih").reshape(*x.shape[:2], -1)
    first = (jnp.zeros((x.shape[1], layer.hidden_size)),) * parts
    return lax.scan(advance, first, inputs, reverse=suffix.endswith("reverse"))[1]


def run(layer, w, x, moments):
    """The layer's output. Each batch norm adds its batch's mean and variance to `moments`."""
    match type(layer).__name__:
        case "Sequential":
            for name, child in layer.named_children():
                x = run(child, w[name], x, moments)
            return x
        case "Block":
            qkv = run(layer.qkv, w["qkv"], x, moments).reshape(*x.shape[:2], 3, layer.heads, -1)
            mixed = jax.nn.dot_product_attention(*jnp.unstack(qkv, axis=2), is_causal=True)
            x = x + run(layer.out, w["out"], mixed.reshape(x.shape), moments)
            return x + run(layer.mlp, w["mlp"], x, moments)
        case "Residual":
            main = run(layer.main, w["main"], x, moments)
            return jax.nn.relu(main + run(layer.shortcut, w["shortcut"], x, moments))
        case "Recurrent":
            x = run(layer.layers, w["layers"], x.swapaxes(0, 1), moments)
            return x.mean(0) if layer.averaged else x.swapaxes(0, 1)
        case "LSTM" | "GRU":
            for i in range(layer.num_layers):
                suffixes = [f"_l{i}", f"_l{i}_reverse"][: 1 + layer.bidirectional]
                x = jnp.concatenate([sweep(layer, w, x, suffix) for suffix in suffixes], -1)
            return x
        case "Linear":  # one matrix product, which XLA runs faster than a stack of them
            rows = x.reshape(-1, x.shape[-1]) @ w["weight"] + w["bias"]
            return rows.reshape(*x.shape[:-1], -1)
        case "Conv2d":
            x = lax.conv_general_dilated(
                x,
                w["weight"],
                pair(layer.stride),
                [(n, n) for n in pair(layer.padding)],
                dimension_numbers=("NHWC", "HWIO", "NHWC"),
                feature_group_count=layer.groups,
            )
            return x + w["bias"] if "bias" in w else x
        case "BatchNorm2d":
            mean, variance, count = x.mean((0, 1, 2)), x.var((0, 1, 2)), x.size / x.shape[-1]
            moments.append((mean, variance * (count / (count - 1))))
            return normalised(w, x, mean, variance)
        case "LayerNorm":
            return normalised(w, x, x.mean(-1, keepdims=True), x.var(-1, keepdims=True))
        case "MaxPool2d":
            window = (1, *pair(layer.kernel_size), 1)
            stride = (1, *pair(layer.stride or layer.kernel_size), 1)
            padding = [(n, n) for n in (0, *pair(layer.padding), 0)]
            return lax.reduce_window(x, -jnp.inf, lax.max, window, stride, padding)
        case "AdaptiveAvgPool2d":
            return x.mean((1, 2), keepdims=True)
        case "Flatten" if x.ndim == 4:
            return x.transpose(0, 3, 1, 2).reshape(len(x), -1)
        case "Flatten":
            return x.reshape(-1, x.shape[-1])
        case "Embedding":
            return w["weight"][x]
        case "ReLU":
            return jax.nn.relu(x)
        case "GELU":
            return jax.nn.gelu(x, approximate=False)
    raise TypeError(f"{type(layer).__name__} has no JAX twin")


def jitted_step(name):
    """A function of no arguments that takes one AdamW step and returns the loss."""
    net = workloads.model(mt, name)
    x, y = tree(jnp.asarray, workloads.batch(name))
    x = x.transpose(0, 2, 3, 1) if x.ndim == 4 else x

    def loss_of(weights, x, y):
        moments = []
        logits = run(net, weights, x, moments)
        return -jnp.take_along_axis(jax.nn.log_softmax(logits), y[:, None], 1).mean(), moments

    def update(state, x, y):
        weights, running, m, v, t = state
        (loss, moments), grads = jax.value_and_grad(loss_of, has_aux=True)(weights, x, y)
        running = tree(lambda old, new: 0.9 * old + 0.1 * new, running, moments)
        m = tree(lambda m, g: 0.9 * m + 0.1 * g, m, grads)
        v = tree(lambda v, g: 0.999 * v + 0.001 * g * g, v, grads)

        def moved(p, m, v):
            direction = m / (1 - 0.9**t) / (jnp.sqrt(v / (1 - 0.999**t)) + 1e-8)
            return p - 1e-3 * (direction + 0.01 * p)

        return (tree(moved, weights, m, v), running, m, v, t + 1), loss

    update = jax.jit(update, donate_argnums=0)
    weights = tree(jnp.asarray, weights_of(net))
    norms = [layer.weight.shape for layer in net.modules() if type(layer).__name__ == "BatchNorm2d"]
    running = [(jnp.zeros(shape), jnp.ones(shape)) for shape in norms]
    m, v = (tree(jnp.zeros_like, weights) for _ in range(2))
    state = weights, running, m, v, jnp.float32(1)

    def step():
        nonlocal state
        state, loss = update(state, x, y)
        return loss.block_until_ready()

    return step
