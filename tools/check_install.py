"""Install the package as a user would, from a wheel and from a git URL, and use it from elsewhere.

Each installation must train a model, run the demo and a PyTorch program, and its stubs must let
mypy pass good code and catch bad.
The wheel also runs the programs of tests/downstream, and goes through check_types.py.
"""

import shutil
import subprocess
import sys
import tempfile
import venv
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent

PROGRAM = """
from typing import assert_type

import minitensor as mt
from minitensor import nn, optim

class Model(nn.Module):
    def __init__(self) -> None:
        self.layers = nn.Sequential(nn.Linear(8, 64), nn.Tanh(), nn.Linear(64, 2))

    def forward(self, x: mt.Tensor) -> mt.Tensor:
        return self.layers(x)

def mistakes(model: Model, x: mt.Tensor) -> None:
    # Strict mode reports any of these comments that is not needed.
    model(x, x)  # type: ignore[call-arg]
    model.layer  # type: ignore[attr-defined]
    x.grad.sum()  # type: ignore[union-attr]
    mt.zeros(2, dtype="float33")  # type: ignore[arg-type]
    nn.MSELoss(reduction="avg")  # type: ignore[arg-type]
    optim.Adam(model)  # type: ignore[arg-type]
    optim.Adam([x]).param_groups[0]["beta"]  # type: ignore[typeddict-item]

mt.manual_seed(0)
x, model = mt.randn(256, 8), Model()
labels = (x[:, 0] * x[:, 1] > 0).astype(mt.int64)
optimizer: optim.Optimizer = optim.Lamb([{"params": model.parameters(), "lr": 0.03}])
for _ in range(200):
    loss = nn.functional.cross_entropy(assert_type(model(x), mt.Tensor), labels)
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
assert loss.item() < 0.05, loss
assert "site-packages" in mt.__file__, mt.__file__
"""

PYTORCH_PROGRAM = """
import torch

x = torch.tensor([[1.0, 3.0], [4.0, 2.0]], requires_grad=True)
values, indices = x.max(1)
values.sum().backward()
assert (indices.tolist(), x.grad.tolist()) == ([1, 0], [[0, 1], [1, 0]])
"""


def check(folder):
    def run(*command):
        subprocess.run(command, check=True, cwd=folder)

    venv.create(folder / "env", with_pip=True)
    python = folder / "env" / "bin" / "python"
    run(python, "-m", "pip", "wheel", "-q", "--no-deps", ROOT)
    (wheel,) = folder.glob("*.whl")
    missing = {"minitensor/py.typed", "minitensor/optim/lamb.pyi"} - set(
        zipfile.ZipFile(wheel).namelist()
    )
    if missing:
        sys.exit(f"the wheel lacks {missing}")
    (folder / "program.py").write_text(PROGRAM)
    (folder / "pytorch_program.py").write_text(PYTORCH_PROGRAM)
    shutil.copy(ROOT / "examples" / "digits.py", folder)
    for source in (wheel, f"git+{ROOT.as_uri()}"):
        run(python, "-m", "pip", "install", "-q", source)
        run(python, "program.py")
        run(sys.executable, "-m", "mypy", "--strict", "--python-executable", python, "program.py")
        run(python, "-m", "minitensor.torch", "pytorch_program.py")
        if source is wheel:
            run(python, "-m", "pip", "install", "-q", f"{wheel}[vision]", "scikit-learn")
            run(python, ROOT / "tests" / "downstream" / "valid.py")
            shutil.copytree(ROOT / "tests" / "downstream" / "trainer", folder / "trainer")
            run(python, "-m", "trainer")
            run(sys.executable, ROOT / "tools" / "check_types.py", python)
        run(python, "digits.py")
        run(python, "-m", "pip", "uninstall", "-q", "-y", "minitensor-numba")
        print(f"Installed from {source}, it trains and type-checks.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        check(Path(scratch))
