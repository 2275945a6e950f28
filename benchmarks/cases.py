"""The measured cases. Each makes, for one library, a function to time and a value to compare.

All libraries get the same inputs and the same starting weights.
"""

import itertools

import numpy as np

WORKLOADS = {"tiny-mlp": ((64, 32, 10), 32), "mlp": ((784, 512, 256, 10), 128)}
CHECKED_STEPS = 5


def training_data(name):
    widths, batch = WORKLOADS[name]
    rng = np.random.default_rng(0)
    layers = [
        [rng.uniform(-1, 1, shape).astype(np.float32) / n**0.5 for shape in ((m, n), (m,))]
        for n, m in itertools.pairwise(widths)
    ]
    x = rng.standard_normal((batch, widths[0]), np.float32)
    return layers, x, rng.integers(0, widths[-1], batch)


def matmul_floor(name):
    """The floating-point operations in a step's matmuls. The input needs no gradient."""
    widths, batch = WORKLOADS[name]
    products = [n * m for n, m in itertools.pairwise(widths)]
    return 2 * batch * (3 * sum(products) - products[0])


def eager_step(lib, name, device="cpu", compile_model=False, **options):
    """The same program for minitensor and for PyTorch."""
    layers, x, y = training_data(name)
    modules = []
    for weight, bias in layers:
        linear = lib.nn.Linear(*weight.shape[::-1])
        linear.load_state_dict({"weight": lib.tensor(weight), "bias": lib.tensor(bias)})
        modules += [linear, lib.nn.ReLU()]
    model = lib.nn.Sequential(*modules[:-1]).to(device)
    optimizer = lib.optim.AdamW(model.parameters(), **options)
    x, y = lib.tensor(x, device=device), lib.tensor(y, device=device)

    def forward():
        return lib.nn.functional.cross_entropy(model(x), y)

    forward = lib.compile(forward) if compile_model else forward

    def step():
        optimizer.zero_grad()
        loss = forward()
        loss.backward()
        optimizer.step()
        return loss

    return step, [step().item() for _ in range(CHECKED_STEPS)]


def jax_step(jax, name):
    jnp, tree = jax.numpy, jax.tree.map
    layers, x, y = tree(jnp.asarray, training_data(name))

    def loss_of(layers, x, y):
        for weight, bias in layers[:-1]:
            x = jax.nn.relu(x @ weight.T + bias)
        logits = x @ layers[-1][0].T + layers[-1][1]
        return -jnp.take_along_axis(jax.nn.log_softmax(logits), y[:, None], 1).mean()

    def update(state, x, y):
        layers, m, v, t = state
        loss, grads = jax.value_and_grad(loss_of)(layers, x, y)
        m = tree(lambda m, g: 0.9 * m + 0.1 * g, m, grads)
        v = tree(lambda v, g: 0.999 * v + 0.001 * g * g, v, grads)

        def moved(p, m, v):
            direction = m / (1 - 0.9**t) / (jnp.sqrt(v / (1 - 0.999**t)) + 1e-8)
            return p - 1e-3 * (direction + 0.01 * p)

        return (tree(moved, layers, m, v), m, v, t + 1), loss

    update = jax.jit(update, donate_argnums=0)
    state = layers, tree(jnp.zeros_like, layers), tree(jnp.zeros_like, layers), jnp.float32(1)

    def step():
        nonlocal state
        state, loss = update(state, x, y)
        return loss.block_until_ready()

    return step, [float(step()) for _ in range(CHECKED_STEPS)]


def step(lib, peer, name):
    if peer == "jax.jit":
        return jax_step(lib, name)
    options = {} if peer == "minitensor" else {"fused": True}
    return eager_step(lib, name, compile_model=peer == "torch.compile", **options)


def add(lib, peer, size, recording):
    x, y = (lib.asarray(np.arange(size, dtype=np.float32) + i) for i in range(2))
    if recording:
        x.requires_grad_()
    return lambda: x + y, (x + y).tolist()


def matmul(lib, peer, size):
    rng = np.random.default_rng(0)
    a, b = (lib.asarray(rng.random((size, size), np.float32), copy=True) for _ in range(2))
    return lambda: a @ b, (a @ b)[-1].tolist()
