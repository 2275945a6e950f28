"""The loader's processes, started in this platform's own way, and passes that meet an error."""

import copy
import functools
import multiprocessing
import time

import numpy as np
import pytest
import worker_datasets as sets
from support import output_of, python
from worker_datasets import Computed, Shared, Stream

import minitensor as mt
from minitensor import data
from minitensor.data import DataLoader

# Python 3.12 warns of any fork by a process that has threads, as pytest's workers do.
pytestmark = pytest.mark.filterwarnings("ignore:This process .* is multi-threaded")


@pytest.fixture(autouse=True)
def _no_worker_is_left():
    yield
    assert not multiprocessing.active_children()


def listed(batches):
    return [batch.tolist() for batch in batches]


def noise(workers, **options):
    generator = mt.Generator().manual_seed(3)
    loader = DataLoader(sets.Noisy(), 2, True, num_workers=workers, generator=generator, **options)
    return np.concatenate([batch.numpy() for _ in range(2) for batch in loader])


def test_no_generator_repeats_between_workers_or_passes():
    two = noise(2, worker_init_fn=sets.seed_everything)
    assert [len(set(column)) for column in two.T] == [6] + [12] * 8
    assert not any(len(set(row)) < 9 for row in two)


@pytest.mark.slow
def test_the_workers_change_neither_the_order_nor_each_others_numbers():
    one = noise(1)
    assert one.tolist() == noise(2, persistent_workers=True, prefetch_factor=1).tolist()
    spawned = noise(1, persistent_workers=True, multiprocessing_context="spawn")
    assert one.tolist() == spawned.tolist()


def test_the_order_is_that_without_workers():
    def orders(workers):
        mt.manual_seed(0)
        loaders = [DataLoader(range(8), 4, True, num_workers=workers) for _ in range(2)]
        return [listed(pair) for pair in zip(*loaders, strict=True)]

    assert orders(0) == orders(1)


def test_a_pass_repeats_from_the_saved_random_state():
    loader = DataLoader(sets.Noisy(), 3, True, num_workers=1, persistent_workers=True)
    first, state = listed(loader), mt.get_rng_state()
    second, resumed = listed(loader), copy.deepcopy(loader)
    mt.set_rng_state(state)
    assert listed(resumed) == second != first


def test_ranks_with_one_seed_get_different_noise(monkeypatch):
    first = noise(1, persistent_workers=True)
    monkeypatch.setattr(mt.ops.random, "rank", 1)
    second = noise(1, persistent_workers=True)
    assert (first == second).sum(0).tolist() == [12] + [0] * 8


@pytest.mark.parametrize("workers", [0, 2])
@pytest.mark.parametrize(
    ("dataset", "options", "error", "rest"),
    [
        (Computed(sets.corrupt_at_3, 8), {}, OSError, [[4, 5], [6, 7]]),
        (Computed(sets.stops_at_3, 8), {}, RuntimeError, [[4, 5], [6, 7]]),
        (Stream(range(8), sets.corrupt_at_3), {}, OSError, [[2, 4], [5, 6], [7]]),
        (range(8), {"sampler": Stream(range(6), sets.corrupt_at_3)}, OSError, [[2, 4], [5]]),
        (mt.arange(8), {"sampler": [0, 1, 2, 99, 4]}, IndexError, [[4]]),
    ],
    ids=["sample", "StopIteration", "stream", "sampler", "tensor"],
)
def test_a_pass_goes_on_after_an_error(dataset, options, error, rest, workers):
    batches = iter(DataLoader(dataset, 2, num_workers=workers, **options))
    assert next(batches).tolist() == [0, 1]
    with pytest.raises(error):
        next(batches)
    assert listed(batches) == rest
    assert not multiprocessing.active_children()


def test_a_pass_goes_on_after_a_timeout(tmp_path):
    dataset = Computed(functools.partial(sets.waits_for, tmp_path / "go"), 2)
    batches, found = iter(DataLoader(dataset, None, num_workers=1, timeout=0.05)), []
    with pytest.raises(TimeoutError, match=r"0\.05 s"):
        next(batches)
    (tmp_path / "go").touch()
    while len(found) < 2:
        try:
            found.append(next(batches))
        except TimeoutError:  # the worker is still starting
            continue
    assert found == [0, 1]


@pytest.mark.parametrize(
    ("dataset", "init", "error"),
    [
        (Computed(sets.corrupt_at_3), None, OSError),
        (range(4), {0: 0}.__getitem__, KeyError),
        (Shared(), {0: 0}.__getitem__, KeyError),
    ],
)
def test_a_workers_error_comes_with_its_traceback(dataset, init, error):
    with pytest.raises(error, match="In DataLoader worker 1"):
        list(DataLoader(dataset, num_workers=2, worker_init_fn=init))


def test_a_pass_whose_worker_died_never_seems_complete():
    batches = iter(DataLoader(Computed(sets.dies), num_workers=1))
    for message in ("a worker died", "lost its workers"):
        with pytest.raises(RuntimeError, match=message):
            next(batches)


def test_what_cannot_reach_a_worker_is_explained():
    # In a process of its own: on Windows, a failed start leaves a child that may yet read the pipe
    # of the next test's worker.
    code = """
        from minitensor.data import DataLoader

        try:
            list(DataLoader([lambda: 0], num_workers=1, multiprocessing_context="spawn"))
        except Exception as error:
            print(error.__notes__)
    """
    assert "at the top of a module" in output_of(python(code))


def test_workers_end_when_a_pass_is_abandoned():
    for batch in DataLoader(range(100), 2, num_workers=2):
        assert (batch.tolist(), len(multiprocessing.active_children())) == ([0, 1], 2)
        break


@pytest.mark.parametrize("ahead", [1, 4])
def test_a_worker_keeps_prefetch_factor_batches_ahead(ahead, tmp_path):
    dataset = Computed(functools.partial(sets.leaves_a_mark, tmp_path), 20)
    batches = iter(DataLoader(dataset, None, num_workers=1, prefetch_factor=ahead))
    next(batches)
    deadline = time.monotonic() + 120
    while not (tmp_path / str(ahead)).exists():
        assert time.monotonic() < deadline
        time.sleep(0.01)
    time.sleep(0.1)
    assert sorted(int(path.name) for path in tmp_path.iterdir()) == list(range(ahead + 1))


def test_persistent_workers_serve_every_pass():
    loader = DataLoader(Computed(sets.whereabouts), None, num_workers=2, persistent_workers=True)
    first = np.array(list(loader))
    next(iter(loader))  # what this leaves unread must not turn up in the next pass
    second = np.array(list(loader))
    assert first[:, [0, 2, 3, 5]].tolist() == [[i, i % 2, 2, 6] for i in range(6)]
    assert first[:, :4].tolist() == second[:, :4].tolist()
    assert len({*first[:, 4], *second[:, 4]}) == 4
    assert [(a[0], b[0]) for a, b in zip(loader, loader, strict=True)] == [(i, i) for i in range(6)]
    assert data.get_worker_info() is None


@pytest.mark.parametrize(
    ("dataset", "options", "expected"),
    [
        (Stream(), {}, [[0, 1], [2, 3], [4]]),
        (Stream(()), {}, []),
        (Shared(range(7)), {}, [[0, 2], [1, 3], [4, 6], [5]]),
        (Shared(range(7)), {"drop_last": True}, [[0, 2], [1, 3], [4, 6]]),
        (Stream(), {"worker_init_fn": sets.cut_up}, [[0, 2], [1, 3], [4]]),
        (sets.SharedLate(range(3)), {}, [[100, 101], [0, 1], [2]]),
        (Shared(range(4)) + Stream([7, 8]) + Shared([9]), {}, [[0, 2], [1, 3], [7, 8], [9]]),
        (Stream([7]) + Shared(range(4)), {}, [[7, 0], [1, 3], [2]]),
        (Stream([7, 8]) + Shared(range(3)), {}, [[7, 8], [0, 1], [2]]),
    ],
)
def test_each_sample_of_a_stream_comes_once(dataset, options, expected):
    loader = DataLoader(dataset, 2, num_workers=2, persistent_workers=True, **options)
    assert listed(loader) == listed(loader) == expected


def test_a_stream_may_shuffle_and_then_take_its_share():
    loader = DataLoader(sets.Shuffled(), None, num_workers=2, persistent_workers=True)
    (first, draws), (second, more) = (zip(*loader, strict=True) for _ in range(2))
    assert sorted(first) == sorted(second) == list(range(20))
    assert first != second
    assert len({*draws, *more}) == 40
