"""Where the groups, statements and declarations of preprocessed source end.

The source is not parsed as C++. All that is known here follows from brackets and a few keywords.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice

OPENERS, CLOSERS = ("(", "[", "{"), (")", "]", "}")
STATEMENTS = ("if", "for", "while", "switch")
LONGEST_EXPRESSION = 200
"""In words. Looking no further keeps the time in step with the file."""
_ANGLES = {"<": 1, ">": -1, ">>": -2}
# After a brace that closes an initializer or a requirement, and not a body
_DECLARATION_GOES_ON = ("{", ",", ">", ">>", "&&", "||")


class Outline:
    """A group is a pair of brackets with what is between them. An unclosed one runs to the end."""

    def __init__(self, words: list[str]) -> None:
        self.end = len(words)
        self.words = [*words, "", "", ""]
        """Padded, so that looking a little ahead is safe."""
        self.opener_around: list[int | None] = []
        """For each word, the opener of the innermost group that it is inside."""
        self._closer: dict[int, int] = {}
        unclosed: list[int] = []
        for index, word in enumerate(words):
            self.opener_around.append(unclosed[-1] if unclosed else None)
            if word in OPENERS:
                unclosed.append(index)
            elif word in CLOSERS and unclosed:
                self._closer[unclosed.pop()] = index

    def outside_groups(self, start: int, stop: int | None = None) -> Iterator[int]:
        """The indices from `start` on, with each group as its opener alone."""
        while start < (self.end if stop is None else min(stop, self.end)):
            yield start
            start = self.past(start)

    def inside(self, opener: int) -> range:
        """Empty if the word opens no group."""
        return range(opener + 1, self.past(opener) - 1)

    def split(self, span: range, separator: str = ",") -> list[range]:
        """Its parts, up to the end of the statement or the group, if that comes first."""
        parts, start = [], span.start
        for index in self.outside_groups(span.start, span.stop):
            if self.words[index] == separator:
                parts.append(range(start, index))
                start = index + 1
            elif self.words[index] in (";", *CLOSERS):
                return [*parts, range(start, index)]
        return [*parts, range(start, span.stop)]

    def argument(self, callee: int, number: int) -> range:
        """One argument of the call whose name is at `callee`."""
        parts = self._arguments(self.inside(callee + 1))
        return parts[number] if number < len(parts) else range(0)

    def template_arguments(self, opener: int) -> list[range]:
        end = self.past_angles(opener)
        return self._arguments(range(opener + 1, end - 1)) if end else []

    def _arguments(self, span: range) -> list[range]:
        parts, start, index = [], span.start, span.start
        while index < span.stop:
            if self.words[index] == ",":
                parts.append(range(start, index))
                start = index + 1
            index = self.past_angles(index) or self.past(index)
        return [*parts, range(start, span.stop)]

    def past_angles(self, index: int) -> int | None:
        """The index after the `>` that closes a `<` at `index`, if it is one and has one."""
        depth = 0
        for inner in islice(self.outside_groups(index), LONGEST_EXPRESSION):
            word = self.words[inner]
            depth += _ANGLES.get(word, 0)
            if self.words[index] != "<" or word in (";", *CLOSERS):
                break
            if depth <= 0:
                return inner + 1
        return None

    def statement_before(self, index: int, also: tuple[str, ...] = ()) -> list[int]:
        """The words before `index` in its statement, or since one of `also`; groups as openers."""
        found, words = list[int](), self.words
        while index and len(found) < LONGEST_EXPRESSION:
            index -= 1
            # The `}` right before a name may be that of its type.
            ends_type = words[index] == "}" and not found and words[index + 2] == ";"
            if words[index] in (")", "]") or ends_type:
                index = self.opener_around[index] or 0
            elif words[index] in (";", "}", *OPENERS, *also):
                break
            found.append(index)
        return found

    def past(self, index: int) -> int:
        """The index after this word, or after the whole group if it opens one."""
        if self.words[index] in OPENERS:
            return min(self._closer.get(index, self.end) + 1, self.end)
        return min(index + 1, self.end)

    def end_of_declaration(self, index: int) -> int:
        """The index of its `;`, or of the `}` of its body."""
        while index < self.end and self.words[index] not in (";", *CLOSERS):
            after = self.past(index)
            if self.words[index] == "{" and self.words[after] not in _DECLARATION_GOES_ON:
                return after - 1
            index = after
        return index

    def end_of_statement(self, index: int) -> int:
        """The index of its last word. An `if` ends after its `else`."""
        words, open_ifs = self.words, 0
        while True:
            while words[index] in STATEMENTS:
                open_ifs += words[index] == "if"
                index = self.past(index + 1 + (words[index + 1] == "constexpr"))
            if words[index] == "{":
                index = self.past(index) - 1
            else:
                while index < self.end and words[index] not in (";", *CLOSERS):
                    index = self.past(index)
            if not open_ifs or words[index + 1] != "else":
                return index
            open_ifs, index = open_ifs - 1, index + 2
