"""Write stubs/ from the source, or with --check, fail if it is out of date.

A stub is its module with the function bodies cut out. mypy's stubgen is not used, because it drops
annotations of `self` and aliases of Literal.
"""

import ast
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
HEADER = "# Made from the source by tools/make_stubs.py.\n"
# Kernels appear in no signature, and programs name PyTorch's door as `torch`.
LEFT_OUT = ("backends", "machinery", "torch")


def is_overload(node):
    return isinstance(node, ast.FunctionDef) and "overload" in map(ast.unparse, node.decorator_list)


def is_cache(decorator):
    return ast.unparse(decorator).partition("(")[0] in ("functools.cache", "functools.lru_cache")


def declares(node, in_enum):
    """Whether a plain statement belongs in a stub. Most assignments set what a base declares."""
    if isinstance(node, ast.Assign):
        name, value = ast.unparse(node.targets[0]), ast.unparse(node.value)
        return in_enum or name.startswith("__") or value.startswith(("TypeVar", "ParamSpec("))
    if isinstance(node, ast.Expr):
        return isinstance(node.value, ast.Constant)
    return isinstance(node, ast.Import | ast.ImportFrom) and "__future__" not in ast.unparse(node)


def declarations(body, in_enum=False):
    """The statements that declare something, with bodies and annotated values removed."""
    kept, first_of = [], {}
    for node in body:
        if isinstance(node, ast.FunctionDef):
            node.body = node.body[:1] if ast.get_docstring(node) else [ast.Expr(ast.Constant(...))]
            # A cache's own type takes any arguments, so it would hide the signature.
            node.decorator_list = [x for x in node.decorator_list if not is_cache(x)]
            first = first_of.setdefault(node.name, node)
            if is_overload(first) and not is_overload(node):
                first.body = node.body  # a stub has no implementation, so the docstring moves up
                continue
        elif isinstance(node, ast.ClassDef):
            is_enum = any(ast.unparse(base).startswith("enum.") for base in node.bases)
            node.body = declarations(node.body, is_enum) or [ast.Expr(ast.Constant(...))]
        elif isinstance(node, ast.AnnAssign):
            if node.value and ast.unparse(node.annotation) != "TypeAlias":
                node.value = ast.Constant(...)
        elif not declares(node, in_enum):
            if isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING":
                kept += declarations(node.body)
            elif isinstance(node, ast.If) and ast.unparse(node.test).startswith("sys.version_info"):
                node.body, node.orelse = declarations(node.body), declarations(node.orelse)
                kept += [node] if node.body else []
            elif isinstance(node, ast.Try):  # an import that may be missing
                kept += declarations(node.body)
            continue
        kept.append(node)
    return kept


def stub_of(source):
    module = ast.parse(source, type_comments=True)
    lines = source.splitlines()
    module.body, module.type_ignores = declarations(module.body), []
    # An override that differs on purpose needs its comment in the stub too.
    for node in ast.walk(module):
        overrides = isinstance(node, ast.FunctionDef | ast.Assign)
        if overrides and "# type: ignore" in lines[node.lineno - 1]:
            node.type_comment = lines[node.lineno - 1].partition("# type: ")[2]
    return HEADER + ast.unparse(module) + "\n"


def write(folder):
    for path in sorted((ROOT / "minitensor").rglob("*.py")):
        relative = path.relative_to(ROOT)
        if relative.parts[1] not in LEFT_OUT:
            target = folder / relative.with_suffix(".pyi")
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_text(stub_of(path.read_text("utf-8")), "utf-8")
    ruff, options = [sys.executable, "-m", "ruff"], ["-q", "--isolated", "--no-cache", folder]
    subprocess.run([*ruff, "check", "--select=F401", "--fix-only", *options], check=True)
    subprocess.run([*ruff, "format", "--line-length=100", *options], check=True)


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*.pyi")}


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        write(Path(scratch))
        new, old = contents(Path(scratch)), contents(ROOT / "stubs")
        if sys.argv[1:] != ["--check"]:
            shutil.rmtree(ROOT / "stubs", ignore_errors=True)
            shutil.copytree(Path(scratch, "minitensor"), ROOT / "stubs" / "minitensor")
        elif stale := sorted(str(path) for path in new | old if new.get(path) != old.get(path)):
            sys.exit(f"Run `make stubs`; these are out of date: {', '.join(stale)}")
