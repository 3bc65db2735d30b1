"""The quick way to encode a plain line: cut it at its commas, and look each part up by its text.

A part is read and placed only the first time, by the code that reads any line. Whatever this way
declines, for any reason, is read token by token.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from functools import cache, partial, reduce
from operator import getitem, or_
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
_LONGEST_LINE = 1000


class Shortcut:
    def __init__(self, isa: Architecture, forms: Memo[str, list[Form]]) -> None:
        self._isa, self._forms = isa, forms
        self._plans: Memo[tuple[str, int], list[Plan]] = Memo(self._new_plans)
        self._names: Memo[str, list[str]] = Memo(_NAME.findall)
        self._operands: Memo[tuple[Part, str], Written | None] = Memo(self._operand)
        self._modifiers: Memo[Part, list[Given] | None] = Memo(self._all_modifiers)
        self._pieces = cache(lambda place: Memo(partial(self._piece, place)))
        self._tails: dict[Shape, Memo[Part, int]] = {}

    def encode(self, text: str, symbols: Symbols | None = None) -> Encoded | None:
        """Without `symbols`, it declines a line that has one."""
        if len(text) > _LONGEST_LINE:
            return None
        if "::" in text and (dual := _DUAL.match(text)):
            mnemonic, rest = f"{dual[1]} :: {dual[3]}", f"{dual[2].rstrip()}, {dual[4].rstrip()}"
        else:
            mnemonic, _, rest = text.strip().partition(" ")
        words = rest.split(", ")
        words[-1], _, last = words[-1].partition(" ")
        parts: Sequence[Part] = words
        tail: Part = last
        if symbols:
            *parts, tail = [(w, tuple(map(symbols, self._names[w]))) for w in (*words, last)]
        for form, pieces, tails in self._plans[mnemonic, len(words)]:
            total = reduce(or_, map(getitem, pieces, parts), form.base)
            if total >= 0 and (total := total | tails[tail]) >= 0:
                if total <= ONES and not form.rule:  # no piece makes a demand on another
                    data = total.to_bytes(form.size, "little")
                elif total >= _NEEDS_TOKENS or form.objection(total):
                    return None
                else:
                    data = form.bytes_of(total)
                return tuple.__new__(Encoded, (data, (), form.row, None))
        return None

    def _new_plans(self, key: tuple[str, int]) -> list[Plan]:
        mnemonic, count = key
        return [
            (
                form,
                list(map(self._pieces, form.places)),
                self._tails.setdefault(form.row.shape, Memo(partial(self._tail, form.row))),
            )
            for form in self._forms[mnemonic]
            if len(form.places) == count
        ]

    def _read(self, part: Part, read: Callable[[Reader], Read]) -> Read | None:
        """None unless it takes the whole text, and every symbol that it meets has a value."""
        text, values = (part, ()) if isinstance(part, str) else part
        known = dict(zip(self._names[text], values, strict=False))
        reader = Reader(text, 0, self._isa, known.get)
        try:
            found = read(reader)
        except Refusal:
            return None
        return None if reader.peek() or (reader.used_symbols and not values) else found

    def _operand(self, key: tuple[Part, str]) -> Written | None:
        part, kind = key
        return self._read(part, lambda r: None if modifiers.is_next(r) else operands.read(r, kind))

    def _piece(self, place: Place, part: Part) -> int:
        written = self._operands[part, place.operand.kind]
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
            return given

        return self._read(part, read)

    def _tail(self, row: Row, part: Part) -> int:
        given = self._modifiers[part]
        try:
            return _MISFIT if given is None else placing.place_modifiers(self._isa, row, given)
        except Refusal:
            return _MISFIT
