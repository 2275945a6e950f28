"""The settings that change what ops do: the grad mode and the default dtype."""

from concurrent.futures import ThreadPoolExecutor

import pytest

import minitensor as mt


def stream():
    with mt.no_grad(), mt.enable_grad(), mt.no_grad():
        yield


def test_leaving_no_grad_in_another_thread_restores_both():
    with ThreadPoolExecutor(1) as one, ThreadPoolExecutor(1) as other:
        for _ in range(2):
            tokens = stream()
            one.submit(next, tokens).result()
            assert not one.submit(mt.is_grad_enabled).result()
            other.submit(list, tokens).result()
            assert [pool.submit(mt.is_grad_enabled).result() for pool in (one, other)] == [True] * 2


def test_a_block_that_ends_out_of_turn_leaves_the_others_alone():
    tokens = stream()
    next(tokens)
    with mt.no_grad():
        tokens.close()
        assert not mt.is_grad_enabled()
    assert mt.is_grad_enabled()


def test_set_grad_enabled_as_a_call_a_block_and_a_decorator():
    with mt.enable_grad():
        mt.set_grad_enabled(False)
        assert not mt.is_grad_enabled()
        with mt.set_grad_enabled(True):
            assert mt.is_grad_enabled()
        assert not mt.is_grad_enabled()
    decorated = mt.set_grad_enabled(False)(mt.is_grad_enabled)
    assert (mt.is_grad_enabled(), decorated(), mt.is_grad_enabled()) == (True, False, True)
    with pytest.raises(TypeError, match="True or False"):
        mt.set_grad_enabled("no")


@pytest.fixture
def default_dtype():
    yield mt.set_default_dtype
    mt.set_default_dtype(mt.float32)


MAKERS = [
    lambda: mt.tensor([0.1]),
    lambda: mt.tensor([]),
    lambda: mt.zeros(1),
    lambda: mt.empty(1),
    lambda: mt.full(1, 0.5),
    lambda: mt.eye(1),
    lambda: mt.arange(1.0),
    lambda: mt.linspace(0, 1, 2),
    lambda: mt.randn(1),
    lambda: mt.uniform(0, 1, 1),
    lambda: mt.normal(0, 1, 1),
    lambda: mt.fft.fftfreq(2),
    lambda: mt.arange(2) / 2,
    lambda: mt.arange(2) * 0.5,
    lambda: mt.exp(mt.arange(2)),
    lambda: mt.arange(2).mean(),
    lambda: mt.arange(2).std(),
    lambda: mt.arange(2).softmax(),
    lambda: mt.nn.Linear(1, 1)(mt.ones(1)),
    lambda: mt.nn.LSTM(1, 1)(mt.ones(1, 1))[0],
    lambda: mt.nn.Embedding(1, 1).weight,
    lambda: mt.nn.BatchNorm1d(1).weight,
]


def test_the_default_dtype_holds_throughout(default_dtype):
    halve = mt.compile(lambda x: x / 2)
    for dtype in (mt.float32, mt.float64, mt.bfloat16, mt.float32):
        default_dtype(dtype)
        assert mt.get_default_dtype() is dtype
        assert [i for i, make in enumerate(MAKERS) if make().dtype is not dtype] == []
        assert [halve(mt.arange(2)).dtype for _ in range(2)] == [dtype] * 2
        wide = mt.complex128 if dtype is mt.float64 else mt.complex64
        assert mt.tensor(1j).dtype is (mt.arange(2) * 1j).dtype is wide
        known = mt.__array_namespace_info__().default_dtypes()
        assert (known["real floating"], known["complex floating"]) == (dtype, wide)
    with pytest.raises(mt.DTypeError, match="real floating"):
        default_dtype(mt.int32)
