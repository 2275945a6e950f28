"""Array functions beyond the standard have PyTorch's arguments, defaults, values and gradients."""

import operator

import numpy as np
import pytest
import torch

import minitensor as mt

RNG = np.random.default_rng(0)
X, Y, SQUARE = RNG.normal(size=(3, 6)), RNG.normal(size=(3, 6)), RNG.normal(size=(2, 3, 3))
TIED, POSITIVE = X.round(), abs(X) + 0.1
HOLED = np.where(Y > 0.5, np.nan, X)
INDEX = RNG.integers(0, 3, (2, 5))
WINDOW = RNG.uniform(0.5, 1, 5)
SPECTRA = RNG.normal(size=(2, 4, 6)) + 1j * RNG.normal(size=(2, 4, 6))
# Where PyTorch keeps a function, if that is somewhere else.
THEIRS = {
    "unfold": "Tensor.unfold",
    "linalg.cholesky_solve": "cholesky_solve",
    "linalg.cholesky_inverse": "cholesky_inverse",
    **{name: f"special.{name}" for name in ("entr", "erfcx", "i1e", "log_ndtr", "xlog1py")},
}


def call(name, *arguments, gradients=True, **options):
    return pytest.param(name, arguments, options, gradients, id=name)


CALLS = [
    *(call(name, 3 * X) for name in ("lgamma", "digamma", "erfc", "erfcx", "i1e", "log_ndtr")),
    *(call(name, POSITIVE) for name in ("entr", "sinc", "i0", "cov", "corrcoef", "diag", "angle")),
    *(call(name, TIED, POSITIVE) for name in ("xlogy", "xlog1py", "kron", "fmod", "cdist")),
    call("logit", X, 0.1),
    call("polar", POSITIVE, X),
    call("polygamma", 2, X),
    call("mvlgamma", POSITIVE + 1, 3),
    call("igamma", POSITIVE, abs(Y), gradients=False),
    call("scatter", X, 0, INDEX, 2.0),
    *(
        call("scatter_reduce", X, 0, INDEX, Y[:2, :5].round(), how, include_self=own)
        for how in ("sum", "prod", "mean", "amax", "amin")
        for own in (True, False)
    ),
    call("index_add", X, 1, np.array([4, 4]), Y[:, :2], alpha=2),
    call("index_copy", X, 1, np.array([4, 0]), Y[:, :2]),
    call("index_fill", X, 1, np.array([4, 0]), 2.0),
    call("masked_scatter", X, X > 0, Y),
    call("unfold", X, 1, 3, 2),
    call("median", TIED),
    call("median", X, 1, keepdims=True),
    call("nanmedian", HOLED, 1),
    call("kthvalue", X, 2),
    call("mode", TIED),
    *(
        call("quantile", X, np.array([0.1, 0.5]), 1, keepdims=True, interpolation=how, gradients=k)
        for how, k in [("linear", True), ("nearest", False), ("midpoint", False)]
    ),
    call("nanquantile", HOLED, 0.3),
    *(call(name, TIED, 1) for name in ("cummax", "cummin", "logcumsumexp")),
    call("cummax", HOLED, 1),
    *(call(name, HOLED) for name in ("nansum", "nanmean", "nan_to_num")),
    call("fmax", HOLED, Y),
    call("isclose", X, Y, 0.5, 0.2),
    call("bincount", INDEX[0], X[0, :5], 4, gradients=False),
    call("histogram", X, gradients=False),
    call("histogram", X, 3, range=(-1, 1), weight=POSITIVE, density=True, gradients=False),
    call("unique_consecutive", TIED, True, True, gradients=False),
    call("diag_embed", X, -1, 0, 2),
    call("block_diag", X, Y[0]),
    call("combinations", X[0], 3, True),
    call("cdist", X, X, 1.0),
    call("cov", X, correction=0, fweights=np.arange(6), aweights=POSITIVE[0]),
    call("lerp", X, Y, POSITIVE),
    call("trapezoid", X, Y),
    call("gradient", X, spacing=0.5, edge_order=2),
    call("stft", X, 6, return_complex=True, window=np.append(WINDOW, 0.5)),
    call("stft", X + 1j * Y, 8, 3, 5, WINDOW, normalized=True, return_complex=True),
    call("istft", SPECTRA, 7, 2, 5, WINDOW),
    call("istft", SPECTRA, 6, 2, 5, WINDOW, normalized=True, length=8),
    call("linalg.norm", SQUARE, 1, (2, 1)),
    call("linalg.cond", SQUARE),
    call("linalg.lu", X),
    call("linalg.lu_factor", X.T),
    call("linalg.solve_triangular", SQUARE, X.T, upper=False, left=False),
    call("linalg.cholesky_solve", X, np.tril(SQUARE), gradients=False),
    call("linalg.cholesky_inverse", np.triu(SQUARE), True, gradients=False),
    call("linalg.matrix_exp", 3 * SQUARE),
    call("linalg.vander", X),
    call("linalg.householder_product", X.T, Y[0, :2]),
]


def outcome(library, name, arguments, options, gradients):
    """The results, then the gradients of a weighted sum of them."""
    leaves = []

    def converted(x):
        if not isinstance(x, np.ndarray):
            return x
        x = library.tensor(x.copy(), requires_grad=gradients and x.dtype.kind in "fc")
        leaves.extend([x] * x.requires_grad)
        return x

    function = operator.attrgetter(name)(library)
    results = function(*map(converted, arguments), **{k: converted(x) for k, x in options.items()})
    results = list(results) if isinstance(results, tuple) else [results]
    if outputs := [x for x in results if x.requires_grad]:
        weights = [np.cos(np.arange(x.detach().numpy().size)).reshape(x.shape) for x in outputs]
        weights = [library.tensor(w).to(x.dtype) for w, x in zip(weights, outputs, strict=True)]
        results += library.autograd.grad(outputs, leaves, weights)
    return [np.array(x.detach().tolist()) for x in results], [str(x.dtype) for x in results]


@pytest.mark.parametrize(("name", "arguments", "options", "gradients"), CALLS)
def test_same_call_same_result(name, arguments, options, gradients):
    ours, dtypes = outcome(mt, name, arguments, options, gradients)
    options = {"keepdim" if key == "keepdims" else key: x for key, x in options.items()}
    theirs, their_dtypes = outcome(torch, THEIRS.get(name, name), arguments, options, gradients)
    assert [f"torch.{dtype}" for dtype in dtypes] == their_dtypes
    for actual, expected in zip(ours, theirs, strict=True):
        np.testing.assert_allclose(actual, expected, 1e-7, 1e-10, strict=True)
