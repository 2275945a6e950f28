"""A beginner's mistakes get advice, and following the advice works."""

import copy
import inspect
import math
import pickle
import re
from typing import Annotated, Generic, TypeVar

import numpy as np
import pytest

import minitensor as mt
from minitensor import extend, nn, optim
from minitensor.nn import functional as F


def advised(error, advice):
    """Expects an error whose message, or a note on it, has this text."""
    return pytest.raises(error, match=re.escape(advice))


class Foreign:
    """Another library's tensor."""

    def __init__(self, array):
        self.array = array

    def detach(self):
        return self

    def __array__(self, dtype=None, copy=None):
        return self.array

    def __dlpack__(self, **options):
        return self.array.__dlpack__(**options)


Foreign.__module__, Foreign.__name__ = "torch", "Tensor"


# Layers


@pytest.mark.parametrize(
    ("layer", "count", "advice"),
    [
        (nn.ReLU, 1, "ReLU()(input)"),
        (nn.Sigmoid, 1, "Sigmoid()(input)"),
        (nn.Softmax, 1, "Softmax()(input)"),
        (nn.Dropout, 1, "Dropout()(input)"),
        (nn.Flatten, 1, "Flatten()(input)"),
        (nn.MSELoss, 2, "MSELoss()(input, target)"),
        (nn.HuberLoss, 2, "HuberLoss()(input, target)"),
        (nn.BCEWithLogitsLoss, 2, "BCEWithLogitsLoss()(input, target)"),
        (nn.CrossEntropyLoss, 2, "CrossEntropyLoss()(input, target)"),
        (nn.Linear, 1, "Linear(in_features, out_features)(input)"),
        (nn.MaxPool1d, 1, "MaxPool1d(kernel_size)(input)"),
    ],
)
def test_a_layer_that_is_given_its_input_as_it_is_made(layer, count, advice):
    x = mt.rand(2, 2)
    with advised(TypeError, advice):
        layer(*[x] * count)
    names = {"input": x, "target": x, "in_features": 2, "out_features": 2, "kernel_size": 2}
    assert isinstance(eval(f"nn.{advice}", {"nn": nn, **names}), mt.Tensor)


def test_every_layer_without_a_tensor_among_its_options_refuses_one():
    classes = [getattr(nn, name) for name in nn.__all__]
    layers = [x for x in classes if inspect.isclass(x) and issubclass(x, nn.Module)]
    accepting = set()
    for layer in layers:
        try:
            layer(mt.rand(2, 2))
            accepting.add(layer.__name__)
        except (TypeError, ValueError):
            pass
    # Each takes weights first; Identity ignores its arguments, as PyTorch's does.
    assert {name for name in accepting if not name.endswith("Loss")} <= {"Identity"}
    assert len(layers) > 100


def test_tensors_that_are_options():
    assert nn.Linear(mt.tensor([0, 2]).max() + 1, 2).weight.shape == (2, 3)
    assert nn.CrossEntropyLoss(mt.ones(3)).weight.shape == (3,)
    assert nn.LeakyReLU(mt.tensor(0.5)).negative_slope.item() == 0.5
    with advised(TypeError, "Make the layer first"):
        nn.ReLU(mt.tensor(-1.0))
    with advised(TypeError, "takes no arguments"):
        nn.Tanh(inplace=True)


def test_a_model_of_ones_own():
    class Mixin:
        def __init__(self, weights):
            self.weights = weights

    class Net(nn.Module):
        def forward(self, images):
            return images

    class Mixed(Generic[TypeVar("T")], Net, Mixin): ...

    with advised(TypeError, "Net()(images)"):
        Net(mt.ones(2))
    assert Mixed[int](mt.ones(2)).weights.shape == (2,)


def test_a_forward_with_no_return():
    class Net(nn.Module):
        def forward(self, x):
            x = x * 2

    class Logger(nn.Module):
        def forward(self, x) -> None:
            self.last = x

    class Optional(nn.Module):
        def forward(self, x):
            return x if x.ndim else None

    with pytest.warns(UserWarning, match="Net.forward returns nothing") as caught:
        out = Net()(mt.ones(2))
    assert caught[0].filename == __file__
    assert Logger()(mt.ones(())) is None
    assert Optional()(mt.ones(())) is None
    for use in (lambda: F.mse_loss(out, mt.ones(2)), lambda: out - mt.ones(2)):
        with advised(mt.DTypeError, "forward may lack its `return`"):
            use()


def test_freezing_a_module_by_assignment():
    class Flagged(nn.Linear):
        def __init__(self):
            super().__init__(1, 1)
            self.requires_grad = False

    layer = nn.Linear(1, 1)
    with pytest.warns(UserWarning, match=re.escape("call its requires_grad_(False)")) as caught:
        layer.requires_grad = False
    assert caught[0].filename == __file__
    assert not layer.requires_grad_(False).weight.requires_grad
    flagged = Flagged()  # the flag is its own, so neither of these warns
    flagged.requires_grad = False


def test_a_comma_after_a_layer():
    model = nn.Module()
    model.layer = (nn.Linear(1, 1),)
    with pytest.warns(UserWarning, match="take away the comma"):
        model.eval()


@pytest.mark.parametrize(
    "make",
    [
        lambda n: nn.Linear(n, 1),
        lambda n: nn.Embedding(3, n),
        lambda n: nn.Conv2d(1, n, 1),
        lambda n: nn.BatchNorm1d(n),
        lambda n: nn.GRUCell(n, 1),
    ],
)
def test_a_size_from_a_division(make):
    with advised(TypeError, "divide with //"):
        make(8 / 2)
    assert 4 in next(make(8 // 2).parameters()).shape


def test_what_is_not_a_layer():
    layers = [nn.ReLU()]
    for given, advice in [(layers, "Sequential(*layers)"), (F.relu, "such as nn.ReLU()")]:
        with advised(TypeError, advice):
            nn.Sequential(given)
    assert nn.Sequential(*layers)(mt.tensor(-1.0)).item() == 0


@pytest.mark.parametrize("recurrent", [nn.LSTM, nn.GRU])
def test_a_recurrent_layer_in_a_sequential(recurrent):
    model, x = nn.Sequential(nn.Tanh(), recurrent(2, 3), nn.Linear(3, 1)), mt.ones(4, 2)
    with advised(mt.DTypeError, f"all that {recurrent.__name__} returns, which is a tuple, to Lin"):
        model(x)
    output, _ = model[1](x)
    assert model[2](output).shape == (4, 1)


@pytest.mark.parametrize(
    ("given", "advice", "follow"),
    [
        ([1.0], "got list; convert it with mt.tensor", mt.tensor),
        (Foreign(np.ones(1)), "torch.Tensor; convert it with mt.tensor(x.detach())", mt.tensor),
        (mt.ones(1).sum, "call it", lambda method: method()),
        ((mt.ones(1), None), "unpack several results", lambda pair: pair[0]),
        (mt.data.DataLoader([1.0]), "DataLoader; loop over it", lambda loader: next(iter(loader))),
        ({"x": mt.ones(1)}, "pass one of its values", lambda batch: batch["x"]),
    ],
)
def test_what_is_not_a_tensor(given, advice, follow):
    for use in (mt.sum, mt.exp, nn.Parameter):
        with advised(TypeError, advice):
            use(given)
        assert use(follow(given)).item() >= 1


# Gradients


def test_the_grad_of_a_weight_that_was_replaced():
    w = mt.tensor(3.0, requires_grad=True)
    (w * w).backward()
    replaced = w - 0.25 * w.grad
    (replaced * replaced).backward()
    with pytest.warns(UserWarning, match="result of subtract.*w -= lr") as caught:
        assert replaced.grad is None
    assert caught[0].filename == __file__
    with mt.no_grad():
        cut = w - 0.25 * w.grad
    with advised(mt.AutogradError, "write `w -= step`"):
        (cut * cut).backward()

    w = replaced.detach().requires_grad_()
    for expected in (3.0, 1.5):
        w.grad = None
        (w * w).backward()
        assert w.grad.item() == expected
        with mt.no_grad():
            w -= 0.25 * w.grad
    result = w * 2
    result.retain_grad()
    assert result.grad is None
    result.backward()
    assert result.grad.item() == 1


def test_a_list_of_losses():
    w = mt.tensor(3.0, requires_grad=True)
    losses = [w * 2, w * 4]
    with advised(mt.DTypeError, "keep their history with mt.stack"):
        mt.mean(losses)
    with advised(mt.AutogradError, "mt.tensor(tensors), for which write mt.stack"):
        mt.tensor(losses).mean().backward()
    with advised(mt.DTypeError, "join what it gives with mt.stack(list(...))"):
        mt.mean(x for x in losses)
    mt.mean(mt.stack(losses)).backward()
    assert w.grad.item() == 3


@pytest.mark.parametrize(
    "use",
    [
        mt.grad,
        mt.value_and_grad,
        mt.vjp,
        mt.autograd.jacobian,
        mt.autograd.hessian,
        mt.autograd.checkpoint,
        mt.autograd.gradcheck,
        mt.autograd.gradgradcheck,
        lambda f, x: mt.jvp(f, (x,), (x,)),
    ],
)
def test_a_result_in_place_of_its_function(use):
    x = mt.ones(2, dtype=mt.float64, requires_grad=True)
    with advised(TypeError, "expected a function, got Tensor; pass the function itself"):
        use(x.sum(), x)


@pytest.mark.parametrize("leave", [mt.Tensor.item, mt.Tensor.numpy])
def test_a_function_whose_result_is_no_tensor(leave):
    x = mt.ones((), dtype=mt.float64, requires_grad=True)
    with advised(mt.AutogradError, "has no history; return the tensor itself"):
        mt.grad(lambda x: leave(x * x))(x)
    for check in (mt.autograd.gradcheck, mt.autograd.gradgradcheck):
        with advised(TypeError, "return its result without item() or numpy()"):
            check(lambda x: leave(x * x), x)


def test_gradcheck_looks_inside_dicts_and_nested_results():
    x = mt.ones(2, dtype=mt.float64, requires_grad=True)
    for nest in (lambda y: {"y": y}, lambda y: (x, (y,))):
        assert mt.autograd.gradcheck(lambda x, nest=nest: nest(x * x), x)
        with advised(mt.AutogradError, "the gradient is 1 but finite differences give 2"):
            mt.autograd.gradcheck(lambda x, nest=nest: nest(x * x.detach()), x)


def test_the_gradient_with_respect_to_a_module():
    model, x = nn.Linear(1, 1), mt.tensor([3.0])
    with advised(mt.DTypeError, "pass dict(model.named_parameters())"):
        mt.grad(lambda model: model(x).sum())(model)
    slope = mt.grad(lambda those: nn.functional_call(model, those, x).sum())
    assert slope(dict(model.named_parameters()))["weight"].item() == 3


def doubling(forward=lambda x: 2 * x, backward=lambda grad: 2 * grad):
    class Twice(mt.autograd.Function):
        @staticmethod
        def forward(ctx, x):
            return forward(x)

        @staticmethod
        def backward(ctx, grad):
            return backward(grad)

    return Twice


def test_a_function_that_is_called_like_a_layer():
    twice, x = doubling(), mt.ones(1)
    for call in (twice, twice()):
        with advised(TypeError, "called as Twice.apply(...)"):
            call(x)
    assert twice.apply(x).item() == twice().apply(x).item() == 2


@pytest.mark.parametrize(
    ("methods", "advice"),
    [
        ({"forward": lambda x: None}, "forward must return tensors, not NoneType; end it with"),
        ({"forward": lambda x: 2 * x.numpy()}, "not numpy.ndarray; wrap it in mt.asarray"),
        ({"backward": lambda g: 2 * g.numpy()}, "backward must return tensors, not numpy.ndarray"),
        ({"backward": lambda g: (g, g)}, "so 1 in all, but it returned 2"),
    ],
)
def test_what_the_methods_of_a_function_return(methods, advice):
    x = mt.ones(1, requires_grad=True)
    with advised(mt.AutogradError, advice):
        doubling(**methods).apply(x).backward()
    doubling(*[lambda x: mt.asarray(2 * x.numpy())] * 2).apply(x).backward()
    assert x.grad.item() == 2


def test_data():
    w = nn.Parameter(mt.ones(2))
    with advised(AttributeError, "`with mt.no_grad(): x -= y`"):
        w.data -= 1
    with advised(AttributeError, "`with mt.no_grad(): x.copy_(y)`"):
        w.data = mt.zeros(2)
    with mt.no_grad():
        w -= 1
    assert w.tolist() == [0, 0]


def test_a_complex_loss():
    z = mt.tensor([3 + 4j], requires_grad=True)
    for attempt in (lambda: z.mean().backward(), lambda: mt.grad(mt.mean)(z)):
        with advised(mt.AutogradError, "take its abs() or its .real") as caught:
            attempt()
        assert "sum()" not in str(caught.value)
    z.mean().abs().backward()
    assert z.grad.item() == pytest.approx(0.6 + 0.8j)
    assert mt.grad(lambda z: z.mean().real)(z).item() == 1


def test_a_function_with_no_backward():
    class Twice(mt.autograd.Function):
        @staticmethod
        def forward(ctx, x):
            return 2 * x

    with advised(NotImplementedError, "Twice has no gradient rule; give it a static method backw"):
        Twice.apply(mt.ones((), requires_grad=True)).backward()


# Tensors


@pytest.mark.parametrize("name", ["T", "mT"])
def test_the_transpose_of_a_vector(name):
    v = mt.arange(3)
    with advised(mt.ShapeError, "x.reshape(-1, 1) for a column"):
        getattr(v, name)
    assert getattr(v.reshape(-1, 1), name).shape == (1, 3)
    with advised(mt.ShapeError, "write x.mT"):
        mt.ones(2, 3, 4).T  # noqa: B018


@pytest.mark.parametrize("name", ["max", "min"])
@pytest.mark.parametrize("other", [mt.ones(2), mt.tensor([0]), mt.tensor(0.5), 0.5, np.ones(2)])
def test_the_larger_of_two(name, other):
    x = mt.tensor([-1, 2])
    with advised(TypeError, f"write mt.{name}imum(x, y)"):
        getattr(mt, name)(x, other)
    assert getattr(mt, f"{name}imum")(x, other).shape == (2,)
    assert getattr(mt, name)(x, mt.tensor(0)).ndim == 0


@pytest.mark.parametrize(
    ("typed", "meant"),
    [("float33", "float32"), ("long", "int64"), ("torch.float16", "float16"), ("Bool", "bool")],
)
def test_a_misspelled_dtype(typed, meant):
    for convert in (mt.ones(1).to, mt.ones(1).astype):
        with advised(mt.DTypeError, f"not a dtype; did you mean {meant!r}?"):
            convert(typed)
        assert convert(meant).dtype == meant


def test_a_caret_for_a_power():
    with advised(mt.DTypeError, "a power is x ** y"):
        mt.ones(2) ^ 2


def test_devices():
    with advised(mt.DeviceError, "'gpu' is not a device, such as 'cpu', 'cuda'"):
        mt.ones(1).to("gpu")
    assert mt.Device(mt.Device("cpu")) == "cpu"
    assert mt.Device(mt.Device("cuda:1")).index == 1


def test_a_parameter_keeps_attributes_of_the_users():
    p = nn.Parameter(mt.ones(2))
    p.no_decay, p.dim, p.owners = True, 1, [p]
    for same in (p, copy.deepcopy(p), pickle.loads(pickle.dumps(p))):
        assert (type(same), same.no_decay, same.dim) == (nn.Parameter, True, 1)
        assert same.owners[0] is same
    with advised(AttributeError, "x.requires_grad = True"):
        p.require_grad = False


def test_a_capsule():
    array = np.ones(2)
    with advised(AttributeError, "pass the array itself"):
        mt.from_dlpack(array.__dlpack__())
    assert mt.from_dlpack(array).tolist() == [1, 1]


# Data


def test_inputs_and_targets_that_are_not_paired():
    x, y = mt.ones(4, 2), mt.arange(4)
    with advised(TypeError, "pass TensorDataset(x, y)"):
        mt.data.DataLoader(x, y)
    with advised(mt.ShapeError, "pass TensorDataset(x, y)"):
        mt.data.DataLoader((x, y), batch_size=2)
    assert len(mt.data.DataLoader(mt.data.TensorDataset(x, y), batch_size=2)) == 2
    # These are samples, and can be loaded.
    assert [batch.shape for batch in mt.data.DataLoader((x, x), 2)] == [(2, 4, 2)]
    assert [batch.shape for batch in mt.data.DataLoader((x, y))] == [(1, 4, 2), (1, 4)]


def test_what_is_not_a_dataset_or_its_lengths():
    with advised(TypeError, "got the class TensorDataset; make an instance"):
        mt.data.DataLoader(mt.data.TensorDataset)
    with advised(TypeError, "such as [0.8, 0.2]"):
        mt.data.random_split(range(10), 0.8)


# Training


@pytest.mark.parametrize("retain", [False, True])
def test_a_state_that_is_carried_into_the_next_step(retain):
    layer = nn.Linear(1, 1)
    optimizer = optim.SGD(layer.parameters())
    state = layer(layer(mt.ones(1)))
    state.backward(retain_graph=retain)
    optimizer.step()
    with advised(mt.AutogradError, "detach() what is carried"):
        layer(state).backward()
    layer(state.detach()).backward()


def test_models_in_place_of_their_parameters():
    a, b = nn.Sequential(nn.Linear(1, 1)), nn.Linear(1, 1)
    for given in (a, [a, b], [a.parameters(), b.parameters()]):
        with advised(TypeError, "[*a.parameters(), *b.parameters()]"):
            optim.SGD(given)
    assert len(optim.SGD([*a.parameters(), *b.parameters()]).param_groups[0]["params"]) == 4


def test_a_seed_for_a_generator():
    with advised(mt.DeviceError, "Generator().manual_seed(7)"):
        mt.Generator(7)


def test_joining_numbers():
    losses = [mt.tensor(1.0), mt.tensor(2.0)]
    with advised(mt.ShapeError, "use mt.stack"):
        mt.concat(losses)
    assert mt.stack(losses).tolist() == [1, 2]


@pytest.mark.parametrize(
    ("logits", "labels", "advice", "follow"),
    [
        (
            (2, 3, 4),
            (2, 3),
            "logits.reshape(-1, 4)",
            lambda x, y: (x.reshape(-1, 4), y.reshape(-1)),
        ),
        ((2, 4), (2, 4), "argmax(1)", lambda x, y: (x, y.argmax(1))),
        ((2, 4), (2, 1), "squeeze(1)", lambda x, y: (x, y.squeeze(1))),
    ],
)
def test_labels_of_the_wrong_shape(logits, labels, advice, follow):
    x, y = mt.zeros(logits), mt.zeros(labels, dtype=mt.int64)
    with advised(mt.ShapeError, advice):
        F.cross_entropy(x, y)
    assert F.cross_entropy(*follow(x, y)).item() == pytest.approx(math.log(4))


@pytest.mark.usefixtures("python_kernels")
def test_a_batch_with_no_channel_axis():
    layer, x = nn.Conv1d(1, 2, 1), mt.ones(3, 4)
    with advised(mt.ShapeError, "pass x[:, None]"):
        layer(x)
    assert layer(x[:, None]).shape == (3, 2, 4)


# Files and states


def test_a_whole_checkpoint_for_one_of_its_parts():
    layer = nn.Linear(1, 1)
    checkpoint = {"net": nn.Linear(1, 1).state_dict(), "options": {"lr": 0.1}, "epoch": 3}
    with advised(mt.CheckpointError, "so pass checkpoint['net']") as caught:
        layer.load_state_dict(checkpoint)
    assert "checkpoint['options']" not in str(caught.value)
    layer.load_state_dict(checkpoint["net"])
    assert layer.bias.item() == checkpoint["net"]["bias"].item()


@pytest.mark.parametrize(("kind", "name"), [(Foreign, "torch.Tensor"), (np.array, "numpy.ndarray")])
def test_another_librarys_state(kind, name):
    layer = nn.Linear(1, 1)
    state = {"weight": kind(np.full((1, 1), 2.0)), "bias": kind(np.ones(1))}
    with advised(
        mt.CheckpointError, f"weight (like 1 more) is a {name}, not minitensor's"
    ) as caught:
        layer.load_state_dict(state)
    layer.load_state_dict(eval(str(caught.value).partition("with ")[2], {"mt": mt, "state": state}))
    assert layer(mt.ones(1)).item() == 3


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed, np.save])
@pytest.mark.filterwarnings("ignore::ResourceWarning")
def test_numpys_files(tmp_path, save):
    with open(path := tmp_path / "file", "wb") as file:
        save(file, np.arange(3))
    with pytest.raises(mt.CheckpointError, match="NumPy") as caught:
        mt.load(path)
    found = eval(
        str(caught.value).partition("read it with ")[2], {"mt": mt, "numpy": np, "path": path}
    )
    assert (found if save is np.save else found["arr_0"]).tolist() == [0, 1, 2]


# One's own ops. They run uncompiled here, which is quicker.


@pytest.mark.usefixtures("python_kernels")
def test_decorators_need_no_brackets():
    @extend.elementwise
    def twice(x):
        return 2.0 * x

    @extend.kernel
    def thrice(i: int, x: Annotated[extend.Input, "n"], out: Annotated[extend.Output, "n"]):
        out[i] = 3 * x[i]

    x = mt.ones(1, requires_grad=True)
    for op, maker, factor in [(twice, "elementwise", 2), (thrice, "kernel", 3)]:
        assert op(x).item() == factor
        with advised(mt.AutogradError, f"pass extend.{maker} gradient=lambda grad, out, x: ..."):
            op(x).backward()
        assert mt.autograd.grad(op(x).detach() * x, x)[0].item() == factor


def test_a_formula_with_a_default():
    @extend.elementwise(gradient=lambda grad, out, x, rate: (grad * out * rate, grad * out * x))
    def growth(x, rate=2.0):
        return math.exp(rate * x)

    x = mt.tensor(0.5, requires_grad=True)
    assert growth(x).item() == pytest.approx(math.e)
    assert growth(x, rate=4.0).item() == growth(x, 4.0).item() == pytest.approx(math.e**2)
    assert mt.grad(growth)(x).item() == pytest.approx(2 * math.e)
    with advised(TypeError, "growth(x, rate): too many"):
        growth(x, x, x)


def test_a_formula_or_a_rule_with_the_wrong_parameters():
    with advised(TypeError, "must take (grad, out, x, y)"):
        extend.elementwise(gradient=lambda grad, x, y: grad)(lambda x, y: x * y)
    for formula in (lambda x, *, rate=1.0: x, lambda *x: x[0], lambda: 1.0):
        with advised(TypeError, "one plain parameter for each operand"):
            extend.elementwise(formula)
