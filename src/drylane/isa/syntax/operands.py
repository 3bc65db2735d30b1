"""Reads one operand, knowing nothing of the row that it will go in."""

from __future__ import annotations

import re
from typing import NamedTuple

from drylane.isa import expressions
from drylane.isa.expressions import Expression
from drylane.isa.lexer import Refusal, is_real, real_value
from drylane.isa.registers import SPECIAL_NAMES, SPECIALS, VECTOR_REGISTERS, fits_file
from drylane.isa.syntax.reader import Reader
from drylane.isa.syntax.symbolic import NUMBERS, VERSION_SYMBOLS
from drylane.target.requirements import all_of, any_of
from drylane.target.wording import chips_have

_NUMBERED = re.compile(r"(v|s|a|acc|ttmp)(\d{1,9})(\.[lh])?", re.ASCII)
_FILES = {"v": "v", "s": "s", "a": "a", "acc": "a", "ttmp": "ttmp"}


class Registers(NamedTuple):
    file: str
    first: int | None = None
    """None for a special register, whose name is `file`."""
    size: int = 1
    half: int | None = None


OFF = Registers("off")


class Written(NamedTuple):
    value: Registers | float | Expression
    neg: bool = False
    abs: bool = False
    sext: bool = False
    wrapper: str = ""
    """`lit` or `lit64`, which ask for a literal."""


def read(reader: Reader, kind: str) -> Written:
    """`kind` is that of the operand which the instruction has at this place."""
    if kind in NUMBERS and (value := NUMBERS[kind].read(reader)) is not None:
        return Written(value)
    if kind == "version":
        return Written(
            expressions.parse(reader, lambda n: VERSION_SYMBOLS.get(n, reader.symbol(n)))
        )
    if reader.accept("off"):
        return Written(OFF)
    if reader.accept_call("sext"):
        found = _read_source(reader)._replace(sext=True)
        reader.expect(")")
        return found
    return _read_source(reader)


def _read_source(reader: Reader) -> Written:
    if _is_register(reader, 0):
        return Written(_read_registers(reader))
    at = reader.at
    if reader.peek() == reader.peek(1) == "-":
        raise Refusal("two minus signs are ambiguous; write neg(-1) or the like", at)
    has_minus = reader.peek() == "-" and (reader.peek(1) in ("|", "abs") or _is_register(reader, 1))
    reader.position += has_minus
    has_neg = not has_minus and reader.accept_call("neg")
    has_abs = reader.accept_call("abs")
    wrapper = _accept_wrapper(reader)
    has_bars = not has_abs and reader.accept("|")
    inner = "" if wrapper else _accept_wrapper(reader)  # LLVM takes no notice of this one
    value = _read_value(reader, has_bars)
    for closing in ")" * bool(inner) + "|" * has_bars + ")" * (bool(wrapper) + has_abs + has_neg):
        reader.expect(closing)
    found = Written(value, has_minus or has_neg, has_abs or has_bars, False, wrapper)
    if found.wrapper and isinstance(value, Registers):
        raise Refusal(f"{found.wrapper} takes a number, not a register", at)
    if found != Written(value) and isinstance(value, expressions.Symbol | expressions.Operation):
        expressions.evaluate(value, reader.symbol)
    return found


def _accept_wrapper(reader: Reader) -> str:
    name = reader.peek()
    return name if name in ("lit", "lit64") and reader.accept_call(name) else ""


def _read_value(reader: Reader, has_bars: bool) -> Registers | float | Expression:
    if _is_register(reader, 0):
        return _read_registers(reader)
    is_negative = reader.peek() == "-"
    if is_real(reader.peek(is_negative)):
        reader.position += is_negative
        value = real_value(reader.take())
        return -value if is_negative else value
    return expressions.parse(reader, reader.symbol, expressions.PRIMARY if has_bars else 1)


def _is_register(reader: Reader, ahead: int) -> bool:
    token = reader.peek(ahead)
    if token in _FILES:
        return reader.peek(ahead + 1) == "["
    return token == "[" or token in SPECIAL_NAMES or bool(_NUMBERED.fullmatch(token))


def _read_registers(reader: Reader) -> Registers:
    at = reader.at
    found = _read_list(reader) if reader.accept("[") else _read_range(reader)
    if found.first is None:
        if found.file not in reader.isa.scalars.by_name:
            ways = [all_of(s.encodes, s.requires) for s in SPECIALS if s.name == found.file]
            note = f"{chips_have(any_of(*ways))} it"
            raise Refusal(f"{found.file} is not available on {reader.isa.chip}", at, [note])
        return found
    count = len(reader.isa.scalars.files.get(found.file, range(VECTOR_REGISTERS)))
    if not fits_file(reader.isa.has, found.first, found.size, count):
        note = f"{reader.isa.chip} has {found.file}0 to {found.file}{count - 1}"
        raise Refusal("the register is out of range", at, [note])
    return found


def _read_range(reader: Reader) -> Registers:
    at = reader.at
    if not _is_register(reader, 0) or reader.peek() == "[":
        raise reader.unexpected("a register")
    token = reader.take()
    if token in SPECIAL_NAMES:
        return Registers(SPECIAL_NAMES[token])
    if match := _NUMBERED.fullmatch(token):
        found, half = Registers(_FILES[match[1]], int(match[2])), match[3]
    else:
        reader.take()
        first = reader.absolute()
        last = reader.absolute() if reader.accept(":") else first
        reader.expect("]")
        if last < first:
            raise Refusal("the last register comes before the first", at)
        found = Registers(_FILES[token], first, last - first + 1)
        half = reader.take() if reader.peek() in (".l", ".h") else ""
    if half and (found.file, found.size) != ("v", 1):
        raise Refusal("only a single VGPR has halves", at)
    return found._replace(half=int(half == ".h")) if half else found


def _read_list(reader: Reader) -> Registers:
    """`[v0, v1]` is `v[0:1]`, and `[vcc_lo, vcc_hi]` is `vcc`."""
    at = reader.at
    parts = [_read_range(reader)]
    while reader.accept(","):
        parts.append(_read_range(reader))
    reader.expect("]")
    file, first = parts[0][:2]
    if first is None:
        pair = file.removesuffix("_lo")
        if len(parts) == 1 or (parts[1:] == [Registers(f"{pair}_hi")] and pair in SPECIAL_NAMES):
            return parts[0] if len(parts) == 1 else Registers(pair)
    elif parts == [Registers(file, first + index) for index in range(len(parts))]:
        return Registers(file, first, len(parts))
    raise Refusal("a list must have single registers of one kind that follow each other", at)
