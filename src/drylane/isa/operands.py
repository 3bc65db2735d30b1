"""Reads the operands and modifiers of a buffer instruction, for one chip."""

from __future__ import annotations

import re
import struct

from drylane.isa import messages
from drylane.isa.buffer_table import TO_LDS, Row
from drylane.isa.instruction_set import InstructionSet
from drylane.isa.old_registers import (
    CONSTANT_NAMES,
    SPECIAL_NAMES,
    UNUSABLE_NAMES,
    VECTOR_REGISTERS,
    register_text,
)
from drylane.isa.policy import HINT_NAMES, HINTS_REQUIRE, POLICY_FLAGS, SCOPES
from drylane.isa.syntax.formats import DEFAULT_FORMAT, LARGEST_FORMAT, UNIFIED_PREFIX
from drylane.isa.tokens import Refusal, Symbols, Tokens, is_name, is_real, real_value
from drylane.support.diagnostics import listed

# Modifiers come in this order. An operand has rank 0.
FORMAT, IDXEN, OFFEN, ADDR64, OFFSET, POLICY, LAST = range(1, 8)
OFF, SCALAR, DESCRIPTOR = "off", "scalar", "descriptor"

_FLAGS = {
    "idxen": (IDXEN, ""),
    "offen": (OFFEN, ""),
    "addr64": (ADDR64, "!gfx8-insts"),
    "lds": (LAST, ""),
    "tfe": (LAST, "!gfx90a-insts"),
}
_POLICY_WORDS = {
    **{word: (field, 1, requires) for word, (field, requires) in POLICY_FLAGS.items()},
    **{f"no{word}": (field, 0, requires) for word, (field, requires) in POLICY_FLAGS.items()},
    "nonv": ("nv", 0, HINTS_REQUIRE),
}
_MODIFIER_NAMES = (*_FLAGS, *POLICY_FLAGS, "offset", "format", "th", "scope")
_FILES = {"v": "v", "a": "a", "acc": "a", "s": "s", "ttmp": "ttmp"}
_NUMBERED = re.compile(r"(v|a|acc|s|ttmp)(\d+)(\.[lh])?")
_DECIMAL_OFFSET = re.compile(r"offset:[1-9][0-9]{0,6}")
_WIDEST_OLD_OFFSET = 0xFFFF
"""Before gfx12 LLVM takes 16 bits of offset, and encodes 12 of them."""


class Operand:
    """An operand or a modifier.

    `kind` is a vector register file, `OFF`, `SCALAR` or `DESCRIPTOR`, or for a modifier the name
    of its field. The next modifier must have a rank of `next_rank` or more.
    """

    __slots__ = ("count", "kind", "next_rank", "rank", "text", "value")

    def __init__(self, kind: str, value: int, text: str, count: int = 0, rank: int = 0) -> None:
        self.kind = kind
        self.value = value
        self.text = text
        self.count = count
        self.rank = rank
        self.next_rank = rank if rank == POLICY else rank + 1


class OperandReader:
    """An item is an operand or a modifier. Whether it suits the instruction is for the encoder."""

    def __init__(self, isa: InstructionSet) -> None:
        self._isa = isa
        self._largest_offset = max(isa.family.untyped.fields.largest("offset"), _WIDEST_OLD_OFFSET)

    def read_all(self, tokens: Tokens, rows: list[Row]) -> tuple[list[Operand], list[int]]:
        """The rest of the statement, and the offset of each item in its line."""
        found: list[tuple[Operand, int]] = []
        early_format = None
        typed = rows[0].is_typed
        # Where the fourth item may be a modifier, as in a load to LDS, LLVM takes `scc` for one.
        scc_is_ambiguous = any(row.variant == TO_LDS for row in rows) and not self._isa.has(
            "gfx940-insts"
        )
        while tokens.peek():
            at = tokens.at
            before_soffset = bool(found) and found[-1][0].kind == DESCRIPTOR
            if typed and before_soffset and not early_format and self._is_early_format(tokens):
                early_format = self._early_format(tokens), at
                continue
            if scc_is_ambiguous and before_soffset and len(found) == 3 and tokens.peek() == "scc":
                raise Refusal("scc could be a cache policy here; the register is src_scc", at)
            past_operands = bool(found) and (found[-1][0].rank > 0 or found[-1][0].kind == SCALAR)
            found.append((self._read(tokens, past_operands), at))
            if early_format and before_soffset:
                found.append(early_format)
        return [operand for operand, _ in found], [at for _, at in found]

    def read_word(self, symbols: Symbols, word: str) -> Operand | None:
        """The item that `word` spells, if it does so whatever surrounds it; with its comma."""
        # A file may hold millions of distinct offsets, which no cache would help with.
        if _DECIMAL_OFFSET.fullmatch(word) and (value := int(word[7:])) <= self._largest_offset:
            return Operand("offset", value, "offset", rank=OFFSET)
        tokens = Tokens(word, 0, symbols)
        try:
            operand = self._read(tokens, past_operands=tokens.peek() == "scc")
        except Refusal:
            return None
        return None if tokens.peek() else operand

    def _read(self, tokens: Tokens, past_operands: bool) -> Operand:
        operand = self._modifier(tokens, past_operands) or self._operand(tokens)
        if tokens.accept(",") and operand.rank == POLICY:
            operand.next_rank = LAST  # the words of a policy are one operand to LLVM
        return operand

    def _require(self, requirement: str, what: str, at: int, *notes: str) -> None:
        if not self._isa.has(requirement):
            raise messages.unavailable(self._isa, what, requirement, at, notes)

    def _modifier(self, tokens: Tokens, past_operands: bool) -> Operand | None:
        word, at = tokens.peek(), tokens.at
        if word in _FLAGS:
            rank, requires = _FLAGS[tokens.take()]
            self._require(requires, word, at)
            return Operand(word, 1, word, rank=rank)
        if word in _POLICY_WORDS and (past_operands or word != "scc"):  # also a register
            field, value, requires = _POLICY_WORDS[tokens.take()]
            self._require(requires, word, at, messages.policy_words(self._isa))
            return Operand(field, value, word, rank=POLICY)
        if tokens.peek(1) == ":" and word in _READ_VALUE:
            tokens.take()
            tokens.take()
            return _READ_VALUE[word](self, tokens, at)
        if word in ("dfmt", "nfmt") and tokens.peek(1) == ":":
            self._require("!gfx10-insts", word, at, "write format:[...] after soffset")
            raise Refusal(f"{word} can stand only once, before the soffset of a tbuffer op", at)
        if word in _READ_VALUE and past_operands:
            tokens.take()
            tokens.expect(":")
        if past_operands and is_name(word) and not self._is_register(tokens):
            message = f"unknown modifier '{word[:100]}'"
            raise Refusal(message, at, messages.suggest(word[:100].lower(), _MODIFIER_NAMES))
        return None

    def _offset(self, tokens: Tokens, at: int) -> Operand:
        value = tokens.expression()
        if not 0 <= value <= self._largest_offset:
            largest = self._isa.family.untyped.fields.largest("offset")
            message = f"offset must be from 0 to {largest} on {messages.CHIP}, not {value}"
            raise Refusal(message, at)
        return Operand("offset", value, "offset", rank=OFFSET)

    def _hint(self, tokens: Tokens, at: int) -> Operand:
        self._require(HINTS_REQUIRE, "th", at, messages.policy_words(self._isa))
        name = tokens.peek()
        if name not in HINT_NAMES:
            refusal = tokens.unexpected("a temporal hint such as TH_LOAD_NT")
            refusal.notes = messages.suggest(name[:100], tuple(HINT_NAMES))
            raise refusal
        return Operand("th", HINT_NAMES[tokens.take()][1], name, rank=POLICY)

    def _scope(self, tokens: Tokens, at: int) -> Operand:
        self._require(HINTS_REQUIRE, "scope", at, messages.policy_words(self._isa))
        if tokens.peek() in SCOPES:
            value = SCOPES.index(tokens.take())
        else:
            value = -1 if is_name(tokens.peek()) else tokens.expression()
        if not 0 <= value < len(SCOPES):
            raise Refusal(f"scope must be {listed(SCOPES, 'or')}", at)
        return Operand("scope", value, "scope", rank=POLICY)

    def _format(self, tokens: Tokens, at: int) -> Operand:
        if tokens.accept("["):
            value = self._symbolic_format(tokens)
            tokens.expect("]")
        else:
            value = _bounded(tokens, "format", LARGEST_FORMAT, at)
        return Operand("format", value, "format", rank=FORMAT)

    def _symbolic_format(self, tokens: Tokens) -> int:
        formats, start = self._isa.formats, tokens.at
        if tokens.peek() in formats.unified:
            return formats.unified[tokens.take()]
        data = number = None
        while True:
            name, at = tokens.peek(), tokens.at
            if not is_name(name):
                raise tokens.unexpected("the name of a format")
            if name in formats.data and data is None:
                data = formats.data[tokens.take()]
            elif name in formats.number and number is None:
                number = formats.number[tokens.take()]
            elif name in formats.data or name in formats.number:
                part = "data" if name in formats.data else "number"
                raise Refusal(f"a format has only one {part} format", at)
            else:
                if name.startswith(UNIFIED_PREFIX):
                    self._require("gfx10-insts", f"{UNIFIED_PREFIX}*", at)
                known = (*formats.unified, *formats.data, *formats.number)
                message = f"{messages.CHIP} has no format {name[:100]}"
                raise Refusal(message, at, messages.suggest(name[:100], known))
            if None not in (data, number) or not tokens.accept(","):
                break
        pair = (DEFAULT_FORMAT if data is None else data, number or 0)
        if pair not in formats.pairs:
            raise Refusal(f"{messages.CHIP} has no such pair of data and number format", start)
        return formats.pairs[pair]

    def _is_early_format(self, tokens: Tokens) -> bool:
        words = ("format",) if self._isa.formats.is_unified else ("dfmt", "nfmt")
        return tokens.peek() in words and tokens.peek(1) == ":"

    def _early_format(self, tokens: Tokens) -> Operand:
        """The older syntax, in which numbers give the format before soffset."""
        largest = {"format": LARGEST_FORMAT, "dfmt": 15, "nfmt": 7}
        values: dict[str, int] = {}
        while self._is_early_format(tokens) and tokens.peek() not in values:
            at, name = tokens.at, tokens.take()
            tokens.take()
            if tokens.peek() == "[":
                raise Refusal("a format given by name comes after soffset", at)
            values[name] = _bounded(tokens, name, largest[name], at)
            tokens.accept(",")
        pair = values.get("dfmt", DEFAULT_FORMAT) | values.get("nfmt", 0) << 4
        return Operand("format", values.get("format", pair), "format", rank=FORMAT)

    def _is_register(self, tokens: Tokens) -> bool:
        word = tokens.peek()
        return (
            word in SPECIAL_NAMES
            or word in UNUSABLE_NAMES
            or (word in _FILES and tokens.peek(1) == "[")
            or bool(_NUMBERED.fullmatch(word))
        )

    def _operand(self, tokens: Tokens) -> Operand:
        at = tokens.at
        if tokens.accept("off"):
            return Operand(OFF, 0, "off")
        if tokens.accept("["):
            return self._register(*self._register_list(tokens), at)
        if self._is_register(tokens):
            return self._register(*self._register_span(tokens), at)
        if tokens.peek() == ",":
            raise tokens.unexpected("an operand")
        return self._scalar(_constant_name(tokens), at)

    def _register_span(self, tokens: Tokens) -> tuple[str, int, int]:
        """A register's file or special name, its first number, and how many it spans."""
        at, word = tokens.at, tokens.take()
        if word in SPECIAL_NAMES:
            return SPECIAL_NAMES[word], 0, 1
        if word in UNUSABLE_NAMES or word[-2:] in (".l", ".h"):
            raise Refusal(f"{word[:40]} cannot be an operand of a buffer instruction", at)
        if match := _NUMBERED.fullmatch(word):
            return _FILES[match[1]], int(match[2].lstrip("0")[:9] or 0), 1
        tokens.take()
        first = last = tokens.expression()
        if tokens.accept(":"):
            last = tokens.expression()
        tokens.expect("]")
        if not 0 <= first <= last:
            raise Refusal(f"{word}[{first}:{last}] is no range of registers", at)
        return _FILES[word], first, last - first + 1

    def _register_list(self, tokens: Tokens) -> tuple[str, int, int]:
        file, first, count = "", 0, 0
        while not count or tokens.accept(","):
            at = tokens.at
            if not self._is_register(tokens):
                raise tokens.unexpected("a register")
            span = self._register_span(tokens)
            if not count:
                file, first = span[:2]
            if span != (file, first + count, 1):
                raise Refusal("a list must be of single, consecutive registers", at)
            count += 1
        tokens.expect("]")
        return file, first, count

    def _register(self, file: str, first: int, count: int, at: int) -> Operand:
        if file not in _FILES:
            return self._scalar(file, at)
        text = register_text(file, first, count)
        if file in ("v", "a"):
            if first + count > VECTOR_REGISTERS:
                raise Refusal(f"{text} is out of range: the last is {file}255", at)
            if file == "a":
                self._require("gfx90a-insts", "an AGPR as a buffer operand", at)
            if count > 1 and first & 1 and self._isa.aligns_tuples:
                raise Refusal(f"{text} must start at an even register on {messages.CHIP}", at)
            return Operand(file, first, text, count)
        if count == 1:
            return self._scalar(text, at)
        if count != 4 or first % 4:
            raise Refusal(f"a descriptor is 4 registers from a multiple of 4, not {text}", at)
        self._scalar(f"{file}{first + 3}", at)  # the chip must have the last one too
        code = self._isa.scalar_codes[f"{file}{first}"]
        return Operand(DESCRIPTOR, code // self._isa.family.untyped.srsrc_step, text, count)

    def _scalar(self, name: str, at: int) -> Operand:
        code = self._isa.scalar_codes.get(name)
        if code is None:
            raise messages.missing_scalar(self._isa, name, at)
        return Operand(SCALAR, code, name, 1)


_READ_VALUE = {
    "offset": OperandReader._offset,
    "format": OperandReader._format,
    "th": OperandReader._hint,
    "scope": OperandReader._scope,
}


def _bounded(tokens: Tokens, name: str, largest: int, at: int) -> int:
    value = tokens.expression()
    if not 0 <= value <= largest:
        raise Refusal(f"{name} must be from 0 to {largest}, not {value}", at)
    return value


def _constant_name(tokens: Tokens) -> str:
    """How the inline constant that comes next is printed."""
    at, negative = tokens.at, tokens.peek() == "-"
    value: float
    if is_real(tokens.peek(negative)):
        tokens.accept("-")
        value = real_value(tokens.take()) * (-1 if negative else 1)
        # A float too small for 32 bits must not pass for a small integer.
        fits = value == 0 or 0.1 < abs(value) < 5
        bits = int.from_bytes(struct.pack("<f", value), "little") if fits else None
    else:
        value = tokens.expression()
        bits = value & 0xFFFFFFFF if -(1 << 31) <= value < 1 << 32 else None
    if bits not in CONSTANT_NAMES:
        note = "those are -16 to 64, and 0.5, 1.0, 2.0 and 4.0 of either sign; others need an SGPR"
        raise Refusal(f"{value} is not an inline constant", at, [note])
    return CONSTANT_NAMES[bits or 0]
