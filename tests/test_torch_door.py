"""minitensor.torch changes the process that installs it, its children, and nothing in the engine.

That cannot be undone, so these tests start processes. tests/parity compares results with PyTorch's.
"""

import ast
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

import minitensor as mt
import minitensor.torch
from minitensor.torch.door import classes, opening

PACKAGE = Path(mt.__file__).parent


def python(*arguments, cwd=None):
    done = subprocess.run([sys.executable, *arguments], capture_output=True, text=True, cwd=cwd)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_importing_changes_nothing():
    before = dict(vars(mt.Tensor))
    opening.load_definitions()
    assert (mt.Tensor, "max") in classes.MEMBERS
    assert dict(vars(mt.Tensor)) == before
    assert not issubclass(mt.ShapeError, RuntimeError)


def test_install_refuses_beside_the_real_pytorch(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", type(sys)("torch"))
    with pytest.raises(RuntimeError, match="real torch is already imported"):
        minitensor.torch.install()
    assert mt.ones(2, 3).size == 6


def test_the_engine_does_not_import_it():
    for path in set(PACKAGE.rglob("*.py")) - set((PACKAGE / "torch").rglob("*.py")):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Import | ast.ImportFrom):
                names = [f"{getattr(node, 'module', '')}.{alias.name}" for alias in node.names]
                assert not any("torch" in name.split(".") for name in names), path


def test_only_these_members_of_a_tensor_skip_the_test_of_who_calls():
    """The operators, indexing and `__new__` make that test themselves."""
    opening.load_definitions()
    unguarded = {
        name
        for (cls, name), (member, shared) in classes.MEMBERS.items()
        if cls is mt.Tensor
        and hasattr(cls, name)
        and (shared or not isinstance(member, type(python) | property))
    }
    assert unguarded <= {
        f"__{name}__"
        for name in """add sub mul truediv floordiv mod pow and or xor lshift rshift lt le gt ge eq
        ne radd rmul getitem setitem new index init_subclass""".split()  # noqa: SIM905
    }


def test_no_op_or_gradient_reaches_a_meaning_that_it_changes():
    assert python(str(Path(__file__).with_name("torch_trap.py"))) == ""


PROGRAM = """
    import multiprocessing, sys
    import torch
    import minitensor as mt
    import sibling

    CHANGED = {  # a call, with PyTorch's result and the engine's
        "x.max(1)[0].tolist()": ([3.0, 8.0], 3.0),
        "x[0].var().item()": (2.0, 1.0),
        "callable(x.size)": (True, False),
        "repr(x.shape)": ("torch.Size([2, 2])", "(2, 2)"),
        "x.sum(()).ndim": (0, 2),
        "(x * mt.tensor(1, dtype=mt.float64)).dtype.name": ("float32", "float64"),
        "x[[[0, 1], [1, 0]]].ndim": (1, 3),
        "x.device == 'cpu'": (False, True),
    }

    def results(module):
        x = torch.Tensor([[1, 3], [8, 2]])
        return [eval(call, {"__name__": module, "x": x, "mt": mt}) for call in CHANGED]

    class Speaks(torch.utils.data.Dataset):
        def __len__(self):
            return 1

        def __getitem__(self, index):
            return torch.Tensor([1, 3]).var()

    def error_of(code):
        try:
            exec(code)
        except Exception as error:
            return error

    if __name__ == "__main__":
        assert sys.argv[1:] == ["-m", "--help"]
        theirs, ours = map(list, zip(*CHANGED.values()))
        assert results("program") == theirs
        assert results("minitensor.ops.anything") == ours

        for code in ("torch.sparse_coo_tensor", "import torch.onnx.x", "torch.ones(1).to_sparse()"):
            assert "minitensor" in str(error_of(code))
        assert isinstance(error_of("torch.ones(2) + torch.ones(3)"), RuntimeError)
        assert isinstance(error_of("torch.ones(2).sum(dims=0)"), TypeError)
        assert "read-only" in str(error_of("torch.ones(2, 2).t().view(-1).zero_()"))

        def step(x):
            return torch.cat([x.view(x.size(0), -1), x.new_ones(2, 1)], dim=1).max(1).values

        strict, quiet = mt.compile(step, strict=True), torch.compile(lambda x: step(x).tolist())
        for scale in (1.0, 2.0, 3.0):
            x = torch.full((2, 1, 2), scale)
            assert strict(x).tolist() == quiet(x) == [scale] * 2

        method = multiprocessing.get_all_start_methods()[-1]  # one that imports this file again
        options = {"num_workers": 1, "multiprocessing_context": method}
        loader = torch.utils.data.DataLoader(Speaks(), **options)
        print([batch.item() for batch in loader])
"""


def test_a_program_and_its_children_speak_pytorch_while_the_engine_does_not(tmp_path):
    (tmp_path / "program.py").write_text(textwrap.dedent(PROGRAM))
    (tmp_path / "sibling.py").touch()
    program = str(tmp_path / "program.py")
    assert python("-Werror", "-m", "minitensor.torch", program, "-m", "--help") == "[2.0]\n"


def test_a_module_runs_as_main_and_its_status_is_kept(tmp_path):
    (tmp_path / "tool.py").write_text("import torch, sys; sys.exit(torch.ones(3).numel())")
    command = [sys.executable, "-m", "minitensor.torch", "-m", "tool"]
    assert subprocess.run(command, cwd=tmp_path).returncode == 3
