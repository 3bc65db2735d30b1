"""Constraints and checks that several vector ops use."""

from collections.abc import Sequence

from drylane.ir.constraints import CLASSES, Constraint
from drylane.ir.core import Operation
from drylane.ir.types import I1, INDEX_ATTRIBUTE_BITS, Type, vector

CLASSES["nd_vector"] = Constraint("vector of rank 1 or more", lambda t: t.is_vector and t.rank > 0)
CLASSES["mask"] = Constraint(
    "vector of i1 values, of rank 1 or more",
    lambda t: t.is_vector and t.rank > 0 and t.element is I1,
)


def shaped(shape: Sequence[int], element: Type) -> Type:
    """A vector, or the scalar where no dimension is left."""
    return vector(tuple(shape), element) if shape else element


def is_value(type: Type) -> bool:
    """Whether it is a vector or a scalar, as opposed to a memref or a tensor."""
    return type.is_vector or type.element is type


def row_bits(type: Type) -> int:
    """The bits along the last dimension of a vector, or in a scalar."""
    return (type.width or INDEX_ATTRIBUTE_BITS) * (type.shape[-1] if type.rank else 1)


def element_problem(op: Operation, *names: str) -> str | None:
    """The named operands and results must be scalars or vectors of one element type."""
    types = [op[name].type for name in names]
    if all(is_value(type) and type.element is types[0].element for type in types):
        return None
    found = ", ".join(f"{name} is {type}" for name, type in zip(names, types, strict=True))
    return f"needs one element type throughout, but {found}"


def type_problem(what: str, expected: Type, found: Type) -> str | None:
    return None if expected is found else f"expected {what} to be {expected}, but got {found}"
