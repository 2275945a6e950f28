"""A run that is stopped, saved, and loaded in a new process ends with the same bits."""

import functools
from pathlib import Path

from support import output_of, python
from test_optim import OPTIMIZERS

import minitensor as mt
from minitensor import nn, optim

MAKERS = {
    **OPTIMIZERS,
    "LBFGS": functools.partial(optim.LBFGS, max_iter=3, history_size=4),
    "LBFGS-search": functools.partial(optim.LBFGS, max_iter=3, line_search_fn="strong_wolfe"),
}
RUNS = [(name, dtype) for name in MAKERS for dtype in ("float32", "bfloat16", "complex128")]


def train(name, dtype, steps, saved=None):
    """Train on random batches, with a schedule and clipping; return all there is to save."""
    model = nn.Linear(3, 2, dtype=dtype)
    optimizer = MAKERS[name](model.parameters())
    cycles = bool(optimizer.defaults.get("betas") or optimizer.defaults.get("momentum"))
    schedule = optim.lr_scheduler.OneCycleLR(optimizer, 0.05, 12, cycle_momentum=cycles)
    parts = {"model": model, "optimizer": optimizer, "schedule": schedule}
    if saved:
        for key, part in parts.items():
            part.load_state_dict(saved[key])
        mt.set_rng_state(saved["random"])

    def closure(x):
        optimizer.zero_grad()
        loss = (abs(model(x) - x[:, :2]) ** 2).mean()
        loss.backward()
        nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        return loss

    for _ in range(steps):
        optimizer.step(functools.partial(closure, mt.randn(8, 3, dtype=dtype)))
        schedule.step()
    return {"random": mt.get_rng_state(), **{key: part.state_dict() for key, part in parts.items()}}


def finish(folder):
    for name, dtype in RUNS:
        path = Path(folder, f"{name}-{dtype}")
        mt.save(train(name, dtype, 7, mt.load(path)), path)


def weights(run):
    assert all(x.isfinite().all() for x in run["model"].values())
    return [x.numpy().tobytes() for x in run["model"].values()]


def test_every_optimizer_resumes_exactly(tmp_path):
    expected = {}
    for name, dtype in RUNS:
        mt.manual_seed(1)
        expected[name, dtype] = weights(train(name, dtype, 12))
        mt.manual_seed(1)
        stopped = train(name, dtype, 5)
        assert weights(stopped) != expected[name, dtype]
        mt.save(stopped, tmp_path / f"{name}-{dtype}")
    code = f"""
        import sys
        sys.path.insert(0, {str(Path(__file__).parent)!r})
        import test_resume
        test_resume.finish({str(tmp_path)!r})
    """
    output_of(python(code))
    assert {run: weights(mt.load(tmp_path / "-".join(run))) for run in RUNS} == expected
