"""The settings that change what ops do: the grad mode and the default dtype."""

from concurrent.futures import ThreadPoolExecutor

import pytest

import minitensor as mt
from minitensor.core.grad_mode import set_grad_enabled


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
        set_grad_enabled(False)
        assert not mt.is_grad_enabled()
        with set_grad_enabled(True):
            assert mt.is_grad_enabled()
        assert not mt.is_grad_enabled()
    decorated = set_grad_enabled(False)(mt.is_grad_enabled)
    assert (mt.is_grad_enabled(), decorated(), mt.is_grad_enabled()) == (True, False, True)
    with pytest.raises(TypeError, match="True or False"):
        set_grad_enabled("no")
