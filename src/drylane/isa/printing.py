"""Machine code to the text that LLVM prints for it."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import cache, cached_property, partial
from typing import NamedTuple

from drylane.isa import constants
from drylane.isa.architecture import Architecture, architecture
from drylane.isa.decoding import (
    LONGEST,
    ConstantOperand,
    Decoded,
    RegisterOperand,
    modifier_in,
    operand_in,
    row_finder,
)
from drylane.isa.memo import Memo
from drylane.isa.registers import VECTOR_REGISTERS, register_text
from drylane.isa.syntax import modifiers
from drylane.isa.syntax.symbolic import NUMBERS
from drylane.isa.table import NO_BIT, Modifier, Operand, Row, Shape

# What a field's text holds in place of a literal, whose bits lie elsewhere, or if it is not valid
_LITERAL, _LITERAL64, _INVALID = "\1", "\2", "\3"
MISALIGNED = "_Align2"
"""This is in the remark on a tuple that must start at an even register, and does not."""
_INSTRUCTIONS_KEPT = 1 << 16

Printed = tuple[str, bytes, Row]
"""An instruction's text, its bytes and its row."""


def inline_text(code: int, type_name: str) -> str:
    if code == constants.INVERSE_TWO_PI and constants.format_of(type_name)[0] < 64:
        return "0.15915494"
    return str(constants.INTEGERS.get(code, constants.FLOATS.get(code)))


def _literal_text(isa: Architecture, operand: Operand, kind: str, bits: int) -> str:
    """`lit` marks what an assembler would otherwise encode in another way."""
    name, is_required = operand.type, operand.kind == "literal"
    if name == "f64" and kind == "literal":
        bits <<= 32
    elif kind == "literal64" and not bits >> 32:
        return f"lit64({bits:#x})"
    code = constants.inline_code(isa, name, bits)
    if name == "bf16" and code in constants.FLOATS and bits >> 16:
        return hex(bits)
    if code is not None and (
        name == "b32" if is_required else name == "f64" or kind == "literal64"
    ):
        return inline_text(code, name)
    if code is not None and not is_required:
        return f"lit({bits:#x})"
    if name == "f64" and not bits % 2**32:
        return hex(bits >> 32)
    return hex(bits % 2**16 if name in ("f16", "b16") and not is_required else bits)


def _value_text(
    isa: Architecture, operand: Operand, value: RegisterOperand | ConstantOperand
) -> str:
    if isinstance(value, RegisterOperand):
        if value.first is None:
            return value.file
        return register_text(value.file, value.first, value.count, value.half)
    if value.kind == "field":
        return NUMBERS[operand.kind].text(isa, int(value.value))
    if value.kind != "inline":
        return _LITERAL if value.kind == "literal" else _LITERAL64
    if operand.type == "b16" and value.code in constants.FLOATS:
        return hex(constants.inline_bits("f16")[value.code])
    return inline_text(value.code, operand.type)


def _with_source_modifiers(operand: Operand, word: int, text: str, is_register: bool) -> str:
    is_neg, is_abs, is_sext = (
        bit != NO_BIT and word >> bit & 1 for bit in (operand.neg, operand.abs, operand.sext)
    )
    if is_abs:
        text = f"|{text}|"
    if is_neg:
        text = f"-{text}" if is_register or is_abs or text[0] == "l" else f"neg({text})"
    return f"sext({text})" if is_sext else text


def _widened(operand: Operand) -> tuple[Operand, str]:
    """With the registers that LLVM shows beside a remark, and its name for those that are valid."""
    groups = operand.decodes.split()
    if operand.limit < VECTOR_REGISTERS and operand.half == NO_BIT and not operand.written:
        # Without halves of registers, it shows a high half as a register that is out of reach.
        kind = "VS" if "s" in groups else "VGPR"
        return operand._replace(limit=VECTOR_REGISTERS), f"{kind}_32_Lo128"
    if operand.aligned and operand.count > 1:
        files = "".join(file for file in "avs" if file in groups)
        kind = files.upper() + "Reg" * (len(files) == 1)
        return operand._replace(aligned=False), f"{kind}_{32 * operand.count}{MISALIGNED}"
    return operand, ""


def _operand_text(isa: Architecture, operand: Operand, word: int) -> str:
    value, remark = operand_in(isa, operand, word), ""
    if value is None:
        widened, register_class = _widened(operand)
        if not register_class or (value := operand_in(isa, widened, word)) is None:
            return _INVALID
        remark = f"/*Invalid register, operand has '{register_class}' register class*/"
    text = _value_text(isa, operand, value) + remark
    return _with_source_modifiers(operand, word, text, isinstance(value, RegisterOperand))


def _whole_literal_text(isa: Architecture, operand: Operand, key: tuple[int, int]) -> str:
    """The key has the bits of the operand's field, and those of the literal."""
    word, bits = key
    value = operand_in(isa, operand, word)
    assert value
    return _with_source_modifiers(operand, word, _literal_text(isa, operand, value[0], bits), False)


class _Layout(NamedTuple):
    """How to print one row. Each memo goes from some of its bits to their text."""

    template: str
    fields: Sequence[tuple[int, Memo[int, str]]]
    """The mask and memo of each operand, then those of all the modifiers as one."""
    literals: Sequence[Memo[tuple[int, int], str]]
    row: Row
    """It is kept, so that no other row gets its id."""


class Printer:
    def __init__(self, isa: Architecture) -> None:
        self.isa = isa
        self._known: dict[bytes, Printed] = {}
        self._layouts: dict[int, _Layout] = {}
        self._operand_field = cache(
            lambda each: (each.mask, Memo(partial(_operand_text, isa, each)))
        )
        self._literal_memo = cache(lambda each: Memo(partial(_whole_literal_text, isa, each)))
        self._modifiers_field = cache(self._new_modifiers_field)

    def text_at(self, data: bytes, offset: int = 0) -> tuple[str, int] | None:
        """The text and size of the instruction there, or None if there is none."""
        printed, end = self.run(data, offset, offset + 1)
        return (printed[0][0], end - offset) if printed else None

    def run(self, data: bytes, start: int, stop: int) -> tuple[list[Printed], int]:
        """The instructions that begin before `stop`, up to a bad one, and where they end."""
        printed: list[Printed] = []
        known, length = self._known, len(data)
        while start < stop:
            # Real code repeats itself. No instruction is the start of another, but for a prefix.
            found = known.get(data[start : start + 4]) or known.get(data[start : start + 8])
            if not found and not (found := self._print(data, start, length)):
                break
            printed.append(found)
            start += len(found[1])
        return printed, start

    def _print(self, data: bytes, start: int, length: int) -> Printed | None:
        word = int.from_bytes(data[start : start + LONGEST], "little")
        for row in self._candidates(word):
            if not (word ^ row.bits) & row.shape.mask and (found := self.text_as(row, word)):
                text, size = found
                if start + size > length:
                    return None
                printed = text, data[start : start + size], row
                if size <= 8 and "ld_scale" not in row.name:
                    if len(self._known) >= _INSTRUCTIONS_KEPT:
                        self._known.clear()
                    self._known[printed[1]] = printed
                return printed
        return None

    @cached_property
    def _candidates(self) -> Callable[[int], list[Row]]:
        return row_finder(self.isa).candidates

    def text_as(
        self, row: Row, word: int, written: Mapping[int, str] | None = None
    ) -> tuple[str, int] | None:
        """`written` has the text of the operands, by their place, that are not to be decoded."""
        template, fields, literals, _ = self._layouts.get(id(row)) or self._layout(row)
        shape, texts = row.shape, []
        for mask, memo in fields:
            texts.append(memo[word & mask])
        text = template % tuple(texts)
        if text.isprintable() and not (written or shape.more):
            return text.rstrip(), shape.size
        extra = shape.extra_size(word) if shape.more else 0
        for place, operand in enumerate(shape.operands):
            found = texts[place]
            if size := 4 if _LITERAL in found else 8 if _LITERAL64 in found else 0:
                extra = max(extra, size)
                bits = word >> 8 * shape.size & (1 << 8 * size) - 1
                texts[place] = literals[place][word & fields[place][0], bits]
            if written and place in written:
                texts[place] = _with_source_modifiers(operand, word, written[place], False)
        text = template % tuple(texts)
        return None if _INVALID in text else (text.rstrip(), shape.size + extra)

    def _layout(self, row: Row) -> _Layout:
        operands = row.shape.operands
        fields = list(map(self._operand_field, operands))
        fields.append(self._modifiers_field(row.shape, row.bits & ~row.shape.mask))
        first, _, second = row.mnemonic.partition(" :: ")
        template = first
        for place, operand in enumerate(operands):
            template += (
                f" :: {second} %s" if operand.name == "vdstY" else ", %s" if place else " %s"
            )
        literals = list(map(self._literal_memo, operands))
        found = self._layouts[id(row)] = _Layout(template + "%s", fields, literals, row)
        return found

    def _new_modifiers_field(self, shape: Shape, defaults: int) -> tuple[int, Memo[int, str]]:
        isa, scope = self.isa, sum(each.mask for each in shape.modifiers if each.name == "scope")

        def field(each: Modifier) -> tuple[int, Memo[int, str]]:
            def text(word: int) -> str:
                if modifier_in(isa, each, word) is None:
                    return _INVALID
                return modifiers.text_of(isa, shape, each, word, each.value_in(defaults))

            return each.mask | scope * (each.name == "th"), Memo(text)

        fields = list(map(field, shape.modifiers))
        whole = 0
        for mask, _ in fields:
            whole |= mask
        return whole, Memo(lambda word: "".join([memo[word & mask] for mask, memo in fields]))


printer_for = cache(Printer)


def printer(chip_name: str, wave_size: int | None = None, changes: Sequence[str] = ()) -> Printer:
    return printer_for(architecture(chip_name, wave_size, changes))


def text(decoded: Decoded, chip_name: str, wave_size: int | None = None) -> str:
    """As the chip's disassembly has it, which on gfx12 shows no halves of registers."""
    data = decoded.word.to_bytes(decoded.size, "little")
    found = printer(chip_name, wave_size).text_at(data)
    return found[0] if found else decoded.row.mnemonic
