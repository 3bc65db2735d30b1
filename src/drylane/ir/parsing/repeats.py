"""The parser's fast path, for lines that repeat an earlier one but for the names of their values.

Most lines of a kernel do. Such a line needs no tokens, and no verifying beyond its operands' types.
Whatever does not fit is left to the parser, so every error comes from there.
"""

from __future__ import annotations

import re
import sys
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

from drylane.ir.core import EMPTY, Operation
from drylane.ir.literals.aliases import Origin
from drylane.ir.registry import find_spec
from drylane.support.diagnostics import Location

if TYPE_CHECKING:
    from drylane.ir.attributes import Attribute
    from drylane.ir.core import Value
    from drylane.ir.literals.parser import LiteralParser
    from drylane.ir.parsing.names import Use
    from drylane.ir.types import Type

    Shortcut: TypeAlias = Callable[
        [str, LiteralParser], tuple[Mapping[str, Any], Sequence[Type], Type] | None
    ]
    """Reads the commonest form of an op with one result, from what follows its name, where each
    operand is a bare `%`. It returns the properties, the operands' types and the result's, which
    must make a valid op; or None, to leave the line to the parser.
    """

    _Pattern: TypeAlias = tuple[
        str, Mapping[str, Any], Mapping[str, Attribute], list[tuple[int, Type]], Sequence[Type]
    ]
    """An op's name, properties, attributes, operands (a place and a type) and result types."""

_OP_START = r'%[-\w$.%:, ]*+=(?!=)|[}^]|"?[a-z]\w*+\.[a-z]|return\b|call\b'
_match_start = re.compile(_OP_START, re.ASCII).match
# The line, with a mark where the op's name begins. It counts only if the next one starts afresh.
# Its length is bounded, since a file may have all its ops on one line.
_match_line = re.compile(
    rf"((?:%[^=\n]*+= *+)?+().{{0,2000}}+)\n\s*+(?://.*+\s*+)*+(?={_OP_START})", re.ASCII
).match
# Gives the text and the names in turn, so name number n is at place 2n + 1.
_split_at_names = re.compile(r"(%(?:[-\w$.]++(?:#\d++)?+)?+)", re.ASCII).split
_PLAIN_ORIGIN = r'#\w+\)|unknown\)|"[^"\\%]*":\d+:\d+\)'
_allocate = object.__new__


def starts_op(text: str, position: int) -> bool:
    """Whether a line begins a new op or ends the block, as opposed to going on with the last."""
    return _match_start(text, position) is not None


class Repeats:
    """The lines of one file that have been read, each as a pattern for its repeats."""

    def __init__(self, parser: LiteralParser) -> None:
        self._parser = parser
        self._patterns: dict[str, _Pattern] = {}
        """By a line without its names."""
        self._missed: tuple[re.Match[str], str, Origin | None] | None = None
        """The line at which `replay` last stopped because it was new, its key and its origin."""

    def learn(self, start: int, end: int, op: Operation, uses: list[Use]) -> None:
        """Remember the op that was read from `start` to `end`, if that is exactly one line."""
        if not self._missed or op.regions or op.successors:
            return
        found, key, origin = self._missed
        if bool(origin) != bool(op.loc.origin):
            return
        results = len(op.results)
        if found.span(1) != (start, end) or key.count("%") != results + len(uses):
            return
        if found.string.count("%", start, found.end(2)) == results:
            order = sorted([position for _, position in uses])
            place = {position: 2 * (results + i) + 1 for i, position in enumerate(order)}
            operands = [(place[at], v.type) for (_, at), v in zip(uses, op.operands, strict=True)]
            types = [result.type for result in op.results]
            self._patterns[key] = op.name, op.props, op.attrs, operands, types

    def replay(self, position: int, values: dict[str, Value], ops: list[Operation]) -> int:
        """Add to `ops` the repeats that start at `position`, and return where they end."""
        source, pattern_of = self._parser.source, self._patterns.get
        text, value_named = source.text, values.get
        while found := _match_line(text, position):
            parts = _split_at_names(found[1])
            key = "%".join(parts[::2])
            pattern, origin = pattern_of(key), None
            if pattern is None:
                key, origin = self._without_origin(key)
                pattern = pattern_of(key) or self._by_shortcut(key)
                if pattern is None:
                    self._missed = found, key, origin
                    break
            name, props, attrs, places, types = pattern
            operands = []
            for place, type in places:
                value = value_named(parts[place])
                if value is None or value.type is not type:
                    return position
                operands.append(value)
            location = _allocate(Location)  # spares a call of `__init__` on every line
            location.source = source
            location.offset = found.end(2)
            location.origin = origin
            op = Operation(name, tuple(operands), types, props, location, attrs)
            if len(types) == 1:
                name = parts[1]
                if name in values or name == "%":
                    break
                values[name] = result = op.results[0]
                result.name = name
            elif types:
                names = parts[1 : 2 * len(types) : 2]
                if len({*names} - {"%"}) < len(types) or any(map(values.__contains__, names)):
                    break
                for name, result in zip(names, op.results, strict=True):
                    values[name], result.name = result, name
            ops.append(op)
            position = found.end()
        return position

    def _without_origin(self, key: str) -> tuple[str, Origin | None]:
        """In a file with debug locations, each line ends in one of its own."""
        line, _, rest = key.rpartition(" loc(")
        if (
            not line
            or "//" in line
            or " loc(" in line
            or not re.fullmatch(_PLAIN_ORIGIN, rest, re.ASCII)
        ):
            return key, None
        aliases, origin = self._parser.aliases, rest[:-1]
        return (key, None) if origin in aliases else (line, Origin(origin, aliases.locations))

    def _by_shortcut(self, key: str) -> _Pattern | None:
        name, _, rest = key.removeprefix("% = ").partition(" ")
        shortcut = find_spec(name).shortcut if key.startswith("% = ") else None
        read = shortcut(rest, self._parser) if shortcut else None
        if read is None:
            return None
        props, operand_types, type = read
        places = [(2 * number + 1, type) for number, type in enumerate(operand_types, 1)]
        pattern = self._patterns[key] = sys.intern(name), props, EMPTY, places, (type,)
        return pattern
