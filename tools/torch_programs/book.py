"""Run the PyTorch code in sections of Dive into Deep Learning: book.py CHECKOUT SECTION..."""

import re
import sys
from pathlib import Path

import matplotlib
from IPython import display

matplotlib.use("Agg")
display.display = display.clear_output = lambda *args, **kwargs: None
checkout = Path(sys.argv[1])
sys.path.insert(0, str(checkout))
from d2l import torch as d2l  # noqa: E402

d2l.use_svg_display = d2l.ProgressBoard.draw = lambda *args, **kwargs: None
tab = type("Tab", (), {"selected": staticmethod(lambda *names: "pytorch" in names)})

for section in sys.argv[2:]:
    text = (checkout / f"chapter_{section}.md").read_text(encoding="utf-8")
    names = {"tab": tab, "__name__": "section"}
    for cell in re.findall(r"```\{\.python \.input[^\n]*\n(.*?)```", text, re.DOTALL):
        first = cell.partition("\n")[0]
        is_ours = "tab" not in first or re.search(r"\b(all|pytorch)\b", first)
        if is_ours and "d2lbook.tab" not in cell:
            exec(re.sub(r"(?m)^%.*", "", cell), names)
