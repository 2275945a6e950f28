"""`--check`: the names of PyTorch's that a program uses and we lack, found without running it."""

from __future__ import annotations

import ast
import importlib
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType

from minitensor.torch.door.importing import PACKAGES


def check(paths: list[str]) -> int:
    """Print what some files or folders, and their own modules, lack. Gives the exit status."""
    waiting = [Path(path) for path in paths]
    seen: set[Path] = set()
    status = 0
    while waiting:
        path = waiting.pop(0)
        if path.resolve() in seen:
            continue
        seen.add(path.resolve())
        if path.is_dir():
            waiting += sorted(path.rglob("*.py"))
            continue
        try:
            tree = ast.parse(path.read_bytes(), str(path))  # bytes, so Python's rules decode it
        except (OSError, SyntaxError, ValueError, RecursionError) as error:
            print(f"{path}: cannot be read as Python: {error}")
            status = 2
            continue
        for name, line in sorted(lacking(tree).items(), key=lambda item: item[1]):
            print(f"{path}:{line}: minitensor has no {name}")
            status = max(status, 1)
        waiting += _own_modules(tree, path, Path(paths[0]).parent)
    if not status:
        print("minitensor has every name of PyTorch's that is imported, or reached from an import")
    return status


def lacking(tree: ast.AST) -> dict[str, int]:
    """Each name that is not served, with the first line that uses it."""
    bound: dict[str, str] = {}
    used: list[tuple[int, str]] = []
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            for alias in node.names:
                root = alias.name.partition(".")[0]
                bound[alias.asname or root] = alias.name if alias.asname else root
                used.append((node.lineno, alias.name))
        elif isinstance(node, ast.ImportFrom) and not node.level:
            for alias in node.names:
                name = bound[alias.asname or alias.name] = f"{node.module}.{alias.name}"
                used.append((node.lineno, name.removesuffix(".*")))
    waiting = [(tree, bound)]
    while waiting:
        node, visible = waiting.pop()
        if isinstance(node, ast.FunctionDef | ast.Lambda):
            own = _variables(node)
            visible = {name: module for name, module in visible.items() if name not in own}
        waiting += [(child, visible) for child in ast.iter_child_nodes(node)]
        if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Load):
            root, _, rest = ast.unparse(node).partition(".")
            if root in visible and all(part.isidentifier() for part in rest.split(".")):
                used.append((node.lineno, f"{visible[root]}.{rest}"))
    return {gap: line for line, name in sorted(used, reverse=True) if (gap := _first_gap(name))}


def _variables(function: ast.AST) -> set[str]:
    """A function's own names, which hide imported ones, as `data` often does."""
    nodes = list(ast.walk(function))
    assigned = {x.id for x in nodes if isinstance(x, ast.Name) and isinstance(x.ctx, ast.Store)}
    return assigned | {x.arg for x in nodes if isinstance(x, ast.arg)}


def _first_gap(name: str) -> str | None:
    """The shortest start of a dotted name that is not there."""
    package = next((x for x in PACKAGES if f"{name}.".startswith(f"{x}.")), None)
    if package is None:
        return None
    found: object = importlib.import_module(package)
    for part in name.removeprefix(package).split(".")[1:]:
        if not isinstance(found, ModuleType | type):
            break
        package = f"{package}.{part}"
        try:
            found = getattr(found, part)
        except AttributeError:
            return package
        except ImportError as error:
            return f"{package} ({error})"
    return None


def _own_modules(tree: ast.AST, path: Path, top: Path) -> Iterator[Path]:
    """The files beside the program that a module imports."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            home, names = top, [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            home = path.parent.joinpath(*[".."] * (node.level - 1)) if node.level else top
            names = [f"{node.module or ''}.{alias.name}" for alias in node.names]
            names += [node.module] if node.module else []
        else:
            continue
        for name in names:
            stem = home.joinpath(*name.split("."))
            yield from filter(Path.is_file, (stem / "__init__.py", Path(f"{stem}.py")))
