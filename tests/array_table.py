"""The rows of the op table for array functions beyond the standard. Importing this adds them."""

import numpy as np
from op_rows import case, given, row
from op_table import REAL_FUNCTION, for_shapes, on_each, positions
from scipy import special

# Special functions. The elementwise loops have their own tests, so a few shapes do.

FEW = [case(shape) for shape in [(), (0, 3), (2, 3), (1100,)]]
PAIRS = [case((), ()), case((0, 3), (3,)), case((2, 1), (3,)), case((1100,), (1100,))]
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
ORDERED_ONLY = {"dtypes": REAL_FUNCTION["dtypes"], "scale": 10}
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
