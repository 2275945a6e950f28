"""The rows of the op table for linalg and fft. Importing this adds them."""

import math

import array_table  # noqa: F401
import numpy as np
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
    order = np.argsort(mt.asarray(values).cpu().numpy().real, -1)
    xp = mt if isinstance(values, mt.Tensor) else np
    return [xp.take_along_axis(values, given(values, order), axis=-1)] + [
        abs(xp.take_along_axis(v, given(v, order[..., None, :]), axis=-1)) for v in vectors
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
