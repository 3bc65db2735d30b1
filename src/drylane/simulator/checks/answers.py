"""What a watched line produced, and what wrote an element."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any

import numpy as np

from drylane.simulator.host.arrays import Array
from drylane.support.diagnostics import printable

_TABLE_WIDTH = 100
_FEW, _SHOWN, _SHOWN_COLUMNS, _SHOWN_ELEMENTS = 4, 64, 8, 32


def _where(file: str | None, line: int | None, address: int | None) -> str:
    return f"{file}:{line}" if file else f"address {address or 0:#x}"


@dataclass(frozen=True, repr=False, eq=False)
class Watch:
    """One value of a watched line, by its name in MLIR or its registers in machine code.

    `values[turn, n]` is what `lanes[n]` had when it came by after `turn` earlier times. It is a
    masked array, masked where a lane came by less often or the value was undefined.
    """

    file: str | None
    line: int | None
    name: str
    type: str
    workgroup: tuple[int, int, int]
    lanes: tuple[int, ...]
    values: Array
    instruction: str | None = None
    address: int | None = None

    def __str__(self) -> str:
        title = f"{_where(self.file, self.line, self.address)}: watch: {self.name} : {self.type}"
        origin = f" from {self.instruction}" if self.instruction else ""
        lines = [f"{title}{origin}, in workgroup {self.workgroup}", *self._tables()]
        return "\n".join(map(printable, lines))

    def __repr__(self) -> str:
        return f"<Watch {str(self).partition(chr(10))[0]}>"

    def _tables(self) -> Iterator[str]:
        """Neighbouring lanes with the same values are shown once. A few lanes go across."""
        values = self.values[:_SHOWN]

        def contents(n: int) -> object:
            return repr(values.data[:, n].tolist()), values.mask[:, n].tobytes()

        runs = [list(run) for _, run in groupby(range(len(self.lanes)), contents)]
        hidden = {"lanes": sum(map(len, runs[_SHOWN:])), "turns": len(self.values) - len(values)}
        runs, turns = runs[:_SHOWN], list(map(str, range(len(values))))
        lanes = [_spelled_lanes([self.lanes[n] for n in run]) for run in runs]
        cells = [[self._cell(turn[run[0] : run[0] + 1]) for run in runs] for turn in values]
        if len(lanes) <= _FEW < len(turns):
            columns = [[f"lane {n}", *each] for n, *each in zip(lanes, *cells, strict=True)]
            yield from _wrapped(["turn", *turns], columns)
        else:
            columns = [[f"turn {n}", *each] for n, each in zip(turns, cells, strict=True)]
            hidden["turns"] += len(columns[_SHOWN_COLUMNS:])
            yield from _wrapped(["lane", *lanes], columns[:_SHOWN_COLUMNS])
        if more := [f"{count} more {what}" for what, count in hidden.items() if count]:
            yield f"  ... {' and '.join(more)}: narrow the lanes, or take the arrays or the JSON"

    def _cell(self, value: Array) -> str:
        if value.mask.all():
            return "-"
        pairs = zip(value.data.flat[:_SHOWN_ELEMENTS], value.mask.flat, strict=False)
        words = ["?" if is_masked else self._number(number) for number, is_masked in pairs]
        words += ["..."] * (value.size > _SHOWN_ELEMENTS)
        return f"[{' '.join(words)}]" if value.ndim > 1 else words[0]

    def _number(self, number: Any) -> str:
        if self.instruction and self.type.startswith("b32") and number >> 20:
            return f"{number:#010x} ({number.view(np.float32):g})"  # it may well be a float
        return str(number).lower()


def _wrapped(labels: list[str], columns: list[list[str]]) -> Iterator[str]:
    rows = labels = _padded(labels)
    for column in map(_padded, columns):
        if rows is not labels and len(rows[0]) + len(column[0]) > _TABLE_WIDTH:
            yield from rows
            rows = labels
        rows = list(map(str.__add__, rows, column))
    yield from rows


def _padded(cells: list[str]) -> list[str]:
    width = max(map(len, cells)) + 2
    return [cell.rjust(width) for cell in cells]


def _spelled_lanes(lanes: list[int]) -> str:
    is_run = len(lanes) > 1 and lanes[-1] - lanes[0] == len(lanes) - 1
    return f"{lanes[0]}-{lanes[-1]}" if is_run else ",".join(map(str, lanes))


@dataclass(frozen=True)
class Writer:
    """The last of the `writes` to an element. If there was none, the rest is None.

    `lane` is a position in the workgroup, x fastest.
    """

    buffer: str
    index: tuple[int, ...]
    writes: int = 0
    line: int | None = None
    workgroup: tuple[int, int, int] | None = None
    lane: int | None = None
    instruction: str | None = None
    address: int | None = None
    _shown: str = field(default="", compare=False, repr=False)

    def __str__(self) -> str:
        return self._shown or printable(f"who: no lane wrote {list(self.index)} of {self.buffer}")
