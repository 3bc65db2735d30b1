"""Puts one operand, or a line's modifiers, into the fields of a row.

The result is a *piece*, one large integer, so that an instruction is the OR of its pieces. From the
lowest bit up it has: the bits that must be 1; those that must be 0, so that pieces which share a
field are seen to disagree; the size of the literal; and a bit for each value on the constant bus.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

from drylane.isa import constants, expressions
from drylane.isa.architecture import Architecture
from drylane.isa.decoding import LONGEST
from drylane.isa.lexer import Refusal
from drylane.isa.printing import inline_text
from drylane.isa.registers import alignment, fits_file, register_text
from drylane.isa.syntax import modifiers
from drylane.isa.syntax.modifiers import Given
from drylane.isa.syntax.operands import OFF, Registers, Written
from drylane.isa.syntax.reader import within
from drylane.isa.table import NO_BIT, Operand, Row
from drylane.support.diagnostics import listed

ZEROS = 8 * LONGEST
ONES = (1 << ZEROS) - 1
LITERAL_WORDS = 2 * ZEROS
"""Two bits: 1 for a literal of one word, 2 for one of two."""
BUS = LITERAL_WORDS + 2
_GROUPS = {
    "v": "a VGPR", "a": "an AGPR", "s": "an SGPR", "integer": "an inline constant",
    "literal": "a literal",
}  # fmt: skip
_SMALLEST_NORMAL = {"f16": 2.0**-14, "bf16": 2.0**-126, "f32": 2.0**-126}


class Place(NamedTuple):
    """An operand of a row, with what its encoding depends on besides."""

    operand: Operand
    size: int
    """The bytes before the literal."""
    uses_bus: bool
    frees_m0: bool
    """Whether m0 does not take up the bus."""
    folds_signs: bool
    """Whether neg and abs of a constant are worked out, for lack of bits for them."""
    literal64: str
    """Whether a literal `may` or `must` have 64 bits, or ""."""


class Placed(NamedTuple):
    piece: int
    text: str | None = None
    """How llvm-mc prints it, if not as it would disassemble."""
    fixup: str = ""
    """The kind of fixup that it needs. Its text is then "", since the expression may change."""


def claim(mask: int, bits: int) -> int:
    return bits & mask | (mask & ~bits) << ZEROS


def _bit(place: int, value: int) -> int:
    return 0 if place == NO_BIT else claim(1 << place, value << place)


def bus_bit(code: int, count: int) -> int:
    """A pair counts apart from its first register, as in LLVM."""
    return 1 << BUS + code + 256 * (count > 1)


def place_operand(isa: Architecture, place: Place, written: Written) -> Placed:
    """A refusal is at offset 0, for the caller to move."""
    operand, value = place.operand, written.value
    if operand.kind == "fixed":
        return _fixed(isa, operand, written)
    if operand.kind not in ("source", "sdwa_result", "literal"):
        return _number(operand, written)
    if written.neg or written.abs or written.sext:
        return _with_signs(isa, place, written)
    if not isinstance(value, Registers):
        return _constant(isa, place, written)
    return _special(isa, place, value) if value.first is None else _numbered(isa, place, value)


def _with_signs(isa: Architecture, place: Place, written: Written) -> Placed:
    operand = place.operand
    names = [name for name in ("neg", "abs", "sext") if getattr(written, name)]
    missing = [name for name in names if name not in operand.accepts.split()]
    if not missing:
        found = place_operand(isa, place, Written(written.value, wrapper=written.wrapper))
        is_literal = found.piece >> LITERAL_WORDS & 3
        if is_literal and operand.type == "f64" and isinstance(written.value, int):
            raise Refusal(f"{names[0]} of a 64-bit literal needs a real number, not its bits")
        return found._replace(piece=found.piece | sum(1 << getattr(operand, n) for n in names))
    if written.sext or not place.folds_signs or isinstance(written.value, Registers):
        raise Refusal(f"{operand.name} takes no {missing[0]} modifier here")
    return _constant(isa, place, written)


def _fixed(isa: Architecture, operand: Operand, written: Written) -> Placed:
    name = "vcc_lo" if (operand.text, isa.wave_size) == ("vcc", 32) else operand.text
    if written != Written(Registers(name)):
        raise Refusal(f"{operand.name} must be {name} here", 0, _wave_notes(isa, operand))
    return Placed(0)


def _wave_notes(isa: Architecture, operand: Operand) -> list[str]:
    if operand.type != "mask" or len(isa.chip.wave_sizes) == 1:
        return []
    return [f"it has a bit for each lane, and this is wave{isa.wave_size}"]


def _number(operand: Operand, written: Written) -> Placed:
    value = written.value
    if written != Written(value) or isinstance(value, Registers | float):
        raise Refusal(
            f"{operand.name} must be {'a label or ' * (operand.kind == 'branch')}an integer"
        )
    if not isinstance(value, int):
        if operand.kind == "branch" and isinstance(value, expressions.Symbol):
            return Placed(0, "", "branch")
        value = expressions.evaluate(value, expressions.no_symbols)
    within(value, operand.name, operand.lowest, operand.highest, 0)
    text = None
    if operand.kind == "version" or (operand.nonzero and not value):
        text = hex(value % 2**16)
    elif value < 0 and operand.kind in ("small", "decimal", "branch"):
        text = hex(value % 2**32) if operand.kind == "small" and value < -16 else str(value)
    return Placed(value % (1 << operand.width) << operand.at, text)


def _count(isa: Architecture, operand: Operand) -> int:
    return isa.wave_size // 32 if operand.type == "mask" else operand.count


def _misfit(isa: Architecture, operand: Operand, found: str) -> Refusal:
    count, accepts = _count(isa, operand), operand.accepts.split()
    wanted = [
        f"{count} {name.split()[1]}s" if count > 1 and len(group) == 1 else name
        for group, name in _GROUPS.items()
        if group in accepts
    ]
    if operand.half != NO_BIT:
        wanted[0] = "half a VGPR, such as v0.l"
    wanted = wanted or accepts or ["a number"]
    message = f"{operand.name} must be {listed(wanted, 'or')}, not {found}"
    return Refusal(message, 0, _wave_notes(isa, operand))


def _special(isa: Architecture, place: Place, value: Registers) -> Placed:
    operand, count = place.operand, _count(isa, place.operand)
    special = None if value == OFF else isa.scalars.by_name[value.file]
    fits = special and count in (special.counts or (count,))
    if not (special and fits and special.group in operand.accepts.split()):
        raise _misfit(isa, operand, value.file)
    is_free = special.group in ("null", "lds_direct") or (special.name == "m0" and place.frees_m0)
    bus = 0 if is_free else _bus(place, special.code, (special.counts or (1,))[0])
    piece = _scalar(place, special.code) | bus
    return Placed(piece, None if special.group in operand.decodes.split() else special.name)


def _numbered(isa: Architecture, place: Place, value: Registers) -> Placed:
    operand, (file, first, size, half) = place.operand, value
    assert first is not None
    count, accepts = _count(isa, operand), operand.accepts.split()
    is_vector = file in "va"
    has_half = is_vector and operand.half != NO_BIT
    if (
        (file if is_vector else "s") not in accepts
        or size != count
        or has_half != (half is not None)
    ):
        raise _misfit(isa, operand, register_text(file, first, size, half))
    step = 1 + operand.aligned if is_vector else alignment(size)
    if first % step:
        text = register_text(file, first, size)
        raise Refusal(f"{text} must start at a multiple of {step} on {isa.chip}")
    if not is_vector:
        code = isa.scalars.files[file][first]
        return Placed(_scalar(place, code) | _bus(place, code, count))
    if not fits_file(isa.has, first, size, operand.limit):
        raise Refusal(f"{operand.name} reaches only {file}{operand.limit - 1} in this encoding")
    piece = first >> operand.shift << operand.at | _bit(operand.vector, 1)
    if operand.name == "vdstX":  # which vdstY's `parity` must agree with
        piece |= _bit(operand.at, first & 1)
    piece |= _bit(operand.parity, ~first & 1) | _bit(operand.acc, file == "a")
    return Placed(piece | _bit(operand.half, half or 0))


def _scalar(place: Place, code: int) -> int:
    operand = place.operand
    if operand.kind == "sdwa_result":
        code = 0 if code == 106 else code | 128
    return code >> operand.shift << operand.at | _bit(operand.scalar, 1)


def _bus(place: Place, code: int, count: int) -> int:
    return bus_bit(code, count) if place.uses_bus else 0


def _constant(isa: Architecture, place: Place, written: Written) -> Placed:
    operand, value = place.operand, written.value
    accepts = ["literal"] if operand.kind == "literal" else operand.accepts.split()
    if not isinstance(value, int | float):
        assert not isinstance(value, Registers)
        if "literal" not in accepts:
            expressions.evaluate(value, expressions.no_symbols)
        words = 2 if place.literal64 else 1
        piece = _literal(place, 0, words)
        return Placed(piece, "", f"literal{32 * words}")
    bits = _bits(place, written, value)
    code = constants.inline_code(isa, operand.type, bits)
    if code == constants.INVERSE_TWO_PI and not isa.has("inv-2pi-inline-imm"):
        code = None
    group = "float" if code in constants.FLOATS else "integer"
    if code is not None and not written.wrapper and group in accepts:
        text = inline_text(code, "b16") if (operand.type, group) == ("b16", "float") else None
        return Placed(_scalar(place, code), text)
    if code is None or "literal" in accepts:
        bits, words = _literal_bits(isa, place, written, bits)
    if "literal" not in accepts:
        raise _misfit(isa, operand, "a literal" if code is None or written.wrapper else str(value))
    text = f"{written.wrapper}({bits:#x})" if written.wrapper else None
    if not text and (operand.type, words) == ("b64", 2):
        text = hex(bits)
    if not text and (operand.kind, operand.type) == ("literal", "f16"):
        text = hex(bits % 2**16)
    return Placed(_literal(place, bits, words), text)


def _bits(place: Place, written: Written, value: float) -> int:
    """What the operand is to hold."""
    name = place.operand.type
    width, real_format = constants.format_of(name)
    if isinstance(value, float):
        if place.operand.kind == "literal" and name == "b32":
            raise Refusal("this operand must be an integer")
        value = abs(value) if written.abs else value
        return _real_bits(-value if written.neg else value, real_format)
    if width == 64:
        if written.neg or written.abs:
            raise Refusal("neg and abs of a 64-bit integer need the long encoding")
        is_inline = value in constants.INTEGERS.values() and place.operand.kind == "source"
        is_high_half = name == "f64" and -(2**31) <= value < 2**32 and written.wrapper != "lit64"
        return (
            value << 32 if is_high_half and (written.wrapper or not is_inline) else value
        ) % 2**64
    within(value, f"a constant of {width} bits", -(1 << width - 1), (1 << width) - 1, 0)
    sign = 1 << width - 1
    value = (value & ~sign if written.abs else value) ^ sign * written.neg
    return value % 2 ** (16 if name in ("f16", "bf16") and place.operand.kind == "source" else 32)


def _real_bits(value: float, real_format: str) -> int:
    if real_format == "bf16" and value == 0.15915494:
        return constants.inline_bits("bf16")[constants.INVERSE_TWO_PI]
    try:
        bits = constants.real_bits(value, real_format)
    except OverflowError:
        raise Refusal(f"{value} is too large for {real_format}") from None
    if real_format != "f64":
        rounded = constants.real_value(bits, real_format)
        if math.isinf(rounded) and not math.isinf(value):
            raise Refusal(f"{value} is too large for {real_format}")
        if abs(rounded) < _SMALLEST_NORMAL[real_format] and rounded != value:
            raise Refusal(f"{value} is too small for {real_format}")
    return bits


def _literal_bits(isa: Architecture, place: Place, written: Written, bits: int) -> tuple[int, int]:
    """The literal that gives the operand these bits, and its size in words."""
    name, wrapper, is_real = place.operand.type, written.wrapper, isinstance(written.value, float)
    if is_real and (name == "b64" or (name == "b16" and not wrapper)):
        raise Refusal(f"{written.value} is no inline constant, and this operand is an integer")
    if name not in ("b64", "f64"):
        return bits, 1
    if wrapper == "lit64" and not place.literal64:
        raise Refusal("this encoding has no room for a literal of 64 bits")
    if wrapper == "lit" and place.literal64 != "must" and isa.has("64-bit-literals"):
        note = "leave lit out for the shortest literal, or write lit64"
        raise Refusal("lit is ambiguous on a chip whose literals can have 64 bits", 0, [note])
    fits = not bits % 2**32 if name == "f64" else bits < 2**31
    if place.literal64 == "must" or (place.literal64 and (wrapper == "lit64" or not fits)):
        return bits, 2
    if name == "f64" and not fits:
        near = constants.real_value(bits >> 32 << 32, "f64")
        note = f"only the high 32 bits are stored, which give {near!r}"
        raise Refusal("this 64-bit value does not fit a literal", 0, [note])
    if name == "b64":
        within(expressions.wrapped(bits), "a literal", -(2**31), 2**32 - 1, 0)
    return (bits >> 32 if name == "f64" else bits % 2**32), 1


def _literal(place: Place, bits: int, words: int) -> int:
    operand, at = place.operand, 8 * place.size
    piece = claim((1 << 32 * words) - 1 << at, bits << at) | words << LITERAL_WORDS
    if operand.kind == "source":
        piece |= _scalar(place, constants.LITERAL64 if words == 2 else constants.LITERAL)
    return piece | _bus(place, constants.LITERAL, 1 + (operand.type in ("b64", "f64")))


def place_modifiers(isa: Architecture, row: Row, given: Sequence[Given]) -> int:
    """With the defaults of those that are not given. A missing one is refused at offset -1."""
    shape = row.shape
    known = {each.name: (rank, each) for rank, each in enumerate(shape.modifiers)}
    piece, last, scope = 0, (-1, ""), 0
    for each in given:
        if each.name == "scope" and "scope" in known:
            scope = modifiers.named_value(known["scope"][1], each)
    for each in given:
        if each.name not in known:
            is_known = any(each.name == modifier.name for modifier in shape.modifiers)
            raise Refusal(f"{each.word} is {'given twice' if is_known else 'not taken'}", each.at)
        rank, modifier = known.pop(each.name)
        if rank < last[0] and not (each.name in modifiers.POLICY and last[1] in modifiers.POLICY):
            raise Refusal(f"{each.word} must come before {last[1]}", each.at)
        last = max(last, (rank, each.word))
        value = modifiers.value_of(isa, shape, modifier, each, modifier.value_in(row.bits), scope)
        # An op_sel of zeros leaves the choice to the halves of the registers.
        piece |= claim(modifier.mask, modifier.placed(value)) if value else 0
    for _, modifier in known.values():
        if modifier.required:
            raise Refusal(f"with these operands it needs {modifiers.spelling(modifier)}", -1)
        piece |= row.bits & modifier.mask
    return piece
