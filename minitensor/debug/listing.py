"""The text of some functions and of all that they use, as it stands in their modules."""

from __future__ import annotations

import ast
import collections
import functools
import inspect
import re
import sys
import textwrap
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from minitensor.machinery import formulas
from minitensor.machinery.instructions import Instruction
from minitensor.scalar_math import by_type

# Definitions are followed into these. The rest of the package says nothing of how a kernel works.
_EXPLAINED = "backends", "machinery.cuda", "machinery.signatures", "ops", "scalar_math"
_LAUNCHING = """\
# The rest runs in Python, once for each plan. It describes the call's arrays, and launches a kernel
# on them for so many items or blocks. On the CPU, the `work` says whether threads would pay."""
_WORD = re.compile(r"\b[A-Za-z_]\w*")


class _Outline(NamedTuple):
    """A module's top level."""

    explanation: str
    definitions: dict[str, str]  # the text of each constant, alias and named tuple
    origins: dict[str, str]  # the module of each name that it imports from minitensor


def listing(functions: Iterable[Any], builder: Any = None) -> str:
    """Module by module, nearest first: its explanation, the definitions in use, and the functions.

    The `builder` comes last, with those of its helpers that are not machinery.
    """
    texts: dict[str, list[str]] = collections.defaultdict(list)
    for function, name in _reached(functions):
        texts[function.__module__].append(text_of(function, name))
    waiting = [(module, text) for module in texts for text in texts[module]]
    shown = {text for _, text in waiting}
    helpers = [x for x, _ in _reached([builder], "backends")]
    launching = [(x.__module__, text_of(x)) for x in helpers if text_of(x) not in shown]
    waiting += launching
    wanted: dict[str, set[str]] = {module: set() for module in texts}
    while waiting:
        user, text = waiting.pop()
        for name in _WORD.findall(re.sub(r'(?s:""".*?""")|#.*', "", text)):
            module = _outline(user).origins.get(name, user)
            definition = _outline(module).definitions.get(name)
            if definition and name not in wanted.setdefault(module, set()):
                wanted[module].add(name)
                waiting.append((module, definition))
    parts = []
    for module in sorted(wanted, key=lambda name: _within(name, "machinery")):
        outline, names = _outline(module), wanted[module]
        used = dict.fromkeys(text for name, text in outline.definitions.items() if name in names)
        head = f"# {module}\n{outline.explanation}".rstrip(), "\n".join(used)
        # A lambda's text is its whole line, which may be there already.
        own = [x for x in dict.fromkeys(texts.get(module, ())) if not any(x in y for y in used)]
        parts.append("\n\n\n".join(["\n\n".join(filter(None, head)), *own]).rstrip())
    parts += [_LAUNCHING, *dict.fromkeys(text for _, text in launching)] if builder else []
    return "\n\n\n".join(parts) + "\n"


def _within(module: str, *packages: str) -> bool:
    return module.startswith(tuple(f"minitensor.{name}" for name in packages))


def _reached(functions: Iterable[Any], package: str = "") -> Iterator[tuple[Any, str]]:
    """Each function, and then its helpers, with the names that they are used by."""
    queue, seen = collections.deque((x, "") for x in functions), set()
    while queue:
        given, name = queue.popleft()
        value: Any = given.meaning if isinstance(given, Instruction) else given
        if isinstance(value, by_type):
            queue += [(case, f"{name}, for {kind}") for kind, case in value.cases.items()]
        elif formulas.is_formula(value) and value.__code__ not in seen:
            seen.add(value.__code__)
            if package and not _within(value.__module__, package):
                continue
            yield value, name
            if not _within(str(value.__module__), "machinery"):
                used = formulas._outside_values(value).items()
                queue += [(helper, ".".join(path)) for path, helper in used]


def text_of(function: Any, name: str = "") -> str:
    """A function as it is written, under the name that it is used by if that is another."""
    function = formulas.plain(function)
    maker, _, inner = getattr(function, "__qualname__", "").partition(".<locals>.")
    if inner and _within(function.__module__, "backends"):  # which says what the names in it are
        function, name = inspect.unwrap(getattr(sys.modules[function.__module__], maker)), ""
    own = getattr(function, "__name__", repr(function))
    try:
        text = getattr(function, "source", None) or textwrap.dedent(inspect.getsource(function))
    except (OSError, TypeError):
        module = getattr(function, "__module__", None) or "numpy"
        return f"# {module}.{own} (Python has no source text for this)"
    title = function.__qualname__.rpartition("<locals>.")[2]
    is_plain = own == "<lambda>" or name.rpartition(".")[2] in ("", title)
    return text.strip() if is_plain else f"# As {name}: {title}\n{text.strip()}"


@functools.cache
def _outline(module: str) -> _Outline:
    try:
        source = inspect.getsource(sys.modules[module])
        tree, lines = ast.parse(source), source.splitlines()
    except (KeyError, OSError, SyntaxError, TypeError):  # a notebook, for one
        return _Outline("", {}, {})
    explanation = ast.get_docstring(tree)
    outline = _Outline(f'"""{explanation}"""' if explanation else "", {}, {})
    for node in tree.body:
        first = node.lineno - 1
        while first and lines[first - 1].startswith("#"):
            first -= 1
        targets = getattr(node, "targets", None) or [getattr(node, "target", None)]
        names = [
            x.id for y in filter(None, targets) for x in ast.walk(y) if isinstance(x, ast.Name)
        ]
        if isinstance(node, ast.ClassDef) and "NamedTuple" in map(ast.unparse, node.bases):
            names = [node.name]
        if isinstance(node, ast.Assign | ast.AnnAssign | ast.ClassDef):
            outline.definitions.update(
                dict.fromkeys(names, "\n".join(lines[first : node.end_lineno]))
            )
        elif isinstance(node, ast.ImportFrom) and _within(str(node.module), *_EXPLAINED):
            outline.origins.update(dict.fromkeys((x.name for x in node.names), str(node.module)))
    return outline
