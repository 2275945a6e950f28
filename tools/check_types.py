"""Check the types that a user sees: `check_types.py PYTHON`, where PYTHON has the wheel installed.

mypy and pyright read tests/downstream, and mypy reads every example in a docstring.
"""

import ast
import doctest
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
DOWNSTREAM = sorted(path.name for path in (ROOT / "tests" / "downstream").glob("*.py"))
PRELUDE = "import minitensor as mt; from minitensor import nn, optim\n"


def output(folder, *arguments):
    """What a checker prints. It must find the package only where it is installed."""
    environment = {k: v for k, v in os.environ.items() if k not in ("PYTHONPATH", "MYPYPATH")}
    command = [sys.executable, "-m", *map(str, arguments)]
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    if done.returncode not in (0, 1) or not done.stdout:
        sys.exit(f"{arguments[0]} did not run:\n{done.stdout}{done.stderr}")
    return done.stdout


def mypy(python, folder):
    """Each error, as (file name, line, message)."""
    text = output(folder, "mypy", "--strict", "--python-executable", python, ".")
    found = re.findall(r"^(.+?):(\d+): error: (.*)", text, re.MULTILINE)
    return [(Path(file).name, int(line), message) for file, line, message in found]


def pyright(python, folder):
    """The same from pyright, for the downstream project. It is strict with `trainer`."""
    (folder / "pyrightconfig.json").write_text(json.dumps({"strict": ["trainer"]}), "utf-8")
    options = "--outputjson", "--pythonpath", python, *DOWNSTREAM, "trainer"
    report = json.loads(output(folder, "pyright", *options))
    return [
        (Path(x["file"]).name, x["range"]["start"]["line"] + 1, x["message"])
        for x in report["generalDiagnostics"]
    ]


def docstrings(node, name):
    """Each docstring in a module or class, with its owner's dotted name and its first line."""
    if text := ast.get_docstring(node, clean=False):
        yield name, node.body[0].lineno, text
    for child in node.body:
        if isinstance(child, ast.ClassDef | ast.FunctionDef):
            yield from docstrings(child, f"{name}.{child.name}")


def write_examples(folder):
    """Make a program of each docstring's example, with the lines where the source has them."""
    origins = {}
    for path in sorted((ROOT / "minitensor").rglob("*.py")):
        relative = path.relative_to(ROOT)
        module = ".".join(relative.with_suffix("").parts)
        for name, first, text in docstrings(ast.parse(path.read_text("utf-8")), module):
            program = PRELUDE
            for example in doctest.DocTestParser().get_examples(text):
                program += "\n" * (first + example.lineno - 1 - program.count("\n"))
                program += example.source
            if program != PRELUDE:
                file = f"example_{len(origins)}.py"
                (folder / file).write_text(program, "utf-8")
                origins[file] = f"the example of {name}, {relative}"
    return origins


def problems(python, folder):
    shutil.copytree(ROOT / "tests" / "downstream", folder, dirs_exist_ok=True)
    origins = write_examples(folder)
    marked = {
        (file, n): text.strip()
        for file in DOWNSTREAM
        for n, text in enumerate((folder / file).read_text("utf-8").splitlines(), 1)
        if "# mistake" in text
    }
    for checker in (mypy, pyright):
        errors = checker(python, folder)
        for file, line, message in errors:
            if (file, line) not in marked:
                yield f"{checker.__name__}: {origins.get(file, file)}:{line}: {message}"
        for place in sorted(marked.keys() - {error[:2] for error in errors}):
            yield f"{checker.__name__} lets this through: {marked[place]}"
    print(f"Checked {len(marked)} mistakes with mypy and pyright, and {len(origins)} examples.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit("\n".join(problems(os.path.abspath(sys.argv[1]), Path(scratch))) or None)
