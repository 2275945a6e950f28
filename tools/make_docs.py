"""Write the generated parts of docs/, or with --check, fail if a table is out of date."""

import importlib
import pkgutil
import re
import sys
from pathlib import Path

import minitensor as mt
from minitensor import nn
from minitensor.core import dtypes, registry
from minitensor.core.op import Op

DOCS = Path(__file__).resolve().parent.parent / "docs"
HEADER = "<!-- Made from the code by tools/make_docs.py. -->\n\n"
DTYPES = sorted(dtypes.ALL, key=lambda x: (x._kind, x in dtypes.UNSIGNED, x.itemsize, str(x)))
COLUMNS = {"CPU: Numba": ("cpu", "numba"), "CPU: NumPy": ("cpu", "numpy"), "CUDA": ("cuda", "cuda")}
# A trip through the host is for ops that have a NumPy form. One that has only a Numba kernel is a
# shortcut that its function takes only on the CPU, and so are these.
CPU_ONLY = {"Shares", "VectorProduct"}
SHORT = {"bfloat": "bf", "float": "f", "complex": "c", "uint": "u", "int": "i"}


def table(header, rows):
    lines = [f"| {' | '.join(row)} |" for row in (header, *rows)]
    return "\n".join([lines[0], "|---" * len(header) + "|", *lines[1:]])


def short(dtype):
    kind = str(dtype).rstrip("0123456789")
    return str(dtype).replace(kind, SHORT.get(kind, kind))


def outcome(function, *operands):
    """The dtype of an op's result, found by running it."""
    try:
        return short(function(*operands).dtype)
    except mt.DTypeError:
        return "error"


def promotion_page():
    ones = {dtype: mt.ones(1, dtype=dtype) for dtype in DTYPES}
    pairs = [
        [f"**{short(dtype)}**", *[outcome(mt.add, x, y) for y in ones.values()]]
        for dtype, x in ones.items()
    ]
    cases = {
        "`x + True`": lambda x: x + True,
        "`x + 1`": lambda x: x + 1,
        "`x + 1.0`": lambda x: x + 1.0,
        "`x + 1j`": lambda x: x + 1j,
        "`x / x`": lambda x: x / x,
        "`exp(x)`": mt.exp,
        "`abs(x)`": mt.abs,
        "`sum(x)`": mt.sum,
        "`mean(x)`": mt.mean,
    }
    singles = [
        [f"**{short(dtype)}**", *[outcome(case, x) for case in cases.values()]]
        for dtype, x in ones.items()
    ]
    return f"""# Promotion tables

Each cell is the dtype of a result, found by running the op. [Tensors](tensors.md#promotion) has the
rules. The letters i, u, f, bf and c stand for int, uint, float, bfloat and complex, and "error" for
a `DTypeError`.

## Two tensors: `x + y`

{table(["x, y", *map(short, DTYPES)], pairs)}

## Numbers, and functions of one tensor

{table(["x", *cases], singles)}
"""


def ops_under(family):
    for cls in family.__subclasses__():
        yield cls
        yield from ops_under(cls)


def is_family(cls, source):
    """Whether a class only serves as a base: the package never makes one, nor passes it on."""
    made = rf"(?<!class )\b{cls.__name__}\(|reduce\({cls.__name__}, "
    return cls.__subclasses__() and not re.search(made, source)


def served(cls, place):
    """The kernels that a device's back end has for an op, in the order in which they are tried."""
    found = []
    for kernel in [k for base in cls.__mro__ for k in registry.kernels.get(base, ())]:
        if kernel.exact and kernel.family is not cls:
            continue
        serves = kernel.dtypes & cls.accepts
        if kernel.family is Op:
            serves &= cls.numpy_serves if cls.numpy or cls.numpy_into else frozenset()
        if (kernel.device, kernel.backend) == place and serves:
            lacks = cls.accepts - serves
            shown, but = (lacks, "not ") if len(lacks) < len(serves) else (serves, "")
            some = f" ({but}{', '.join(short(x) for x in DTYPES if x in shown)})"
            found.append(f"`{kernel.name}`{some * bool(lacks)}")
    return ", ".join(found)


def kernels_page():
    for module in pkgutil.walk_packages(mt.__path__, "minitensor."):
        if not re.search(r"\.(backends|machinery|torch|__main__)", module.name):
            importlib.import_module(module.name)
    for device in registry.BACKENDS:
        registry.load(device)
    source = "".join(path.read_text("utf-8") for path in Path(mt.__path__[0]).rglob("*.py"))
    groups = {}
    for cls in ops_under(Op):
        numba, numpy, cuda = (served(cls, place) for place in COLUMNS.values())
        if (numba or numpy or cuda) and not is_family(cls, source):
            takes_trip = numpy and cls.__name__ not in CPU_ONLY
            cuda = cuda or ("`through_host`" if takes_trip else "not used")
            cells = numba or "none", numpy or "none", cuda
            cells = cells if numba or numpy else ("not used", "not used", cuda)
            name = cls.name if isinstance(cls.name, str) else cls.__name__.lower()
            groups.setdefault(cells, set()).add(name)
    rows = sorted([", ".join(sorted(names)), *cells] for cells, names in groups.items())
    return f"""# Kernels by device

The registry's kernels for each op, under the names that `mt.explain` shows. Other functions are
views, or are made of these ops. A kernel serves all the dtypes of its op, unless some are listed,
in the short forms of the [promotion tables](promotion.md). Some also have conditions on the shapes;
[Architecture](architecture.md#choosing-a-kernel) gives the order of choice. An op that is "not
used" on a device is a shortcut for the other one, and its function is made of other ops there.

{table(["Ops", *COLUMNS], rows)}
"""


def picture():
    mt.manual_seed(0)
    model = nn.Sequential(nn.Linear(64, 32), nn.ReLU(), nn.Linear(32, 10))
    loss = nn.functional.cross_entropy(model(mt.randn(8, 64)), mt.arange(8))
    return mt.graph(loss)


if __name__ == "__main__":
    pages = {"promotion.md": HEADER + promotion_page(), "kernels.md": HEADER + kernels_page()}
    if sys.argv[1:] != ["--check"]:
        for name, text in pages.items():
            (DOCS / name).write_text(text, "utf-8")
        picture().save(DOCS / "images" / "graph.svg")
    elif stale := [name for name in pages if (DOCS / name).read_text("utf-8") != pages[name]]:
        sys.exit(f"Run `make generated-docs`; these are out of date: {', '.join(stale)}")
