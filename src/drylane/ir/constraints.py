"""What types an operand or a result may have, in the notation of op signatures.

    i32, vector<4xf16>, !llvm.ptr<3>   that type, spelled as it prints; the syntax may leave it out
    any, int, float, vector, memref    a class of types; `int` is the signless integers
    a|b                                either
    like(c)                            c, or a vector or tensor of c
    vector(c), vector(c, 2|4)          a vector of c; a 1-D one of those lengths, or any with `*`
    memref(c)                          a ranked memref of c

A dialect adds classes of its own to `CLASSES`.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from drylane.ir.types import FunctionType, MemRefType, TensorType, UnrankedMemRefType

if TYPE_CHECKING:
    from drylane.ir.types import Type


class Constraint:
    """`exact` is the spelling of the one type that it accepts, if there is only one."""

    __slots__ = ("accepts", "description", "exact")

    def __init__(self, description: str, accepts: Callable[[Type], bool], exact: str = "") -> None:
        self.description = description
        self.accepts = accepts
        self.exact = exact


CLASSES = {
    "any": Constraint("any type", lambda t: True),
    "int": Constraint("signless integer", lambda t: t.is_signless),
    "any_int": Constraint("integer", lambda t: t.is_integer),
    "float": Constraint("floating-point", lambda t: t.is_float),
    "vector": Constraint("vector", lambda t: t.is_vector),
    "memref": Constraint("ranked memref", lambda t: isinstance(t, MemRefType)),
    "unranked_memref": Constraint("unranked memref", lambda t: isinstance(t, UnrankedMemRefType)),
    "function": Constraint("function type", lambda t: isinstance(t, FunctionType)),
    "tensor": Constraint("tensor", lambda t: t.text.startswith("tensor<")),
}
_PARSED: dict[str, Constraint] = {}


def constraint(text: str) -> Constraint:
    found = CLASSES.get(text) or _PARSED.get(text)
    if found is None:
        found = _PARSED[text] = _parse(text)
    return found


def _parse(text: str) -> Constraint:
    if "|" in text and len(spellings := split_outside_parentheses(text, "|")) > 1:
        return _either([constraint(spelling) for spelling in spellings])
    form, _, rest = text.partition("(")
    if form not in _FORMS:
        return Constraint(text, lambda t: t.text == text, text)
    element, *more = split_outside_parentheses(rest[:-1], ", ")
    return _FORMS[form](constraint(element), *more)


def split_outside_parentheses(text: str, separator: str) -> list[str]:
    if "(" not in text:
        return text.split(separator)
    pieces: list[str] = []
    depth = 0
    for piece in text.split(separator):
        pieces.append(pieces.pop() + separator + piece if depth else piece)
        depth += piece.count("(") - piece.count(")")
    return pieces


def _either(options: list[Constraint]) -> Constraint:
    def accepts(t: Type) -> bool:
        return any(option.accepts(t) for option in options)

    return Constraint(" or ".join([option.description for option in options]), accepts)


def _like(element: Constraint) -> Constraint:
    return Constraint(
        f"{element.description}, or a vector of that",
        lambda t: element.accepts(t.element if t.is_vector or isinstance(t, TensorType) else t),
    )


def _vector(element: Constraint, lengths: str = "") -> Constraint:
    allowed = lengths.split("|")
    sized = {"": "", "*": " in one dimension"}.get(lengths, f" of length {'/'.join(allowed)}")

    def accepts(t: Type) -> bool:
        fits = not lengths or (t.rank == 1 and (lengths == "*" or str(t.count) in allowed))
        return t.is_vector and fits and element.accepts(t.element)

    return Constraint(f"vector of {element.description} values{sized}", accepts)


def _memref(element: Constraint) -> Constraint:
    return Constraint(
        f"memref of {element.description} values",
        lambda t: isinstance(t, MemRefType) and element.accepts(t.element),
    )


_FORMS: dict[str, Callable[..., Constraint]] = {"like": _like, "vector": _vector, "memref": _memref}
