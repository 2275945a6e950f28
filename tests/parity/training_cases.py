"""Small PyTorch programs. Run as a script with a folder, it leaves each one's result there."""

import collections
import io
import pickle
import sys
import traceback
import warnings
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F
from torch import nn
from torch.nn.modules.utils import _pair
from torch.optim import lr_scheduler
from torch.utils.checkpoint import checkpoint_sequential
from torch.utils.data import DataLoader, TensorDataset

CASES = {}


def case(f):
    CASES[f.__name__] = f
    return f


def values(*shape):
    return torch.from_numpy(np.sin(1.7 * np.arange(np.prod(shape)) + 1).astype("f4").reshape(shape))


def filled(model):
    for parameter in model.parameters():
        parameter.data.copy_(values(*parameter.shape) / 2)
    return model


def plain(x):
    if isinstance(x, torch.Tensor):
        return x.detach().numpy()
    if isinstance(x, dict):
        return {key: plain(value) for key, value in x.items()}
    return [plain(item) for item in x] if isinstance(x, list | tuple) else x


def trained(make, schedule=None):
    p = nn.Parameter(values(4))
    optimizer = make([p])
    steps = schedule and schedule(optimizer)
    for _ in range(4):
        optimizer.zero_grad()
        (p * p).sum().backward()
        optimizer.step()
        if steps:
            steps.step()
    return p


@case
def axes_of_layers():
    x = values(2, 3, 4)
    layers = [nn.Softmax(), nn.LogSoftmax(dim=2), nn.Flatten(start_dim=0), nn.GLU(dim=-1)]
    layers += [nn.Unflatten(dim=2, unflattened_size=(2, 2)), nn.Dropout2d(0.0)]
    functions = F.softmax(x[0]), F.normalize(x, dim=2), F.cosine_similarity(x, x + 1, dim=0)
    return [layer(x) for layer in layers], functions, layers[2].start_dim, _pair(3)


@case
def old_arguments_of_losses():
    x, labels = values(3, 4), torch.tensor([0, 3, 1])
    return [
        F.nll_loss(x, labels, size_average=False),
        F.cross_entropy(x, labels, None, None, 3),
        nn.CrossEntropyLoss(reduce=False)(x, labels),
        nn.MSELoss(False)(x, x[0]),
        F.smooth_l1_loss(x[0, :1], x[1, 1]),
    ]


@case
def members_of_a_module():
    model = nn.Sequential(collections.OrderedDict(a=nn.Linear(2, 2), b=nn.BatchNorm1d(2)))
    model._modules["c"] = nn.ReLU()
    model.a.scale = nn.Buffer(torch.ones(1), persistent=False)
    model.a.points = torch.ones(2, requires_grad=True)
    doubled = filled(model).a.weight * 2
    model.a._parameters["weight"] = doubled
    return [
        list(model._modules),
        list(model.b._buffers),
        list(model.a._buffers),
        list(model.state_dict()),
        model.a(values(2)),
        len(model),
        [type(x).__name__ for x in nn.ParameterList([torch.ones(1), nn.ParameterList()])],
        str(nn.Linear(2, 2).to(torch.zeros(1).double(), non_blocking=True).weight.dtype),
        str(nn.Linear(2, 2).to(float).weight.dtype),
    ]


@case
def order_of_a_parameter_dict():
    members = {name: nn.Parameter(values(1)) for name in "bca"}
    forms = members, collections.OrderedDict(members), members.items()
    return [list(nn.ParameterDict(given).state_dict()) for given in forms]


@case
def gaps_and_hooks():
    layers = nn.ModuleList([nn.Embedding(2, 2, sparse=True), None, nn.ReLU()])
    layers[2].register_forward_hook(lambda *args: values(1))
    layers[2]._forward_hooks.clear()
    loaded = layers._apply(lambda x: x.double()).load_state_dict(layers.state_dict())
    kinds = [type(layer).__name__ for layer in layers]
    return kinds, layers[2](values(2)), repr(loaded), str(layers[0].weight.dtype)


@case
def overridden_loading():
    class Renamed(nn.Linear):
        count = 1

        def get_extra_state(self):
            return self.count

        def set_extra_state(self, state):
            self.count = state

        def _load_from_state_dict(self, state, prefix, *rest):
            state[prefix + "weight"] = state.pop(prefix + "old")
            super()._load_from_state_dict(state, prefix, *rest)

    model = nn.Sequential(Renamed(2, 1, bias=False))
    model.load_state_dict({"0.old": values(1, 2), "0._extra_state": 7})
    return dict(model.state_dict())


@case
def lazy_layers():
    model, twin = [
        nn.Sequential(nn.LazyConv2d(2, 3), nn.LazyBatchNorm2d(), nn.Flatten(), nn.LazyLinear(3))
        for _ in range(2)
    ]
    optimizer = torch.optim.SGD(model.parameters(), 0.1)
    model(x := values(2, 3, 4, 4))
    filled(model)(x).square().sum().backward()
    optimizer.step()
    twin.load_state_dict(model.state_dict())
    return model[3].weight, twin(x), [type(layer).__name__ for layer in model]


@case
def attention_as_a_function():
    x, w, out = values(3, 2, 4), values(12, 4), values(4, 4)
    return F.multi_head_attention_forward(x, x, x, 4, 2, w, None, None, None, False, 0, out, None)


@case
def optimizers():
    optim = torch.optim
    return [
        trained(lambda p: optim.ASGD(p, 0.1, t0=1, foreach=False)),
        trained(lambda p: optim.Adamax(p, 0.1, eps=0.5)),
        trained(
            lambda p: optim.SGD(p, 0.1, 0.5, nesterov=1), lambda o: lr_scheduler.StepLR(o, 2.0)
        ),
        trained(lambda p: optim.AdamW(p, 0.1, fused=False)),
        trained(lambda p: optim.Adam(p, 0.1, weight_decay=0.3, decoupled_weight_decay=True)),
    ]


@case
def decoupled_decay_is_saved():
    optimizer = torch.optim.Adam([nn.Parameter(values(2))], decoupled_weight_decay=True)
    optimizer.load_state_dict(optimizer.state_dict())
    optimizer.step()
    return optimizer.state_dict()["param_groups"][0]["decoupled_weight_decay"]


@case
def keys_of_a_group():
    def make():
        return torch.optim.SGD([{"params": [nn.Parameter(values(2))], "name": "head"}], 0.1)

    first, second = make(), make()
    first.param_groups[0]["name"] = "tail"
    lr_scheduler.StepLR(first, 1)
    first.step()
    second.load_state_dict(first.state_dict())
    return [second.param_groups[0][key] for key in ("name", "lr", "initial_lr")]


@case
def state_given_anew():
    p = nn.Parameter(values(2))
    optimizer = torch.optim.Adam([p], 0.1)
    for scale in (1.0, -3.0):
        optimizer.state = collections.defaultdict(dict)
        p.grad = scale * torch.ones(2)
        optimizer.step()
    return p.detach()


@case
def an_optimizer_of_ones_own():
    class Signs(torch.optim.Optimizer):
        def __init__(self, params):
            super().__init__(params, {"lr": 0.1})

        def step(self):
            for group in self.param_groups:
                for p in group["params"]:
                    total = self.state[p].setdefault("total", torch.zeros_like(p))
                    p.data.add_(total.add_(p.grad).sign(), alpha=-group["lr"])

    return trained(Signs, lambda o: lr_scheduler.ExponentialLR(o, 0.5))


@case
def schedules_told_their_epoch():
    optimizer = torch.optim.SGD([nn.Parameter(values(2))], 1.0)
    schedule = lr_scheduler.StepLR(optimizer, 2, 0.5)
    rates = [schedule.step(epoch) or optimizer.param_groups[0]["lr"] for epoch in (0, 5, 2)]
    return rates, lr_scheduler.LambdaLR(optimizer, lambda n: 1 / n, last_epoch=3).get_last_lr()


@case
def warm_ups_told_their_epoch():
    rates = []
    for kind in (lr_scheduler.LinearLR, lr_scheduler.ConstantLR):
        schedule = kind(torch.optim.SGD([nn.Parameter(values(2))], 1.0), 0.5, total_iters=4)
        rates += [schedule.step(epoch) or schedule.get_last_lr() for epoch in (3, 1, None, 6)]
    return rates


@case
def schedules_resumed_by_their_epoch():
    rates = []
    for name, option in (
        ("Step", 2),
        ("MultiStep", [4]),
        ("Exponential", 0.5),
        ("CosineAnnealing", 9),
    ):
        optimizer = torch.optim.SGD([{"params": nn.Parameter(values(2)), "initial_lr": 1.0}], 0.5)
        schedule = getattr(lr_scheduler, f"{name}LR")(optimizer, option, last_epoch=3)
        for _ in range(3):
            rates += schedule.get_last_lr()
            schedule.step()
    return rates


@case
def batches():
    samples = [(np.full(2, n), n / 3, "abc"[n], {"n": n}) for n in range(3)]
    batch = next(iter(DataLoader(samples, 2, False, None, None, 0, pin_memory=False)))
    gathered = next(iter(DataLoader(TensorDataset(values(3, 2)), 2)))
    single = next(iter(DataLoader(samples, None)))
    assert len(iter(DataLoader(samples, 2))) == 2
    return batch, gathered, single, [type(x).__name__ for x in (batch, batch[2], gathered)]


@case
def gradients():
    x = torch.autograd.Variable(values(3), requires_grad=True)
    model = filled(nn.Sequential(nn.Linear(3, 3), nn.Tanh(), nn.Linear(3, 3), nn.Tanh()))
    y = checkpoint_sequential(model, 2, x, use_reentrant=False).sum()
    functional = torch.autograd.functional
    return [
        torch.autograd.grad(y, x, only_inputs=True),
        isinstance(y, torch.autograd.Variable),
        functional.vjp(torch.sin, x, values(3)),
        functional.hvp(lambda v: (v**3).sum(), x, values(3)),
    ]


@case
def function_transforms():
    x, func, model = values(3), torch.func, filled(nn.Linear(3, 2))
    weights = dict(model.named_parameters())
    return [
        func.grad(lambda v: (v.square().sum(), v * 2), has_aux=True)(x),
        func.hessian(lambda v: (v**3).sum() * v[0])(x),
        func.jacrev(lambda w: func.functional_call(model, w, x))(weights),
        func.jacrev(lambda a, b: a * b * b, argnums=-1)(x, x + 1),
        torch.vmap(torch.dot, in_dims=(0, None))(values(2, 3), x),
    ]


@case
def settings():
    torch.backends.cudnn.benchmark = True
    with torch.autocast("cpu"):
        dtype = str((values(2, 2) @ values(2, 2)).dtype)
    scaler = torch.cuda.amp.GradScaler(enabled=False)
    with torch.profiler.profile() as record, torch.autograd.detect_anomaly():
        values(2).sin()
    assert "sin" in record.key_averages().table(sort_by="cpu_time_total")
    return torch.backends.cudnn.benchmark, dtype, scaler.get_scale(), torch.jit.is_scripting()


@case
def saving_to_an_open_file():
    saved = [nn.Parameter(values(2, 3).t()), torch.arange(3), values(2).shape, torch.float16]
    results = []
    for weights_only in (True, False):
        torch.save(saved, file := io.BytesIO())
        file.seek(0)
        loaded = torch.load(file, lambda storage, _: storage, weights_only=weights_only)
        results += [loaded[:3], type(loaded[0]).__name__, loaded[0].requires_grad, str(loaded[3])]
    return results


def whole_models():
    """Models to pickle, each with an input."""
    images = [nn.Conv2d(2, 2, 3, padding=1, padding_mode="reflect"), nn.BatchNorm2d(2), nn.ReLU()]
    images += [nn.MaxPool2d(2), nn.ConvTranspose2d(2, 2, 2), nn.Upsample(scale_factor=2)]
    images += [nn.AvgPool2d(2), nn.AdaptiveAvgPool2d(2), nn.Flatten(), nn.Dropout()]
    images += [nn.Linear(8, 3, bias=False), nn.LayerNorm(3), nn.GELU(), nn.Softmax(1)]
    layer = nn.TransformerEncoderLayer(4, 2, 8)
    return [
        (nn.Sequential(*images), values(2, 2, 4, 4)),
        (
            nn.Sequential(nn.Embedding(5, 4), nn.TransformerEncoder(layer, 1)),
            torch.tensor([[1, 4]]),
        ),
        (nn.LSTM(4, 3, bidirectional=True), values(3, 2, 4)),
    ]


def save_whole(path):
    models = [(filled(model).eval(), x) for model, x in whole_models()]
    torch.save(models, path)
    return plain([model(x) for model, x in models])


def run_whole(path):
    return plain([model(x) for model, x in torch.load(path, weights_only=False)])


def attempt(f, *args):
    try:
        with warnings.catch_warnings(action="ignore"):
            return plain(f(*args))
    except Exception:
        return RuntimeError(traceback.format_exc())


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    results = {name: attempt(f) for name, f in CASES.items()}
    results["saved"] = attempt(save_whole, folder / "ours.pt")
    results["reloaded"] = attempt(run_whole, folder / "ours.pt")
    results["loaded"] = attempt(run_whole, folder / "theirs.pt")
    torch.save({"model": filled(nn.Linear(2, 3)).bfloat16().state_dict()}, folder / "weights.pt")
    (folder / "results").write_bytes(pickle.dumps(results))
