"""Time what reinforcement learning does at every step, beside PyTorch, with the checks on.

That is to make a distribution, draw from it, and take the draw's log-probability and the entropy.
"""

import functools
import statistics
import timeit

import numpy as np
import torch

import minitensor as mt

POLICIES = {
    "Categorical": lambda d, x: d.Categorical(logits=x),
    "Normal": lambda d, x: d.Normal(x, x.exp()),
    "Bernoulli": lambda d, x: d.Bernoulli(logits=x),
    "Beta": lambda d, x: d.Beta(x.exp(), 2.0),
}
CALLS, TURNS = 50, 7


def act(lib, make, x):
    policy = make(lib.distributions, x)
    return policy.log_prob(policy.sample()), policy.entropy()


def main():
    print(f"{'':12}{'batch':>6}{'ours, µs':>10}{'PyTorch':>10}{'ratio':>7}")
    for name, make in POLICIES.items():
        for batch in (1, 64):
            x = np.random.default_rng(0).standard_normal((batch, 6), np.float32)
            steps = [functools.partial(act, lib, make, lib.tensor(x)) for lib in (mt, torch)]
            turns = [[timeit.timeit(step, number=CALLS) for step in steps] for _ in range(TURNS)]
            ours, theirs = (1e6 * statistics.median(x) / CALLS for x in zip(*turns, strict=True))
            print(f"{name:12}{batch:6}{ours:10.0f}{theirs:10.0f}{ours / theirs:7.2f}")


if __name__ == "__main__":
    main()
