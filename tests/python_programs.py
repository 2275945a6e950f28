"""Source for programs that read and change Python's state, each run eagerly and compiled.

WORLD makes the state. A place is an expression there that holds a number, and can be assigned to.
"""

import warnings

import minitensor as mt

WORLD = """
import abc, collections, contextlib, copy, dataclasses, enum, functools, io, itertools, math
import operator, os, random, sys, threading, time, types, typing
import numpy as np
import minitensor as mt
from minitensor import nn, optim
from minitensor.nn import functional as F

class Plain:
    shared = 1.0
    def __init__(self): self.value, self._hidden = 1.0, 1.0
    @property
    def seen(self): return self._hidden
    @seen.setter
    def seen(self, value): self._hidden = value
    def method(self): return self.value + number
    @classmethod
    def of_class(cls): return cls.shared
    @staticmethod
    def static(): return number
    def __call__(self): return self.value
    def __radd__(self, other): return other + self.value
    def __float__(self): return float(self.value)

class Child(Plain):
    def method(self): return super().method() + super().shared

class Forwarding:
    def __init__(self): self.__dict__["inner"] = Plain()
    def __getattr__(self, name): return getattr(self.inner, name)
    def __setattr__(self, name, value): setattr(self.inner, name, value)

class Bag(dict):
    __getattr__, __setattr__ = dict.__getitem__, dict.__setitem__

@dataclasses.dataclass(slots=True)
class Slots:
    value: float = 1.0

@dataclasses.dataclass
class Config:
    scale: float = 1.0
    inner: object = dataclasses.field(default_factory=Plain)

class Net(nn.Module):
    def __init__(self):
        self.config, self.factors, self.act = Config(), [1.0], nn.LeakyReLU(0.5)
    def forward(self, x): return self.act(x) * self.config.scale * math.prod(self.factors)

def closure():
    value = 1.0
    def get(): return value
    def put(new):
        nonlocal value
        value = new
    return get, put

def helper(extra=1.0, *, named=1.0): return number + extra + named

def counting():
    while True:
        yield number + len(log)
        log.append(0)

@contextlib.contextmanager
def doubled():
    global number
    number *= 2
    try:
        yield
    finally:
        number /= 2

number, other, flag, log = 1.0, 1.0, False, []
plain, child, forwarding = Plain(), Child(), Forwarding()
slots, config, net = Slots(), Config(), Net()
space, bag, user = types.SimpleNamespace(value=1.0), Bag(value=1.0), collections.UserDict(k=1.0)
table, row, nest = {"k": 1.0, "j": 1.0}, [1.0, 1.0], {"k": [(Plain(),)]}
queue, members, defaults = collections.deque([1.0, 2.0]), {1.0}, collections.defaultdict(float)
array, module, (get, put) = np.ones(3), types.ModuleType("settings"), closure()
module.value = helper.value = 1.0
counter, stream, cycle = itertools.count(), counting(), iter([1.0, 2.0, 3.0] * 99)
rng, numpy_rng, text = random.Random(0), np.random.default_rng(0), io.StringIO()
bound, partial, state = plain.method, functools.partial(sum, row), mt.zeros(2)
"""

PLACES = [
    "number", "other", "plain.value", "plain.seen", "Plain.shared", "child.value", "slots.value",
    "forwarding.value", "config.scale", "config.inner.value", "net.config.scale", "net.factors[0]",
    "net.act.negative_slope", "space.value", "bag.value", "user['k']", "table['k']", "row[-1]",
    "nest['k'][0][0].value", "queue[0]", "defaults['k']", "array[1]", "module.value",
    "helper.value", "vars(plain)['value']", "helper.__kwdefaults__['named']",
]  # fmt: skip
PURE_READS = [
    *PLACES, "plain.method()", "child.method()", "Child.of_class()", "plain.static()", "plain()",
    "0 + plain", "float(plain)", "bound()", "partial()", "get()", "helper()", "sum(row)",
    "len(log)",
    "max(table.values())", "table.get('new', 0)", "sum(queue)", "len(members)", "array.sum()",
    "np.sqrt(abs(array))[1]", "type(child).shared", "[plain, child][flag].value",
    "getattr(config, 'scale')", "getattr(space, 'val' + 'ue'[:2 + flag])",
    "getattr(plain, 'new', 0)",
    "hasattr(slots, 'value')", "(lambda: other)()", "sum(p.value for p in (plain, slots))",
    "sum(map(float, [plain]))", "dataclasses.replace(config).scale", "dict(**user)['k']",
    "len(f'{number}{space}')", "(other if flag else plain.seen)", "math.floor(config.inner())",
    "isinstance(row, collections.abc.Sequence)", "operator.itemgetter('k')(table)",
]  # fmt: skip
IMPURE_READS = [
    "next(counter)", "next(stream)", "next(cycle)", "rng.random()", "rng.uniform(0, 1)",
    "numpy_rng.random()", "sum(itertools.islice(cycle, 2))", "text.tell()", "globals()['number']",
    "eval('other')", "operator.attrgetter('value')(plain)", "len('{0.value}'.format(plain))",
    "(lambda: 0).__globals__['other']", "bound.__self__.value", "copy.copy(plain).value",
]  # fmt: skip
CHANGES = [
    "flag = not flag", "log.append(1)", "log.clear()", "row.reverse()", "queue.rotate()",
    "members.add(len(members) + 1)", "table['new'] = 2", "table.pop('new', 0)", "plain.new = 3",
    "put(get() + 1)", "put(1.0)", "array.fill(2)", "net.factors.append(0.5)", "text.write('a')",
    "plain = Plain()", "config.inner = Child()", "plain.__class__ = Child", "state.__iadd__(1)",
    "Plain.static = staticmethod(lambda: other)", "helper.__defaults__ = (other,)",
    "net.act = nn.LeakyReLU(0.25)", "net.train(flag)", "next(cycle)",
]  # fmt: skip
GLOBALS = "global number, other, flag, plain"


def random_source(rng):
    """A function of a tensor and an index, and some statements to run between its calls."""
    is_tame = rng.random() < 0.6

    def read():
        return rng.choice(PURE_READS if is_tame or rng.random() < 0.8 else IMPURE_READS)

    def change():
        value = rng.choice(["1.0", "2.0", "0.5", f"float({read()}) % 3"])
        return rng.choice([rng.choice(CHANGES), f"{rng.choice(PLACES)} = {value}"])

    def block(depth):
        lines = []
        for _ in range(rng.randint(1, 4)):
            inner = [f"    {line}" for line in block(depth + 1)] if depth < 2 else ["    pass"]
            lines += rng.choices(
                [
                    [f"x = x * 0.5 + float({read()})"],
                    ["x = net(-x) + state"],
                    [f"seen.append({read()})"],
                    [change()],
                    ["x = x + x[i]"],
                    [f"if {read()} > 1.5:", *inner],
                    ["for _ in range(2):", *inner],
                    ["with doubled():", *inner],
                    ["try:", *inner, "except (IndexError, KeyError):", "    x = x - 1"],
                    [f"if {read()} == 2:", "    raise KeyError(other)"],
                ],
                [6, 2, 2, 1 if is_tame else 3, 1, 2, 1, 0.5, 1, 0.5],
            )[0]
        return lines

    body = [GLOBALS, "seen = []", *block(0), *block(0), "return x, seen"]
    source = "\n    ".join(["def function(x, i):", *body])
    used = [place for place in PLACES if place.split("[")[0].split(".")[0] in source] or PLACES
    between = [
        rng.choice(["pass", "pass", change(), f"{rng.choice(used)} = {rng.randint(1, 3)}.0"])
        for _ in range(16)
    ]
    return source, between


def history(source, between, wrap, calls=("function(mt.tensor([1.0, -2.0]), mt.tensor([0]))",)):
    """All that can be seen of a program: after each statement, a call's outcome and the state."""
    world, seen = {"__name__": "program"}, []
    exec(WORLD + source, world)
    world["function"] = wrap(world["function"])
    state = compile(
        f"[{', '.join(PLACES)}, flag, log, row, members, table, get(), state]", "", "eval"
    )
    for turn, statement in enumerate(between):
        exec(statement, world)
        try:
            outcome = eval(calls[turn % len(calls)], world)
        except mt.CompileError:
            raise
        except Exception as error:
            outcome = type(error), str(error)
        seen.append(written([outcome, eval(state, world), world["text"].getvalue()]))
    return seen


def written(x):
    if isinstance(x, mt.Tensor):
        return [f"{value:.3g}" for value in x.reshape(-1).tolist()], x.requires_grad
    return [written(item) for item in x] if isinstance(x, list | tuple) else repr(x)


def compare(source, between, **options):
    """Check that compiling changes nothing, and return the warnings."""
    expected = history(source, between, lambda function: function, **options)
    with warnings.catch_warnings(record=True, action="always") as caught:
        assert history(source, between, mt.compile, **options) == expected, (source, between)
    return [str(x.message) for x in caught]
