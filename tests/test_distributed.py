"""minitensor.distributed as one rank. tests/mpi has the jobs of several."""

import os
import subprocess
import sys

import pytest

import minitensor as mt
from minitensor import distributed, nn
from minitensor.core import threads
from minitensor.distributed import DistributedDataParallel, DistributedSampler, startup
from minitensor.distributed.cores import fair_share


def test_one_rank_needs_no_mpi():
    distributed.init()
    assert (distributed.rank(), distributed.world_size()) == (0, 1)
    x = mt.tensor([1.0, 2.0])
    assert distributed.all_reduce(x, "mean") is distributed.broadcast(x) is x
    assert x.tolist() == [1, 2]
    distributed.barrier()
    assert "mpi4py" not in sys.modules


def test_a_launch_that_mpi_does_not_see_is_refused():
    program = """
import sys, types
from unittest.mock import Mock
import minitensor as mt
sys.modules["mpi4py"] = types.SimpleNamespace(MPI=Mock())
sys.modules["mpi4py"].MPI.COMM_WORLD.Get_size.return_value = 1
mt.distributed.rank()
"""
    environment = os.environ | {"OMPI_COMM_WORLD_SIZE": "4"}
    done = subprocess.run([sys.executable, "-c", program], env=environment, capture_output=True)
    assert b"4 processes were launched, but MPI sees this one alone" in done.stderr


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: distributed.all_reduce(1.0), TypeError, "expected a Tensor"),
        (lambda: distributed.all_reduce(mt.ones(2), "avg"), ValueError, "'mean'.*got 'avg'"),
        (lambda: distributed.all_reduce(mt.arange(2), "mean"), mt.DTypeError, "int64 .* no mean"),
        (lambda: distributed.all_reduce(mt.tensor(True)), mt.DTypeError, "bool .* no sum"),
        (lambda: distributed.all_reduce(mt.tensor(1j), "max"), mt.DTypeError, "no max"),
        (lambda: distributed.broadcast(mt.broadcast_to(mt.ones(1), (2,))), ValueError, "broadcast"),
        (lambda: distributed.broadcast(mt.ones(2), 1), ValueError, "from 0 to 0, got 1"),
        (lambda: DistributedDataParallel(mt.ones(2)), TypeError, "expected a Module"),
        (lambda: DistributedDataParallel(nn.ReLU(), bucket_cap_mb=0), ValueError, "positive"),
        (lambda: DistributedSampler(iter([1])), TypeError, "no length"),
        (lambda: DistributedSampler([1], 2, 2), ValueError, "from 0 to 1, got 2"),
        (lambda: DistributedSampler([1], 0), ValueError, "num_replicas"),
    ],
)
def test_mistakes_show_with_one_rank_too(call, error, message):
    with pytest.raises(error, match=message):
        call()


def test_the_wrapper_keeps_the_models_keys():
    network = nn.Sequential(nn.Linear(3, 2), nn.ReLU()).eval()
    network.register_buffer("count", mt.zeros(()))
    model, x = DistributedDataParallel(network), mt.randn(4, 3)
    assert not model.training
    assert list(model.state_dict()) == list(network.state_dict())
    assert dict(model.named_parameters()).keys() == {"0.weight", "0.bias"}
    assert model.get_submodule("0") is network[0]
    assert "net.0.bias" in nn.ModuleDict({"net": model}).state_dict()
    model.load_state_dict({name: mt.ones_like(x) for name, x in network.state_dict().items()})
    assert network.count.item() == 1
    with model.no_sync():
        assert model(x).tolist() == network(x).tolist()
    assert model.train().to(mt.float64).module.training
    assert network.count.dtype is network[0].weight.dtype is mt.float64


@pytest.mark.parametrize("size", [0, 1, 2, 9, 10])
@pytest.mark.parametrize("drop_last", [False, True])
def test_the_samplers_share_out_one_order(size, drop_last):
    samplers = [DistributedSampler(range(size), 3, r, drop_last=drop_last) for r in range(3)]
    shares = [list(sampler) for sampler in samplers]
    each = size // 3 if drop_last else -(-size // 3)
    assert [len(x) for x in shares + samplers] == [each] * 6
    dealt = [index for row in zip(*shares, strict=True) for index in row]
    order = list(DistributedSampler(range(size)))
    assert sorted(order) == list(range(size))
    assert dealt == (order * 3)[: 3 * each]


def test_the_order_depends_on_the_seed_and_the_epoch_alone():
    sampler, state = DistributedSampler(range(50)), mt.get_rng_state()
    first = list(sampler)
    assert mt.get_rng_state().tolist() == state.tolist()
    assert (
        first == list(DistributedSampler(range(50))) != list(DistributedSampler(range(50), seed=7))
    )
    next(iter(sampler))  # a pass that is cut short counts too
    third, fourth = list(sampler), list(sampler)
    assert len({*map(tuple, [first, third, fourth])}) == 3
    resumed = DistributedSampler(range(50))
    resumed.set_epoch(2)
    assert [list(resumed), list(resumed)] == [third, fourth]


@pytest.mark.parametrize(
    ("cores", "asked", "warns"), [(8, "", True), (1, "", False), (8, "1", False)]
)
def test_cores_that_open_mpi_leaves_idle_are_reported(cores, asked, warns, monkeypatch, recwarn):
    bound = [{0}]
    monkeypatch.setattr(os, "cpu_count", lambda: cores)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: bound[-1], raising=False)
    monkeypatch.setattr(os, "sched_setaffinity", lambda _, x: bound.append(set(x)), raising=False)
    monkeypatch.setattr(threads, "_quotas", lambda _: [])
    monkeypatch.setenv("OMPI_COMM_WORLD_SIZE", "1")
    monkeypatch.setenv("OMP_NUM_THREADS", asked)
    startup._join.__wrapped__()
    said = [
        "1 of a possible 8 threads; launch with `mpiexec --bind-to none`" in str(x.message)
        for x in recwarn
    ]
    assert (said, bound[-1]) == ([True] * warns, {0})


@pytest.mark.parametrize(
    ("own", "others", "limit", "expected"),
    [
        (range(8), [range(8)], 8, 4),
        (range(8), [range(8)] * 2, 8, 2),
        (range(2), [range(2)] * 2, 2, 1),
        (range(4), [range(4, 8)], 4, 4),  # the launcher has bound each rank to its own cores
        (range(4), [range(4), range(4, 8), range(4, 8)], 4, 2),  # or two to each socket
        (range(64), [range(64)], 6, 3),  # a container's quota
    ],
)
def test_the_share_of_cores(own, others, limit, expected):
    assert fair_share(set(own), [set(own), *map(set, others)], limit) == expected


def test_an_error_names_a_layer_by_its_path_in_the_state_dict():
    model = distributed.DistributedDataParallel(mt.nn.Sequential({"head": mt.nn.Linear(2, 2)}))
    with pytest.raises(mt.ShapeError, match=r"\(in the Linear at head\)"):
        model(mt.ones(3))
