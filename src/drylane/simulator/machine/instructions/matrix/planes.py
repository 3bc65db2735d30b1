"""Between the packed elements in registers and planes of f32 or f64."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import NamedTuple

from drylane.ir.floats import FORMATS, FloatFormat
from drylane.simulator.machine.jit.control import span
from drylane.simulator.machine.jit.functions import subroutine
from drylane.simulator.machine.jit.memory import Span
from drylane.simulator.machine.jit.text import current
from drylane.simulator.machine.jit.values import F16, F32, I32, U16, U32, U64, Bool, select
from drylane.simulator.machine.state import lanes

SIGN = 1 << 31
UNSIGNED_E5M3 = "E5M3"
_FORMATS = FORMATS | {UNSIGNED_E5M3: FloatFormat(9, 5, 3, bias=15, special="ones")}
_XF32_BITS = 0xFFFFE000
_SMALLEST_NORMAL = {"f16": 2.0**-14, "bf16": 2.0**-126, "f32": 2.0**-126}
_LARGEST = {"f16": 65504.0, "bf16": (2 - 2.0**-7) * 2.0**127}


class Packing(NamedTuple):
    """Each lane has `count` elements of `bits` bits, `pitch` bits apart from bit `first` on.

    `element` is f64, f32, xf32, f16, bf16, signed, unsigned, the name of a smaller float, or index,
    which stays bits. Of each register, or of the upper one of an f64, the bits `cleared` become 0
    and then those in `flipped` change. Only the first `lanes` lanes are read.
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
            Span(F32, target)[position * lanes()] = _flushed(_value(code, packing), packing)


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
            value = _flushed(Span(F32, source).vector(position * lanes(), width), packing)
            low = packing.first + position * packing.pitch
            word = word & ~((1 << packing.bits) - 1 << low) | _code(value, packing) << low
        words[0] = word


def _value(code: U32, packing: Packing) -> F32:
    """`code` has other elements above its own bits."""
    above = 32 - packing.bits
    match packing.element:
        case "f32" | "bf16":
            return (code << above).view(F32)
        case "index":
            return code.view(F32)
        case "xf32":
            return (code & _XF32_BITS).view(F32)
        case "f16":
            return code.to(U16).view(F16).to(F32)
        case "signed":
            return ((code << above).view(I32) >> above).to(F32)
        case "unsigned":
            return code.field(0, packing.bits).view(I32).to(F32)
    return _small_float(code.field(0, packing.bits), _FORMATS[packing.element])


def _small_float(code: U32, form: FloatFormat) -> F32:
    magnitude = (code & ~form.sign_bit).view(I32)
    normal = ((magnitude << 23 - form.fraction_bits) + (127 - form.bias << 23)).view(F32)
    unit = 2.0 ** (1 - form.bias - form.fraction_bits)
    subnormal = magnitude.to(F32) * unit if form.sign_bit else F32(2.0**-form.bias)
    value = select(magnitude < 1 << form.fraction_bits, subnormal, normal)
    if form.special == "ieee":
        value = select(magnitude == form.largest + 1, math.inf, value)
    if form.special != "none":
        value = select(_is_nan(code, magnitude, form), math.nan, value)
    if not form.sign_bit:
        return value
    return (value.view(U32) | code << 32 - form.width & SIGN).view(F32)


def _is_nan(code: U32, magnitude: I32, form: FloatFormat) -> Bool:
    if form.special == "sign":
        return code == form.sign_bit
    return magnitude > form.largest + (form.special == "ieee")


def _flushed(value: F32, packing: Packing) -> F32:
    if not packing.flushes:
        return value
    return select(abs(value) < _SMALLEST_NORMAL[packing.element], _signed(F32(0), value), value)


def _signed(magnitude: F32, like: F32) -> F32:
    return magnitude.intrinsic("copysign", like)


def _code(value: F32, packing: Packing) -> U32:
    if packing.bits == 32:
        return value.view(U32)
    if packing.saturates:
        largest = F32(_LARGEST[packing.element])
        overflows = (abs(value) > largest) & (abs(value) < math.inf)
        value = select(overflows, _signed(largest, value), value)
    if packing.element == "f16":
        return value.to(F16).view(U16).to(U32)
    bits = value.view(U32)
    return select(value.is_nan(), bits | 1 << 22, bits + 0x7FFF + bits.field(16)) >> 16
