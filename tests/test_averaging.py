import math
import pickle

import pytest

import minitensor as mt
from minitensor import nn
from minitensor.optim import swa_utils


def show(update, model, values):
    for value in values:
        nn.init.constant_(model.weight, value)
        update(model)


def halve_in_place(averages, present, count):
    for average, x in zip(averages, present, strict=True):
        average.copy_((average + x) / 2)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, 5),
        ({"avg_fn": swa_utils.get_swa_avg_fn()}, 5),
        ({"multi_avg_fn": swa_utils.get_ema_multi_avg_fn(0.5)}, 6.25),
        ({"multi_avg_fn": halve_in_place}, 6.25),
        ({"avg_fn": lambda old, new, count: old + new / int(count)}, 10.5),
    ],
)
def test_averages(options, expected):
    model = nn.Linear(1, 1, bias=False)
    nn.init.constant_(model.weight, math.nan)  # what the copy starts with does not matter
    averaged = swa_utils.AveragedModel(model, **options)
    show(
        averaged.update_parameters,
        model,
        [1.0, 4.0, 10.0] if expected != 10.5 else [1.0, 4.0, 11.0],
    )
    assert (averaged(mt.ones(1)).item(), averaged.n_averaged.item()) == (expected, 3)


def test_an_update_compiles_and_resumes():
    model, rule = nn.Linear(1, 1), swa_utils.get_ema_avg_fn(0.5)
    first, second = (swa_utils.AveragedModel(model, avg_fn=rule) for _ in range(2))
    show(mt.compile(first.update_parameters, strict=True), model, [16.0, 0.0, 0.0, 4.0])
    second.load_state_dict(first.state_dict())
    for averaged in (second, pickle.loads(pickle.dumps(first))):
        show(averaged.update_parameters, model, [0.0])
        assert averaged.module.weight.item() == 2


def test_small_shares_add_up_in_half_precision():
    model = nn.Linear(1, 1, dtype="bfloat16")
    averaged = swa_utils.AveragedModel(model, avg_fn=swa_utils.get_ema_avg_fn(0.999))
    show(averaged.update_parameters, model, [1.0] + [2.0] * 200)
    assert averaged.module.weight.item() == pytest.approx(2 - 0.999**200, abs=2**-7)


@pytest.mark.parametrize("use_buffers", [False, True])
def test_counters_and_masks_stay_whole(use_buffers):
    model = nn.BatchNorm1d(1, momentum=1.0)
    model.register_buffer("mask", mt.tensor(-math.inf))
    averaged = swa_utils.AveragedModel(model, use_buffers=use_buffers)
    for level in (2.0, 4.0):
        model(mt.full((2, 1), level))
        averaged.update_parameters(model)
    copy = averaged.module
    assert copy.running_mean.item() == (3 if use_buffers else 4)
    assert (copy.num_batches_tracked.item(), copy.mask.item()) == (2, -math.inf)


def test_another_model_is_refused():
    averaged = swa_utils.AveragedModel(nn.Linear(1, 2))
    with pytest.raises(mt.ShapeError, match=r"\(1, 1\)"):
        averaged.update_parameters(nn.Linear(1, 1))
    assert averaged.n_averaged.item() == 0


@pytest.mark.parametrize("loader", [[], [mt.ones(2, 1), mt.ones(2, 5)]])
def test_a_failed_pass_leaves_batch_norms_as_they_were(loader):
    model = nn.Sequential(norm := nn.BatchNorm1d(1), nn.Dropout().eval())
    swa_utils.update_bn([[mt.tensor([[1.0], [3.0]])], [mt.tensor([[5.0], [7.0]])]], model)
    with pytest.raises(ValueError, match=r"no batches|shape"):
        swa_utils.update_bn(loader, model)
    assert (norm.running_mean.item(), norm.running_var.item(), norm.momentum) == (4, 2, 0.1)
    assert [module.training for module in model] == [True, False]
