"""Array functions beyond the standard: ties, special values, large inputs and bad arguments."""

import inspect
import math
import pickle

import numpy as np
import pytest
import scipy.linalg
from scipy import signal, spatial
from support import assert_close, kept_by, leaf, output_of, python

import minitensor as mt
from minitensor.ops import pairs

inf, nan = math.inf, math.nan
RNG = np.random.default_rng(0)


def same(actual, expected):
    np.testing.assert_array_equal(actual.numpy(), expected)


def test_rare_functions_load_on_first_use_and_pass_for_functions():
    code = """
        import inspect, pickle, sys
        from minitensor import kron, median, stft
        import minitensor as mt

        assert inspect.isfunction(stft)
        assert not {"minitensor.ops.ranks", "minitensor.linalg.solving"} & set(sys.modules)
        assert "Kronecker" in inspect.getdoc(kron)
        assert "keepdims" in inspect.signature(median).parameters
        assert median(mt.arange(3)).item() == 1
        assert pickle.loads(pickle.dumps(median)) is mt.median is mt.ops.ranks.median
        assert {median} == {mt.median}
    """
    output_of(python(code))
    for name in mt.__all__:
        if inspect.isfunction(function := getattr(mt, name)):
            assert pickle.loads(pickle.dumps(function)).__name__ == function.__name__


def test_ranks_with_nan():
    x = mt.tensor([[3, nan, 1, 2], [nan] * 4, [inf, -inf, inf, 0]])
    same(x.median(1).values, [nan, nan, 0])
    same(x.median(1).indices, [1, 0, 3])
    same(x.nanmedian(1).values, [2, nan, 0])
    same(x.kthvalue(4).values, [nan, nan, inf])
    same(x.mode().values, [1, nan, inf])
    same(x.quantile([0, 0.5, 1], 1), [[nan, nan, -inf], [nan, nan, inf], [nan, nan, inf]])
    same(x.nanquantile(0.25, 1), [1.5, nan, -inf])
    same(x.median(), nan)
    same(mt.empty(0).median(), nan)
    same(x.cummax(1).values[0], [3, nan, nan, nan])
    same(x.cummin(1).indices, [[0, 1, 1, 1], [0, 1, 2, 3], [0, 1, 1, 1]])


def test_ties_share_the_gradient_unless_an_index_is_returned():
    x = mt.tensor([2.0, 1, 2, 3])
    same(mt.grad(mt.median)(x), [0.5, 0, 0.5, 0])
    same(mt.grad(lambda x: x.median(0).values)(x), [1, 0, 0, 0])
    index = mt.tensor([0, 1, 0, 0])
    least = mt.grad(lambda x: mt.scatter_reduce(x[:2], 0, index, x, "amin")[0])
    assert_close(least(x), [2 / 3, 0, 1 / 3, 0])


def test_quantile_in_its_fraction():
    x, q = mt.tensor([0.0, 10, 30], dtype="float64"), leaf([0.25, 0.75])
    mt.quantile(x, q).sum().backward()
    same(q.grad, [20, 40])
    assert mt.quantile(mt.arange(11.0), mt.tensor(0.1), interpolation="higher").item() == 1
    same(mt.quantile(mt.tensor([-3e38, 3e38]), 0.5), 0)


@pytest.mark.parametrize("zeros", [1, 2, 3])
def test_products_that_meet_zeros(zeros):
    source = leaf([0.0] * zeros + [2.0, 3.0, 5.0])
    index = mt.tensor([0] * (zeros + 2) + [1])

    def product(source):
        return mt.index_reduce(mt.full(2, inf), 0, index, source, "prod", include_self=False)

    assert mt.autograd.gradcheck(product, source)
    assert mt.autograd.gradgradcheck(product, source)


def test_scattered_means():
    x, index, source = mt.tensor([6, 7, 8]), mt.tensor([0, 0, 2]), mt.tensor([1, 2, 3])
    assert_close(x.scatter_reduce(0, index, source, "mean"), [3, 7, 5.5], "float32")
    same(x.index_reduce(0, index, source, "mean", include_self=False), [1.5, 7, 3])
    same(x.index_add(0, index, source, alpha=-2), [0, 7, 2])
    many = mt.ones(5000, dtype="bfloat16")
    same(mt.index_reduce(many[:1], 0, mt.zeros(5000, dtype="int64"), many, "mean"), [1])
    assert mt.autograd.gradcheck(
        lambda x, y: x.scatter_reduce(0, index, y, "mean"), [leaf([1.0] * 3), leaf([2.0] * 3)]
    )


def test_windows_are_views_and_only_separate_ones_are_writable():
    x = mt.arange(6.0)
    windows = x.unfold(0, 3, 1)
    x.unfold(0, 2, 3).fill_(9)
    same(windows[1], [9, 2, 9])
    with pytest.raises(ValueError, match="read-only"):
        windows[0] = 1

    def written(x):
        y = x * x
        before = y.unfold(0, 3, 1)
        y.unfold(0, 1, 2)[...] *= x[:2, None]
        return before

    assert mt.autograd.gradcheck(written, leaf([1.0, 2, 3, 4]))


@pytest.mark.usefixtures("kernels")
def test_logcumsumexp_at_the_limits():
    x = leaf([-inf, -inf, -1e4, 1e4, 1e4, inf, 0])
    result = x.logcumsumexp(0)
    assert_close(result.detach(), [-inf, -inf, -1e4, 1e4, 1e4 + math.log(2), inf, inf])
    result.backward(mt.ones_like(x))
    np.testing.assert_allclose(x.grad, [0, 0, 1, 1.5, 0.5, 0, 0], 1e-11)


@pytest.mark.usefixtures("kernels")
def test_lerp_is_exact_at_its_ends():
    start, end = mt.tensor([1e20, -3e38, 1, inf]), mt.tensor([1e-20, 3e38, inf, inf])
    same(mt.lerp(start, end, 0), start.numpy())
    same(mt.lerp(start, end, 1), end.numpy())
    assert_close(mt.lerp(start, end, 0.5), [5e19, 0, inf, inf])


def test_missing_values():
    x = leaf([[nan, nan], [1e308, 1.5e308], [nan, -inf]])
    same(mt.nansum(x[0]), 0)
    same(mt.nanmean(x, 1), [nan, 1.25e308, -inf])
    same(mt.nanmax(x, 1), [nan, 1.5e308, -inf])
    assert_close(mt.nanstd(x, 1).detach(), [nan, 2.5e307, nan])
    mt.nanmean(x, 1).sum().backward()
    same(x.grad, [[0, 0], [0.5, 0.5], [0, 1]])
    same(mt.tensor([inf, -inf, nan], dtype="float16").nan_to_num(inf), [65504, -65504, inf])
    same(mt.complex(1.0, mt.tensor(inf)).nan_to_num(posinf=2), 1 + 2j)
    same(mt.isclose(mt.tensor([nan, inf, inf]), mt.tensor([nan, inf, -inf]), 1, 1, True), [1, 1, 0])


def test_large_integers_are_close_only_if_they_are():
    x, y = mt.tensor([2**62, 2**62, -(2**63)]), mt.tensor([2**62 + 1, 2**62 + 3, 2**63 - 1])
    same(mt.isclose(x, y, rtol=0, atol=2), [True, False, False])


def test_weighted_counts():
    weights = leaf([0.5, 2, 4, 8])
    same(mt.bincount(mt.tensor([2, 0, 2, 0]), weights, 4), [10, 0, 4.5, 0])
    x = mt.tensor([0.3, nan, 0.1, 0.31])
    counts = mt.histogram(x, 2, range=(0.1, 0.3), weight=weights).hist
    same(counts, [4, 0.5])
    counts.sum().backward()
    same(weights.grad, [1, 0, 1, 0])
    same(mt.histogram(x, [0, 0.2, 1]).hist, [1, 2])
    same(mt.histogram(mt.ones(3001, dtype="float16"), 1).hist, [3001])
    same(mt.histogram(mt.tensor([-1e308, 1, 1e308], dtype="float64"), 2).hist, [1, 2])


def test_runs_of_slices():
    x = mt.tensor([[1, 1, 2, 1], [5, 5, 5, 5]])
    values, counts = mt.unique_consecutive(x, return_counts=True, axis=1)
    same(values, [[1, 2, 1], [5, 5, 5]])
    same(counts, [2, 1, 1])


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_distances_far_from_the_origin(dtype, monkeypatch):
    monkeypatch.setattr(pairs, "BLOCK", 1000)
    x = leaf(1e5 + RNG.normal(size=(40, 9)), dtype)
    points = x.numpy().astype(np.float64)
    distances, expected = mt.cdist(x, x), spatial.distance.cdist(points, points)
    assert_close(distances.detach(), expected)
    distances.sum().backward()
    directions = (points[:, None] - points) / (expected + np.eye(40))[..., None]
    assert_close(x.grad, 2 * directions.sum(1), scale=40)


def test_correlations_of_constants_and_of_huge_values():
    x = mt.tensor([[0.1, 0.1, 0.1], [1e300, 2e300, 3e300], [3, 2, 1]], dtype="float64")
    assert_close(mt.corrcoef(x), [[nan] * 3, [nan, 1, -1], [nan, -1, 1]])
    same(mt.cov(mt.ones(2, 1)), np.full((2, 2), nan))
    same(mt.cov(mt.ones(0)), nan)


@pytest.mark.parametrize("length", [0, 1, 2, 9, 64])
@pytest.mark.parametrize("periodic", [False, True])
def test_window_functions(length, periodic):
    for ours, name in [
        (mt.hann_window, "hann"),
        (mt.hamming_window, "hamming"),
        (mt.blackman_window, "blackman"),
        (mt.bartlett_window, "bartlett"),
        (mt.kaiser_window, ("kaiser", 12)),
    ]:
        expected = signal.get_window(name, length, periodic) if length else np.zeros(0)
        assert_close(ours(length, periodic), expected, "float32", scale=1e-8)
        assert_close(ours(length, periodic, dtype="float64"), expected, "float64", 16, 1)


def test_a_spectrogram_inverts_to_any_length():
    x, window = mt.randn(2, 3, 100, dtype="float64"), mt.hann_window(12)
    options = {"win_length": 12, "window": window, "normalized": True}
    spectra = mt.stft(x, 16, **options)
    assert_close(mt.istft(spectra, 16, length=90, **options), x[..., :90].numpy(), scale=9)
    same(mt.stft(x, 16, return_complex=False, **options)[..., 1], spectra.imag.numpy())
    assert not mt.istft(mt.stft(x, 16), 16, length=120)[..., 108:].any()


def test_tables_of_indices_and_powers():
    same(mt.tril_indices(3, 4, -1), np.tril_indices(3, -1, 4))
    same(mt.triu_indices(3, 4, 2, dtype="int32"), np.triu_indices(3, 2, 4))
    assert_close(mt.logspace(-30, 30, 7), np.logspace(-30, 30, 7), "float32", 1)
    same(mt.logspace(0, 4, 4, 2, dtype="int64", endpoint=False), [1, 2, 4, 8])
    assert mt.combinations(mt.arange(3), 0).shape == (1, 0)


def test_systems_of_low_rank():
    a, b = RNG.normal(size=(30, 3)) @ RNG.normal(size=(3, 8)), RNG.normal(size=30)
    solution, _, rank, values = mt.linalg.lstsq(
        mt.tensor(a, dtype="float32"), mt.tensor(b).to("float32")
    )
    np.testing.assert_allclose(solution, np.linalg.lstsq(a, b)[0], atol=1e-6)
    assert rank.item() == 3
    u, s, vh = mt.linalg.svd_lowrank(mt.tensor(a), 3)
    np.testing.assert_allclose(s, values[:3], 1e-6)
    np.testing.assert_allclose((u * s) @ vh, a, atol=1e-12)
    singular = mt.tensor([[0.0, 1, 2], [0, 2, 4], [0, 3, 7]])
    p, lower, upper = mt.linalg.lu(singular)
    assert_close(p @ lower @ upper, singular.numpy())
    same(mt.linalg.cond(singular, 1), inf)
    assert mt.linalg.lu(mt.ones(0, 2, 3)).L.shape == (0, 2, 2)
    same(mt.linalg.lu(mt.tensor([[1.0, 2], [3, 4]]), pivot=False).U, [[1, 2], [0, -2]])


def test_each_matrix_of_a_stack_is_scaled_for_its_own_exponential():
    stack = np.array([[[1, 1e9], [0, -1]], [[0, -300], [300, 0]], [[1e-9, 0], [1e-9, -1e3]]])
    result = mt.linalg.matrix_exp(mt.tensor([*stack.tolist(), [[1, inf], [0, 0]]], dtype="float64"))
    np.testing.assert_allclose(result[:3], scipy.linalg.expm(stack), 1e-12)
    assert result[3].isnan().all()


@pytest.mark.slow
def test_compiled_functions_follow_new_values():
    def statistics(x, index):
        return [
            x.median(),
            x.nanquantile(0.3, 1),
            x.mode().values,
            x.cummin(0).indices,
            mt.histogram(x, 3).hist,
            x.index_reduce(0, index, x, "amax"),
            mt.linalg.lu(x).U,
            mt.grad(mt.linalg.det)(x[:, :4]),
            mt.repeat(x, 2, 0),
            mt.istft(mt.stft(x, 4), 4),
        ]

    compiled = mt.compile(statistics)
    for _ in range(3):
        x, index = mt.randn(4, 6), mt.randint(0, 4, 4)
        for actual, expected in zip(compiled(x, index), statistics(x, index), strict=True):
            assert_close(actual, expected.numpy(), scale=1)


@pytest.mark.slow
def test_nothing_that_is_kept_grows_with_the_data():
    def step(length):
        x = mt.randn(length, requires_grad=True)
        index, rows = mt.randint(0, 9, length), x[: length // 4 * 4].reshape(4, -1)
        results = [
            *(
                f(x)
                for f in (mt.std, mt.median, mt.sort, mt.fft.rfft, mt.cumulative_sum, mt.lgamma)
            ),
            *(f(rows) for f in (mt.tril, mt.cov, mt.linalg.svdvals, mt.prod)),
            x[index],
            x.roll(3).tile(2),
            x.unfold(0, 9, 2),
            x.cummax(0).values,
            x.index_reduce(0, index, x, "amax"),
            mt.istft(mt.stft(x, 64), 64),
        ]
        sum(abs(y).sum() for y in results).backward()

    # Under a byte for each further element.
    assert kept_by(step, 200_000) < kept_by(step, 20_000) + 180_000


X, INDEX = mt.ones(2, 3), mt.tensor([0, 1])


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: X.scatter(0, mt.tensor([[2]]), 1), IndexError, "scatter: index 2 is out of range"),
        (lambda: X.scatter(0, INDEX[:, None], mt.ones(1, 1)), mt.ShapeError, "scatter: an index"),
        (lambda: X.index_add(1, INDEX, X), mt.ShapeError, r"a source of shape \(2, 2\)"),
        (lambda: X.index_reduce(0, INDEX, X, "max"), ValueError, "'amax' or 'amin', not 'max'"),
        (lambda: X.masked_scatter(X > 0, mt.ones(5)), ValueError, "source's 5 elements, got 6"),
        (lambda: X.unfold(1, 4, 1), mt.ShapeError, "a window of 4 does not fit"),
        (lambda: X.unfold(1, 2, 0), ValueError, "step must be positive"),
        (lambda: X.kthvalue(0), mt.ShapeError, "k must be from 1 to 3"),
        (lambda: X[:0].median(0), mt.ShapeError, "median: an axis to reduce is empty"),
        (lambda: mt.asarray(X.median(0)), mt.DTypeError, "take its `values`"),
        (lambda: X.quantile([0.5, 50]), ValueError, r"q must be in \[0, 1\], got 50"),
        (lambda: X.quantile(0, interpolation="cubic"), ValueError, "not 'cubic'"),
        (lambda: mt.bincount(INDEX - 1), ValueError, "must not be negative, got -1"),
        (lambda: mt.bincount(INDEX, X), mt.ShapeError, r"weights of shape \(2,\)"),
        (lambda: mt.histogram(X / 0), ValueError, "without a range, the values must be finite"),
        (lambda: mt.histogram(X, -INDEX), ValueError, "ascending order, got -1"),
        (lambda: mt.histogram(X, range=(2, 1)), ValueError, "finite and ascending"),
        (lambda: mt.cdist(X, X.T), mt.ShapeError, "differ in length"),
        (lambda: mt.cov(X, aweights=-X[0]), ValueError, "aweights must not be negative"),
        (lambda: mt.diag(X[None]), mt.ShapeError, "use diag_embed"),
        (lambda: mt.mvlgamma(X, 3), ValueError, "must be above 1.0, got 1.0"),
        (lambda: mt.polygamma(-1, X), ValueError, "n must be from 0"),
        (lambda: mt.stft(X, 8), mt.ShapeError, 'pad_mode="constant"'),
        (lambda: mt.stft(X, 4, window=X[0]), mt.ShapeError, "give its length as win_length"),
        (
            lambda: mt.istft(X.T + 0j, 4, window=mt.hann_window(4), center=False),
            ValueError,
            "must cover every sample",
        ),
        (lambda: mt.linalg.norm(X[None], 2), mt.ShapeError, "give two axes"),
        (lambda: mt.linalg.multi_dot([X, X]), mt.ShapeError, "not a chain"),
        (lambda: mt.linalg.lu_solve(mt.eye(2), INDEX, X), IndexError, "from 1 to 2, got 0"),
        (lambda: mt.linalg.lu(mt.eye(2).flip(0), pivot=False), mt.linalg.LinAlgError, "pivot=True"),
        (
            lambda: mt.linalg.solve_triangular(mt.zeros(2, 2), X, upper=True),
            mt.linalg.LinAlgError,
            "a zero on its diagonal",
        ),
    ],
)
def test_bad_arguments(call, error, message):
    with pytest.raises(error, match=message):
        call()
