"""Where the groups, statements and declarations of preprocessed source end.

The source is not parsed as C++. All that is known here follows from brackets and a few keywords.
"""

from __future__ import annotations

from collections.abc import Iterator

OPENERS, CLOSERS = ("(", "[", "{"), (")", "]", "}")
STATEMENTS = ("if", "for", "while", "switch")
_LONGEST_ARGUMENT = 200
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

    def outside_groups(self, start: int) -> Iterator[int]:
        """The indices from `start` on, with each group as its opener alone."""
        while start < self.end:
            yield start
            start = self.past(start)

    def argument(self, callee: int, number: int) -> list[str]:
        """The words of one argument of the call whose name is at `callee`."""
        if self.words[callee + 1] != "(":
            return []
        start = index = callee + 2
        while index < self.end:
            word = self.words[index]
            if not number and word in (",", ")"):
                return self.words[start:index] if index - start < _LONGEST_ARGUMENT else []
            if word in ("<", ";", *CLOSERS):  # after `<`, a comma may be a template's
                break
            if word == ",":
                start, number = index + 1, number - 1
            index = self.past(index)
        return []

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
