"""What surrounds the fused updates, and distributions, gives on the GPU what it does on the CPU."""

import math

import numpy as np
import pytest
from distribution_table import made

import minitensor as mt
from minitensor import nn, optim
from minitensor.machinery.cuda.runtime import driver_of

pytestmark = pytest.mark.filterwarnings("ignore:.*has no CUDA kernel")


def assert_same_on_both(run, tolerance=1e-5):
    results = []
    for device in ("cuda", "cpu"):
        mt.manual_seed(0)
        results.append(run(device))
        assert {x.device.type for x in results[-1]} == {device}
    for ours, reference in zip(*results, strict=True):
        np.testing.assert_allclose(ours.cpu().numpy(), reference.numpy(), tolerance, tolerance)


@pytest.mark.parametrize("make", [optim.Muon, optim.Adafactor])
def test_scaled_steps_and_their_average(make):
    def run(device):
        model = nn.Linear(3, 4, bias=False).to(device)
        optimizer, scaler = make(model.parameters(), lr=0.01), optim.GradScaler()
        averaged = optim.swa_utils.AveragedModel(model)
        for slope in (1, math.inf, 1):
            optimizer.zero_grad()
            scaler.scale((model.weight * mt.randn(4, 3, device=device)).sum() * slope).backward()
            scaler.step(optimizer)
            scaler.update()
            averaged.update_parameters(model)
        assert (scaler.get_scale(), optimizer.state[model.weight]["step"]) == (2**15, 2)
        return model.weight, averaged.module.weight

    assert_same_on_both(run, 2e-4)


def several(device):
    """Parameters with gradients: of several blocks, of no whole pack, 0-d, empty and strided."""
    params = [nn.Parameter(mt.randn(shape).to(device)) for shape in [(5000,), (3, 5), (), (0,)]]
    params.append(mt.randn(4, 3).to(device).T.requires_grad_())
    for p in params:
        p.grad = mt.randn(p.shape).to(device)
    return params


def in_groups(make, params):
    return make([{"params": params[::2]}, {"params": params[1::2], "lr": 0.01}], lr=0.1)


@pytest.mark.parametrize(("make", "launches"), [(optim.AdamW, 1), (optim.Lamb, 2)])
def test_one_launch_updates_the_parameters_of_all_groups(make, launches):
    def run(device):
        params = several(device)
        optimizer = in_groups(make, params)
        optimizer.step()
        ops = [step.op for step in mt.explain(optimizer.step).steps]
        assert sum(op.startswith("each(") for op in ops) == launches * (device == "cuda")
        return params

    assert_same_on_both(run)


@pytest.mark.parametrize(("make", "dtype"), [(optim.AdamW, "bfloat16"), (optim.SGD, "float16")])
def test_one_launch_updates_half_precision_parameters_with_their_masters(make, dtype):
    def run(device):
        params = [mt.randn(shape).astype(dtype).to(device) for shape in [(5001,), (3, 5), (4, 3)]]
        params = [p.requires_grad_() for p in (*params[:2], params[2].T)]
        for p in params:
            p.grad = mt.randn(p.shape).astype(dtype).to(device)
        optimizer = in_groups(make, params)
        optimizer.step()
        with mt.no_grad():
            params[0][:7] = 3  # which the master must take over
        launches = len(mt.explain(optimizer.step).steps)
        # The rest are for the transposed one, the two groups' rates, and the count of steps.
        assert device == "cpu" or launches == 1 + 4
        masters = [optimizer.state[p]["master"] for p in params]
        assert [p.tolist() for p in params] == [x.cpu().astype(dtype).tolist() for x in masters]
        return masters

    assert_same_on_both(run)


def test_parameters_may_be_unaligned_or_share_memory():
    def run(device):
        flats = [mt.arange(7.0).to(device) for _ in range(2)]
        for views in ([x[1:] for x in flats], [flats[0][1:], flats[0][:-1]]):
            params = [x.detach().requires_grad_() for x in views]
            for p in params:
                p.grad = mt.ones_like(p)
            optim.SGD(params, 0.5, weight_decay=0.25).step()
        return flats

    assert_same_on_both(run)


def test_clipping():
    def run(device):
        params = several(device)
        return nn.utils.clip_grad_norm_(params, 1.0), *[p.grad for p in params]

    assert_same_on_both(run)


class Updating(optim.Optimizer):
    def __init__(self, params, lr):
        super().__init__(params, {"lr": lr})

    def update(self, param, grad, state, group):
        param -= grad


class Stepping(Updating):
    @mt.no_grad()
    def step(self):
        for p in self.param_groups[0]["params"]:
            p.copy_(p - p.grad)


@pytest.mark.parametrize("make", [optim.AdamW, optim.Lamb, Updating, Stepping])
def test_after_a_bad_label_a_step_changes_no_parameter(make, monkeypatch):
    params = several("cuda")
    optimizer = in_groups(make, params)
    optimizer.step()  # with any trial of a kernel, which waits
    before = [p.tolist() for p in params]
    nn.functional.cross_entropy(params[1], mt.full(3, 7, device="cuda"))
    with monkeypatch.context() as patch:
        patch.setattr(driver_of(params[0].device), "download", lambda *_: pytest.fail("it waits"))
        optimizer.step()
    with pytest.raises(IndexError, match="label 7"):
        mt.cuda.synchronize()
    assert [p.tolist() for p in params] == before
    optimizer.step()
    assert params[0].tolist() != before[0]


@pytest.mark.parametrize("wrap", [lambda step: step, mt.compile], ids=["eager", "compiled"])
@pytest.mark.parametrize("scales", [False, True])
def test_steps_after_a_bad_label_are_not_counted(scales, wrap):
    """The CPU never takes them. The second parameter has a gradient only in some steps."""

    def run(device):
        params = [nn.Parameter(mt.randn(2, 3).to(device)) for _ in range(2)]
        optimizer, scaler = optim.Adam(params, 0.1), optim.GradScaler(enabled=scales)

        @wrap
        def step(labels, count=2):
            optimizer.zero_grad()
            scaler.scale(nn.functional.cross_entropy(sum(params[:count]), labels)).backward()
            scaler.step(optimizer)
            scaler.update()

        good, bad = (mt.tensor([0, label]).to(device) for label in (1, 7))
        for _ in range(2):
            step(good, 1), step(good), step(good), step(good)
            if device == "cuda":
                step(bad), step(good)
                if not scales:  # a scaler would wait here, as the parameters are others
                    step(good, 1)
                with pytest.raises(IndexError, match="label 7"):
                    mt.cuda.synchronize()
        assert [optimizer.state[p]["step"] for p in params] == [8, 6]
        return params

    assert_same_on_both(run)


def test_a_scaler_does_not_wait_and_a_skipped_step_is_not_counted(monkeypatch):
    def run(device):
        params = several(device)[:2]
        optimizer, scaler = in_groups(optim.AdamW, params), optim.GradScaler(growth_interval=2)
        with monkeypatch.context() as patch:
            for slope in (math.inf, 1, math.nan, 1, 1):
                scaler.scale(params[0])
                for p in params:
                    p.grad = mt.randn(p.shape).to(device) * slope * 1000
                scaler.step(optimizer)
                scaler.update()
                # From the second step on, since the first has any trial of a kernel.
                driver = driver_of(mt.Device("cuda"))
                patch.setattr(driver, "download", lambda *_: pytest.fail("it waits"))
        optimizer.step()  # which has to know the count
        assert (scaler.get_scale(), optimizer.state[params[1]]["step"]) == (2**15, 4)
        return params

    assert_same_on_both(run)


@pytest.mark.parametrize(
    "name", ["Normal", "Beta", "Categorical-logits", "Bernoulli", "MultivariateNormal"]
)
def test_distributions(name):
    def run(device):
        distribution, leaves = made(mt, name, dtype="float32", device=device)
        drawn = distribution.rsample() if distribution.has_rsample else distribution.sample()
        score = distribution.log_prob(drawn) + distribution.entropy()
        return drawn, score, *mt.autograd.grad(score.sum(), leaves)

    assert_same_on_both(run, 1e-4)


def test_a_bad_parameter_is_named_at_the_next_wait():
    mt.distributions.Normal(0.0, mt.tensor([1.0, -1.0], device="cuda"))
    with pytest.raises(ValueError, match=r"Normal: scale .* got -1"):
        mt.cuda.synchronize()
