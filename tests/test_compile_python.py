"""Whatever Python a function runs, compiling it changes none of its results, errors or effects."""

import random
import re
import sys
import textwrap
import types
import warnings

import pytest
from python_programs import IMPURE_READS, PLACES, PURE_READS, compare, history, random_source

import minitensor as mt
from minitensor.compiler import fusion

INDICES = (0, 1, 0, 0, 5, 1, 0)  # one is out of range
CALLS = [f"function(mt.tensor([1.0, -2.0]), mt.tensor([{i}]))" for i in INDICES]
EVERY_PLACE = [f"{'; '.join(f'{x} = {n}.0' for x in PLACES)}; put({n}.0)" for n in (2, 3)]


@pytest.fixture(autouse=True)
def _no_fusing(monkeypatch):
    """Each new chain of ops would be a new kernel to compile."""
    monkeypatch.setattr(fusion, "MAX_OPS", 1)


@pytest.mark.parametrize(
    "first", [0, *(pytest.param(n, marks=pytest.mark.slow) for n in range(40, 400, 40))]
)
def test_random_programs_do_as_eager_ones(first):
    sources = [random_source(random.Random(seed)) for seed in range(first, first + 40)]
    warned = [compare(*program, calls=CALLS) for program in sources]
    assert max(map(len, warned)) == 1
    assert warned.count([]) >= 8  # or this would only be a test of running eagerly


@pytest.mark.parametrize("read", PURE_READS)
def test_what_is_read_replays_and_is_never_stale(read):
    source = f"def function(x, i): return x * float({read})"
    between = ["defaults['k']", "pass", EVERY_PLACE[0], "pass", EVERY_PLACE[1], "flag = 1", "pass"]
    assert not compare(source, between)


@pytest.mark.parametrize("read", IMPURE_READS)
def test_what_cannot_be_guarded_warns_once_with_its_line(read):
    source = f"def function(x, i):\n    y = x + 1\n    return y * float({read})"
    (warning,) = compare(source, ["pass", "pass", EVERY_PLACE[0], "pass"])
    assert " at <string>:" in warning
    with pytest.raises(mt.CompileError, match="cannot be replayed"):
        history(source, ["pass"], mt.compile(strict=True))


def cases(text):
    """Paragraphs of a comment, a program, and after `# then` what to run between its calls."""
    found = []
    for paragraph in text.strip().split("\n\n"):
        name, rest = paragraph.split("\n", 1)
        source, _, between = rest.partition("# then\n")
        turns = [x for line in between.splitlines() for x in (line, "pass", "pass")]
        found.append(pytest.param(source, ["pass"] * 4 + turns, id=name[2:]))
    return found


ORDINARY = """
# an enum, a match and a named tuple
Mode = enum.Enum("Mode", "ADD MULTIPLY")
Pair = typing.NamedTuple("Pair", [("a", object), ("b", float)])
mode = Mode.ADD
def function(x, i):
    match Pair(x, number), slots:
        case Pair(a, b), Slots(value=c) if mode is Mode.ADD and Mode(1).name == "ADD":
            return a + b + c + mode.value
    return Pair(x * 2, 1)._replace(b=3)
# then
slots.value = 5.0
mode = Mode.MULTIPLY

# a branch that would print, a null context and an import
context = contextlib.nullcontext()
def function(x, i):
    import math as m
    from operator import mul
    if flag: print("debugging", x, file=text)
    with context, mt.no_grad():
        return mul(x[i], m.sqrt(number)) if text is not None else None
# then
number = 4.0

# a switch that was made outside
context = mt.no_grad()
def function(x, i):
    with context: return x[i]

# layers that are found by name
class Model(nn.Module):
    act = "relu"
    def __init__(self):
        self.a0, self.a1, self.steps = nn.LeakyReLU(0.5), nn.LeakyReLU(0.1), 0
    def forward(self, x, i):
        for k in range(2): x = getattr(self, "a0" if k else "a1")(x)
        return getattr(F, self.act)(x) + x
function = model = Model()
# then
model.a0.negative_slope = 2.0
Model.act = "tanh"
model.steps += 1; model.act = "sigmoid"

# a built-in layer whose options a subclass holds
class Leaky(nn.LeakyReLU):
    negative_slope, inplace = 0.5, False
    def __init__(self): pass
class Computed(Leaky):
    negative_slope = property(lambda self: number)
first, second = Leaky(), Computed()
def function(x, i): return first(x) + second(x)
# then
Leaky.negative_slope = 3.0
number = 2.0

# an op of the user's own, with its gradient
cube = mt.extend.elementwise(gradient=lambda grad, out, x: grad * x * number)(lambda x: x * x * x)
def function(x, i): return mt.grad(lambda x: cube(x).sum())(x)
# then
number = 2.0

# a mask that is made on first use
class Masked(nn.Module):
    mask = None
    @functools.cached_property
    def scale(self): return mt.full(2, number)
    def forward(self, x, i):
        if self.mask is None: self.mask = mt.arange(2.0)
        return x[i] * self.mask * self.scale
function = model = Masked()
# then
number = 3.0; del model.scale

# a trainer with a count under the name of a method
class Trainer:
    def __init__(self):
        self.w, self.step, self.file = mt.ones(2, requires_grad=True), 0, text
        self.optimizer = optim.SGD([self.w], 0.1)
    def learn(self, x, i):
        self.optimizer.zero_grad()
        (self.w * x).sum().backward()
        self.optimizer.step()
        return self.w * 1
trainer = Trainer()
function = trainer.learn
# then
trainer.step += 1

# assignments that are undone, or that an error leaves
def function(x, i):
    global number
    plain.value, number = 7.0, 5.0
    y = x[i] * number
    plain.value = 1.0
    return y
# then
plain.value = number = 1.0
plain.value = number = 1.0

# a mode that the function sets
def function(x, i): return net.train(False)(x), net.training
# then
net.train()
net.train()

# decorators, generators and an abstract class
class Base(abc.ABC):
    @abc.abstractmethod
    def parts(self): ...
class Parts(Base):
    size = 2
    def parts(self):
        yield from range(self.size)
def wrapped(f):
    @functools.wraps(f)
    def wrapper(*args, **kwargs): return f(*args, **kwargs) + getattr(args[0], "size")
    return wrapper
Parts.total = wrapped(mt.no_grad()(lambda self, x: sum(x * k for k in self.parts())))
parts = Parts()
def function(x, i): return parts.total(typing.cast(mt.Tensor, x))
# then
parts.size = 3
Parts.parts = lambda self: [5]

# attributes that are replaced all at once
def function(x, i): return x * plain.value * getattr([helper][0], "new", 1)
# then
plain.__dict__ = {"value": 2.0, "_hidden": 1.0}
helper.new = 3.0

# a view's base, a class's name and a registered class
view = array[:1]
class Marked(abc.ABC): pass
def function(x, i):
    return x * float(view[:].base[2]) * len(type(plain).__name__) + isinstance(plain, Marked)
# then
array[2] = 4
Plain.__name__ = "P"
Marked.register(Plain)

# a descriptor, a metaclass and mappings
class Doubling:
    def __get__(self, owner, kind): return 2 * getattr(owner, "val" + str(number)[:0] + "ue")
class Indexed(type):
    def __getitem__(cls, k): return other * k
class Both(Plain, metaclass=Indexed): twice = Doubling()
both, chain = Both(), collections.ChainMap(collections.OrderedDict(a=1, b=2), table)
def function(x, i):
    return x * both.twice * Both[2] + next(iter(chain.maps[0].values())) + chain["k"]
# then
both.value = other = 2.0
chain.maps[0].move_to_end("a")
chain["k"] = 5.0

# assignments of what is there already, to things that are computed
def function(x, i):
    (lambda: plain)().value = (lambda: slots)().value = (lambda: Plain)().shared = 1.0
    table["k"] = row[0] = array[0] = 1.0
    return x
# then
plain.value = slots.value = Plain.shared = 2.0
table["k"] = row[0] = array[0] = 2.0

# a new operator, a new attribute and a shadowed builtin
def function(x, i): return x * (2 if plain else 3) * len(row) * child.shared
# then
Plain.__bool__ = lambda self: False
Child.shared = 4.0
child.shared = 5.0
len = lambda items: 7

# a function whose code is replaced, and a patched layer
def function(x, i): return net.act(x) * helper()
# then
helper.__code__ = (lambda extra, *, named: 9).__code__
net.act.forward = lambda x: x * other
other = 2.0

# an error that depends on no value
def function(x, i):
    try:
        return x.reshape(int(number), -1) * table["new"]
    except (KeyError, mt.ShapeError):
        return x
# then
table["new"] = 2.0
number = 3.0

# a long function, whose instructions have prefixes
terms = " + ".join(f"table.get({k}.5, n{k})" for k in range(300))
exec(f"def function(x, i): return x * ({terms})")
globals().update({f"n{k}": 1.0 for k in range(300)})
# then
n299 = 100.0

# a variable of a comprehension that hides another
def make():
    p = plain
    def function(x, i): return x * sum([p.value for p in (slots,)]) * p.value
    return function
function = make()
# then
plain.value = 2.0
slots.value = 3.0

# an attribute that is switched on the way
def switch(): space.current = child
space.current = plain
def function(x, i):
    y = x * (switch() or 1) * space.current.value
    space.current = plain
    return y
# then
child.value = 2.0

# a class that sees every read
class Seeing:
    value = 1.0
    def __getattribute__(self, name): return object.__getattribute__(self, name) * number
seeing = Seeing()
def function(x, i): return x * seeing.value
# then
Seeing.value = 2.0
number = 3.0

# attributes that a tensor, a decorated function and an optimizer gain
things = (nn.Parameter(mt.ones(2)), mt.no_grad()(helper), optim.SGD([nn.Parameter(state)], 0.1))
def function(x, i): return [x * getattr(thing, "scale", 1.0) for thing in iter(things)]
# then
things[0].scale = 2.0
things[1].scale = 3.0
things[2].scale = 4.0

# what NumPy reads of an object, and its settings
plain.ndim = 1
def function(x, i):
    array[0] = 1.0
    return x * np.ndim(plain) + float(np.exp(np.float64(-1e4)))
# then
plain.ndim = 2
array.flags.writeable = False
array.flags.writeable = True; context = np.errstate(all="raise"); context.__enter__()
context.__exit__(None, None, None)

# the text of an exception
error = ValueError("one")
def function(x, i): return str(error)
# then
error.args = ("two",)

# a lookup after a context manager, and one in a class's own items
class Rows:
    def __init__(self, x): self.x = x
    def __getitem__(self, i): return self.x[i]
def function(x, i):
    with contextlib.suppress(KeyError): x = x * table["k"]
    with mt.no_grad(): return Rows(x)[i]

# returning objects, new and old
def function(x, i):
    made = Config(2.0, Slots(x * 2))
    return made.inner.value, made.scale, row, plain.seen
# then
row.append(1)
"""

UNUSUAL = """
# printing
def function(x, i):
    print("called", file=text)
    return x

# a counter
def function(x, i):
    put(get() + 1)
    return x * get()

# an error that is suppressed
def function(x, i):
    with contextlib.suppress(IndexError): x = x[i]
    return x

# a context manager whose methods have other names
class Quiet:
    def start(self): pass
    def stop(self, *error): return True
    __enter__, __exit__ = start, stop
def function(x, i):
    with Quiet(): x = x[i]
    return x

# a context manager after one that calls its base
class Loud(contextlib.suppress):
    def __exit__(self, *error): super().__exit__(*error)
def function(x, i):
    with Loud(): pass
    with contextlib.suppress(IndexError): x = x[i]
    return x

# an IndexError that ends an iteration
class Rows:
    def __init__(self, x, indices): self.x, self.indices = x, indices
    def __getitem__(self, k): return self.x[self.indices[k]]
def function(x, i): return list(Rows(x, [i]))

# raising what the caller is handling
def function(x, i):
    try: raise
    except RuntimeError: return x

# an attribute of a base that is found by a computed name
class Derived(Plain):
    def find(self, start):
        base = super()
        return getattr(base, f"{start}red")
def function(x, i): return x * Derived().find("sha")
# then
Plain.shared = 2.0

# an attribute that is given to a result
def function(x, i):
    results = [x * 2]
    results[0].source = "doubling"
    return results

# an attribute that is given to an argument
def function(x, i): setattr(x, "is_used", True)

# a global that a schedule's function sets through a helper
def grow():
    global number
    number += 1
schedule = optim.lr_scheduler.LambdaLR(
    optim.SGD([mt.ones(1, requires_grad=True)], 1.0), lambda t: t == 6 and grow() or 1.0
)
def function(x, i):
    schedule.step()
    return x * number
# then
pass

# a finally with an effect
def function(x, i):
    try:
        return x[i]
    finally:
        state.__iadd__(1)

# a generator that an error closes
def busy():
    try:
        plain.value = 5.0
        yield 1
    finally:
        plain.value = 1.0
def function(x, i):
    for _ in busy(): x = x[i]
    return x

# a function that native code calls
def function(x, i): return x * sum(map(operator.call, [rng.random]))

# a default that is drawn
drawn = collections.defaultdict(rng.random)
def function(x, i): return x * [drawn[0], drawn.clear()][0]

# a method that NumPy calls
class Summed:
    def sum(self, **options): return next(counter)
summed = Summed()
def function(x, i): return x * np.sum(summed)

# a native function inside an object of NumPy's
drawing = np.vectorize(functools.partial(next, counter))
def function(x, i): return x * int(drawing(0))

# a cache that is cleared
cached = functools.cache(lambda: number)
def function(x, i): return x * cached()
# then
number = 2.0; cached.cache_clear()

# state for each thread
local = threading.local()
local.value = 1.0
def function(x, i): return x * local.value
# then
local.value = 2.0

# a finalizer
class Noisy:
    def __del__(self): log.append(1)
def function(x, i):
    Noisy()
    return x

# a mutable default
def function(x, i, seen=[]):
    seen.append(1)
    return x * len(seen)

# an array that shares a tensor's memory
shared = state.numpy()
def function(x, i):
    state.__iadd__(i)
    return x * float(shared[0])
# then
state.zero_()
state.zero_()

# a tensor's private array
def function(x, i): return x * float((i + 1)._data[0])

# a rate that a schedule sets now and then
optimizer = optim.SGD([mt.ones(1, requires_grad=True)], 1.0)
schedule, group = optim.lr_scheduler.StepLR(optimizer, 4, 0.5), optimizer.param_groups[0]
def function(x, i):
    schedule.step()
    return x * group["lr"]
# then
pass

# a global that a schedule's function sets now and then
def factor(t):
    global number
    if t % 4 == 3: number += 1
    return 1.0
schedule = optim.lr_scheduler.LambdaLR(optim.SGD([mt.ones(1, requires_grad=True)], 1.0), factor)
def function(x, i):
    schedule.step()
    return x * number
# then
pass

# the text of an optimizer
optimizer = optim.SGD([mt.ones(1, requires_grad=True)], 0.5)
def function(x, i): return x * len(repr(optimizer))
# then
optimizer.param_groups[0]["lr"] = 0.125

# an option of a scaler
scaler = optim.GradScaler()
def function(x, i): return x * scaler.get_growth_factor()
# then
scaler.set_growth_factor(3.0)

# a hook that is added at each call
w = mt.ones(2, requires_grad=True)
def function(x, i):
    w.register_hook(lambda grad: grad * 2)
    return mt.autograd.grad((w * x).sum(), w)

# a class that is defined inside
def function(x, i):
    class Inner: value = number
    return x * Inner.value
# then
number = 2.0

# a returned closure
def function(x, i): return (lambda: 1).__name__, iter([1]).__class__, range(2), dict(a=1).keys()
"""


@pytest.mark.parametrize(("source", "between"), cases(ORDINARY))
def test_ordinary_code_replays(source, between):
    assert not compare(source, between, calls=CALLS)


@pytest.mark.parametrize(("source", "between"), cases(UNUSUAL))
def test_unusual_code_runs_eagerly_with_one_warning(source, between):
    assert len(compare(source, between, calls=CALLS)) == 1


def test_arguments_keep_their_identity():
    source = """
    def function(x, y, items, others):
        return x * (2 if x is state else 3) + (x is y) + 4 * (items is row) + 8 * (items is others)
    """
    calls = [
        f"function({x}, {y}, {lists})"
        for x in ("mt.ones(2)", "state")
        for y in ("mt.ones(2)", "state")
        for lists in ("[1.0, 1.0], [1.0, 1.0]", "row, [1.0, 1.0]", "*[[1.0, 1.0]] * 2")
    ]
    calls = [call for call in calls for _ in range(3)]
    assert not compare(textwrap.dedent(source), ["pass"] * 2 * len(calls), calls=calls)


def test_all_arguments_may_be_keywords():
    assert not compare(
        "def function(scale, x): return x * scale",
        ["pass"] * 3,
        calls=["function(scale=2, x=state)"],
    )


@pytest.mark.parametrize("receiver", ["x", "[x][0]"])
def test_an_arguments_own_attribute_is_not_stale(receiver):
    source = f"def function(x): return x * getattr({receiver}, 'scale', 1.0)\nx = mt.ones(2)"
    between = ["pass", "pass", "x.scale = 2.0", "x.scale = 3.0", "del x.scale"]
    assert len(compare(source, between, calls=["function(x)"])) == 1


def test_an_argument_may_become_a_grad_or_have_another_history():
    source = "def function(x): return x is w.grad, x.grad_fn and x.grad_fn.name\n"
    source += "w = mt.ones(2, requires_grad=True); w.grad = mt.ones(2)"
    calls = [f"function({x})" for x in ("mt.ones(2)", "w.grad", "w * 2", "w + 2") for _ in range(2)]
    assert len(compare(source, ["pass"] * len(calls), calls=calls)) == 1


def test_a_file_of_the_users_may_be_named_like_a_standard_module(monkeypatch):
    module = types.ModuleType("sched")
    module.__file__ = "sched.py"
    monkeypatch.setitem(sys.modules, "sched", module)
    exec("class Rate:\n    def __call__(self): return 2.0\nrate = Rate()", vars(module))
    compiled = mt.compile(lambda x: x * module.rate(), strict=True)
    assert compiled(mt.ones(())).item() == 2
    module.Rate.__call__ = lambda self: 3.0
    assert compiled(mt.ones(())).item() == 3


def test_distributions_validate_once_that_is_switched_on(monkeypatch):
    from minitensor.distributions import Distribution, Normal

    monkeypatch.setattr(Distribution, "_validate_args", False)
    compiled = mt.compile(lambda x: Normal(x, x).mean)
    assert compiled(mt.tensor(-1.0)).item() == -1
    Distribution.set_default_validate_args(True)
    with pytest.raises(ValueError, match="scale must be"):
        compiled(mt.tensor(-1.0))


def test_a_function_keeps_its_attributes():
    def function(x):
        return x

    function.label = "identity"
    assert mt.compile(function).label == "identity"


def test_a_number_that_keeps_changing_is_named_with_its_line():
    compiled, line = mt.compile(lambda x: x * weight), sys._getframe().f_lineno
    with warnings.catch_warnings(record=True, action="always") as caught:
        for weight in range(40):
            assert compiled(mt.ones(())).item() == weight
    assert re.search("using weight, which keeps.*pass it as a tensor", str(caught[0].message))
    assert [(x.filename, x.lineno) for x in caught] == [(__file__, line)]


def test_a_debuggers_hook_is_put_back_and_so_is_an_arguments_array():
    def hook(frame, event, value):
        return None

    before, x = sys.gettrace(), mt.ones(2)
    array = x._data
    sys.settrace(hook)
    try:
        with pytest.raises(ZeroDivisionError):
            mt.compile(lambda x: x * (1 / 0))(x)
        assert sys.gettrace() is hook
    finally:
        sys.settrace(before)
    assert x._data is array
