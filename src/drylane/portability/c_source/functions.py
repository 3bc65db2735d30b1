"""Finds the functions that clang may never compile, since nothing certain calls them.

clang generates code for an inline or static function only once it is used, and it holds builtins
against the chip only as it generates code. Functions are told apart by name alone, so a mention of
a name counts as a call of every function that has it.
"""

from __future__ import annotations

from collections.abc import Container, Iterator
from itertools import takewhile
from typing import NamedTuple

from drylane.portability.c_source.outline import CLOSERS, Outline

_ON_DEMAND = {"inline", "__inline", "__inline__", "__forceinline__", "static", "constexpr"}
_ALWAYS_COMPILED = {"__global__", "__kernel", "kernel", "extern"}
_ALWAYS_COMPILED_ATTRIBUTES = {"global", "__global__", "amdgpu_kernel", "used", "__used__"}
# A call of one of these need not mention its name.
_CALLED_UNNAMED = {"operator", "virtual", "override", "final", "begin", "end"}
# These take parentheses in the head of a declaration, and are not its name.
_NOT_NAMES = {
    "__attribute__", "__declspec", "__launch_bounds__", "alignas", "decltype", "noexcept",
    "requires", "throw",
}  # fmt: skip


class _Function(NamedTuple):
    """A definition or a prototype, from the word at `first` to the one at `last`."""

    first: int
    last: int
    names: list[int]
    """Where its name may be: before a `(` of its head. An unexpanded macro makes several."""
    has_body: bool
    on_demand: bool
    """Whether clang compiles it only if it is used."""
    is_called_by_name: bool


def uncalled_functions(outline: Outline, uncertain: Container[int]) -> list[range]:
    """The words of each. A mention at an index in `uncertain` is not taken for a call.

    A file with nothing but functions compiled on demand is a library. They are then what its
    reader asks about, so all of them count as called.
    """
    words, functions = outline.words, list(_functions(outline))
    if all(function.on_demand for function in functions if function.has_body):
        return []
    waiting: dict[str, list[range]] = {}
    uncalled: set[range] = set()
    no_calls: set[int] = set()  # words that call nothing, or not until their function is called
    for first, last, names, has_body, on_demand, is_called_by_name in functions:
        extent = range(first, last + 1)
        if on_demand and not has_body:
            no_calls.update(names)
        elif on_demand and is_called_by_name:
            no_calls.update(extent)
            uncalled.add(extent)
            for name in names:
                waiting.setdefault(words[name], []).append(extent)

    mentions = [index for index in range(outline.end) if index not in no_calls]
    while mentions:
        if (index := mentions.pop()) not in uncertain:
            for extent in uncalled.intersection(waiting.pop(words[index], ())):
                uncalled.remove(extent)
                mentions += extent
    return list(uncalled)


def _functions(outline: Outline) -> Iterator[_Function]:
    """Those of the file, its namespaces and its classes. Templates are passed over."""
    words, first = outline.words, 0
    scopes = [False]  # for each open scope, whether all its functions are compiled on demand
    while first < outline.end:
        indices = _head(outline, first)
        stop = outline.past(indices[-1]) if indices else first
        head, opens = [words[index] for index in indices], words[stop] == "{"
        names = [i for i in indices if words[i + 1] == "(" and _may_be_name(words[i])]
        enters = opens and _opens_scope(head, names)
        last = stop if enters else outline.end_of_declaration(stop)
        if words[stop] in CLOSERS:
            del scopes[max(1, len(scopes) - 1) :]  # a stray one leaves the file's scope open
        elif enters:
            # A class makes its functions inline, and a namespace with no name makes them static.
            scopes.append(scopes[-1] or not ("extern" in head or "namespace" in head[:-1]))
        elif names and "template" not in head and "=" not in head:
            on_demand = scopes[-1] or not _ON_DEMAND.isdisjoint(head)
            on_demand = on_demand and not _is_always_compiled(outline, indices)
            yield _Function(first, last, names, opens, on_demand, _CALLED_UNNAMED.isdisjoint(head))
        first = last + 1


def _may_be_name(word: str) -> bool:
    return word.isidentifier() and word not in _NOT_NAMES


def _opens_scope(head: list[str], names: list[int]) -> bool:
    """Whether the `{` after `head` is that of a namespace, a linkage or a class."""
    if "namespace" in head or head == ["extern", '"C"']:
        return True
    is_class = not names and not {"struct", "class", "union"}.isdisjoint(head)
    return is_class and {"template", "=", "operator"}.isdisjoint(head)


def _head(outline: Outline, first: int) -> list[int]:
    """The indices of a declaration's words outside brackets, up to its `{` or its `;`."""
    indices = outline.outside_groups(first)
    return list(takewhile(lambda index: outline.words[index] not in ("{", ";", *CLOSERS), indices))


def _is_always_compiled(outline: Outline, head: list[int]) -> bool:
    words = outline.words
    for index in head:
        if words[index] in _ALWAYS_COMPILED and words[index + 1] != '"C"':
            return True
        if words[index] == "[" or words[index - 1] == "__attribute__":
            attributes = words[index : outline.past(index)]
            if not _ALWAYS_COMPILED_ATTRIBUTES.isdisjoint(attributes):
                return True
    return False
