"""The memref ops that read and write elements."""

from drylane.dialects.shared import (
    ALIGNMENT,
    ATOMIC_KIND,
    PREFETCH_PROPS,
    PREFETCH_SYNTAX,
    element_of,
    indices_problem,
    may_equal,
)
from drylane.ir.core import Operation, types_of
from drylane.ir.props import Bool
from drylane.ir.spec import declare
from drylane.ir.types import MemRefType
from drylane.ir.verifier import mismatch

_ACCESS = {"nontemporal": Bool(False), "alignment": ALIGNMENT}


def _atomic_problem(op: Operation) -> str | None:
    kind, type = op["kind"], op["value"].type
    if kind != "assign" and kind.endswith("f") != type.is_float:
        expected = "a floating-point" if kind.endswith("f") else "an integer"
        return f"with kind '{kind}' expects {expected} type"
    return indices_problem(op)


def _generic_atomic_problem(op: Operation) -> str | None:
    if not op.regions[0].blocks:
        return "needs a body"
    for inner in op.walk()[1:]:
        if not (inner.spec.effect == "none" or inner.regions or "terminator" in inner.spec.traits):
            return f"may hold only ops without side effects, not '{inner.name}'"
    found = types_of([*op.body.arguments, *op.body.ops[-1].operands])
    problem = mismatch("its body's argument and result", [op.result.type] * 2, found)
    return problem or indices_problem(op)


def _copy_problem(op: Operation) -> str | None:
    source, target = types_of(op.operands)
    if source.element is not target.element:
        return "copies only between memrefs of one element type"
    are_ranked = isinstance(source, MemRefType) and isinstance(target, MemRefType)
    if are_ranked and not may_equal(source.shape, target.shape):
        return "copies only between memrefs of one shape"
    return None


declare(
    "memref.load",
    "memref: memref, indices*: index -> result",
    "$memref[$indices] attr-dict : type($memref)",
    props=_ACCESS,
    derive={"result": element_of("memref")},
    effect="read",
    verify=indices_problem,
)
declare(
    "memref.store",
    "value, memref: memref, indices*: index",
    "$value, $memref[$indices] attr-dict : type($memref)",
    props=_ACCESS,
    derive={"value": element_of("memref")},
    verify=indices_problem,
)
declare(
    "memref.atomic_rmw",
    "value: like(int|float), memref: memref, indices*: index -> result",
    "$kind $value, $memref[$indices] attr-dict : (type($value), type($memref)) -> type($result)",
    props={"kind": ATOMIC_KIND},
    same="value result",
    derive={"value": element_of("memref")},
    verify=_atomic_problem,
)
declare(
    "memref.generic_atomic_rmw",
    "memref: memref(int|float), indices*: index -> result",
    "$memref[$indices] : type($memref) $atomic_body attr-dict",
    derive={"result": element_of("memref")},
    regions="atomic_body",
    traits="single_block",
    ends_with="memref.atomic_yield",
    verify=_generic_atomic_problem,
)
declare(
    "memref.atomic_yield",
    "value",
    "$value attr-dict : type($value)",
    traits="terminator",
    parents="memref.generic_atomic_rmw",
)
declare(
    "memref.copy",
    "source: memref|unranked_memref, target: memref|unranked_memref",
    "$source, $target attr-dict : type($source) to type($target)",
    verify=_copy_problem,
)
declare(
    "memref.prefetch",
    "memref: memref, indices*: index",
    f"$memref[$indices], {PREFETCH_SYNTAX}",
    props=PREFETCH_PROPS,
    verify=indices_problem,
)
