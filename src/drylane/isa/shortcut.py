"""The quick way to encode a plain line: cut it at its commas, and look each part up by its text.

A part is read and placed only the first time, by the code that reads any line. Whatever this way
declines, for any reason, is read token by token.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Container, Sequence
from functools import cache, partial
from typing import TypeAlias, TypeVar

from drylane.isa import placing
from drylane.isa.architecture import Architecture
from drylane.isa.expressions import Symbols
from drylane.isa.forms import Encoded, Form
from drylane.isa.lexer import Refusal
from drylane.isa.memo import Memo
from drylane.isa.placing import ONES, Place
from drylane.isa.syntax import modifiers, operands
from drylane.isa.syntax.modifiers import Given
from drylane.isa.syntax.operands import Written
from drylane.isa.syntax.reader import Reader
from drylane.isa.table import Row, Shape

Part: TypeAlias = "str | tuple[str, tuple[int | None, ...]]"
"""Text, or text with the value of each name in it."""
Plan: TypeAlias = "tuple[Form, Sequence[Memo[Part, int]], Memo[Part, int]]"
"""A form, with the pieces of each operand and those of all the modifiers."""
Read = TypeVar("Read")

_MISFIT = -1
"""As a piece it has every bit, so that the whole instruction is it too."""
_NEEDS_TOKENS = 1 << 1024
"""As a piece: the operand fits, but there is more to say of it than its bits."""
_DUAL = re.compile(r"\s*+(\w++) ([^:]*+(?::[^:]++)*+):: ++(\w++) (.*)", re.ASCII)
_NAME = re.compile(r"(?<![\w.$])[A-Za-z_.$][\w$.?@]*+", re.ASCII)
_REGISTER = re.compile(r"[vsa]\d*|vcc|off", re.ASCII)
_COMMA = re.compile(r"(?:,|(?<=[\w\]])\s++(?=[a-z]))(?![^()]*+\))")  # which may be left out
_MODIFIER = re.compile(r"(?<![^\s,])(?:([a-z]\w*+)(?:\s*+:|(?![^\s,])))", re.ASCII)
_LONGEST_LINE = 1000
_LINES_KEPT = 1 << 17


class Shortcut:
    def __init__(self, isa: Architecture, forms: Memo[str, list[Form]]) -> None:
        self._isa, self._forms = isa, forms
        self._lines: dict[str, Encoded] = {}
        self._plans: Memo[str, dict[int, list[Plan]]] = Memo(self._new_plans)
        self._names: Memo[str, list[str]] = Memo(_names_in)
        self._operands: Memo[tuple[Part, str, bool], Written | None] = Memo(self._operand)
        self._modifiers: Memo[Part, list[Given] | None] = Memo(self._all_modifiers)
        self._pieces = cache(lambda place: Memo(partial(self._piece, place)))
        self._tails: dict[Shape, Memo[Part, int]] = {}

    def encode_lines(
        self,
        lines: list[str],
        start: int,
        symbols: Symbols,
        macros: Container[str],
        output: list[Encoded],
    ) -> None:
        """Add to `output`, up to the first line that it declines or that uses one of `macros`."""
        known, encode = self._lines.get, self.encode
        for row in range(start, len(lines)):
            line = lines[row]
            if macros and (words := line.split(None, 1)) and words[0] in macros:
                return
            if not (found := known(line) or encode(line, symbols)):
                return
            output.append(found)

    def encode(self, text: str, symbols: Symbols) -> Encoded | None:
        if len(text) > _LONGEST_LINE:
            return None
        if "::" in text and (dual := _DUAL.match(text)):
            mnemonic, rest = f"{dual[1]} :: {dual[3]}", f"{dual[2].rstrip()}, ::{dual[4].strip()}"
        else:
            mnemonic, _, rest = text.strip().partition(" ")
            if "\t" in mnemonic:
                mnemonic, rest = text.strip().split(None, 1)
        if not (plans := self._plans[mnemonic]):
            return None
        words = rest.split(", ")  # as compilers write it
        words[-1], _, tail = words[-1].partition(" ")
        if not (found := _fit(plans, words, tail)):
            words, tail = _cut(rest)
            names, uses_symbols = self._names, False
            parts: list[Part] = [*words, tail]
            for index, word in enumerate((*words, tail)):
                if names[word]:
                    values = tuple(map(symbols, names[word]))
                    if values.count(None) < len(values):
                        parts[index], uses_symbols = (word, values), True
            found = _fit(plans, parts[:-1], parts[-1])
            if uses_symbols or not found:
                return found
        if len(self._lines) >= _LINES_KEPT:
            self._lines.clear()
        self._lines[text] = found
        return found

    def _new_plans(self, mnemonic: str) -> dict[int, list[Plan]]:
        """By their number of operands."""
        plans: dict[int, list[Plan]] = {}
        for form in self._forms[mnemonic] if mnemonic[-1:].isalnum() else ():
            tails = self._tails.setdefault(form.row.shape, Memo(partial(self._tail, form.row)))
            pieces = list(map(self._pieces, form.places))
            plans.setdefault(len(pieces), []).append((form, pieces, tails))
        return plans

    def _read(self, part: Part, read: Callable[[Reader], Read]) -> Read | None:
        """None unless it takes the whole text, and every symbol that it meets has a value."""
        text, values = (part, ()) if isinstance(part, str) else part
        known = dict(zip(self._names[text], values, strict=False))
        reader = Reader(text, 0, self._isa, known.__getitem__)
        try:
            found = read(reader)
        except (Refusal, KeyError):
            return None
        return None if reader.peek() else found

    def _operand(self, key: tuple[Part, str, bool]) -> Written | None:
        part, kind, starts_half = key

        def read(reader: Reader) -> Written | None:
            if reader.accept("::") != starts_half or modifiers.is_next(reader):
                return None
            return operands.read(reader, kind)

        return self._read(part, read)

    def _piece(self, place: Place, part: Part) -> int:
        written = self._operands[part, place.operand.kind, place.operand.name == "vdstY"]
        if written is None:
            return _MISFIT
        try:
            piece, printed, _ = placing.place_operand(self._isa, place, written)
        except Refusal:
            return _MISFIT
        return piece if printed is None else _NEEDS_TOKENS

    def _all_modifiers(self, part: Part) -> list[Given] | None:
        def read(reader: Reader) -> list[Given]:
            given = []
            while modifiers.is_next(reader):
                given.append(modifiers.read(reader))
                reader.accept(",")
            return given

        return self._read(part, read)

    def _tail(self, row: Row, part: Part) -> int:
        given = self._modifiers[part]
        try:
            return _MISFIT if given is None else placing.place_modifiers(self._isa, row, given)
        except Refusal:
            return _MISFIT


def _fit(plans: dict[int, list[Plan]], parts: Sequence[Part], tail: Part) -> Encoded | None:
    for form, pieces, tails in plans.get(len(parts), ()):
        total, index = form.base, 0
        for part in parts:  # a plain loop is the quickest, and this is where the time goes
            total |= pieces[index][part]
            index += 1  # noqa: SIM113
        if total >= 0 and (total := total | tails[tail]) >= 0:
            if total <= ONES and not form.rule:  # no piece makes a demand on another
                data = total.to_bytes(form.size, "little")
            elif total >= _NEEDS_TOKENS or form.objection(total):
                return None
            else:
                data = form.bytes_of(total)
            return tuple.__new__(Encoded, (data, (), form.row, None))
    return None


def _cut(text: str) -> tuple[list[str], str]:
    """The operands and the modifiers, however they are spaced. A wrong cut gives a misfit."""
    tail = ""
    for match in _MODIFIER.finditer(text):
        if match[1] in modifiers.WORDS:
            text, tail = text[: match.start()].rstrip(), text[match.start() :]
            text = text[:-1] if len(text) > 1 and text[-1] == "," else text
            break
    return [word.strip() for word in _COMMA.split(text) if text], tail


def _names_in(text: str) -> list[str]:
    """Those that may be symbols."""
    return [name for name in _NAME.findall(text) if not _REGISTER.fullmatch(name)]
