"""The rows of the op table for linalg and fft. Importing this adds them."""

import math

import numpy as np
import scipy.linalg
import signal_table  # noqa: F401
from op_rows import case, given, row
from op_table import (
    INDICES,
    MATRICES,
    NOT_BOOL,
    OVER_AXES,
    OVER_NOTHING,
    PRODUCTS,
    SUMS,
    for_shapes,
    listed,
    on_each,
)
from support import ORDERED

import minitensor as mt

# linalg. Where vectors are not unique, the call reduces them to something that is.

SQUARE = [(0, 0), (0, 2, 2), (3, 3), (2, 2, 2), (40, 40)]
OBLONG = [(3, 2), (2, 3), (3, 3), (2, 2, 1), (0, 2, 3), (40, 33)]
LAPACK = {"result": "float", "ulps": 500, "scale": 1}


def adjoint(x):
    return (x.conj() if "complex" in str(x.dtype) else x).mT


def dominant(x):
    """Well conditioned, with distinct eigenvalues."""
    steps = np.eye(*x.shape[-2:]) * (np.arange(x.shape[-1]) + 4)
    return (
        np.eye(*x.shape[-2:]) + 0 * x
        if x.dtype == bool
        else x / 3 / max(x.shape[-1], 1) ** 0.5 + steps
    )


def hermitian(x):
    return dominant(x) if x.dtype == bool else dominant((x + adjoint(x)) / 2)


def shaped(shapes, **keywords):
    return [case(shape, **keywords) for shape in shapes]


def sizes(pair):
    return pair[0], abs(pair[1])


def by_real_part(values, *vectors):
    xp = mt if isinstance(values, mt.Tensor) else np
    order = xp.argsort(values.real, -1)
    return [xp.take_along_axis(values, order, axis=-1)] + [
        abs(xp.take_along_axis(v, order[..., None, :], axis=-1)) for v in vectors
    ]


def svd_parts(f, x):
    u, s, vh = f(x, full_matrices=False)
    return u[..., :, None, :] * vh.mT[..., None, :, :], s


for name in ("matmul", "matrix_transpose", "tensordot", "vecdot"):
    assert getattr(mt.linalg, name) is getattr(mt, name)
row("linalg.diagonal", [*MATRICES, case((3, 4), offset=1), case((3, 4), offset=-5)])
row("linalg.trace", [*MATRICES, case((3, 4), offset=-1)], result="sum", **SUMS)
row("linalg.outer", [case((2,), (3,)), case((0,), (2,)), case((190,), (181,))])
row(
    "linalg.cross",
    [case((3,), (2, 3)), case((3, 2), (3, 2), axis=-2), case((0, 3), (3,))],
    scale=9,
    **NOT_BOOL,
)
row(
    "linalg.matrix_power",
    [case((2, 2), call=lambda f, x, n=n: f(x, n)) for n in (0, 1, 2, 5)],
    **PRODUCTS,
)
row("linalg.inv", shaped(SQUARE), prepare=dominant, **LAPACK)
row("linalg.det", shaped(SQUARE[:4]), prepare=dominant, **LAPACK)
row("linalg.slogdet", shaped(SQUARE), prepare=dominant, **{**LAPACK, "result": ("float", "size")})
row(
    "linalg.solve",
    [
        case((3, 3), (3,)),
        case((2, 2, 2), (2, 1)),
        case((0, 0), (0, 2)),
        case((40, 40), (2, 40, 30)),
    ],
    prepare=dominant,
    **LAPACK,
)
row("linalg.cholesky", [*shaped(SQUARE), case((3, 3), upper=True)], prepare=hermitian, **LAPACK)
row("linalg.qr", [*shaped(OBLONG), case((2, 3), mode="complete")], prepare=dominant, **LAPACK)
row("linalg.eigvalsh", shaped(SQUARE), prepare=hermitian, **{**LAPACK, "result": "size"})
row(
    "linalg.eigh",
    for_shapes(lambda f, x: sizes(f(x)), SQUARE),
    prepare=hermitian,
    **{**LAPACK, "result": "size"},
)
row(
    "linalg.eigvals",
    for_shapes(lambda f, x: by_real_part(f(x)), SQUARE[:4]),
    prepare=dominant,
    **{**LAPACK, "result": "complex"},
)
row(
    "linalg.eig",
    for_shapes(lambda f, x: by_real_part(*f(x)), SQUARE[:4]),
    prepare=dominant,
    **{**LAPACK, "result": ("complex", "wide real")},
)
row("linalg.svdvals", shaped(OBLONG), **{**LAPACK, "result": "size"})
row(
    "linalg.svd",
    for_shapes(svd_parts, OBLONG),
    prepare=dominant,
    **{**LAPACK, "result": ("float", "size")},
)
row("linalg.pinv", [*shaped(OBLONG), case((3, 3), rtol=0.75)], prepare=dominant, **LAPACK)
row("linalg.matrix_rank", [*shaped(OBLONG), case((3, 3), rtol=0.75)], prepare=dominant, **INDICES)
row(
    "linalg.vector_norm",
    OVER_AXES
    + OVER_NOTHING
    + [case((2, 3), axis=1, ord=p) for p in (0, 1, 3, 0.5, -1, math.inf, -math.inf)],
    result="size",
    ulps=64,
)
row(
    "linalg.matrix_norm",
    [
        *MATRICES,
        *(
            case((2, 2, 3), ord=p, keepdims=True)
            for p in ("nuc", 1, -1, 2, -2, math.inf, -math.inf)
        ),
    ],
    **{**LAPACK, "result": "size"},
)


def solve_triangular(a, b, upper, left=True, unitriangular=False):
    a = np.triu(a) if upper else np.tril(a)
    a = np.where(np.eye(a.shape[-1]), 1, a) if unitriangular else a
    return np.linalg.solve(a, b) if left else b @ np.linalg.inv(a)


def factored(factor, upper=False):
    lower = np.tril(adjoint(factor) if upper else factor)
    return lower @ adjoint(lower)


SYSTEMS = [((3, 3), (3,)), ((2, 2, 2), (2, 1)), ((0, 0), (0, 2)), ((70, 70), (2, 70, 3))]
row(
    "linalg.solve_triangular",
    [
        *(case(*shapes, upper=upper) for shapes in SYSTEMS for upper in (False, True)),
        case((3, 3), (2, 3), upper=True, left=False, unitriangular=True),
    ],
    solve_triangular,
    prepare=dominant,
    **LAPACK,
)
row(
    "linalg.cholesky_solve",
    [
        *(case(*shapes, call=lambda f, a, b: f(b, a)) for shapes in SYSTEMS),
        case((2, 2), (2, 2), call=lambda f, a, b: f(b, a, upper=True)),
    ],
    lambda b, factor, **k: np.linalg.solve(factored(factor, **k), b),
    prepare=dominant,
    **LAPACK,
)
row(
    "linalg.cholesky_inverse",
    [*shaped(SQUARE[:4]), case((2, 2), upper=True)],
    lambda factor, **k: np.linalg.inv(factored(factor, **k)),
    prepare=dominant,
    **LAPACK,
)


def each_matrix(function, x):
    """A function of one matrix, which gives a tuple, over a stack that is not empty."""
    results = [function(matrix) for matrix in x.reshape(-1, *x.shape[-2:])]
    return [
        np.reshape(part, x.shape[:-2] + np.shape(part[0])) for part in zip(*results, strict=True)
    ]


def lu_factor(x):
    both, pivots = each_matrix(scipy.linalg.lu_factor, x)
    return both, pivots + 1


def shuffled(x):
    """Well conditioned, with one clear choice of each pivot."""
    return np.roll(dominant(x), 1, -2)


def lu_solve(both, pivots, b, left=True, adjoint=False):
    a = (np.tril(both, -1) + np.eye(3)) @ np.triu(both)
    for i in (2, 1, 0):
        a[..., [i, pivots.flat[i] - 1], :] = a[..., [pivots.flat[i] - 1, i], :]
    a = a.conj().mT if adjoint else a
    return np.linalg.solve(a, b) if left else b @ np.linalg.inv(a)


def lstsq(a, b):
    solution = np.linalg.pinv(a) @ b
    errors = abs(a @ solution - b) ** 2
    residuals = errors.sum(-1, keepdims=True) if b.ndim == 1 else errors.sum(-2)
    return solution, residuals, np.linalg.matrix_rank(a), np.linalg.svdvals(a)


def householder_product(a, tau):
    q = np.eye(len(a))
    for v, factor in zip((np.tril(a, -1) + np.eye(*a.shape)).T, tau, strict=False):
        q = q @ (np.eye(len(a)) - factor * np.outer(v, v.conj()))
    return q[:, : a.shape[1]]


FACTORED = shaped([(3, 2), (2, 3), (2, 3, 3), (70, 75)])
row(
    "linalg.lu_factor",
    FACTORED,
    lu_factor,
    prepare=shuffled,
    **{**LAPACK, "result": ("float", "int32")},
)
row(
    "linalg.lu",
    on_each(FACTORED, lambda f, x: f(x)[::-1]),
    lambda x: each_matrix(scipy.linalg.lu, x),
    prepare=shuffled,
    **LAPACK,
)
row(
    "linalg.lu_solve",
    [
        case((3, 3), shape, call=lambda f, a, b, k=options: f(a, given(a, [2, 3, 3]), b, **k))
        for shape, options in [
            ((3,), {}),
            ((2, 3, 1), {"adjoint": True}),
            ((2, 3), {"left": False}),
            ((1, 3), {"left": False, "adjoint": True}),
        ]
    ],
    lu_solve,
    prepare=dominant,
    **LAPACK,
)
row(
    "linalg.lstsq",
    [case((3, 2), (3,)), case((2, 3), (2, 2)), case((2, 3, 2), (3, 1)), case((40, 33), (40, 2))],
    lstsq,
    prepare=dominant,
    **{**LAPACK, "result": ("float", "size", "int64", "size")},
)
row("linalg.matrix_exp", shaped(SQUARE[:4]), scipy.linalg.expm, **{**LAPACK, "scale": 10})
row(
    "linalg.norm",
    [
        case((2, 3, 2)),
        case((3,), ord=1),
        case((2, 3), ord=math.inf),
        case((2, 3), ord=3, axis=0, keepdims=True),
        *(case((2, 3, 2), ord=p, axis=(2, 0), keepdims=True) for p in ("fro", "nuc", 1, 2)),
    ],
    **{**LAPACK, "result": "size"},
)
row(
    "linalg.cond",
    [case((3, 2)), *(case((2, 2, 2), p=p) for p in (-2, 1, "fro"))],
    prepare=dominant,
    **{**LAPACK, "result": "size"},
)
row(
    "linalg.multi_dot",
    [listed((2, 3), (3, 1), (1, 4), (4, 2)), listed((3,), (3, 2), (2,)), listed((2, 0), (0,))],
    **PRODUCTS,
)
row(
    "linalg.vander",
    [case((3,)), case((0,), N=2), case((2,), N=0), case((2,), N=4)],
    lambda x, N=None: x[:, None] ** np.arange(len(x) if N is None else N, dtype=np.uint8),
    result="sum",
    ulps=8,
)
row(
    "linalg.householder_product",
    [case((3, 2), (2,)), case((3, 3), (1,)), case((2, 2), (0,))],
    householder_product,
    **{**LAPACK, "scale": 100},
)

# fft

ONE_AXIS = [
    case((4,)),
    case((2, 3), axis=0, n=5, norm="ortho"),
    case((7,), n=4, norm="forward"),
    case((0, 3)),
    case((70, 171)),
]
ALL_AXES = [
    case((2, 3)),
    case((2, 2, 3), s=(4, 3), axes=(2, 0), norm="ortho"),
    case((3, 4), axes=(0,)),
    case((70, 171)),
]
FOURIER = {"ulps": 16, "scale": 300}
for names, options in [
    (("fft", "ifft", "fftn", "ifftn"), {"result": "complex"}),
    (("rfft", "ihfft", "rfftn"), {"result": "complex", "dtypes": ORDERED}),
    (("irfft", "hfft", "irfftn"), {"result": "wide real"}),
]:
    for name in names:
        row(f"fft.{name}", ALL_AXES if name.endswith("n") else ONE_AXIS, **options, **FOURIER)
for name in ("fftshift", "ifftshift"):
    row(f"fft.{name}", [case((3, 4)), case((0, 3)), case((2, 5), axes=1), case((70, 171))])
