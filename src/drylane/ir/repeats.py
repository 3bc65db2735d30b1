"""The parser's fast path, for lines that repeat an earlier one but for the names of their values.

Most lines of a kernel do. Such a line needs no tokens, and no verifying beyond its operands' types.
Whatever does not fit is left to the parser, so every error comes from there.
"""

from __future__ import annotations

import re
from operator import attrgetter

from drylane.diagnostics import Location
from drylane.ir.core import Operation, types_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from drylane.diagnostics import Source
    from drylane.ir.core import Value
    from drylane.ir.names import Use
    from drylane.ir.types import Type

_OP_START = r'%[-\w$.%:, ]*+=(?!=)|[}^]|"?[a-z]\w*+\.[a-z]|return\b|call\b|//'
starts_op = re.compile(_OP_START).match
"""Whether a line begins a new op or ends the block, as opposed to going on with the op before."""

# The line, with a mark where the op's name begins. It counts only if the next one starts afresh.
_match_line = re.compile(rf"((?:%[^=\n]*+= *+)?+().*+)\s++(?={_OP_START})").match
_split_at_names = re.compile(r"(%[-\w$.#]*+)", re.ASCII).split
_type_of = attrgetter("type")


class Repeats:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._patterns: dict[str, tuple[Operation, list[int], list[Type], list[Type]]] = {}
        """By a line without its names: the op, where each operand is, and their and its types."""

    def learn(self, start: int, end: int, op: Operation, uses: list[Use]) -> None:
        """Remember the op that was read from `start` to `end`, if that is exactly one line."""
        found = _match_line(self._source.text, start)
        if not found or found.end(1) != end or op.regions or op.successors:
            return
        parts = _split_at_names(found[1])
        result_count = len(op.results)
        if len(parts) != 2 * (result_count + len(uses)) + 1:
            return
        if self._source.text.count("%", start, found.end(2)) != result_count or op.loc.origin:
            return
        in_text_order = sorted([position for _, position in uses])
        part_at = {at: 2 * (result_count + i) + 1 for i, at in enumerate(in_text_order)}
        places = [part_at[position] for _, position in uses]
        pattern = op, places, types_of(op.operands), types_of(op.results)
        self._patterns["%".join(parts[::2])] = pattern

    def replay(self, position: int, values: dict[str, Value], ops: list[Operation]) -> int:
        """Add to `ops` the repeats that start at `position`, and return where they end."""
        source, patterns = self._source, self._patterns
        text, value_named = source.text, values.__getitem__
        while found := _match_line(text, position):
            parts = _split_at_names(found[1])
            pattern = patterns.get("%".join(parts[::2]))
            if pattern is None:
                break
            like, places, operand_types, types = pattern
            try:
                operands = [value_named(parts[place]) for place in places]
            except KeyError:
                break
            if list(map(_type_of, operands)) != operand_types:
                break
            location = Location(source, found.end(2))
            op = Operation(like.name, operands, types, like.props, location, like.attrs)
            if len(types) == 1:
                name = parts[1]
                if name in values or name == "%":
                    break
                values[name] = op.results[0]
            elif types:
                names = parts[1 : 2 * len(types) : 2]
                if len({*names} - {"%"}) < len(types) or any(map(values.__contains__, names)):
                    break
                values.update(zip(names, op.results, strict=True))
            ops.append(op)
            position = found.end()
        return position
