"""The uses of builtins in preprocessed source, and which of them clang may never compile."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from drylane.portability.c_source.conditions import Undecidable, evaluate
from drylane.portability.c_source.tokens import Token
from drylane.target.builtins import DECIDING_ARGUMENTS, PREFIX

_OPENERS, _CLOSERS = ("(", "[", "{"), (")", "]", "}")
_LONGEST_CONSTANT = 200
_STATEMENTS = ("if", "for", "while", "switch")
# After a brace that closes an initializer or a requirement, and not a body
_DECLARATION_GOES_ON = ("{", ",", ">", ">>", "&&", "||")


class Use(NamedTuple):
    name: Token
    context: str
    """What makes the use conditional, such as "a template", or ""."""
    constant: int | None
    """The argument that decides the chips, if there is one and it is made of literals."""


def uses_in(tokens: list[Token]) -> list[Use]:
    words = [token.text for token in tokens]
    places = [
        index
        for index, word in enumerate(words)
        if word.startswith(PREFIX) and words[max(0, index - 2)] != "__has_builtin"
    ]
    if not places:
        return []
    outline = _Outline(words)
    regions = list(outline.undecided_regions())
    found, region = [], 0
    for index in places:
        while region < len(regions) and regions[region][1] < index:
            region += 1
        inside = region < len(regions) and regions[region][0] <= index
        deciding = DECIDING_ARGUMENTS.get(words[index])
        constant = _value_of(outline.argument(index, deciding[0])) if deciding else None
        found.append(Use(tokens[index], regions[region][2] if inside else "", constant))
    return found


def _value_of(words: list[str]) -> int | None:
    if any(word.isidentifier() for word in words):
        return None
    try:
        return evaluate(words, lambda word, argument: 0)
    except Undecidable:
        return None


class _Outline:
    """Finds where declarations and statements end, from the brackets alone."""

    def __init__(self, words: list[str]) -> None:
        self._end = len(words)
        self._words = [*words, "", "", ""]
        self._closer: dict[int, int] = {}
        self._opener_around: dict[int, int] = {}
        open_ones: list[int] = []
        for index, word in enumerate(words):
            if word in _OPENERS:
                open_ones.append(index)
            elif word in _CLOSERS and open_ones:
                self._closer[open_ones.pop()] = index
            elif word == "auto" and open_ones:
                self._opener_around[index] = open_ones[-1]
            elif word == "target" and open_ones[1:]:  # attributes come in double brackets
                self._opener_around[index] = open_ones[-2]

    def undecided_regions(self) -> Iterator[tuple[int, int, str]]:
        """The first index, the last and the description of each outermost one."""
        words, index = self._words, 0
        while index < self._end:
            word, following = words[index], words[index + 1]
            last, context = index, ""
            if word == "template" and following == "<":
                last, context = self._end_of_declaration(index), "a template"
            elif word == "if" and following == "constexpr":
                last, context = self._end_of_statement(index), "an 'if constexpr'"
            elif word == "auto" and self._is_parameter(index):
                last, context = self._end_of_declaration(self._after_group(index)), "a template"
            elif word == "target" and self._is_attribute(index):
                last = self._end_of_declaration(self._after_group(index))
                context = "a function with a target attribute"
            if context:
                yield index, last, context
            index = max(last, index) + 1

    def argument(self, callee: int, number: int) -> list[str]:
        """The words of one argument of the call whose name is at `callee`."""
        if self._words[callee + 1] != "(":
            return []
        start = index = callee + 2
        while index < self._end:
            word = self._words[index]
            if not number and word in (",", ")"):
                return self._words[start:index] if index - start < _LONGEST_CONSTANT else []
            if word in ("<", ";", *_CLOSERS):  # after `<`, a comma may be a template's
                break
            if word == ",":
                start, number = index + 1, number - 1
            index = self._past(index)
        return []

    def _is_parameter(self, index: int) -> bool:
        opener = self._opener_around.get(index)
        return (
            opener is not None
            and self._words[opener] == "("
            and self._words[opener - 1] not in (*_STATEMENTS, "decltype")
        )

    def _is_attribute(self, index: int) -> bool:
        opener = self._opener_around.get(index, index)
        in_attribute = self._words[opener - 1] == "__attribute__" or self._words[opener] == "["
        return in_attribute and self._words[index + 1] == "(" and '"' in self._words[index + 2]

    def _after_group(self, index: int) -> int:
        return self._past(self._opener_around[index])

    def _past(self, index: int) -> int:
        """The index after this word, or after the whole group if it opens one."""
        if self._words[index] in _OPENERS:
            return min(self._closer.get(index, self._end) + 1, self._end)
        return min(index + 1, self._end)

    def _end_of_declaration(self, index: int) -> int:
        while index < self._end and self._words[index] not in (";", *_CLOSERS):
            after = self._past(index)
            if self._words[index] == "{" and self._words[after] not in _DECLARATION_GOES_ON:
                return after - 1
            index = after
        return index

    def _end_of_statement(self, index: int) -> int:
        words, open_ifs = self._words, 0
        while True:
            while words[index] in _STATEMENTS:
                open_ifs += words[index] == "if"
                index = self._past(index + 1 + (words[index + 1] == "constexpr"))
            if words[index] == "{":
                index = self._past(index) - 1
            else:
                while index < self._end and words[index] not in (";", *_CLOSERS):
                    index = self._past(index)
            if not open_ifs or words[index + 1] != "else":
                return index
            open_ifs, index = open_ifs - 1, index + 2
