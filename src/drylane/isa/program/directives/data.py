"""Numbers, strings, filling and alignment."""

from __future__ import annotations

import base64
import binascii
import struct
from functools import partial

from drylane.isa.expressions import Operation, Symbol
from drylane.isa.lexer import Refusal, Tokens, is_real, real_value
from drylane.isa.program.symbols import Relative
from drylane.isa.program.text import string_text, string_value
from drylane.isa.program.unit import Directives, Unit, field_bytes, items, number_in
from drylane.objects import elf
from drylane.objects.line_writer import leb128

S_NOP = (0xBF800000).to_bytes(4, "little")
_NAN = struct.unpack(">d", b"\x7f" + b"\xff" * 7)[0]  # as in LLVM, with every bit of its payload
_MOST_ALIGNMENT_BITS = 24
_INTEGER_SIZES = {
    1: ".byte .dc.b",
    2: ".short .2byte .hword .value .dc .dc.w",
    4: ".long .int .4byte .dc.l",
    8: ".quad .8byte .dc.a",
}


def _integers(size: int, unit: Unit, tokens: Tokens) -> None:
    for at in items(tokens):
        value = unit.symbols.parse(tokens)
        if isinstance(value, int):
            unit.emit(field_bytes(value, size, at))
        else:
            unit.emit_field(value, size)


def _octas(unit: Unit, tokens: Tokens) -> None:
    """An expression has only 64 bits, so each must be one number."""
    for at in items(tokens):
        try:
            value = int(tokens.peek(), 0)
        except ValueError:
            raise tokens.unexpected("a number") from None
        tokens.take()
        unit.emit(field_bytes(value, 16, at))


def _base64(unit: Unit, tokens: Tokens) -> None:
    for at in items(tokens):
        try:
            unit.emit(base64.b64decode(string_value(tokens), validate=True))
        except binascii.Error:
            raise Refusal("this text is not in base 64", at) from None


def _floats(layout: str, unit: Unit, tokens: Tokens) -> None:
    for at in items(tokens):
        sign = -1 if tokens.peek() == "-" else 1
        tokens.position += tokens.peek() in ("-", "+")
        token = tokens.peek()
        if not (is_real(token) or token.isdecimal() or token.lower() in ("inf", "infinity", "nan")):
            raise tokens.unexpected("a number")
        value = _NAN if tokens.take().lower() == "nan" else real_value(token)
        try:
            unit.emit(struct.pack(layout, -value if sign < 0 else value))
        except OverflowError:
            raise Refusal("the number is too large for 32 bits", at) from None


def _strings(end: bytes, unit: Unit, tokens: Tokens) -> None:
    for _ in items(tokens):
        unit.emit(string_value(tokens) + end)
        while not end and tokens.peek().startswith('"'):
            unit.emit(string_value(tokens))


def _size(unit: Unit, tokens: Tokens) -> int:
    at, expression = tokens.at, unit.symbols.parse(tokens)
    if isinstance(expression, int):
        return expression
    return unit.foresee(lambda: unit.symbols.number(expression, at), unit.place)


def _leb128(signed: bool, unit: Unit, tokens: Tokens) -> None:
    for _ in items(tokens):
        value = _size(unit, tokens)
        unit.emit(leb128(value if signed else value % (1 << 64), signed))


def _count(unit: Unit, tokens: Tokens) -> int:
    at, count = tokens.at, _size(unit, tokens)
    if count < 0:
        raise Refusal(f"the count is {count}, which is negative", at)
    return count


def _filler(unit: Unit, tokens: Tokens, size: int = 1) -> bytes:
    if not tokens.accept(","):
        return bytes(size)
    at = tokens.at
    return field_bytes(unit.symbols.absolute(tokens), size, at)


def _space(size: int, unit: Unit, tokens: Tokens) -> None:
    count = _count(unit, tokens)
    unit.emit(_filler(unit, tokens, size), count)


def _fill(unit: Unit, tokens: Tokens) -> None:
    count = _count(unit, tokens)
    size = number_in(unit, tokens, range(1, 9), "the size") if tokens.accept(",") else 1
    unit.emit(_filler(unit, tokens, min(size, 4)).ljust(size, b"\0"), count)


def move_to(unit: Unit, tokens: Tokens) -> None:
    at, expression = tokens.at, unit.symbols.parse(tokens)
    if isinstance(unit.symbols.value(expression), Relative):
        here = unit.symbols.bind(Symbol("."))
        distance = unit.symbols.number(Operation("-", (expression, here), at), at)
    else:
        distance = unit.symbols.number(expression, at) - unit.section.size
    if distance < 0:
        raise Refusal(f"this place is {-distance} bytes back, and a section only grows", at)
    unit.emit(_filler(unit, tokens), distance)


def alignment(unit: Unit, tokens: Tokens) -> int:
    at = tokens.at
    value = number_in(unit, tokens, range((1 << _MOST_ALIGNMENT_BITS) + 1), "the alignment") or 1
    if value & value - 1:
        raise Refusal(f"the alignment must be a power of 2, not {value}", at)
    return value


def _align(is_power: bool, size: int, unit: Unit, tokens: Tokens) -> None:
    at, section = tokens.at, unit.section
    if is_power:
        step = 1 << number_in(unit, tokens, range(_MOST_ALIGNMENT_BITS + 1), "the alignment")
    else:
        step = alignment(unit, tokens)
    filler = None
    if tokens.peek() == "," and tokens.peek(1) != ",":
        filler = _filler(unit, tokens, size)
    else:
        tokens.accept(",")
    most = unit.symbols.absolute(tokens) if tokens.accept(",") else 0
    section.align = max(section.align, step)
    gap = -section.size % step
    if 0 < most < gap:
        return
    if filler is None and section.flags & elf.SHF_EXECINSTR:
        unit.emit(bytes(gap % len(S_NOP)) + S_NOP * (gap // len(S_NOP)))
    elif gap % size:
        raise Refusal(f"a gap of {gap} bytes cannot be filled with values of {size}", at)
    else:
        unit.emit(filler or bytes(size), gap // size)


def _incbin(unit: Unit, tokens: Tokens) -> None:
    at = tokens.at
    data = unit.includes.read_bytes(string_text(tokens), unit.place.frame.source, at)
    if tokens.accept(",") and tokens.peek() != ",":
        data = data[number_in(unit, tokens, range(len(data) + 1), "the offset") :]
    unit.emit(bytes(data[: _count(unit, tokens)] if tokens.accept(",") else data))


DIRECTIVES: Directives = {
    **{
        name: partial(_integers, size)
        for size, names in _INTEGER_SIZES.items()
        for name in names.split()
    },
    **{
        name + suffix: partial(_align, name == ".p2align", size)
        for name in (".p2align", ".balign")
        for suffix, size in (("", 1), ("w", 2), ("l", 4))
    },
    ".align": partial(_align, False, 1),
    ".float": partial(_floats, "<f"),
    ".single": partial(_floats, "<f"),
    ".double": partial(_floats, "<d"),
    ".ascii": partial(_strings, b""),
    ".asciz": partial(_strings, b"\0"),
    ".string": partial(_strings, b"\0"),
    ".uleb128": partial(_leb128, False),
    ".sleb128": partial(_leb128, True),
    **dict.fromkeys((".zero", ".space", ".skip"), partial(_space, 1)),
    **{
        name + suffix: partial(_space, size)
        for name in (".ds", ".dcb")
        for suffix, size in (("", 2), (".b", 1), (".w", 2), (".l", 4))
    },
    ".octa": _octas,
    ".base64": _base64,
    ".fill": _fill,
    ".org": move_to,
    ".incbin": _incbin,
}
