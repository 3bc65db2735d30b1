"""The uses of builtins in preprocessed source, and which of them clang may never compile."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from drylane.portability.c_source.conditions import Undecidable, evaluate
from drylane.portability.c_source.functions import uncalled_functions
from drylane.portability.c_source.outline import CLOSERS, STATEMENTS, Outline
from drylane.portability.c_source.tokens import Token
from drylane.target.builtins import BUILTINS, DECIDING_ARGUMENTS, PREFIX

_LONGEST_CONDITION = 200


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
    outline = Outline(words)
    undecided = {index: why for region, why in _undecided_regions(outline) for index in region}
    dead = {index for branch in _dead_branches(outline) for index in branch}
    functions = uncalled_functions(outline, uncertain=undecided.keys() | dead)
    uncalled = {index for function in functions for index in function}
    found = []
    for index in places:
        context = undecided.get(index, "")
        if words[index] in BUILTINS:  # an unknown name is an error even in code that is left out
            if index in dead:
                continue
            if index in uncalled:
                context = context or "a function that may never be called"
        deciding = DECIDING_ARGUMENTS.get(words[index])
        constant = _value_of(outline.argument(index, deciding[0])) if deciding else None
        found.append(Use(tokens[index], context, constant))
    return found


def _value_of(words: list[str]) -> int | None:
    """That of an expression made of literals."""
    words = ["0" if word == "false" else "1" if word == "true" else word for word in words]
    if any(word.isidentifier() for word in words):
        return None
    try:
        return evaluate(words, lambda word, argument: 0)
    except Undecidable:
        return None


def _condition(outline: Outline, index: int) -> list[str]:
    """That of the plain `if` at `index`, in its parentheses; nothing if there is no short one."""
    if outline.words[index : index + 2] != ["if", "("]:
        return []
    end = outline.past(index + 1)
    return outline.words[index + 1 : end] if end - index < _LONGEST_CONDITION else []


def _dead_branches(outline: Outline) -> Iterator[range]:
    """Those that a condition made of literals rules out, as in `if (HAS_MFMA)` once expanded."""
    index = 0
    dead_from: set[int] = set()
    while index < outline.end:
        if index in dead_from:
            branch = range(index, outline.end_of_statement(index) + 1)
            yield branch
            index = max(branch.stop, index + 1)
            continue
        condition = _condition(outline, index)
        if condition and (value := _value_of(condition)) is not None:
            then = index + 1 + len(condition)
            dead_from.update(_else_branch(outline, then) if value else [then])
        index += 1


def _else_branch(outline: Outline, then: int) -> list[int]:
    """Where it starts, if the branch at `then` has one and is a block or a simple statement."""
    words = outline.words
    after = outline.past(then)
    if words[then] != "{":
        ends = (i for i in outline.outside_groups(then) if words[i] in (";", *STATEMENTS, *CLOSERS))
        after = next(ends, outline.end) + 1
    return [after + 1] if words[after] == "else" else []


def _undecided_regions(outline: Outline) -> Iterator[tuple[range, str]]:
    """The outermost pieces of code that may never be compiled for a chip, and what each is."""
    index = 0
    while index < outline.end:
        last, what = _undecided_from(outline, index) or (index, "")
        if what:
            yield range(index, last + 1), what
        index = max(last, index) + 1


def _undecided_from(outline: Outline, index: int) -> tuple[int, str] | None:
    """The last index and the description of such a piece, if one starts at `index`."""
    word, following = outline.words[index : index + 2]
    if word == "template" and following == "<":
        return outline.end_of_declaration(index), "a template"
    if word == "if" and following == "constexpr":
        return outline.end_of_statement(index), "an 'if constexpr'"
    if word == "if" and "__has_builtin" in _condition(outline, index):
        return outline.end_of_statement(index), "an 'if' that tests __has_builtin"
    if word == "auto" and (opener := _parameter_list_around(outline, index)) is not None:
        return outline.end_of_declaration(outline.past(opener)), "a template"
    if word == "target" and (opener := _attribute_around(outline, index)) is not None:
        last = outline.end_of_declaration(outline.past(opener))
        return last, "a function with a target attribute"
    return None


def _parameter_list_around(outline: Outline, index: int) -> int | None:
    opener, words = outline.opener_around[index], outline.words
    if opener is None or words[opener] != "(" or words[opener - 1] in (*STATEMENTS, "decltype"):
        return None
    return opener


def _attribute_around(outline: Outline, index: int) -> int | None:
    """The outer of the two openers of an attribute such as `target("...")`."""
    words, inner = outline.words, outline.opener_around[index]
    outer = None if inner is None else outline.opener_around[inner]
    if outer is None or words[index + 1] != "(" or '"' not in words[index + 2]:
        return None
    return outer if words[outer - 1] == "__attribute__" or words[outer] == "[" else None
