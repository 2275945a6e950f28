"""Every public op: how to call it, what NumPy gives, and which dtypes it takes and returns."""

import math

import numpy as np
from op_rows import RESULTS, ROWS, case, given, row
from scipy import special
from support import BOOL, INTEGER, NUMERIC, ORDERED, REAL

# Elementwise. The sizes reach the vector tails, joined short rows, partial tiles and the threads.

UNARY = [case(shape) for shape in [(), (0, 3), (2, 3), (67,), (301, 5), (3, 70, 171)]]
BINARY = [
    case(*shapes)
    for shapes in [
        ((), ()), ((0, 3), (3,)), ((2, 1), (3,)), ((67,), (67,)), ((301, 5), (5,)), ((), (2051,)),
        ((3, 70, 171), (3, 70, 171)), ((190, 181), (190, 1)),
    ]
]  # fmt: skip
NOT_BOOL = {"dtypes": NUMERIC}
REAL_FUNCTION = {"dtypes": ORDERED, "result": "float"}
TRUTH = {"result": "bool", "differentiable": False}
BITS = {"dtypes": BOOL + INTEGER, "domain": (-128, 127), "differentiable": False}

row("add", BINARY)
row("subtract", BINARY, **NOT_BOOL)
row("multiply", BINARY)
row("divide", BINARY, result="float")
row("floor_divide", BINARY, dtypes=INTEGER + REAL)
row("remainder", BINARY, dtypes=INTEGER + REAL)
row("pow", BINARY, domain=(0.0, 3.0), ulps=16, **NOT_BOOL)
row("negative", UNARY, **NOT_BOOL)
row("positive", UNARY, np.copy)
row("square", UNARY, **NOT_BOOL)
row("reciprocal", UNARY, lambda x: 1 / x, result="float")
for name in ("exp", "expm1", "sin", "cos", "tan", "atan", "sinh", "cosh", "tanh", "asinh"):
    row(name, UNARY, result="float", ulps=8)
for name in ("log", "log1p", "log2", "log10", "sqrt"):
    row(name, UNARY, result="float", domain=(0.1, 9.0))
for name in ("asin", "acos", "atanh"):
    row(name, UNARY, result="float", domain=(-0.95, 0.95))
row("acosh", UNARY, result="float", domain=(1.1, 9.0))
row("rsqrt", UNARY, lambda x: 1 / np.sqrt(x), result="float", domain=(0.1, 9.0))
row("erf", UNARY, special.erf, **REAL_FUNCTION)
row("sigmoid", UNARY, special.expit, **REAL_FUNCTION)
row("relu", UNARY, lambda x: np.maximum(x, 0), dtypes=INTEGER + REAL)
row("logaddexp", BINARY, scale=1, **REAL_FUNCTION)
for name in ("atan2", "hypot", "copysign"):
    row(name, BINARY, **REAL_FUNCTION)
row("nextafter", BINARY, **REAL_FUNCTION, ulps=0, in_double=False)
for name in ("floor", "ceil", "trunc"):
    row(name, UNARY, dtypes=ORDERED)
for name in ("round", "sign", "conj"):
    row(name, UNARY, **NOT_BOOL)
for name in ("abs", "real", "imag"):
    row(name, UNARY, result="real")
for name in ("maximum", "minimum"):
    row(name, BINARY, dtypes=ORDERED)
for name in ("equal", "not_equal", "logical_and", "logical_or", "logical_xor"):
    row(name, BINARY, **TRUTH)
for name in ("less", "less_equal", "greater", "greater_equal"):
    row(name, BINARY, dtypes=ORDERED, **TRUTH)
for name in ("isnan", "isinf", "isfinite", "logical_not"):
    row(name, UNARY, **TRUTH)
row("signbit", UNARY, dtypes=ORDERED, **TRUTH)
for name in ("bitwise_and", "bitwise_or", "bitwise_xor"):
    row(name, BINARY, **BITS)
row("bitwise_invert", UNARY, **BITS)
for name in ("bitwise_left_shift", "bitwise_right_shift"):
    row(name, BINARY, dtypes=INTEGER, domain=(-9, 70), differentiable=False)
row("frexp", UNARY, dtypes=ORDERED, result=("float", "int32"))


def counting(x):
    return given(x, np.arange(math.prod(x.shape)).reshape(x.shape) % 7 - 3)


def on_each(cases, call):
    return [(shapes, call) for shapes, _ in cases]


row(
    "ldexp", on_each(UNARY, lambda f, x: f(x, counting(x))), lambda x, n: x * 2.0**n, result="float"
)
row("where", on_each(BINARY, lambda f, x, y: f(counting(x) > 0, x, y)))
row(
    "masked_fill",
    on_each(UNARY, lambda f, x: f(x, counting(x) > 0, True)),
    lambda x, mask, value: np.where(mask, value, x),
)
row(
    "clip",
    [*on_each(BINARY, lambda f, x, y: f(x, y, None)), case((3,), (3,), (2, 3))],
    dtypes=ORDERED,
)
row("astype", on_each(UNARY, lambda f, x: f(x, "complex128")), result="complex128")
RESULTS["complex128"] = lambda _: "complex128"

# Reductions: along rows and down columns, short and long, in one segment and in several.

OVER_ONE_AXIS = [
    case((2, 3), axis=0),
    case((2, 3), axis=-1, keepdims=True),
    case((2, 3)),
    case(()),
    case((0, 3), axis=1),
    case((301, 5), axis=1),
    case((9001, 3), axis=0),
    case((3, 70, 171), axis=1),
    case((3, 70, 171), axis=2),
    case((140, 1100), axis=0),
    case((70001,)),
]
OVER_AXES = [
    *OVER_ONE_AXIS, case((2, 3), axis=()), case((2, 3, 2), axis=(2, 0)),
    case((3, 70, 171), axis=(0, 2), keepdims=True), case((5, 6, 7, 8), axis=(0, 2)),
]  # fmt: skip
OVER_NOTHING = [case((0, 3), axis=0), case((0,))]
SUMS = {"ulps": 64, "scale": 30}

row("sum", OVER_AXES + OVER_NOTHING, result="sum", **SUMS)
row(
    "prod",
    OVER_AXES + OVER_NOTHING,
    result="sum",
    ulps=1e4,
    prepare=lambda x: np.exp(x / 99) if x.dtype.kind in "fVc" else x,
)
row("mean", OVER_AXES + OVER_NOTHING, result="float", scale=3)
for name in ("var", "std"):
    row(name, [*OVER_AXES, case((4, 3), axis=0, correction=1)], result="size", ulps=64)
for name in ("max", "min"):
    row(name, OVER_AXES, dtypes=ORDERED)
for name in ("argmax", "argmin"):
    row(name, OVER_ONE_AXIS, dtypes=ORDERED, result="int64", differentiable=False)
for name in ("all", "any"):
    row(name, OVER_AXES + OVER_NOTHING, **TRUTH)
row("count_nonzero", OVER_AXES + OVER_NOTHING, result="int64", differentiable=False)
row("logsumexp", OVER_AXES, lambda x, **k: np.log(np.sum(np.exp(x), **k)), scale=1, **REAL_FUNCTION)

ALONG = [
    case((2, 3), axis=0), case((2, 3), axis=-1), case((0, 3), axis=1), case((3, 0), axis=1),
    case((301, 5), axis=1), case((3, 70, 171), axis=2), case((2, 30, 700), axis=1),
]  # fmt: skip
WITH_INITIAL = [*ALONG, case((5,), include_initial=True)]
row("cumulative_sum", WITH_INITIAL, result="sum", **SUMS)
row("cumulative_prod", WITH_INITIAL, result="sum", ulps=64, prepare=ROWS["prod"].prepare)
row(
    "diff",
    [*ALONG, case((5,), n=2), case((3,), (2,), call=lambda f, x, y: f(x, prepend=y, append=y))],
    scale=3,
)


def log_softmax(x, axis):
    return x - np.log(np.sum(np.exp(x), axis, keepdims=True))


row(
    "softmax",
    ALONG,
    lambda x, axis: np.exp(x) / np.exp(x).sum(axis, keepdims=True),
    ulps=8,
    **REAL_FUNCTION,
)
row("log_softmax", ALONG, log_softmax, scale=1, **REAL_FUNCTION)

# Shapes

SOME = [(), (0, 3), (2, 3), (3, 70, 171)]
MATRICES = [case(shape) for shape in [(0, 3), (2, 3), (2, 3, 2), (3, 70, 171)]]


def for_shapes(call, shapes=SOME):
    return [case(shape, call=call) for shape in shapes]


def listed(*shapes, **keywords):
    return case(*shapes, call=lambda f, *operands: f(list(operands), **keywords))


row("reshape", for_shapes(lambda f, x: f(x, (1, *x.shape[::-1]))))
row("flatten", for_shapes(lambda f, x: f(x)), np.ravel)
row("expand_dims", for_shapes(lambda f, x: f(x, (0, -1))))
row("unsqueeze", for_shapes(lambda f, x: f(x, -1)), np.expand_dims)
row(
    "squeeze",
    [*for_shapes(lambda f, x: f(x, (0, -1)), [(1, 1), (1, 0, 1), (1, 3, 1, 1)]), case((1, 2, 1))],
)
row(
    "permute_dims", [case((2, 3, 2), axes=(2, 0, 1)), case((), axes=()), case((0, 2), axes=(-1, 0))]
)
row("transpose", on_each(MATRICES, lambda f, x: f(x, 0, -1)), np.swapaxes)
row("matrix_transpose", MATRICES)
row("moveaxis", on_each(MATRICES, lambda f, x: f(x, (0, 1), (-1, 0))))
row("flip", [*for_shapes(lambda f, x: f(x)), case((2, 3), axis=1)])
row("broadcast_to", for_shapes(lambda f, x: f(x, (2, *x.shape))))
row("broadcast_arrays", BINARY)
row("broadcast_tensors", on_each(BINARY, lambda f, *xs: f(xs)), lambda xs: np.broadcast_arrays(*xs))
row("unstack", [case((2, 3)), case((2, 3), axis=1), case((2, 0)), case((3, 70, 171))])
row(
    "split",
    for_shapes(lambda f, x: f(x, [1, 2], 1), [(0, 3), (2, 3)]),
    lambda x, _, axis: np.split(x, [1], axis),
)
row("chunk", for_shapes(lambda f, x: f(x, 2), [(5,), (5, 0)]), lambda x, _: np.split(x, [3]))
row(
    "concat",
    [
        listed((2, 3), (0, 3), (1, 3)),
        listed((2, 1), (2, 2), axis=-1),
        listed((), (2, 2), axis=None),
    ],
)
row(
    "stack",
    [
        listed((), ()),
        listed((2, 2), (2, 2), axis=1),
        listed((0,), (0,)),
        listed((70, 171), (70, 171), axis=-1),
    ],
)
row("roll", [*for_shapes(lambda f, x: f(x, 4)), case((2, 3), shift=(1, -4), axis=(0, 1))])
row("tile", for_shapes(lambda f, x: f(x, (2, 1, 2)), SOME[:3]))
row(
    "repeat",
    [
        *for_shapes(lambda f, x: f(x, 2)),
        case((2, 3), call=lambda f, x: f(x, given(x, [2, 0, 1]), axis=1)),
    ],
)
row("tril", [*MATRICES, case((3, 3), k=-1)])
row("triu", [*MATRICES, case((3, 3), k=1)])
row("meshgrid", [case((2,), (3,), (2,)), case((2,), (0,), indexing="ij")])

# Indexing, sorting and sets


def positions(x, axis, shape):
    return given(x, np.random.default_rng(0).integers(-x.shape[axis], x.shape[axis], shape))


def scatter_add(x, axis, index, source):
    key = list(np.indices(index.shape))
    key[axis] = index
    total = x.copy()
    np.add.at(total, tuple(key), source[tuple(map(slice, index.shape))])
    return total


row(
    "take",
    [
        case(
            shape,
            call=lambda f, x, axis=axis, picked=picked: f(x, positions(x, axis, picked), axis=axis),
        )
        for shape, axis, picked in [
            ((4,), 0, (5,)),
            ((4,), 0, ()),
            ((4,), 0, (0,)),
            ((2, 3), 1, (2, 2)),
            ((90, 171), 0, (300,)),
            ((30, 171), 1, (4200,)),
        ]
    ],
)
row(
    "take_along_axis",
    [
        case(
            shape,
            call=lambda f, x, axis=axis, picked=picked: f(x, positions(x, axis, picked), axis=axis),
        )
        for shape, axis, picked in [
            ((2, 3), 1, (2, 4)),
            ((1, 3), 1, (2, 2)),
            ((3, 2), 0, (0, 2)),
            ((3, 70, 171), 1, (3, 80, 171)),
        ]
    ],
)
row(
    "gather",
    for_shapes(
        lambda f, x: f(x, 0, positions(x, 0, (4, x.shape[1] - 1))), [(2, 3), (2, 1), (70, 900)]
    ),
    lambda x, axis, index: np.take_along_axis(x[:, :-1], index, axis),
)
row(
    "scatter_add",
    [
        case(shape, source, call=lambda f, x, y, picked=picked: f(x, 0, positions(x, 0, picked), y))
        for shape, source, picked in [
            ((2, 2), (3, 2), (3, 2)),
            ((2, 3), (4, 2), (3, 2)),
            ((2,), (0,), (0,)),
            ((70, 171), (99, 171), (99, 171)),
        ]
    ],
    scatter_add,
    scale=10,
)


def argsort(x, axis=-1, descending=False):
    return np.argsort(-x.astype(np.float64) if descending else x, axis, stable=True)


def topk(x, k):
    order = argsort(x, descending=True)[..., :k]
    return np.take_along_axis(x, order, -1), order


SORTS = [*ALONG, case((4, 3), axis=0, descending=True), case((301, 5), axis=1, descending=True)]
VALUES = [case(shape) for shape in [(), (0, 3), (2, 3), (70, 171)]]
INDICES = {"result": "int64", "differentiable": False}
row("argsort", SORTS, argsort, dtypes=ORDERED, **INDICES)
row(
    "sort",
    SORTS,
    lambda x, axis, **k: np.take_along_axis(x, argsort(x, axis, **k), axis),
    dtypes=ORDERED,
)
row(
    "topk",
    [case((2, 4), k=2), case((3,), k=0), case((70, 171), k=9)],
    topk,
    dtypes=ORDERED,
    result=("same", "int64"),
)
row(
    "searchsorted",
    [case((5,), ()), case((0,), (2,)), case((171,), (70, 30), side="right")],
    dtypes=ORDERED,
    prepare=lambda x: np.sort(x.real),
    **INDICES,
)
row("nonzero", VALUES[1:], **INDICES)
row("isin", [case((), (3,)), case((2, 3), (0,)), case((70, 171), (3,), invert=True)], **TRUTH)
row("unique_values", VALUES, np.unique)
row("unique_counts", VALUES, lambda x: np.unique(x, return_counts=True), result=("same", "int64"))
row("unique_inverse", VALUES, lambda x: np.unique(x, return_inverse=True), result=("same", "int64"))
row("unique_all", VALUES, lambda x: np.unique(x, True, True, True), result=("same", *["int64"] * 3))

# Products

PRODUCTS = {"ulps": 16, "scale": 100}
row(
    "matmul",
    [
        case(*shapes)
        for shapes in [
            ((2, 3), (3, 2)),
            ((3,), (3,)),
            ((3,), (2, 3, 2)),
            ((2, 2, 3), (3,)),
            ((2, 1, 2, 2), (2, 2, 1)),
            ((2, 2, 2), (2, 3)),
            ((2, 0), (0, 2)),
            ((0, 2), (2, 3)),
            ((67, 401), (401, 83)),
            ((5, 33, 20), (5, 20, 70)),
            ((300, 171), (171,)),
            ((171,), (171, 300)),
        ]
    ],
    **PRODUCTS,
)
row(
    "tensordot",
    [
        case((2, 2, 3), (2, 3)),
        case((), (2,), axes=0),
        case((2, 0), (0, 2), axes=1),
        case((3, 2), (2, 3), axes=([0, 1], [1, 0])),
        case((9, 70, 17), (17, 99), axes=1),
    ],
    **PRODUCTS,
)
row(
    "vecdot",
    [
        case((2, 3), (3,)),
        case((2, 0), (0,)),
        case((3, 2), (3, 1), axis=-2),
        case((300, 171), (300, 171)),
    ],
    **PRODUCTS,
)
row(
    "einsum",
    [
        case(*shapes, call=lambda f, *operands, equation=equation: f(equation, *operands))
        for equation, *shapes in [
            ("ij,jk", (2, 3), (3, 2)),
            ("ii", (3, 3)),
            ("iij->ji", (2, 2, 3)),
            (",i->i", (), (2,)),
            ("...ij,...j->...i", (2, 1, 2, 2), (2, 2)),
            ("i,j,ij->", (2,), (3,), (2, 3)),
            ("ij,j->i", (2, 1), (3,)),
            ("ba,aB", (2, 0), (0, 3)),
            ("bhqd,bhkd->bhqk", (2, 3, 40, 16), (2, 3, 50, 16)),
        ]
    ],
    **PRODUCTS,
)

# Public functions that are not ops on tensors' values, and the files that test them.
ELSEWHERE = {
    "test_creation.py": """arange asarray empty empty_like eye from_dlpack full full_like
        linspace ones ones_like tensor zeros zeros_like fft.fftfreq fft.rfftfreq""",
    "test_random.py": """get_rng_state manual_seed multinomial rand randint randn randperm
        set_rng_state uniform bernoulli normal poisson rand_like randint_like randn_like""",
    "test_promotion.py": "__array_namespace_info__ can_cast finfo iinfo isdtype result_type",
    "test_arrays.py": """bartlett_window blackman_window hamming_window hann_window kaiser_window
        linalg.svd_lowrank logspace tril_indices triu_indices""",
    "test_values.py": "allclose broadcast_shapes",
    "test_autograd.py": "grad is_grad_enabled value_and_grad",
    "test_function_transforms.py": "jvp vjp vmap",
    "test_modes.py": "get_default_dtype set_default_dtype",
    "test_dispatch.py": "explain",
    "test_graph.py": "graph",
    "test_compile.py": "compile",
    "test_checkpoint.py": "load save",
    "test_process.py": "get_num_threads set_num_threads",
}
