"""Devices, memory, errors, and exchange with other libraries."""

import copy
import gc
import pickle
import warnings
from types import SimpleNamespace

import numpy as np
import pytest
from support import leaf

import minitensor as mt
from minitensor.backends.cuda import copying, elementwise, transposing
from minitensor.core.plan import plans
from minitensor.nn import functional as F


def test_a_tensor_on_the_device():
    x = mt.tensor([[1.0, 2.0], [3.0, 4.0]], device="cuda")
    assert mt.cuda.is_available()
    assert x.device == "cuda:0" in mt.__array_namespace_info__().devices()
    assert x.cuda() is x
    assert (x.T[::-1].tolist(), x[1, 0].item()) == ([[2, 4], [1, 3]], 3)
    assert repr(x[0]) == "tensor([1., 2.], shape=(2,), dtype=float32, device=cuda:0)"
    for twin in (
        copy.deepcopy(x.T),
        pickle.loads(pickle.dumps(x.T)),
        mt.tensor(x.T),
        mt.zeros_like(x) + x.T,
    ):
        assert (twin.device, twin.tolist()) == ("cuda", [[1, 3], [2, 4]])
    for read in (mt.Tensor.numpy, np.asarray):
        with pytest.raises(mt.DeviceError, match=r"cpu\(\)"):
            read(x)
    with pytest.raises(mt.DeviceError, match="number of GPUs"):
        x.to(f"cuda:{mt.cuda.device_count()}")
    last = x.to(f"cuda:{mt.cuda.device_count() - 1}")
    assert (last * 2).tolist() == [[2, 4], [6, 8]]


def test_mixed_devices_are_refused_by_name():
    x, here = mt.ones(2, device="cuda"), mt.ones(2)
    calls = [
        lambda: x + here,
        lambda: np.ones(2) * x,
        lambda: x @ here,
        lambda: mt.concat([x, here]),
        lambda: here + x[0],
        lambda: here.__iadd__(x),
        lambda: here[0].__iadd__(x[0]),
        lambda: x.__setitem__(..., here),
        lambda: nn_layer(x),
    ]
    nn_layer = mt.nn.Linear(2, 2)
    for call in calls:
        with pytest.raises(mt.DeviceError, match=r"cpu.* cuda:0|cuda:0.* cpu"):
            call()
    assert x.tolist() == here.tolist() == [1, 1]


def test_indices_and_single_values_may_move():
    x, scale = mt.arange(4.0, device="cuda"), leaf(2.0, "float32")
    report = mt.explain(lambda: x[[3, 1]] * scale)
    assert any("moved to cuda:0" in text for step in report.steps for text in step.transforms)
    report.result.sum().backward()
    assert (report.result.tolist(), scale.grad.device, scale.grad.item()) == ([6, 2], "cpu", 4)
    assert mt.arange(4)[mt.tensor([2], device="cuda")].tolist() == [2]
    x[:2], x[[3]] = [7, 8], 9
    assert x.tolist() == [7, 8, 2, 9]


def test_to_is_differentiable():
    assert mt.autograd.gradgradcheck(lambda x: (x.cuda() * x.cuda()).cpu() * x, leaf([1.0, 2.0]))


def test_an_op_with_no_kernel_goes_through_the_host_and_warns_once():
    copying._warn.cache_clear()
    x = mt.tensor([3.0, 1.0, 2.0], device="cuda")
    with pytest.warns(RuntimeWarning, match="rfft has no CUDA kernel") as caught:
        report = mt.explain(mt.fft.rfft, x)
    assert caught[0].filename == __file__
    assert [(step.backend, step.kernel) for step in report.steps] == [("numpy", "through_host")]
    with warnings.catch_warnings(action="error"):
        assert (mt.fft.rfft(x[::-1])[0].item(), report.result.device) == (6, "cuda")


def test_a_bad_index_is_reported_later_and_never_followed():
    x, bad = mt.ones(3, device="cuda"), mt.tensor([10**12, -4, 10**12], device="cuda")
    for use in (
        lambda: x[bad[::2]],
        lambda: x.__setitem__(bad[::2], 5),
        lambda: x.scatter_add(0, bad[::2], x),
    ):
        use()
        with pytest.raises(
            IndexError, match="index 1000000000000 is out of range for an axis of length 3"
        ):
            mt.cuda.synchronize()
    assert x.tolist() == [1, 1, 1]
    loss = F.cross_entropy(x[None], bad[1:2])
    with pytest.raises(IndexError, match="label -4 is out of range for 3 classes"):
        loss.item()
    loss = F.nll_loss(x[None], bad[1:2])
    with pytest.raises(IndexError, match="label -4 is out of range for 3 classes"):
        loss.item()
    with pytest.raises(IndexError, match="index 3"):
        x[[3]]  # an index on the host is checked at once


def test_memory_is_pooled_and_counted():
    gc.collect()
    mt.cuda.empty_cache()
    mt.cuda.reset_peak_memory_stats()
    before = mt.cuda.memory_allocated()
    view = mt.empty(2**18, device="cuda")[5:]
    address = view.__cuda_array_interface__["data"][0] - 20
    assert mt.cuda.memory_allocated() == mt.cuda.memory_reserved() == before + 2**20
    del view
    assert (mt.cuda.memory_allocated(), mt.cuda.max_memory_allocated()) == (before, before + 2**20)
    assert mt.empty(2**18 - 9, device="cuda").__cuda_array_interface__["data"][0] == address
    mt.cuda.empty_cache()
    assert mt.cuda.memory_reserved() == before


def test_running_out_of_memory_can_be_survived():
    x, (_, total) = mt.ones(3, device="cuda"), mt.cuda.mem_get_info()
    with pytest.raises(mt.cuda.OutOfMemoryError, match=r"out of memory.*smaller batch"):
        x.broadcast_to((total, 3)) + 1
    assert (x + 1).tolist() == [2, 2, 2]


@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
def test_device_memory_is_shared_with_other_libraries(dtype):
    x = mt.zeros(3, 4, dtype=dtype, device="cuda")
    window = x[1:, ::2]

    class Dlpack:
        __dlpack__, __dlpack_device__ = window.__dlpack__, window.__dlpack_device__

    class Interface:
        __cuda_array_interface__ = window.__cuda_array_interface__

    assert window.__dlpack_device__() == (2, 0)
    assert not hasattr(mt.ones(1), "__cuda_array_interface__")
    twins = [mt.from_dlpack(Dlpack()), *([mt.asarray(Interface())] if dtype == "float32" else [])]
    for twin in twins:
        twin[1] += 1
    assert x[2].tolist() == [len(twins), 0, len(twins), 0]
    mt.from_dlpack(Dlpack(), copy=True).zero_()
    assert x.any()
    if dtype == "float32":
        assert np.from_dlpack(window, device="cpu").tolist() == window.tolist()


def through_dlpack(x):
    """As another library's array would come."""
    return mt.from_dlpack(
        SimpleNamespace(__dlpack__=x.__dlpack__, __dlpack_device__=lambda: (2, 0))
    )


def test_a_parameter_is_not_shared_as_writable():
    p = mt.nn.Parameter(mt.ones(3, device="cuda"))
    with mt.no_grad():
        twin = through_dlpack(p)
        with pytest.raises(ValueError, match="read-only"):
            twin.zero_()
        with pytest.raises(BufferError, match="needs a copy"):
            p.__dlpack__(copy=False)  # in the old form, which has no such flag
        p += 1
    assert twin.tolist() == [2, 2, 2]


def test_an_unaligned_import_is_refused():
    z = mt.zeros(3, dtype="complex64", device="cuda")[:2]
    z._data.address += 4
    described = SimpleNamespace(__cuda_array_interface__=z.__cuda_array_interface__)
    with pytest.raises(BufferError, match="not aligned to its 8 bytes"):
        through_dlpack(z)
    with pytest.raises(ValueError, match="unaligned"):
        mt.asarray(described)


BROADCASTS = {
    "a row": lambda x: x + x[0, 0],
    "a column": lambda x: x + x[..., :1],
    "a number": lambda x: x + x[0, 0, 1],
    "padded rows": lambda x: x[..., 4:] + x[:1, :, :-4],
    "odd rows": lambda x: x[..., 1:] + x[0, 0, 1:],
}


@pytest.mark.parametrize("most", [2**30, 256])
@pytest.mark.parametrize("name", BROADCASTS)
def test_broadcasts_in_packs_and_in_narrow_parts(name, most, monkeypatch):
    monkeypatch.setattr(elementwise, "LARGE", 16)
    monkeypatch.setattr(elementwise, "NARROW", most)
    plans.clear()
    x = mt.randn(3, 7, 24)
    assert BROADCASTS[name](x.cuda()).tolist() == BROADCASTS[name](x.numpy()).tolist()
    plans.clear()


@pytest.mark.parametrize("axes", [(0, 2, 1), (2, 0, 1)])
def test_a_transposing_copy(axes, monkeypatch):
    monkeypatch.setattr(transposing, "LARGE", 16)
    plans.clear()
    x = mt.randn(2, 37, 45)
    report = mt.explain(mt.permute_dims(x.cuda(), axes).contiguous)
    plans.clear()
    assert [step.kernel for step in report.steps] == ["transposing_copy"]
    assert report.result.tolist() == x.numpy().transpose(axes).tolist()
