"""Draws the lanes of one access on the banks of LDS."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

from drylane.profiler.records import BankPicture
from drylane.simulator.checks.findings import spell_lanes
from drylane.target.memory_system import BANK_BYTES

_WIDTH, _LEFT, _ROW, _GAP = 896, 4, 13, 24
_MOST_ROWS = 8
_SERVED, _WAITING, _EMPTY, _INK = "#bcd9f2", "#f6a592", "#ececec", "#1c1c1c"


def svg(picture: BankPicture) -> str:
    """A column is a bank and a row a cycle, so each row after a phase's first is a conflict."""
    parts: list[str] = []
    step, top = _WIDTH // picture.banks, 30
    for bank in range(0, picture.banks, 4):
        parts.append(_text(_LEFT + bank * step, 12, f"bank {bank}" if not bank else str(bank)))
    for lanes in picture.phases:
        stacks = _stacks(picture, lanes)
        if depth := max(map(len, stacks)):
            cycles = f"{depth} cycles" if depth > 1 else "1 cycle"
            hidden = f", of which {_MOST_ROWS} are drawn" * (depth > _MOST_ROWS)
            parts.append(_text(_LEFT, top, f"{spell_lanes(lanes)}: {cycles}{hidden}"))
            parts += _cells(stacks, step, top + 4)
            top += min(depth, _MOST_ROWS) * _ROW + _GAP
    width, height = _WIDTH + 2 * _LEFT, top - 14
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" width="{width}" '
        f'role="img" aria-label="lanes on banks" font-family="sans-serif" font-size="11" '
        f'fill="{_INK}"><rect width="100%" height="100%" fill="#fff"/>{"".join(parts)}</svg>'
    )


def _stacks(picture: BankPicture, lanes: list[int]) -> list[list[list[int]]]:
    """For each bank its dwords, and for each of those the lanes that share it."""
    sharing: dict[int, list[int]] = defaultdict(list)
    for lane in lanes:
        if (offset := picture.offsets[lane]) is not None:
            for dword in range(offset // BANK_BYTES, -(-(offset + picture.size) // BANK_BYTES)):
                sharing[dword].append(lane)
    stacks: list[list[list[int]]] = [[] for _ in range(picture.banks)]
    for dword, sharers in sharing.items():
        stacks[dword % picture.banks].append(sharers)
    return stacks


def _cells(stacks: list[list[list[int]]], step: int, top: int) -> Iterator[str]:
    yield _box(_LEFT, top, _WIDTH, _EMPTY)
    for row in range(min(max(map(len, stacks)), _MOST_ROWS)):
        cells = [stack[row] if row < len(stack) else None for stack in stacks]
        for bank, sharers in enumerate(cells):
            if sharers and (not bank or cells[bank - 1] != sharers):  # a lane's dwords are one box
                end = next((n for n in range(bank, len(cells)) if cells[n] != sharers), len(cells))
                x, y, width = _LEFT + bank * step, top + row * _ROW, (end - bank) * step
                yield _box(x, y, width, _WAITING if row else _SERVED)
                label = f"{sharers[0]}{'+' * (len(sharers) > 1)}"
                yield _text(
                    x + width // 2, y + _ROW - 3, label, ' text-anchor="middle" font-size="9"'
                )


def _box(x: int, y: int, width: int, colour: str) -> str:
    return f'<rect x="{x}" y="{y}" width="{width - 1}" height="{_ROW - 1}" fill="{colour}"/>'


def _text(x: int, y: int, text: str, attributes: str = "") -> str:
    return f'<text x="{x}" y="{y}"{attributes}>{text}</text>'
