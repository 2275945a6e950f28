"""A graph's boxes as SVG. All text lies on a fill of its own, so any page may be behind it."""

from __future__ import annotations

import math
import textwrap
import unicodedata
from collections.abc import Sequence

from minitensor.debug.boxes import Box
from minitensor.debug.layout import arrange
from minitensor.debug.tables import MONOSPACE, escaped
from minitensor.debug.values import number

LETTER: float = 7.3  # the width of one, in a 12-pixel monospace font
HEIGHT: int = 42
PITCH: int = 64
PADDING: int = 9
MARGIN: int = 8
MAX_LETTERS: int = 44

_INK, _FAINT, _EDGE, _ALARM = "#1c2128", "#545d68", "#8590a0", "#c4162a"
_FILLS = {"leaf": "#d9f2df", "op": "#e3eefc", "module": "#fdecc8", "elided": "#e9ebee"}
_FILLS["constant"] = "#ffffff"
_KEY = "Values flow down. The numbers in blue give the order of the backward walk."
_SLOPE_KEY = "grad is the derivative of the last box with respect to this one."
_NORM_KEY = "|grad| is the norm of the gradient that reaches a box."


def _shortened(text: str) -> str:
    half = MAX_LETTERS // 2
    return text if len(text) <= MAX_LETTERS else f"{text[: half - 1]}…{text[-half:]}"


def _width(text: str) -> float:
    return LETTER * sum(2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in text)


def _texts(box: Box) -> tuple[str, str, str, str]:
    """The left and right parts of the upper line, and then of the lower."""
    value, signed, norm = box._numbers
    results = ", ".join(box.results) if value is None else f"value {number(value)}"
    gradient = "" if signed is None else f"grad {number(signed)}"
    gradient = gradient if norm is None else f"|grad| {number(norm, 3)}"
    return _shortened(box.name), _shortened(box.detail), _shortened(results), gradient


def _key(boxes: Sequence[Box]) -> str:
    has_slopes, has_norms = (any(box._numbers[i] is not None for box in boxes) for i in (1, 2))
    return " ".join([_KEY, *[_SLOPE_KEY] * has_slopes, *[_NORM_KEY] * has_norms])


def _badge_width(box: Box) -> float:
    return _width(box._turn) + 12 if box.steps else 0


def _box_width(box: Box) -> float:
    name, detail, results, gradient = _texts(box)
    lines = f"{name}  {detail}".rstrip(), f"{results}  {gradient}".rstrip()
    return max(map(_width, lines)) + 2 * PADDING + _badge_width(box)


def _text(x: float, y: float, text: str, colour: str, attributes: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" fill="{colour}"{attributes}>{escaped(text)}</text>'


def _rectangle(x: float, y: float, width: float, height: float, attributes: str) -> str:
    return (
        f'<rect x="{x:.0f}" y="{y:.0f}" width="{width:.0f}" height="{height}" rx="6" {attributes}/>'
    )


def _drawn(box: Box, left: float, top: float, width: float) -> str:
    name, detail, results, gradient = _texts(box)
    is_bad = box.gradient is not None and not math.isfinite(box.gradient)
    outline = f'stroke="{_ALARM}" stroke-width="3"' if is_bad else f'stroke="{_EDGE}"'
    dashes = ' stroke-dasharray="5 3"' * (box.kind == "elided")
    badge, to_right = _badge_width(box), ' text-anchor="end"'
    start, end = left + badge + PADDING, left + width - PADDING
    parts = [_rectangle(left, top, width, HEIGHT, f'fill="{_FILLS[box.kind]}" {outline}{dashes}')]
    if box.steps:
        parts += [
            _rectangle(left + 4, top + 11, badge, 20, 'fill="#35598f"'),
            _text(left + 4 + badge / 2, top + 25, box._turn, "#fff", ' text-anchor="middle"'),
        ]
    parts += [
        _text(start, top + 17, name, _INK, ' font-weight="bold"'),
        _text(end, top + 17, detail, _FAINT, to_right) if detail else "",
        _text(start, top + 34, results, _INK),
        _text(end, top + 34, gradient, _ALARM if is_bad else _FAINT, to_right) if gradient else "",
    ]
    return f"<g>{''.join(parts)}</g>"


def _curve(start: float, end: float, top: float) -> str:
    """An edge across the gap that lies between two rows."""
    middle, bottom = top + (PITCH - HEIGHT) / 2, top + PITCH - HEIGHT
    return (
        f"M{start:.0f} {top}C{start:.0f} {middle:.0f} {end:.0f} {middle - 4:.0f} {end:.0f} {bottom}"
    )


def svg_of(boxes: Sequence[Box], note: str) -> str:
    """The picture, with a key and a note under it."""
    widths = [_box_width(box) for box in boxes]
    rows, centres = arrange([box.inputs for box in boxes], widths)
    reaches = [(x, widths[box] / 2 * (row == rows[box])) for (box, row), x in centres.items()]
    left, right = min(x - reach for x, reach in reaches), max(x + reach for x, reach in reaches)
    width = max(right - left, 360) + 2 * MARGIN
    centres = {slot: x + (width - left - right) / 2 for slot, x in centres.items()}
    tops = [MARGIN + PITCH * row for row in reversed(range(max(rows) + 1))]

    edges, heads, drawn = [], [], []
    for (box, row), x in centres.items():
        if row != rows[box]:
            edges.append(_curve(centres[box, row + 1], x, tops[row + 1] + HEIGHT) + f"v{HEIGHT}")
            continue
        drawn.append(_drawn(boxes[box], x - widths[box] / 2, tops[row], widths[box]))
        starts = sorted(centres[source, row + 1] for source in boxes[box].inputs)
        for index, start in enumerate(starts):
            # Each edge comes straight down if it can, and keeps clear of the others' arrows.
            reach = widths[box] / 2 - 14
            room = min(14, 2 * reach / len(starts))
            end = min(
                max(start, x - reach + room * index), x + reach - room * (len(starts) - 1 - index)
            )
            edges.append(_curve(start, end, tops[row + 1] + HEIGHT))
            heads.append(f"M{end:.0f} {tops[row]}l-4 -7h8z")

    letters, top = int((width - 2 * MARGIN - 2 * PADDING) / LETTER), tops[0] + HEIGHT + 12
    key = textwrap.wrap(_key(boxes), letters) + textwrap.wrap(note, letters, max_lines=4)
    height = top + 16 * len(key) + 8 + MARGIN
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{width:.0f}" height="{height}" '
            f'viewBox="0 0 {width:.0f} {height}" font-family="{MONOSPACE}" font-size="12" '
            'role="img" aria-label="An autograd graph">',
            f'<path d="{"".join(edges)}" fill="none" stroke="{_EDGE}" stroke-width="1.5"/>',
            f'<path d="{"".join(heads)}" fill="{_EDGE}"/>',
            *drawn,
            _rectangle(MARGIN, top, width - 2 * MARGIN, 16 * len(key) + 8, 'fill="#f1f3f5"'),
            *[_text(MARGIN + PADDING, top + 16 * n, x, _FAINT) for n, x in enumerate(key, 1)],
            "</svg>\n",
        ]
    )
