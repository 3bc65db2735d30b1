"""What types an operand or a result may have, in the notation of op signatures.

    i32, vector<4xf16>, !llvm.ptr<3>   exactly that type, so the syntax may leave it out
    any, int, float, vector, memref    a class of types; `int` is the signless integers
    a|b                                either
    like(c)                            c, or a vector or tensor of c
    vector(c), vector(c, 2|4)          a vector of c; a 1-D one of those lengths, or any with `*`
    memref(c)                          a ranked memref of c

A dialect adds classes of its own to `CLASSES`.
"""

from __future__ import annotations

from drylane.ir.attributes import split_outside_brackets
from drylane.ir.literals import parse_type
from drylane.ir.types import MemRefType, TensorType, Type, UnrankedMemRefType

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable


class Constraint:
    __slots__ = ("accepts", "description", "exact")

    def __init__(
        self, description: str, accepts: Callable[[Type], bool], exact: Type | None = None
    ) -> None:
        self.description = description
        self.accepts = accepts
        self.exact = exact


CLASSES = {
    "any": Constraint("any type", lambda t: True),
    "int": Constraint("signless integer", lambda t: t.is_integer and t.text[0] == "i"),
    "any_int": Constraint("integer", lambda t: t.is_integer),
    "float": Constraint("floating-point", lambda t: t.is_float),
    "vector": Constraint("vector", lambda t: t.is_vector),
    "memref": Constraint("ranked memref", lambda t: isinstance(t, MemRefType)),
    "unranked_memref": Constraint("unranked memref", lambda t: isinstance(t, UnrankedMemRefType)),
    "tensor": Constraint("tensor", lambda t: t.text.startswith("tensor<")),
}
_PARSED: dict[str, Constraint] = {}


def constraint(text: str) -> Constraint:
    found = CLASSES.get(text) or _PARSED.get(text)
    if found is None:
        found = _PARSED[text] = _parse(text)
    return found


def _parse(text: str) -> Constraint:
    if "|" in text and len(spellings := split_outside_brackets(text, "|")) > 1:
        options = [constraint(spelling) for spelling in spellings]
        description = " or ".join(option.description for option in options)
        return Constraint(description, lambda t: any(option.accepts(t) for option in options))
    form, _, rest = text.partition("(")
    if form not in _FORMS:
        exact = parse_type(text)
        return Constraint(exact.text, lambda t: t is exact, exact)
    element, *more = split_outside_brackets(rest[:-1], ",")
    return _FORMS[form](constraint(element), *more)


def _like(element: Constraint) -> Constraint:
    return Constraint(
        f"{element.description}, or a vector of that",
        lambda t: element.accepts(t.element if t.is_vector or isinstance(t, TensorType) else t),
    )


def _vector(element: Constraint, lengths: str = "") -> Constraint:
    allowed = [length.strip() for length in lengths.split("|")]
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
