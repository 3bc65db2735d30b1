"""A matrix instruction's layouts as labelled grids, for the terminal and for SVG."""

from __future__ import annotations

import colorsys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby, product
from typing import Any, NamedTuple

from drylane.lookups.matrix_names import find_instruction
from drylane.support.diagnostics import DrylaneError, listed
from drylane.target import Target
from drylane.target.matrix import (
    MIXED,
    MatrixInstruction,
)
from drylane.target.matrix_layouts import MatrixLayout, index_sets, layout, undefined_modifier

# The operand, and the letters of its row and column
MATRICES = {
    "A": ("a", "m", "k"),
    "B": ("b", "k", "n"),
    "C": ("c", "m", "n"),
    "D": ("d", "m", "n"),
    "index": ("index", "m", "k"),
    "A-scale": ("a_scale", "m", "k/{scale_block}"),
    "B-scale": ("b_scale", "k/{scale_block}", "n"),
}


class Cell(NamedTuple):
    lane: int
    register: int

    @property
    def is_marked(self) -> bool:
        """Lane 0 stands out, since the shape of one lane's share is what people get wrong."""
        return self.lane == 0

    @property
    def fill(self) -> str:
        hue = (0.58 + self.register * 0.382) % 1  # golden steps keep neighbours apart
        lightness = 0.33 if self.is_marked else 0.88 - 0.1 * (self.lane // 16 % 2)
        red, green, blue = (round(255 * part) for part in colorsys.hls_to_rgb(hue, lightness, 0.6))
        return f"#{red:02x}{green:02x}{blue:02x}"


class Panel(NamedTuple):
    """`headers` and `rows` pair a label with what goes in each column."""

    title: str
    headers: list[tuple[str, list[str]]]
    rows: list[tuple[str, list[Cell]]]


@dataclass(frozen=True)
class Picture:
    instruction: MatrixInstruction
    target: Target
    modifiers: Mapping[str, int]
    layouts: dict[str, MatrixLayout]

    @property
    def title(self) -> str:
        settings = "".join(f", {name}={value}" for name, value in self.modifiers.items() if value)
        mnemonic = self.instruction.mnemonic(self.target.chip)
        return f"{mnemonic} on {self.target.chip.name}, wave{self.target.wave}{settings}"

    @property
    def legend(self) -> list[str]:
        lines = [
            "D = A * B + C. A cell gives the element's lane, and its colour follows the register.",
            "The margin gives the register, counted from the operand's first, and the bits in it.",
        ]
        if self.instruction.is_sparse:
            lines.append(
                "A is drawn as stored: its column j is column j/2*4 + index of the full A."
            )
        return lines

    def as_json(self) -> dict[str, Any]:
        row = self.instruction
        return {
            "instruction": row.mnemonic(self.target.chip),
            "intrinsic": row.intrinsic,
            "chipset": self.target.chip.name,
            "wave": self.target.wave,
            **{size: getattr(row, size) for size in ("m", "n", "k", "blocks")},
            "matrices": {name: self._matrix_json(name) for name in self.layouts},
        }

    def panels(self, most_columns: int) -> Iterator[Panel]:
        for _, run in groupby(self.layouts, self._likeness):
            names = list(run)
            found = self.layouts[names[0]]
            down, across = (
                letter.format(scale_block=self.instruction.scale_block)
                for letter in MATRICES[names[0]][1:]
            )
            blocks, rows, columns = found.shape
            title = f"{listed(names)}: {rows} x {columns} {self._element(names[0])}"
            if found.lane_copies[1:]:
                title += f", repeated at lane + {listed(map(str, found.lane_copies[1:]))}"
            for block, first in product(range(blocks), range(0, columns, most_columns)):
                heading = f"{title}, block {block}" if blocks > 1 else title
                shown = range(first, min(first + most_columns, columns))
                yield from _panels(heading, found, block, shown, down, across)

    def _likeness(self, name: str) -> object:
        """C and D are drawn once where they are alike."""
        return (self.layouts[name], self._element(name)) if name in "CD" else name

    def _element(self, name: str) -> str:
        operand = MATRICES[name][0]
        scale = "8-bit" if "a_scale_format" in self.instruction.operands else "e8m0"
        others = {"index": "2-bit", "a_scale": scale, "b_scale": scale}
        return others.get(operand) or str(getattr(self.instruction, operand))

    def _matrix_json(self, name: str) -> dict[str, Any]:
        found = self.layouts[name]
        keys = ("block", "row", "column", "lane", "register", "bit")
        places = zip(product(*map(range, found.shape)), found.lanes, found.offsets, strict=True)
        return {
            "type": self._element(name),
            "shape": found.shape,
            "bits": found.bits,
            "lane_copies": found.lane_copies,
            "elements": [
                dict(zip(keys, (*element, lane, *divmod(offset, 32)), strict=True))
                for element, lane, offset in places
            ],
        }


def picture_of(
    name: str,
    target: Target,
    matrices: Sequence[str] | None,
    types: tuple[str | None, str | None],
    modifiers: Mapping[str, int],
) -> Picture:
    row = find_instruction(name, target)
    if row.a == MIXED:
        row = row.with_types(types[0] or "fp8", types[1] or "fp8")
    elif any(types):
        raise DrylaneError(f"the types of {row.name} are fixed: A is {row.a} and B is {row.b}")
    _check_modifiers(row, target, modifiers)
    operands = {"d", *row.operands}
    present = [matrix for matrix, (operand, _, _) in MATRICES.items() if operand in operands]
    if absent := [matrix for matrix in matrices or () if matrix not in present]:
        notes = [f"it has {listed(present)}"]
        raise DrylaneError(f"{row.name} has no layout for {absent[0]}", notes=notes)
    layouts = {
        matrix: layout(row, MATRICES[matrix][0], target.wave, **modifiers)
        for matrix in present
        if not matrices or matrix in matrices
    }
    return Picture(row, target, modifiers, layouts)


def _check_modifiers(row: MatrixInstruction, target: Target, modifiers: Mapping[str, int]) -> None:
    takes = {*row.operands, *(["opsel"] if row.kind == "swmmac" or row.scale_block else [])}
    for name, value in modifiers.items():
        if value and (name not in takes or row.a == "f64"):
            raise DrylaneError(f"{name} has no effect on the layout of {row.name}")
    if fault := undefined_modifier(row, target.chip, **modifiers):
        raise DrylaneError(fault)
    for name in ("abid", "opsel") if row.is_sparse else ():
        if (value := modifiers.get(name, 0)) >= (sets := index_sets(row, target.wave)):
            message = f"{name}={value} must be below {sets}, since it picks a set of indices"
            raise DrylaneError(message)


def _panels(
    title: str, found: MatrixLayout, block: int, shown: range, down: str, across: str
) -> Iterator[Panel]:
    """A register belongs to a whole row or a whole column; rows that disagree get a new panel."""
    _, rows, columns = found.shape

    def offsets(row: int) -> list[int]:
        return [found.offsets[(block * rows + row) * columns + column] for column in shown]

    def cells(row: int) -> list[Cell]:
        entries = ((block * rows + row) * columns + column for column in shown)
        return [Cell(found.lanes[entry], found.offsets[entry] // 32) for entry in entries]

    numbers = (across, list(map(str, shown)))
    if len(set(offsets(0))) == 1:
        places = [_register_text(offsets(row)[0], found.bits) for row in range(rows)]
        width = max(map(len, places))
        labels = [
            f"{place:<{width}} {down}={row:<{len(str(rows))}}" for row, place in enumerate(places)
        ]
        yield Panel(title, [numbers], [(label, cells(row)) for row, label in enumerate(labels)])
        return
    for in_row, band in groupby(range(rows), offsets):
        headers = [numbers, ("register", [f"v{offset // 32}" for offset in in_row])]
        if found.bits < 32:
            headers.append(("first bit", [str(offset % 32) for offset in in_row]))
        yield Panel(title, headers, [(f"{down}={row:<2}", cells(row)) for row in band])


def _register_text(offset: int, bits: int) -> str:
    register, bit = divmod(offset, 32)
    if bits > 32:
        return f"v[{register}:{register + 1}]"
    return f"v{register}" if bits == 32 else f"v{register}[{bit + bits - 1}:{bit}]"
