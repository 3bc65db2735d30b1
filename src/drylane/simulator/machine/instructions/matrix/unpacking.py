"""Between the packed elements in registers and planes of f32 or f64."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import NamedTuple

from drylane.simulator.machine.instructions.alu.formats import (
    FORMATS,
    Format,
    decoded,
    encoded,
    flushed,
)
from drylane.simulator.machine.jit.control import span
from drylane.simulator.machine.jit.functions import subroutine
from drylane.simulator.machine.jit.memory import Span
from drylane.simulator.machine.jit.text import current
from drylane.simulator.machine.jit.values import F32, I32, U32, U64, Int, select
from drylane.simulator.machine.state import lanes

SIGN = 1 << 31
_E5M3 = Format(9, F32, 3, 15, largest=0xFE, overflow=0xFF, nan=0xFF)
"""A scale is the eight bits below its sign."""
_XF32_BITS = 0xFFFFE000


class Packing(NamedTuple):
    """Each lane has `count` elements of `bits` bits, `pitch` bits apart from bit `first` on.

    `element` is one of the ALU's formats, xf32, e8m0, e5m3, or index, which stays bits. Of each
    register, or of the upper one of an f64, the bits `cleared` become 0 and then those in `flipped`
    change. Only the first `lanes` lanes are read.
    """

    element: str
    bits: int
    count: int  # type: ignore[assignment]
    lanes: int
    pitch: int
    first: int = 0
    cleared: int = 0
    flipped: int = 0
    flushes: bool = False
    saturates: bool = False

    @property
    def registers(self) -> int:
        return self.count * self.pitch // 32 or 1

    @property
    def is_planes(self) -> bool:
        """Whether the registers can be used as they are."""
        return self.bits == 32 and self.element != "xf32" and not self._is_changed

    @property
    def _is_changed(self) -> bool:
        return bool(self.cleared or self.flipped or self.flushes)


def _pieces(rows: U64, planes: U64, packing: Packing) -> Iterator[tuple[U64, U64, int, int]]:
    """A native loop over a few lanes of the fewest registers that hold whole elements.

    Gives where those lanes are in the rows and in the planes, and how many registers and elements.
    """
    group_bits = math.lcm(packing.pitch, 32)
    registers, elements = group_bits // 32, min(packing.count, group_bits // packing.pitch)
    size = 8 if packing.bits == 64 else 4
    for group in span(0, packing.count // elements):
        for lane in span(0, packing.lanes, current().chunk):
            in_rows = rows + (group * (registers * lanes()) + lane) * 4
            in_planes = planes + (group * (elements * lanes()) + lane) * size
            yield in_rows, in_planes, registers, elements


@subroutine
def unpack(rows: U64, planes: U64, *, packing: Packing) -> None:
    for source, target, registers, elements in _pieces(rows, planes, packing):
        words = [Span(U32, source).vector(n * lanes(), current().chunk) for n in range(registers)]
        words[-1] = words[-1] & ~packing.cleared ^ packing.flipped
        if packing.bits == 64:
            Span(U64, target)[0] = words[0].to(U64) | words[1].to(U64) << 32
            continue
        for position in range(elements):
            register, low = divmod(packing.first + position * packing.pitch, 32)
            code = words[register] >> low
            if low + packing.bits > 32:
                code |= words[register + 1] << 32 - low
            Span(F32, target)[position * lanes()] = _value(_flushed(code, packing), packing.element)


@subroutine
def pack(rows: U64, planes: U64, *, packing: Packing) -> None:
    """Bits that are no element's keep their values."""
    width = current().chunk
    for target, source, _, elements in _pieces(rows, planes, packing):
        words = Span(U32, target)
        if packing.bits == 64:
            pair = Span(U64, source).vector(0, width)
            words[0], words[lanes()] = pair.to(U32), (pair >> 32).to(U32)
            continue
        word = words.vector(0, width)
        for position in range(elements):
            value = Span(F32, source).vector(position * lanes(), width)
            code = _flushed(encoded(value, FORMATS[packing.element], packing.saturates), packing)
            low = packing.first + position * packing.pitch
            word = word & ~((1 << packing.bits) - 1 << low) | code << low
        words[0] = word


def _flushed(code: Int, packing: Packing) -> U32:
    return (flushed(code, FORMATS[packing.element]) if packing.flushes else code).view(U32)


def _value(code: U32, element: str) -> F32:
    """`code` has other elements above its own bits."""
    match element:
        case "index":
            return code.view(F32)
        case "xf32":
            return (code & _XF32_BITS).view(F32)
        case "e5m3":
            return decoded(code & 0xFF, _E5M3).to(F32)
        case "e8m0":
            power = select(code & 0xFF == 0, 2.0**-127, (code << 24 >> 1).view(F32))
            return select(code & 0xFF == 0xFF, math.nan, power)
    number = decoded(code, FORMATS[element])
    return (number.view(I32) if isinstance(number, Int) else number).to(F32)
