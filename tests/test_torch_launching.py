"""`python -m minitensor.torch`: checking a program, its files, and the processes that it starts."""

import os
import subprocess
import sys
import textwrap

import pytest


def door(folder, program, *options):
    (folder / "train.py").write_text(textwrap.dedent(program), encoding="utf-8")
    command = [sys.executable, "-m", "minitensor.torch", *options, "train.py"]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=300)


def test_check_lists_what_is_lacking_and_runs_nothing(tmp_path):
    helper = "# é\r\nfrom torch.nn import ReLU, NoSuchLayer\r\n"
    (tmp_path / "helper.py").write_bytes(helper.encode("utf-8-sig"))
    program = """\
        import torch.nn.functional as F, torch, helper
        import torch.no_such.thing
        open("ran", "w")
        torch.backends.cudnn.benchmark = F.relu(torch.ones(1)).sum() + F.no_such(1).real
    """
    result = door(tmp_path, program, "--check")
    assert result.stdout.splitlines() == [
        "train.py:2: minitensor has no torch.no_such",
        "train.py:4: minitensor has no torch.nn.functional.no_such",
        "helper.py:2: minitensor has no torch.nn.NoSuchLayer",
    ]
    assert result.returncode == 1
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("program", "status", "text"),
    [("import torch\ntorch.cat", 0, "every name"), ("def f(:", 2, "train.py: cannot be read")],
)
def test_the_status_of_check(tmp_path, program, status, text):
    result = door(tmp_path, program, "--check")
    assert (result.returncode, text in result.stdout) == (status, True)


def test_files(tmp_path):
    program = """
        import argparse, os, pickle, pytest, torch, safetensors.numpy, safetensors.torch

        class Trap:
            def __reduce__(self):
                return os.mkdir, ("ran",)

        torch.save(Trap(), "trap.pt")
        torch.save(argparse.Namespace(x=torch.ones(2)), "options.pt")
        with pytest.raises(pickle.UnpicklingError, match="weights_only=False"):
            torch.load("trap.pt")
        with torch.serialization.safe_globals([argparse.Namespace]):
            assert torch.load("options.pt").x.tolist() == [1, 1]
            with pytest.raises(pickle.UnpicklingError, match="mkdir"):
                torch.load("trap.pt")
        assert not os.path.exists("ran")
        with pytest.raises(Exception, match="lambda"):
            torch.save(lambda: 0, "trap.pt")
        torch.load("trap.pt", weights_only=False)  # which the failed save left whole
        assert os.path.exists("ran")

        safetensors.torch.save_file({"w": torch.arange(4).view(2, 2).t()}, "w.safetensors")
        assert safetensors.numpy.load_file("w.safetensors")["w"].tolist() == [[0, 2], [1, 3]]
        assert safetensors.torch.load_file("w.safetensors")["w"].size(0) == 2
        with pytest.raises(RuntimeError, match="mpiexec -n 2"):
            torch.distributed.init_process_group("gloo", rank=0, world_size=2)
    """
    result = door(tmp_path, program)
    assert result.returncode == 0, result.stderr


@pytest.mark.slow
def test_spawned_ranks_train_together(tmp_path):
    pytest.importorskip("mpi4py")
    program = """
        import os, torch, torch.distributed as dist, torch.multiprocessing as mp

        def train(rank, size):
            dist.init_process_group("gloo", rank=rank, world_size=size)
            assert os.environ["RANK"] == str(rank)
            model = torch.nn.parallel.DistributedDataParallel(torch.nn.Linear(1, 1, bias=False))
            for sync in (False, True):
                model.require_backward_grad_sync = sync
                model(torch.tensor([1.0 + rank])).sum().backward()
                assert model.module.weight.grad.item() == (3 if sync else 1 + rank)
            assert list(model.state_dict()) == ["module.weight"]
            parts = [torch.zeros(1) for _ in range(size)]
            dist.all_gather(parts, total := torch.tensor([1.0 + rank]))
            dist.all_reduce(total, dist.ReduceOp.SUM)
            assert torch.cat([*parts, total]).tolist() == [1, 2, 3]
            open(f"done{rank}", "w")

        def answer(rank, queue):
            queue.put(torch.ones(2, 3).max(1).values.numel())

        if __name__ == "__main__":
            mp.spawn(train, (2,), nprocs=2)
            mp.spawn(answer, (queue := mp.get_context("spawn").Queue(),), nprocs=2)
            assert [queue.get(), queue.get()] == [2, 2]
    """
    result = door(tmp_path, program)
    assert result.returncode == 0, result.stderr
    assert {"done0", "done1"} <= set(os.listdir(tmp_path))


def test_tensorboard_takes_tensors(tmp_path):
    pytest.importorskip("tensorboardX")
    program = """
        import torch
        from torch.utils.tensorboard import SummaryWriter

        with SummaryWriter(log_dir="runs") as writer:
            writer.add_scalar("the/loss", torch.tensor(1.5, requires_grad=True), 1)
            writer.add_histogram("the/weights", torch.arange(4.0), 1)
    """
    result = door(tmp_path, program)
    assert result.returncode == 0, result.stderr
    events = next((tmp_path / "runs").iterdir()).read_bytes()
    assert b"the/loss\x15\x00\x00\xc0?" in events  # 1.5
    assert b"the/weights" in events
