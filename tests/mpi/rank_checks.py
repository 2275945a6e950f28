"""The checks that every rank of a real job runs, in order. `test_jobs.py` launches this.

Each rank can make every rank's data, so it works out alone what the result must be.
"""

import copy
import multiprocessing
import os
import time
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from mpi4py import MPI

import minitensor as mt
from minitensor import distributed, nn, optim
from minitensor.core import threads, watching
from minitensor.distributed import DistributedDataParallel, all_reduce, broadcast, startup
from minitensor.nn import functional as F

warnings.simplefilter("error")
RANK, SIZE = distributed.rank(), distributed.world_size()
RANKS = range(SIZE)
assert (MPI.COMM_WORLD.rank, MPI.COMM_WORLD.size) == (RANK, SIZE)


def assert_identical(tensors):
    held = [None if x is None else x.numpy().tobytes() for x in tensors]
    assert MPI.COMM_WORLD.allgather(held) == [held] * SIZE


def assert_same_gradients(model, alone):
    for ours, expected in zip(model.parameters(), alone.parameters(), strict=True):
        if expected.grad is None:
            assert ours.grad is None
        else:
            assert ours.grad.dtype is ours.dtype
            np.testing.assert_allclose(ours.grad.numpy(), expected.grad.numpy(), 1e-5, 1e-7)
    assert_identical(p.grad for p in model.parameters())


def wrapped(build, **options):
    """A model that starts differently on each rank, and an unwrapped copy of rank 0's."""
    mt.manual_seed(0)
    alone = build()
    mt.manual_seed(RANK)
    return DistributedDataParallel(build(), **options), alone


def batch(seed, rows=4):
    rng = np.random.default_rng(seed)
    return mt.tensor(rng.standard_normal((rows, 5), np.float32)), mt.tensor(
        rng.integers(0, 3, rows)
    )


def joined(batches):
    return map(mt.concat, zip(*batches, strict=True))


def loss_of(model, x, y, **options):
    return F.cross_entropy(model(x, **options), y)


def mlp():
    return nn.Sequential(nn.Linear(5, 7), nn.Tanh(), nn.Linear(7, 3))


class Branches(nn.Module):
    """Tied, frozen, transposed and empty parameters, and heads that a rank may not use."""

    def __init__(self):
        super().__init__()
        self.first, self.second, self.frozen = nn.Linear(5, 5), nn.Linear(5, 5), nn.Linear(5, 5)
        self.second.weight = self.first.weight
        self.frozen.requires_grad_(False)
        self.turned, self.empty = nn.Parameter(mt.randn(5, 5).T), nn.Parameter(mt.zeros(0, 2))
        self.scale = nn.Parameter(mt.rand(()))
        self.heads = nn.ModuleList([nn.Linear(5, 3) for _ in range(SIZE + 1)])

    def forward(self, x, head):
        x = self.frozen(self.second(self.first(x))) @ self.turned
        return self.heads[head](x * self.scale + self.empty.sum())


class Counting(nn.Module):
    def __init__(self):
        super().__init__()
        self.layer = nn.Linear(5, 3)
        self.register_buffer("seen", mt.rand(5))
        self.register_buffer("gain", mt.rand(3), persistent=False)
        self.register_buffer("constant", mt.broadcast_to(mt.tensor(True), (2, 2)))

    def forward(self, x):
        self.seen += x.sum(0)
        return self.layer(x) * self.gain


def check_reductions_of_every_dtype():
    values = np.array([[[100, 0, r], [r % 2, 1, 3 - r]] for r in RANKS])
    dtypes = mt.__array_namespace_info__().dtypes() | {"float16": 0, "bfloat16": 0}
    for name in dtypes:
        kind = name.rstrip("0123456789")
        ops = {"bool": "min max", "complex": "sum mean", "int": "sum min max"}
        given = mt.tensor(values * (1 + 2j) if kind == "complex" else values).astype(name)
        for op in ops.get(kind.removeprefix("u"), "sum mean min max").split():
            x = given[RANK].clone().T
            assert all_reduce(x, op) is x
            exact = np.array(given.tolist())
            expected = getattr(np, op)(exact, axis=0).T.astype(x.numpy().dtype)
            np.testing.assert_allclose(x.tolist(), expected.tolist(), 1e-6, err_msg=f"{name} {op}")
        x = given[RANK].clone()
        assert broadcast(x[:, ::-2], src=SIZE - 1).tolist() == given[-1, :, ::-2].tolist()
        assert x[:, 1].tolist() == given[RANK, :, 1].tolist()


def check_awkward_values():
    for holder in RANKS:
        for op in ("min", "max"):
            x = all_reduce(mt.tensor([mt.nan if holder == RANK else 1.0, 2.0]), op)
            np.testing.assert_equal(x.tolist(), [mt.nan, 2.0])
    huge = mt.tensor(2**63 + 5 if RANK else 7, dtype=mt.uint64)
    assert all_reduce(huge, "max").item() == 2**63 + 5
    assert all_reduce(mt.tensor(3e38), "mean").item() == pytest.approx(3e38)
    assert all_reduce(mt.tensor(6e4, dtype=mt.float16), "mean").item() == 6e4
    assert all_reduce(mt.tensor(6e4, dtype=mt.float16)).item() == mt.inf
    assert all_reduce(mt.zeros(0, 3)).shape == broadcast(mt.zeros(0, 3)).shape == (0, 3)
    assert np.signbit(broadcast(mt.tensor(0.0 if RANK else -0.0)).item())
    large = all_reduce(mt.asarray(np.arange(300_000, dtype=np.float32) + RANK))
    np.testing.assert_array_equal(large.numpy(), SIZE * np.arange(300_000) + sum(RANKS))


def check_that_ranks_out_of_step_are_told():
    x = mt.ones(2 + (RANK == 1))
    with pytest.raises(RuntimeError, match=r"rank 0 .* float32 \(2,\); rank 1 .* float32 \(3,\)"):
        all_reduce(x)
    assert x.tolist() == [1] * len(x)
    model, _ = wrapped(mlp)
    one_batch_more = loss_of(model, *batch(0)).backward if RANK == 0 else distributed.barrier
    with pytest.raises(RuntimeError, match="end of a backward pass; rank 1 is at barrier"):
        one_batch_more()


def check_that_models_must_be_alike():
    last = RANK == SIZE - 1
    for layers, message in [
        ([nn.Linear(2, 3 + last)], rf"0.weight of float32 \(3, 2\), rank {SIZE - 1} .* \(4, 2\)"),
        ([nn.Linear(2, 3).to(mt.float64 if last else mt.float32)], "float64"),
        ([nn.Linear(2, 3).requires_grad_(not last)], "frozen parameter 0.weight"),
        ([nn.Linear(2, 3), nn.Tanh() if last else nn.ReLU()], "ReLU at 1, .* Tanh at 1"),
        ([nn.Linear(2, 3), *[nn.Tanh()] * last], "nothing more"),
    ]:
        with pytest.raises(ValueError, match=f"models differ.*{message}"):
            DistributedDataParallel(nn.Sequential(*layers))


def check_training_against_one_process():
    for megabytes in (25, 1e-4):  # one bucket, and several
        model, alone = wrapped(mlp, bucket_cap_mb=megabytes)
        optimizers = {m: optim.Lamb(m.parameters(), lr=0.02) for m in (model, alone)}
        for step in range(8):
            batches = [batch([step, r]) for r in RANKS]
            for m, (x, y) in {model: batches[RANK], alone: joined(batches)}.items():
                optimizers[m].zero_grad(set_to_none=step % 2 == 0)
                loss_of(m, x, y).backward()
                optimizers[m].step()
            assert_identical(model.parameters())
        for name, value in alone.state_dict().items():
            np.testing.assert_allclose(model.state_dict()[name].numpy(), value.numpy(), 1e-5, 1e-6)


def check_unused_frozen_and_tied_parameters():
    model, alone = wrapped(Branches)
    for heads in (RANKS, [1] * SIZE):
        model.zero_grad(), alone.zero_grad()
        loss_of(model, *batch(RANK), head=heads[RANK]).backward()
        (sum(loss_of(alone, *batch(r), head=heads[r]) for r in RANKS) / SIZE).backward()
        assert_same_gradients(model, alone)
        assert model.module.heads[SIZE].weight.grad is None
        model.module.frozen.requires_grad_(), alone.frozen.requires_grad_()


def check_half_precision_and_complex():
    dtypes = mt.float16, mt.complex64, mt.bfloat16, mt.float64, mt.float16, mt.complex128
    weights = nn.ParameterList([nn.Parameter(mt.ones(2, dtype=dtype)) for dtype in dtypes])
    DistributedDataParallel(weights)  # the model is kept in step even when the wrapper is gone
    slopes = [mt.tensor([49152.0, 6 * RANK], dtype=dtype) for dtype in dtypes]
    slopes = [x * 1j if mt.isdtype(x.dtype, "complex floating") else x for x in slopes]
    mt.autograd.backward([w.clone() for w in weights], slopes)
    for weight, unit in zip(weights, [1, 1j, 1, 1, 1, 1j], strict=True):
        assert weight.grad.dtype is weight.dtype
        assert weight.grad.tolist() == [49152 * unit, 3 * (SIZE - 1) * unit]


def check_accumulation_and_uneven_batches():
    model, alone = wrapped(mlp)
    shares = [[batch([r, i], rows=1 + r + i) for i in range(1 + r)] for r in RANKS]
    x, y = joined(part for share in shares for part in share)
    loss_of(alone, x, y).backward()
    *early, last = (loss_of(model, a, b) * len(b) * SIZE / len(y) for a, b in shares[RANK])
    with model.no_sync():
        for loss in early:  # a different number on each rank, so nothing may be sent
            loss.backward()
    held = model.module[0].weight.grad
    last.backward()
    assert_same_gradients(model, alone)
    assert held is None or held is model.module[0].weight.grad
    loss_of(model, *batch(RANK)).backward()  # on top of gradients that are averaged already
    loss_of(alone, *joined(map(batch, RANKS))).backward()
    assert_same_gradients(model, alone)


def check_what_one_rank_may_do_alone():
    model, _ = wrapped(Counting)
    if RANK == 0:
        mt.ones(2, requires_grad=True).sum().backward()
        mt.autograd.grad(loss_of(model, *batch(0)), list(model.parameters()))
        x = batch(0)[0].requires_grad_()
        model(x).sum().backward(inputs=x)
        twin = copy.deepcopy(model)
        with pytest.raises(RuntimeError, match="was copied"):
            twin(x)
        with mt.no_grad():
            assert twin(x).tolist() == model(x).tolist()
    distributed.barrier()
    assert all(p.grad is None for p in model.parameters())


def check_two_models():
    (body, body_alone), (head, head_alone) = wrapped(mlp), wrapped(lambda: nn.Linear(3, 3))

    def loss(body, head, r):  # only rank 1 goes through the second model
        return loss_of(nn.Sequential(body, *[head] * (r == 1)), *batch(r))

    loss(body, head, RANK).backward()
    (sum(loss(body_alone, head_alone, r) for r in RANKS) / SIZE).backward()
    assert_same_gradients(body, body_alone)
    assert_same_gradients(head, head_alone)

    with head.no_sync():  # its turn comes with the next pass, although that does not reach it
        loss_of(head, mt.ones(4, 3), batch(RANK)[1]).backward()
    loss_of(body, *batch(RANK)).backward()
    loss_of(head_alone, mt.ones(4 * SIZE, 3), mt.concat([batch(r)[1] for r in RANKS])).backward()
    assert_same_gradients(head, head_alone)


def check_buffers():
    for shared in (True, False):
        model, alone = wrapped(Counting, broadcast_buffers=shared)
        assert [x.tolist() for x in model.buffers()] == [x.tolist() for x in alone.buffers()]
        loss = loss_of(model, *batch(RANK))
        loss.backward(retain_graph=True)
        loss.backward()  # which needs `gain` not to have been written to
        alone(batch(0 if shared else RANK)[0])
        assert model.module.seen.tolist() == alone.seen.tolist()


def check_batch_norm():
    model, alone = wrapped(lambda: nn.Sequential(nn.Linear(5, 3), nn.BatchNorm1d(3)))
    for loss in [loss_of(model, *batch([RANK, i])) for i in range(2)]:
        loss.backward()  # the second must not mind that the first has copied the statistics
    for i in range(2):
        alone(batch([0, i])[0])
    assert [x.tolist() for x in model.buffers()] == [x.tolist() for x in alone.buffers()]


def check_gradients_of_gradients():
    model, alone = wrapped(mlp)
    for m, (x, y) in {model: batch(RANK), alone: joined(map(batch, RANKS))}.items():
        loss_of(m, x, y).backward(create_graph=True)
        penalty = sum((p.grad**2).sum() for p in m.parameters())
        m.zero_grad()
        penalty.backward()
    assert_same_gradients(model, alone)


def check_that_a_recording_is_told():
    class Listener(watching.Observer):
        def opaque(self, what):
            heard.append(what)

    (model, _), x = wrapped(mlp), mt.ones(2)
    loss = loss_of(model, *batch(RANK))
    for action, name in [
        (lambda: model(mt.ones(1, 5)), "DistributedDataParallel"),
        (loss.backward, "DistributedDataParallel"),
        (lambda: all_reduce(x), "distributed.all_reduce"),
        (lambda: broadcast(x), "distributed.broadcast"),
        (distributed.barrier, "distributed.barrier"),
    ]:
        heard, token = [], watching.observer.set(Listener())
        action()
        watching.observer.reset(token)
        assert heard[0] == name


def check_the_sampler():
    sampler = distributed.DistributedSampler(range(12))
    assert sorted(np.ravel(MPI.COMM_WORLD.allgather(list(sampler)))) == list(range(12))
    for epoch in range(1, 4):
        if RANK == 0:
            next(iter(sampler))  # a look at the data, which the others do not take
        distributed.barrier()
        assert sampler.epoch == epoch
        for _ in zip(range(2), sampler, strict=False):  # a pass that all cut short
            distributed.barrier()


def check_that_dropout_differs_and_resumes_from_one_state():
    def noise():
        q = mt.ones(1, 1, 16, 4)
        attended = F.scaled_dot_product_attention(q, q, q, dropout_p=0.5)
        return [str(x.tolist()) for x in (F.dropout(mt.ones(64)), attended, mt.rand(4))]

    mt.manual_seed(0)
    noise()
    state, drawn = broadcast(mt.get_rng_state()), noise()
    kinds = zip(*MPI.COMM_WORLD.allgather(drawn), strict=True)
    assert [len(set(kind)) for kind in kinds] == [SIZE, SIZE, 1]
    mt.set_rng_state(state)
    assert noise() == drawn


def check_collectives_from_other_threads():
    with ThreadPoolExecutor(1, "a") as a, ThreadPoolExecutor(1, "b") as b:
        with pytest.raises(RuntimeError, match=r"thread 'a_0'; rank 1 .* thread 'b_0'"):
            (b if RANK else a).submit(all_reduce, mt.ones(2)).result()
        if RANK == 0:
            waiting, busy = a.submit(all_reduce, mt.ones(2)), startup.current()._busy
            while "unlocked" in repr(busy):
                time.sleep(0.01)
            with pytest.raises(RuntimeError, match="another thread of rank 0"):
                all_reduce(mt.full((2,), 100.0))
        MPI.COMM_WORLD.Barrier()
        if RANK:
            waiting = a.submit(all_reduce, mt.ones(2))
        assert waiting.result().tolist() == [SIZE, SIZE]


def check_that_cores_are_shared():
    assert "OMP_NUM_THREADS" not in os.environ
    assert mt.get_num_threads() == max(1, threads.default_count() // SIZE)


def in_a_child():
    assert (distributed.rank(), distributed.world_size()) == (RANK, SIZE)
    with pytest.raises(RuntimeError, match=f"only a child of rank {RANK}"):
        distributed.barrier()


def check_a_forked_child():
    child = multiprocessing.get_context("fork").Process(target=in_a_child)
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):  # of threads
        child.start()
    child.join()
    assert child.exitcode == 0


CHECKS = [check for name, check in list(globals().items()) if name.startswith("check_")]
for check in CHECKS:
    check()
    distributed.barrier()
if RANK == 0:
    print(f"{len(CHECKS)} checks passed on {SIZE} ranks")
