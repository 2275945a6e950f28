"""MkDocs hooks: the README as the home page, the notebooks, the API reference, and navigation."""

import importlib
import inspect
import re
from pathlib import Path

from docs_notebooks import page_of
from mkdocs.exceptions import PluginError
from mkdocs.structure.files import File
from pygments.formatters import HtmlFormatter

ROOT = Path(__file__).resolve().parent.parent
STYLE = """
.highlight pre { background: none; }
.doc-contents { padding-left: 1.5em; }
.doc-heading { font-size: 1.3em; margin-top: 1.2em; }
table { display: block; overflow-x: auto; font-size: 0.9em; }
.table > :not(caption) > * > * { padding: 0.3em 0.4em; }
.output { margin: 0 0 1em 1em; overflow-x: auto; }
.output pre { background: none; border: none; padding: 0; margin: 0; white-space: pre-wrap; }
.output img { border: none; margin: 0; padding: 0; }
"""
# Classes that public functions return, and that have no public name of their own.
RESULTS = {
    "minitensor.debug.explain": ["Report", "Step"],
    "minitensor.debug.boxes": ["Graph", "Box"],
    "minitensor.debug.profiler": ["Row"],
    "minitensor.nn.overview": ["Summary", "Entry"],
}
# The target of a relative link; or else code, which is matched only so as to be passed over.
LINK = re.compile(r"(`+).*?\1|(?<=\]\()(?!\w+:|#)[^)#\s]+", re.DOTALL)


def namespaces(module):
    """A public module's name and members, and then those of each module that it exports."""
    members = {name: getattr(module, name) for name in module.__all__}
    yield module.__name__, members
    for inner in filter(inspect.ismodule, members.values()):
        yield from namespaces(inner)


def reference_pages():
    """Each page's title, and the objects on it by name."""
    pages = dict(namespaces(importlib.import_module("minitensor")))
    pages["Tensor"] = {"Tensor": pages["minitensor"].pop("Tensor")}
    pages["Reports"] = {
        name: getattr(importlib.import_module(module), name)
        for module, names in RESULTS.items()
        for name in names
    }
    return {title: members for title, members in pages.items() if members}


def reference(title, members, homes):
    """A page. What several namespaces export is described only on the one that `homes` gives."""
    lines, constants, links = [f"# {title}"], [], []
    for name, value in members.items():
        if inspect.isclass(value) or inspect.isfunction(inspect.unwrap(value)):
            # By where it is defined, since a function may share its name with a module.
            path = f"{value.__module__}.{value.__name__}"
            if homes[id(value)] != title:
                links.append(f"[`{name}`][{path}]")
                continue
            lines.append(f"::: {path}")
            lines[-1] += f"\n    options: {{heading: {name}, toc_label: {name}"
            lines[-1] += ", inherited_members: true}" if name == "Tensor" else "}"
        elif not inspect.ismodule(value):
            constants.append(f"`{name}`")
    if links:
        lines.insert(1, f"Also exported here: {', '.join(links)}.")
    if constants:
        lines.insert(1, f"Constants and type aliases: {', '.join(constants)}.")
    return "\n\n".join(lines)


def add_notebooks(files, config):
    """Give each executed notebook a page, and return their addresses."""
    pages = []
    for source in sorted((ROOT / "examples").glob("*.ipynb")):
        executed = ROOT / "build" / "notebooks" / source.name
        if not executed.exists():
            raise PluginError(f"{source.name} has not been run; `make docs` runs it first")
        text, pictures = page_of(executed)
        made = {f"{source.stem}.md": text, source.name: source.read_bytes(), **pictures}
        for name, content in made.items():
            files.append(File.generated(config, f"notebooks/{name}", content=content))
        pages.append(f"notebooks/{source.stem}.md")
    return pages


def groups_of(readme):
    """The manual's pages, under the headings and in the order of the README's table."""
    groups, left = {}, sorted(path.name for path in (ROOT / "docs").glob("*.md"))
    for heading, page in re.findall(
        r"(?m)^\| (?:\*\*(\w+)\*\*|\[.*?\]\(docs/([\w-]+\.md)\))", readme
    ):
        if heading:
            groups[heading] = []
        elif groups and page in left:
            groups[next(reversed(groups))].append(page)
            left.remove(page)
    if left:
        raise PluginError(f"add these to a group of the README's table: {', '.join(left)}")
    return groups


def on_files(files, config):
    readme = (ROOT / "README.md").read_text("utf-8")
    files.append(File.generated(config, "index.md", content=readme))
    colours = [
        HtmlFormatter(style=style).get_style_defs(f"[data-bs-theme={theme}] .highlight")
        for theme, style in (("light", "default"), ("dark", "github-dark"))
    ]
    files.append(File.generated(config, "site.css", content="\n".join([*colours, STYLE])))
    api, references = [], reference_pages()
    homes = {id(x): title for title in reversed(references) for x in references[title].values()}
    for title, members in references.items():
        content = reference(title, members, homes)
        files.append(File.generated(config, f"api/{title}.md", content=content))
        api.append({title: f"api/{title}.md"})
    groups = groups_of(readme) | {"Notebooks": add_notebooks(files, config), "API": api}
    config.nav = [{"Home": "index.md"}, *({title: pages} for title, pages in groups.items())]
    return files


def on_page_markdown(markdown, page, config, files):
    """Links are written for the repository. The site takes in the other files that they name."""
    folder = ROOT if page.file.src_uri == "index.md" else ROOT / "docs"

    def relinked(match):
        if match[1]:
            return match[0]
        target = (folder / match[0]).resolve()
        if target.is_relative_to(ROOT / "docs"):
            return target.relative_to(ROOT / "docs").as_posix()
        if target == ROOT / "README.md":
            return "index.md"
        if not target.exists():
            raise PluginError(f"{page.file.src_uri} links to {match[0]}, which does not exist")
        if target.suffix == ".ipynb":
            return f"notebooks/{target.stem}.md"
        name = f"files/{target.relative_to(ROOT).as_posix()}"
        if target.is_dir():
            name += "/index.txt"
            content = "\n".join(sorted(path.name for path in target.iterdir())).encode()
        else:
            name += ".txt" * (target.suffix in ("", ".md"))
            content = target.read_bytes()
        if files.get_file_from_path(name) is None:
            files.append(File.generated(config, name, content=content))
        return name

    is_generated = page.file.src_uri.startswith(("api/", "notebooks/"))
    return markdown if is_generated else LINK.sub(relinked, markdown)
