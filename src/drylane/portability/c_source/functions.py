"""The functions of preprocessed source, and when clang compiles each.

clang generates code for a template or an inline or static function only once it is used, and it
holds builtins and assembly against the chip only as it generates code.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple

from drylane.portability.c_source.outline import CLOSERS, Outline

_ON_DEMAND = {"inline", "__inline", "__inline__", "__forceinline__", "static", "constexpr"}
_KERNEL = {"global", "__global__", "amdgpu_kernel", "kernel", "__kernel"}
_ALWAYS_COMPILED = {*_KERNEL, "extern", "used", "__used__"}
# A call of one of these need not mention its name.
_CALLED_UNNAMED = {"operator", "virtual", "override", "final", "begin", "end"}
_CLASS = {"struct", "class", "union"}
ASM = ("asm", "__asm", "__asm__")
# These take parentheses in the head of a declaration, and are not its name.
_NOT_NAMES = {
    "__align__", "__attribute__", "__declspec", "__launch_bounds__", "alignas", "decltype",
    "noexcept", "requires", "sizeof", "throw", *ASM,
}  # fmt: skip


class Function(NamedTuple):
    """A definition or a prototype. Any other declaration of a template is one with no name."""

    extent: range
    names: tuple[int, ...]
    """Where its name may be: before a `(` of its head. An unexpanded macro makes several."""
    has_body: bool
    on_demand: bool
    """Whether clang compiles it only if it is used."""
    is_called_by_name: bool
    is_template: bool
    """True also for a member of a class template."""
    is_kernel: bool


class _Scope(NamedTuple):
    on_demand: bool = False
    is_template: bool = False
    head: tuple[str, ...] = ()
    """That of a class."""


def functions_in(outline: Outline) -> Iterator[Function]:
    """Those of the file, its namespaces and its classes."""
    words, first, scopes = outline.words, 0, [_Scope()]
    while first < outline.end:
        scope, indices = scopes[-1], _head(outline, first)
        stop = outline.past(indices[-1]) if indices else first
        templates = [i for i in indices if words[i] == "template" and words[i + 1] == "<"]
        is_template = scope.is_template or any(words[i + 2] != ">" for i in templates)
        if templates:
            start = outline.past_angles(templates[-1] + 1) or stop
            indices = [i for i in indices if i >= start]
        head, opens = [words[index] for index in indices], words[stop] == "{"
        names = _names(outline, indices)
        enters = opens and _opens_scope(head, names)
        last = stop if enters else outline.end_of_declaration(stop)
        if words[stop] in CLOSERS:
            del scopes[max(1, len(scopes) - 1) :]  # a stray one leaves the file's scope open
        elif enters:
            # A class makes its functions inline, and a namespace with no name makes them static.
            on_demand = scope.on_demand or not ("extern" in head or "namespace" in head[:-1])
            scopes.append(_Scope(on_demand, is_template, () if "namespace" in head else (*head,)))
        elif (names := () if "=" in head else names) or is_template:
            marks = _marks(outline, indices)
            on_demand = scope.on_demand or not _ON_DEMAND.isdisjoint(head)
            on_demand = is_template or (on_demand and _ALWAYS_COMPILED.isdisjoint(marks))
            by_name = bool(names) and _CALLED_UNNAMED.isdisjoint(head)
            by_name = by_name and words[names[0]] not in scope.head  # as a constructor's is
            is_kernel = not _KERNEL.isdisjoint(marks)
            extent = range(first, last + 1)
            yield Function(extent, names, opens, on_demand, by_name, is_template, is_kernel)
        first = last + 1


def _names(outline: Outline, head: list[int]) -> tuple[int, ...]:
    words, names = outline.words, list[int]()
    for index in head:
        if names and words[index] == ":":  # a constructor's initializers follow
            break
        if words[index].isidentifier() and words[index] not in _NOT_NAMES:
            names += [index] if words[outline.past_angles(index + 1) or index + 1] == "(" else []
    return tuple(names)


def _opens_scope(head: list[str], names: tuple[int, ...]) -> bool:
    """Whether the `{` after `head` is that of a namespace, a linkage or a class."""
    if "namespace" in head or head == ["extern", '"C"']:
        return True
    return not names and not _CLASS.isdisjoint(head) and {"=", "operator"}.isdisjoint(head)


def _head(outline: Outline, first: int) -> list[int]:
    """The indices of a declaration's words outside brackets, up to its `{` or its `;`."""
    words = outline.words
    start = outline.past_angles(first + 1) if words[first] == "template" else None
    indices = outline.outside_groups(start or first)
    rest = takewhile(lambda index: words[index] not in ("{", ";", *CLOSERS), indices)
    return [first, start - 1, *rest] if start else list(rest)


def _marks(outline: Outline, head: list[int]) -> set[str]:
    """The words of the head and of its attributes."""
    words, found = outline.words, set()
    for index in head:
        if words[index] == "[" or words[index - 1] == "__attribute__":
            found.update(words[index : outline.past(index)])
        elif words[index + 1] != '"C"' and words[index] != "global":  # OpenCL's address space
            found.add(words[index])
    return found
