"""An executed notebook as a page of the site: its text, its code and what each cell showed."""

import base64
import html
import json
import re

COLOURS = re.compile(r"\x1b\[[\d;]*m")


def shown(output, picture):
    """One output as HTML. `picture(suffix, content)` stores an image and gives its address."""
    data = {kind: "".join(x) for kind, x in output.get("data", {}).items()}
    if "image/png" in data:
        address = picture("png", base64.b64decode(data["image/png"]))
    elif "image/svg+xml" in data:
        address = picture("svg", data["image/svg+xml"].encode())
    elif "text/html" in data:
        return data["text/html"]
    else:
        text = "\n".join(output.get("traceback", ())) or "".join(output.get("text", ()))
        return f"<pre>{html.escape(COLOURS.sub('', text or data.get('text/plain', '')))}</pre>"
    return f'<img src="{address}" alt="The picture that the code above draws">'


def page_of(path):
    """The page's Markdown, and its pictures by the names under which they lie beside it."""
    pictures, parts = {}, []

    def picture(suffix, content):
        name = f"{path.stem}_{len(pictures) + 1}.{suffix}"
        pictures[name] = content
        return name

    for cell in json.loads(path.read_text("utf-8"))["cells"]:
        source = "".join(cell["source"])
        if cell["cell_type"] == "markdown":
            source = re.sub(r"(\]\(\w+)\.ipynb\)", r"\1.md)", source)
            parts.append(source.replace("<details>", '<details markdown="1">'))
            continue
        parts.append(f"```python\n{source}\n```")
        parts += [f'<div class="output">{shown(x, picture)}</div>' for x in cell["outputs"]]
    parts.append(f"[Download this notebook]({path.name}).")
    return "\n\n".join(parts), pictures
