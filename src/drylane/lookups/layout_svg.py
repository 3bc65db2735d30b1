"""Draws a layout picture as SVG."""

from __future__ import annotations

from collections.abc import Iterator

from drylane.lookups.layout_picture import Panel, Picture

# In pixels: a cell's side, a line's height, a letter's width, and the space around a panel
_CELL, _LINE, _LETTER, _GAP = 22, 18, 7, 28
_PAGE_WIDTH = 1500
_MOST_COLUMNS = 64
_GREY = 'fill="#555"'


def svg_of(picture: Picture) -> str:
    parts = [_text(_GAP, _GAP + 4, picture.title, 'font-size="16" font-weight="bold"')]
    for number, line in enumerate(picture.legend, 1):
        parts.append(_text(_GAP, _GAP + 8 + number * _LINE, line, _GREY))
    left, top = _GAP, 2 * _GAP + len(picture.legend) * _LINE
    right, bottom = _GAP + _LETTER * max(map(len, picture.legend)), top
    for panel in picture.panels(_MOST_COLUMNS):
        margin = _LETTER * (1 + max(len(label) for label, _ in (*panel.headers, *panel.rows)))
        width = max(margin + _CELL * len(panel.rows[0][1]), (_LETTER + 1) * len(panel.title))
        if left + width > _PAGE_WIDTH and left > _GAP:
            left, top = _GAP, bottom + _GAP
        parts += [f'<g transform="translate({left} {top})">', *_panel(panel, margin), "</g>"]
        right = max(right, left + width)
        bottom = max(bottom, top + _LINE * (1 + len(panel.headers)) + _CELL * len(panel.rows))
        left += width + _GAP
    size = f'width="{right + _GAP}" height="{bottom + _GAP}"'
    opening = (
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} viewBox="0 0 {right + _GAP} '
        f'{bottom + _GAP}" font-family="monospace" font-size="11" xml:space="preserve">'
    )
    return "\n".join([opening, f'<rect {size} fill="white"/>', *parts, "</svg>", ""])


def _panel(panel: Panel, margin: int) -> Iterator[str]:
    yield _text(0, 10, panel.title, 'font-size="13" font-weight="bold"')
    baselines = [_LINE * number + 12 for number in range(1, 1 + len(panel.headers))]
    tops = [_LINE * (1 + len(panel.headers)) + _CELL * row for row in range(len(panel.rows))]
    labels = [label for label, _ in (*panel.headers, *panel.rows)]
    for label, baseline in zip(labels, baselines + [top + 15 for top in tops], strict=True):
        yield _text(margin - 4, baseline, label, f'text-anchor="end" {_GREY}')
    yield f'<g text-anchor="middle" transform="translate({margin} 0)">'
    for (_, texts), baseline in zip(panel.headers, baselines, strict=True):
        for column, text in enumerate(texts):
            yield _text(column * _CELL + _CELL // 2, baseline, text, _GREY)
    for (_, cells), top in zip(panel.rows, tops, strict=True):
        for column, cell in enumerate(cells):
            left, side = column * _CELL, _CELL - 1
            box = f'<rect x="{left}" y="{top}" width="{side}" height="{side}" fill="{cell.fill}"/>'
            style = 'fill="white" font-weight="bold"' if cell.is_marked else ""
            yield box + _text(left + _CELL // 2, top + 15, str(cell.lane), style)
    yield "</g>"


def _text(x: int, y: int, text: str, style: str) -> str:
    return f'<text x="{x}" y="{y}" {style}'.rstrip() + f">{text}</text>"
