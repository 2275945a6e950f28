"""Buffers, containers and hooks, and the mistakes in a model that would otherwise be silent."""

import copy
import pickle
import warnings

import pytest

import minitensor as mt
from minitensor import nn


class Counter(nn.Module):
    def __init__(self):
        self.register_buffer("total", mt.zeros(2))
        self.register_buffer("calls", mt.tensor(0))
        self.register_buffer("scratch", mt.ones(2), persistent=False)
        self.gain = nn.Parameter(mt.ones(2))

    def forward(self, x):
        self.calls += 1
        self.total = self.total + x
        return x * self.gain


def test_buffers_are_saved_and_loaded_but_not_learnt():
    model, fresh = Counter(), Counter()
    model(mt.ones(2))
    assert list(model.state_dict(prefix="a.")) == ["a.gain", "a.total", "a.calls"]
    assert [name for name, _ in model.named_buffers()] == ["total", "calls", "scratch"]
    assert len(list(model.parameters())) == 1
    assert model.state_dict(keep_vars=True)["gain"] is model.gain
    fresh.load_state_dict(model.state_dict())
    for twin in (fresh, copy.deepcopy(model), pickle.loads(pickle.dumps(model))):
        assert (twin.state_dict()["total"].tolist(), int(twin.calls)) == ([1, 1], 1)
    with pytest.raises(mt.CheckpointError, match="calls"):
        fresh.load_state_dict({"gain": mt.zeros(2), "total": mt.zeros(2)})
    assert fresh.total.tolist() == [1, 1]


def test_a_deleted_buffer_frees_its_name():
    model = Counter()
    del model.total
    model.total = mt.ones(1)
    assert list(model.state_dict()) == ["gain", "calls"]


def test_a_subclass_may_keep_its_own_hooks_under_the_obvious_name():
    model = nn.Identity()
    model._hooks = [model.register_forward_hook(lambda _, args, out: out + 1)]
    assert model(mt.tensor(1)).item() == 2


@pytest.mark.parametrize(
    ("method", "dtype"),
    [("double", "float64"), ("half", "float16"), ("bfloat16", "bfloat16"), ("float", "float32")],
)
def test_casting_reaches_float_buffers_and_keeps_their_ties(method, dtype):
    model, outside = nn.ModuleList([Counter(), Counter()]), mt.ones(2, dtype="float64")
    model[0].total = model[1].total = outside
    assert getattr(model, method)() is model
    assert [str(x.dtype) for x in model[0].buffers()] == [dtype, "int64", dtype]
    assert (model[0].total is model[1].total, outside.dtype) == (True, mt.float64)


def test_checkpoints_may_lack_the_count_of_batches_but_not_class_weights():
    model = nn.ModuleDict({"loss": nn.CrossEntropyLoss(mt.ones(2)), "norm": nn.BatchNorm1d(2)})
    state = model.state_dict()
    assert model.load_state_dict(state | {"loss.weight": mt.zeros(2)}) == ([], [])
    del state["norm.num_batches_tracked"]
    assert model.load_state_dict(state) == ([], [])
    del state["loss.weight"]
    with pytest.raises(mt.CheckpointError, match=r"missing \['loss.weight'\]"):
        model.load_state_dict(state)
    assert model["loss"].weight.tolist() == [0, 0]


@pytest.mark.parametrize("make", [nn.ModuleList, lambda layers: nn.Sequential(*layers)])
def test_lists_behave_as_lists(make):
    a, b, c, d = (nn.Linear(1, 1, bias=False) for _ in range(4))
    layers = make([a])
    layers.extend([b, c]).insert(1, d)
    assert (list(layers), list(layers[1:3]), layers[-1]) == ([a, d, b, c], [d, b], c)
    assert layers.pop(0) is a
    layers[0] = a
    del layers[1]
    layers += [d]
    assert list(layers.named_children()) == [("0", a), ("1", c), ("2", d)]
    with pytest.raises(TypeError, match="not a Module"):
        layers.extend([b, "c"])
    with pytest.raises(TypeError, match="not a Module"):
        layers.insert(0, None)
    assert list(layers) == [a, c, d]


def test_names_in_a_sequential_outlast_an_insertion():
    layers = nn.Sequential({"first": nn.ReLU(), "last": nn.Tanh()}).insert(1, nn.SiLU())
    assert [name for name, _ in layers.named_children()] == ["first", "1", "last"]


def test_dicts_and_containers_of_parameters():
    p, q = nn.Parameter(mt.ones(1)), nn.Parameter(mt.ones(2))
    model = nn.ModuleDict([("list", nn.ParameterList([p]).append(q))])
    model.update({"dict": nn.ParameterDict({"q": q}), "spare": nn.ReLU()})
    del model["spare"]
    assert (list(model), "spare" in model, len(model)) == (["list", "dict"], False, 2)
    assert list(model.state_dict()) == ["list.0", "list.1", "dict.q"]
    assert model.get_submodule("list")[-1] is model["dict"]["q"] is q
    model.clear()
    assert not list(model.parameters())


def test_forward_hooks_change_arguments_and_results_until_removed():
    model, x = nn.Identity(), mt.tensor(1.0)
    handles = [
        model.register_forward_pre_hook(
            lambda _, args, kwargs: ((), {"input": args[0] + 1}), with_kwargs=True
        ),
        model.register_forward_hook(lambda _, args, out: out * 10),
        model.register_forward_hook(lambda _, args, out: out + 3, prepend=True),
        model.register_forward_hook(lambda *_: handles[3].remove()),
    ]
    assert (model(x).item(), nn.Identity()(x).item()) == (50, 1)
    for handle in handles:
        handle.remove()
    assert model(x) is x


def test_backward_hooks_see_the_gradients_of_one_call():
    class Product(nn.Module):
        def forward(self, a, k, b):
            return a * b * k, a + b, "label"

    model, seen = Product(), []

    def hook(module, grad_input, grad_output):
        seen.append([x if x is None else x.item() for x in (*grad_input, *grad_output)])
        return grad_input[0] * 10, None, grad_input[2]

    model.register_full_backward_hook(hook)
    a, b = (mt.tensor(x, requires_grad=True) for x in (2.0, 3.0))
    (model(a, 5, b)[0] + a).backward()
    assert (seen, a.grad.item(), b.grad.item()) == ([[15, None, 10, 1, None, None]], 151, 10)


class Holder(nn.Module):
    def __init__(self, held):
        self.inner, self.held = nn.Linear(1, 1), held


@pytest.mark.parametrize(
    ("held", "fix"),
    [
        ([nn.Linear(1, 1), nn.Linear(1, 1)], "ModuleList"),
        ((None, [nn.Dropout()]), "ModuleList"),
        ({"a": nn.Linear(1, 1)}, "ModuleDict"),
        ([nn.Parameter(mt.ones(1))], "ParameterList"),
    ],
)
@pytest.mark.parametrize("use", ["parameters", "state_dict", "eval", "double"])
def test_members_of_plain_collections_draw_one_warning(held, fix, use):
    model = nn.Sequential(Holder(held))
    with pytest.warns(UserWarning, match=rf"0\.held is a plain.*nn\.{fix}") as caught:
        [getattr(model, use)() for _ in range(2)]
    assert [warning.filename for warning in caught] == [__file__]


def test_only_members_that_are_nowhere_else_draw_the_warning():
    model = nn.Sequential(Holder([]), nn.Linear(1, 1))
    model[0].held += [model, model[1], model[0].inner.weight, mt.ones(1), "text"]
    with warnings.catch_warnings(action="error"):
        model.eval().parameters()
    model[0].held.append(nn.Linear(1, 1))
    with pytest.warns(UserWarning, match="Linear"):
        model.parameters()


class Encoder(nn.Module):
    def __init__(self, last):
        self.layers = nn.ModuleList([nn.ReLU(), nn.Sequential({"fc1": last})])

    def forward(self, x):
        return self.layers[1](self.layers[0](x))


@pytest.mark.parametrize(
    ("last", "x", "error"),
    [
        (nn.Linear(3, 1), mt.ones(2), mt.ShapeError),
        (nn.Linear(3, 1), mt.ones(3, dtype="float64"), mt.DTypeError),
        (nn.Embedding(3, 1), mt.tensor([7]), IndexError),
    ],
)
def test_an_error_names_the_layer_once(last, x, error):
    with pytest.raises(error) as caught:
        nn.Sequential({"encoder": Encoder(last)})(x)
    assert type(caught.value) is error
    assert str(caught.value).endswith(f" (in the {type(last).__name__} at encoder.layers.1.fc1)")
    assert str(caught.value).count("encoder") == 1


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda: Counter().register_buffer("a", [1]), TypeError, "Tensor"),
        (lambda: Counter().register_buffer("a.b", mt.ones(1)), ValueError, "dot"),
        (lambda: Counter().register_buffer("gain", mt.ones(1)), TypeError, "Parameter"),
        (lambda: Counter().register_parameter("a", mt.ones(1)), TypeError, "Parameter"),
        (lambda: Counter().add_module("total", nn.ReLU()), ValueError, "another"),
        (lambda: setattr(Counter(), "calls", 0), TypeError, "buffer"),
        (lambda: Encoder(nn.ReLU()).get_submodule("layers.2"), AttributeError, "'0', '1'"),
        (lambda: nn.ModuleDict({"train": nn.ReLU()}), ValueError, "train"),
        (lambda: nn.ModuleList()[0], IndexError, "0 layers"),
        (lambda: nn.ParameterList([mt.ones(1)]), TypeError, "Parameter"),
        (lambda: nn.ModuleList()(1), NotImplementedError, "ModuleList"),
    ],
)
def test_mistakes_are_named(call, error, words):
    with pytest.raises(error, match=words):
        call()


class Chain(nn.Module):
    def __init__(self):
        self.steps = [nn.Linear(1, 1)]

    def forward(self, x):
        return self.steps[0](x)


def test_a_call_alone_draws_the_warning_of_a_plain_list():
    for _ in range(3):  # a new model may have the id of one that has gone
        model = nn.Sequential(Chain())
        with pytest.warns(UserWarning, match=r"0\.steps is a plain list") as caught:
            [model(mt.ones(1)) for _ in range(2)]
        assert [warning.filename for warning in caught] == [__file__]
        del model


def test_a_called_part_is_judged_within_the_whole_model():
    model = nn.Sequential(Chain())
    model.append(model[0].steps[0])
    with warnings.catch_warnings(action="error"):
        assert model(mt.ones(1)).shape == (1,)


@pytest.mark.parametrize("name", ["buffers", "double", "extend", "half", "insert", "pop"])
def test_a_layer_may_have_the_name_of_a_method_that_the_model_can_spare(name):
    model = nn.Sequential({name: nn.Linear(1, 1, bias=False)}).append(nn.ReLU()).to(mt.float64)
    assert list(model.state_dict()) == [f"{name}.weight"]
    assert model(mt.ones(1, dtype=mt.float64)).shape == (1,)


def test_a_container_follows_its_attributes():
    layers, spare = nn.Sequential({"a": nn.ReLU(), "b": nn.Tanh()}), nn.SiLU()
    layers.c, layers.a = spare, None
    assert (len(layers), layers[-1], type(layers[0])) == (2, spare, nn.Tanh)
    del layers.b
    assert type(copy.deepcopy(layers)[0]) is nn.SiLU
    assert list(layers + 2 * layers) == [spare] * 3


def test_indexing_a_list_reads_only_that_member():
    class Watched(type):
        def __instancecheck__(cls, x):
            looks.append(x)
            return isinstance(x, nn.Module)

    class Layers(nn.ModuleList):
        _holds = Watched("Layer", (), {})

    looks = []
    layers = Layers(nn.ReLU() for _ in range(50))
    looks.clear()
    assert (layers[-1], len(layers), looks) == (vars(layers)["49"], 50, [])


def test_members_by_their_paths():
    model, relu = nn.Sequential(Counter()), nn.ReLU()
    assert model.get_parameter("0.gain") is model[0].gain
    assert model.get_buffer("0.scratch") is model[0].scratch
    model.set_submodule("0.last", relu)
    assert model.get_submodule("0.last") is relu
    with pytest.raises(AttributeError, match=r"get_parameter.*'total', only \['gain'\]"):
        model.get_parameter("0.total")
    with pytest.raises(AttributeError, match="no child 'other'"):
        model.set_submodule("0.other", relu, strict=True)


def test_a_real_dtype_leaves_complex_members_complex():
    model = Counter()
    model.spectrum = nn.Parameter(mt.tensor([1 + 2j]))
    model.register_buffer("phase", mt.tensor([1j]))
    for cast in (model.double, model.half):
        assert (cast().spectrum.tolist(), model.phase.tolist()) == ([1 + 2j], [1j])
    assert model.gain.dtype is mt.float16
    assert model.to(mt.complex128).spectrum.dtype is model.gain.dtype is mt.complex128


@pytest.mark.parametrize(
    "make",
    [
        lambda: mt.ones(2, requires_grad=True),
        lambda: mt.ones(2, requires_grad=True) * 0.01,
        lambda: nn.Parameter(mt.ones(2)).to(mt.float64),
        lambda: nn.Parameter(mt.ones(2))[None],
    ],
)
def test_a_tensor_that_would_never_be_trained_is_refused(make):
    with pytest.raises(TypeError, match=r"Holder\.held.*nn\.Parameter.*register_buffer"):
        Holder(make())
    model = Holder(nn.Parameter(make()))
    model.register_buffer("points", make())
    assert (len(list(model.parameters())), model.points.requires_grad) == (3, True)


def test_a_module_may_keep_what_it_is_given_and_works_out():
    class Keeper(nn.Linear):
        def __init__(self):
            super().__init__(1, 1)
            self.turned = self.weight.T

        def forward(self, x):
            self.input = x
            return x @ self.turned

    model, x = Keeper(), mt.ones(1, requires_grad=True)
    model.output = model(x) + model.forward(x)
    assert list(model.state_dict()) == ["weight", "bias"]
    with pytest.raises(TypeError, match=r"Keeper\.extra"):
        model.extra = x


def test_a_tensor_that_gets_past_the_assignment_is_named_at_the_first_call():
    model = nn.Identity()
    model.late, model.listed = mt.ones(1), [mt.ones(1, requires_grad=True)]
    model.late.requires_grad_()
    with pytest.warns(UserWarning, match="nn.Parameter") as caught:
        [model(mt.ones(1)) for _ in range(2)]
    assert ["late" in str(warning.message) for warning in caught] == [True, False]
