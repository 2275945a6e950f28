"""Libraries that accept any array API namespace accept tensors."""

import numpy as np
import pytest
import sklearn
from beartype import beartype
from einops import array_api as einops
from jaxtyping import Float, Int, TypeCheckError, jaxtyped
from scipy import special
from sklearn import metrics
from sklearn.decomposition import PCA
from sklearn.linear_model import Ridge
from sklearn.preprocessing import StandardScaler

import minitensor as mt

RNG = np.random.default_rng(0)
X = RNG.normal(size=(300, 6)) * np.arange(1, 7) + 3
Y = X @ RNG.normal(size=6) + RNG.normal(size=300)
MODELS = {
    "scaler": lambda x, y: StandardScaler().fit(x).transform(x),
    "full pca": lambda x, y: PCA(3, svd_solver="full").fit(x).transform(x),
    "default pca": lambda x, y: PCA(3).fit_transform(x),
    "ridge": lambda x, y: Ridge(solver="svd").fit(x, y).predict(x),
}


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("name", MODELS)
def test_scikit_learn(name, dtype):
    with sklearn.config_context(array_api_dispatch=True):
        result = MODELS[name](mt.tensor(X, dtype=dtype), mt.tensor(Y, dtype=dtype))
    assert isinstance(result, mt.Tensor)
    assert result.dtype.name == dtype
    np.testing.assert_allclose(
        result, MODELS[name](X, Y), atol=1e-3 if dtype == "float32" else 1e-10
    )


def test_scikit_learn_meets_functions_beyond_the_standard():
    labels, guesses = np.digitize(Y, [0, 9]), np.digitize(X[:, 0], [2, 4])
    expected = metrics.f1_score(labels, guesses, sample_weight=abs(Y), average="macro")
    with sklearn.config_context(array_api_dispatch=True):
        pair = mt.tensor(labels), mt.tensor(guesses)
        score = metrics.f1_score(*pair, sample_weight=mt.tensor(abs(Y)), average="macro")
        assert score == pytest.approx(expected)
        # It expects NumPy's median, and must not average ours with its index.
        with pytest.raises(TypeError):
            metrics.median_absolute_error(mt.tensor(Y), mt.tensor(X[:, 0]))


@pytest.mark.parametrize(
    "name", ["logsumexp", "softmax", "log_softmax", "expit", "erf", "gammaln", "entr"]
)
def test_scipy_special(name):
    result = getattr(special, name)(mt.asarray(abs(X)))
    assert isinstance(result, mt.Tensor)
    np.testing.assert_allclose(result, getattr(special, name)(abs(X)))


@pytest.mark.parametrize("dtype", ["bfloat16", "float32", "float64"])
def test_jaxtyping_checks_shapes_and_dtypes(dtype):
    @jaxtyped(typechecker=beartype)
    def rows(
        table: Float[mt.Tensor, "words width"], ids: Int[mt.Tensor, "*batch"]
    ) -> Float[mt.Tensor, "*batch width"]:
        return table[ids]

    table, ids = mt.nn.Parameter(mt.ones(4, 3, dtype=dtype)), mt.arange(4).reshape(2, 2)
    assert rows(table, ids).shape == (2, 2, 3)
    for wrong in [(table[0], ids), (ids, ids), (table, table), (np.ones((4, 3)), ids)]:
        with pytest.raises(TypeCheckError):
            rows(*wrong)


def test_einops_keeps_the_history():
    x = mt.tensor(X, requires_grad=True)
    blocks = einops.rearrange(x, "(a b) c -> c a b", b=3)
    result = einops.repeat(einops.reduce(blocks, "c a b -> a c", "mean"), "a c -> a c 2")
    np.testing.assert_allclose(result[..., 1].detach(), X.reshape(100, 3, 6).mean(1))
    packed, shapes = einops.pack([result, result[..., 0]], "a c *")
    einops.unpack(packed, shapes, "a c *")[0].sum().backward()
    np.testing.assert_allclose(x.grad, 2 / 3)
