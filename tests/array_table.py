"""The rows of the op table for array functions beyond the standard. Importing this adds them."""

import itertools
import statistics

import numpy as np
from op_rows import RESULTS, case, given, row
from op_table import ALONG, INDICES, REAL_FUNCTION, SUMS, TRUTH, for_shapes, on_each, positions
from scipy import linalg, special
from support import BOOL, INTEGER, ORDERED, REAL

# Special functions. The loops have their own tests, so small shapes do, which spare many compiles.

FEW = [case(shape) for shape in [(), (0, 3), (2, 3), (67,)]]
PAIRS = [case((), ()), case((0, 3), (3,)), case((2, 1), (3,)), case((67,), (67,))]
SPECIAL = {"ulps": 64, **REAL_FUNCTION}
POSITIVE = {"domain": (0.2, 9.0), **SPECIAL}

for name in ("erfc", "erfcx", "ndtr", "log_ndtr", "i0", "i0e", "i1", "i1e"):
    row(name, FEW, getattr(special, name), **SPECIAL)
row("sinc", FEW, scale=1, **SPECIAL)
row("erfinv", FEW, special.erfinv, domain=(-0.95, 0.95), **SPECIAL)
for name in ("ndtri", "logit"):
    row(name, FEW, getattr(special, name), domain=(0.05, 0.95), **SPECIAL)
row("entr", FEW, special.entr, **POSITIVE)
for name in ("xlogy", "xlog1py"):
    row(name, PAIRS, getattr(special, name), **POSITIVE)
row("lgamma", FEW, special.gammaln, scale=1, **POSITIVE)
row("digamma", FEW, special.digamma, scale=1, **POSITIVE)
row("polygamma", on_each(FEW, lambda f, x: f(2, x)), special.polygamma, **POSITIVE)
row(
    "mvlgamma",
    on_each(FEW, lambda f, x: f(x, 2)),
    special.multigammaln,
    prepare=lambda x: x + 1,
    scale=1,
    **POSITIVE,
)
row("zeta", PAIRS, special.zeta, domain=(1.5, 9.0), prepare=lambda x: x + 1, **SPECIAL)
row("igamma", PAIRS, special.gammainc, **POSITIVE)
row("igammac", PAIRS, special.gammaincc, **POSITIVE)

# Scattering

FOLDS = {"sum": np.sum, "prod": np.prod, "mean": np.mean, "amax": np.max, "amin": np.min}


def scatter_reduce(x, axis, index, source, reduce="last", include_self=True):
    met = {}
    for place in np.ndindex(index.shape):
        target = (*place[:axis], index[place] % x.shape[axis], *place[axis + 1 :])
        value = source[place] if np.ndim(source) else source
        met.setdefault(target, [x[target]] * include_self).append(value)
    result = x.copy()
    for target, values in met.items():
        value = values[-1] if reduce == "last" else FOLDS[reduce](values)
        result[target] = np.asarray(value).astype(x.dtype)
    return result


def index_reduce(x, axis, index, source, *reduce, **options):
    shape = (*x.shape[:axis], len(index), *x.shape[axis + 1 :])
    index = np.broadcast_to(index.reshape(-1, *[1] * (x.ndim - axis - 1)), shape)
    return scatter_reduce(x, axis, index, source, *reduce, **options)


def by_element(*more, **options):
    return [
        case(
            shape,
            source,
            call=lambda f, x, y, n=picked: f(x, 0, positions(x, 0, n), y, *more, **options),
        )
        for shape, source, picked in [
            ((2, 2), (3, 2), (3, 2)),
            ((2, 3), (4, 2), (3, 2)),
            ((2,), (0,), (0,)),
        ]
    ]


def by_slice(*more, **options):
    def call(f, x, y):
        return f(x, 1, positions(x, 1, y.shape[1:2]), y, *more, **options)

    return [case((2, 2), (2, 3), call=call), case((1, 3, 2), (1, 0, 2), call=call)]


def reductions(cases):
    folds = [("amax", True), ("amin", False), ("prod", True), ("prod", False), ("sum", False)]
    return [x for how, own in folds for x in cases(how, include_self=own)]


row(
    "scatter",
    [*by_element(), case((2, 3), call=lambda f, x: f(x, 1, given(x, [[2], [0]]), True))],
    scatter_reduce,
)
row("index_copy", by_slice(), index_reduce)
row("index_add", by_slice(), lambda *given: index_reduce(*given, "sum"), scale=10)
row("index_fill", for_shapes(lambda f, x: f(x, 1, given(x, [2, -3]), True), [(2, 3)]), index_reduce)
ORDERED_ONLY = {"dtypes": ORDERED, "scale": 10}
row("scatter_reduce", reductions(by_element), scatter_reduce, **ORDERED_ONLY)
row("index_reduce", reductions(by_slice), index_reduce, **ORDERED_ONLY)


def masked_scatter(x, mask, source):
    result, mask = x.copy(), np.broadcast_to(mask, x.shape)
    result[mask] = source.reshape(-1)[: mask.sum()]
    return result


row(
    "masked_scatter",
    [
        case(shape, source, call=lambda f, x, y: f(x, given(x, [True, False, True]), y))
        for shape, source in [((2, 3), (5,)), ((0, 3), (0,)), ((3,), (2, 1))]
    ],
    masked_scatter,
)


def unfold(x, axis, size, step):
    windows = np.lib.stride_tricks.sliding_window_view(x, size, axis)
    return np.take(windows, range(0, windows.shape[axis], step), axis)


row(
    "unfold",
    [
        case(shape, axis=axis, size=size, step=step)
        for shape, axis, size, step in [
            ((7,), 0, 3, 2),
            ((5, 2), 0, 2, 3),
            ((2, 4), 1, 4, 9),
            ((0, 3), 1, 2, 1),
            ((3, 70, 17), 1, 8, 3),
        ]
    ],
    unfold,
)

# Ranks. The samples of narrow dtypes have many ties.

LINES = [
    case((2, 3), axis=0), case((2, 4), axis=-1, keepdims=True), case((0, 3), axis=1),
    case((3, 20, 11), axis=1),
]  # fmt: skip
WITH_INDICES = {"dtypes": ORDERED, "result": ("same", "int64")}


def holed(x):
    """NaN in every fifth place, if the dtype has it."""
    holes = np.arange(x.size).reshape(x.shape) % 5 == 3
    return np.where(holes, np.nan, x) if x.dtype.kind in "fc" else x


def ranked(choose, last=False):
    """A reference, from a function that chooses one value of a list."""

    def reference(x, *k, axis=None, keepdims=False):
        rows = x.reshape(-1) if axis is None else np.moveaxis(x, axis, -1)
        values, indices = np.zeros(rows.shape[:-1], x.dtype), np.zeros(rows.shape[:-1], int)
        for place in np.ndindex(values.shape):
            values[place] = choose(rows[place].tolist(), *k)
            indices[place] = np.flatnonzero(rows[place] == values[place])[-last]
        if axis is None:
            return values
        return [np.expand_dims(y, axis) if keepdims else y for y in (values, indices)]

    return reference


def first(cases, *arguments):
    """The cases, with some arguments after the operand."""
    return [
        (shapes, lambda f, x, call=call: call(lambda x, **k: f(x, *arguments, **k), x))
        for shapes, call in cases
    ]


def running(ufunc):
    def reference(x, axis):
        best = ufunc.accumulate(x, axis)
        places = np.where(x == best, np.indices(x.shape)[axis], 0)
        return best, np.maximum.accumulate(places, axis)

    return reference


WHOLE = [case(()), case((2, 3))]
row("median", WHOLE + LINES, ranked(statistics.median_low), **WITH_INDICES)
row(
    "nanmedian",
    WHOLE + LINES,
    ranked(lambda values: statistics.median_low([x for x in values if x == x])),
    prepare=holed,
    **WITH_INDICES,
)
row("kthvalue", first(LINES, 2), ranked(lambda values, k: sorted(values)[k - 1]), **WITH_INDICES)
row("mode", LINES, ranked(lambda values: min(statistics.multimode(values)), True), **WITH_INDICES)
QUANTILES = [
    *first(WHOLE + LINES[:2] + LINES[3:], [0, 0.3, 1]),
    case((2, 3, 2), q=0.45, axis=(2, 0), keepdims=True),
    *(case((7,), q=0.3, interpolation=how) for how in ("lower", "higher", "midpoint", "nearest")),
]


def by_method(function):
    return lambda *given, interpolation="linear", **k: function(*given, method=interpolation, **k)


row("quantile", QUANTILES, by_method(np.quantile), scale=3, **REAL_FUNCTION)
row("nanquantile", QUANTILES, by_method(np.nanquantile), prepare=holed, scale=3, **REAL_FUNCTION)
SCANS = [*ALONG[:4], case((3, 20, 11), axis=1), case((67,), axis=0)]
row("cummax", SCANS, running(np.maximum), **WITH_INDICES)
row("cummin", SCANS, running(np.minimum), **WITH_INDICES)
row("logcumsumexp", SCANS, np.logaddexp.accumulate, scale=1, ulps=16, **REAL_FUNCTION)

# Counts

row(
    "bincount",
    [case((7,)), case((0,), minlength=2), case((67,), minlength=20)],
    lambda x, **k: np.bincount(x.astype(np.int64), **k),
    dtypes=BOOL + INTEGER,
    domain=(0, 9),
    **INDICES,
)
RESULTS["counted"] = lambda name: "float64" if name == "float64" else "float32"
RESULTS["edges"] = lambda name: RESULTS["counted"](name) if name in REAL else "float64"
COUNTED = {"dtypes": ORDERED, "result": ("counted", "edges"), "scale": 3, "differentiable": False}
row(
    "histogram",
    [
        case((2, 3), bins=4),
        case((0,), bins=2),
        case((), bins=2),
        case((67,), bins=8, range=(-2, 2), density=True),
        case((9,), call=lambda f, x: f(x, given(x, np.float32([-2, 0, 0.5, 3])))),
    ],
    **COUNTED,
)
row(
    "histogramdd",
    for_shapes(lambda f, x: [(found := f(x, [2, 4]))[0], *found[1]], [(5, 2), (100, 2)]),
    **COUNTED,
)


def unique_consecutive(x, return_inverse, return_counts):
    runs = [list(run) for _, run in itertools.groupby(x.reshape(-1))]
    counts = np.array([len(run) for run in runs], int)
    inverse = np.repeat(np.arange(len(runs)), counts).reshape(x.shape)
    return np.array([run[0] for run in runs], x.dtype), inverse, counts


row(
    "unique_consecutive",
    on_each(FEW, lambda f, x: f(x, True, True)),
    unique_consecutive,
    result=("same", "int64"),
)

# Missing values

SOME_AXES = [*WHOLE, *LINES, case((2, 3, 2), axis=(2, 0))]
row("nan_to_num", [*FEW, case((5,), nan=2.0)], prepare=holed)
row("isclose", [*PAIRS, case((9,), (9,), rtol=0.5, atol=1.0)], prepare=holed, **TRUTH)
for name in ("fmax", "fmin"):
    row(name, [*PAIRS, case((5,), (5,))], dtypes=ORDERED, prepare=holed)
row("nansum", SOME_AXES, result="sum", prepare=holed, **SUMS)
row("nanmean", SOME_AXES, result="float", prepare=holed, scale=3)
for name in ("nanmax", "nanmin"):
    row(name, SOME_AXES, dtypes=ORDERED, prepare=holed)
for name in ("nanvar", "nanstd"):
    cases = [*WHOLE, *LINES[1:], case((4, 3), axis=0, correction=1)]
    row(name, cases, result="size", prepare=holed, ulps=64)

# Arithmetic

row("complex", PAIRS, lambda x, y: x + 1j * y, dtypes=ORDERED, result="complex")
row("polar", PAIRS, lambda r, t: r * np.exp(1j * t), dtypes=ORDERED, result="complex", scale=1)
row("angle", FEW, result="size")
row(
    "lerp",
    [case((), (), ()), case((2, 1), (3,), (3,)), case((0,), (0,), ()), case(*[(67,)] * 3)],
    lambda start, end, weight: start + weight * (end - start),
    result="float",
    scale=20,
)
row("fmod", PAIRS, dtypes=INTEGER + REAL)
for name in ("gcd", "lcm"):
    row(name, PAIRS, dtypes=INTEGER, domain=(-11, 11), differentiable=False)

# Building


def diag_embed(x, offset=0, axis1=-2, axis2=-1):
    stack = np.apply_along_axis(np.diag, -1, x, offset)
    return np.moveaxis(stack, (-2, -1), (axis1, axis2))


row(
    "diag",
    [*first([case((3,)), case((0,)), case((2, 3))], 1), *first([case((2,))], -2)],
)
row("diag_embed", [case((2, 2)), case((2, 3), offset=-1, axis1=2, axis2=0)], diag_embed)
row("block_diag", [case((2, 1), (2,), ()), case((2, 0), (1, 2))], linalg.block_diag)
row("kron", [case((2, 2), (3,)), case((), (2,)), case((2, 1, 2), (2, 3)), case((0, 2), (2, 2))])
row(
    "cartesian_prod",
    [case((2,), (3,), (1,)), case((2,), (0,))],
    lambda *xs: np.array(list(itertools.product(*xs))).reshape(-1, len(xs)),
)


def combinations(x, r, with_replacement=False):
    choose = itertools.combinations_with_replacement if with_replacement else itertools.combinations
    return np.array(list(choose(x, r))).reshape(-1, r)


row(
    "combinations",
    [case((5,), r=3), case((2,), r=3), case((3,), r=3, with_replacement=True), case((0,), r=1)],
    combinations,
)
row(
    "unravel_index",
    on_each(FEW, lambda f, x: f(x, (2, 3, 4))),
    lambda x, shape: np.unravel_index(x.astype(np.int64), shape),
    dtypes=INTEGER,
    domain=(0, 23),
    **INDICES,
)
