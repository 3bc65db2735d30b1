"""Rows made of the elements of other rows.

Slices, transposes, broadcasts and reshapes are all one thing: a strided view of a vector's
elements in row-major order.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TypeAlias

from drylane.ir.core import Value
from drylane.lowering.builder import Builder

Pick: TypeAlias = "tuple[Value, int]"


def offsets(shape: Sequence[int], strides: Sequence[int], start: int = 0) -> list[int]:
    """The offset of each point of `shape`, in row-major order."""
    found = [start]
    for size, stride in zip(shape, strides, strict=True):
        found = [offset + i * stride for offset in found for i in range(size)]
    return found


def view(
    b: Builder, rows: Sequence[Value], shape: Sequence[int], strides: Sequence[int], start: int = 0
) -> list[Value]:
    """The rows of the view. Without any dimension it is the one scalar at `start`."""
    width = rows[0].type.count
    if not shape:
        return [b.extract(rows[start // width], start % width)]
    count, step = shape[-1], strides[-1]
    starts = offsets(shape[:-1], strides[:-1], start)
    made: dict[int, Value] = {}
    for first in dict.fromkeys(starts):
        if step == 1 and count == width and not first % width:
            made[first] = rows[first // width]
        else:
            places = [divmod(first + i * step, width) for i in range(count)]
            made[first] = assemble(b, [(rows[row], at) for row, at in places])
    return [made[first] for first in starts]


def assemble(b: Builder, picks: Sequence[Pick]) -> Value:
    """One row, of the elements that `picks` names by row and position."""
    sources = list(dict.fromkeys([row for row, _ in picks]))
    first, last = sources[0], sources[-1]
    if len(sources) <= 2 and first.type is last.type:
        mask = [at if row is first else first.type.count + at for row, at in picks]
        return b.shuffle(first, None if last is first else last, mask)
    half, odd = divmod(len(picks), 2)
    if not odd and half > 1 and (len(sources) <= half or half > 16):
        return b.shuffle(assemble(b, picks[:half]), assemble(b, picks[half:]), range(2 * half))
    return b.from_elements([b.extract(row, at) for row, at in picks])
