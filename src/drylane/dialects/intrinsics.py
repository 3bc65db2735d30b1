"""The ops that stand for one call of an LLVM intrinsic: `llvm.intr.*` and nearly all of rocdl."""

from collections.abc import Sequence
from functools import cache, lru_cache
from typing import Any

from drylane.ir.attributes import IntegerAttr, wrap
from drylane.ir.core import Operation, Value
from drylane.ir.declaration import OpSpec
from drylane.ir.props import Int
from drylane.ir.registry import find_spec
from drylane.ir.spec import declare
from drylane.ir.types import Type

DEBUG_OPS = ("llvm.intr.dbg.declare", "llvm.intr.dbg.label", "llvm.intr.dbg.value")
"""These call nothing. They tell a debugger about variables, and are dropped."""

_ORDERS: dict[str, str] = {}
# Upstream calls llvm.amdgcn.exp, which exports a pixel, and so writes IR that LLVM refuses.
_MISNAMED = {"llvm.amdgcn.exp": "llvm.exp"}
_STEMS = {"rocdl.": "llvm.amdgcn.", "llvm.intr.": "llvm."}


def declare_intrinsics(
    prefix: str,
    names: str,
    signature: str = "",
    syntax: str | None = None,
    *,
    order: str = "",
    **details: Any,
) -> None:
    """Declare ops that differ only in name. Each calls the intrinsic that it is named after.

    The arguments are the operands and then the integer properties, unless `order` names them.
    """
    for name in names.split():
        declare(prefix + name, signature, syntax, **details)
        _ORDERS[prefix + name] = order


def intrinsic_call(op: Operation) -> tuple[str, Sequence[Value]] | None:
    """The intrinsic that `op` calls and its arguments, or None if `op` is no such call.

    The name has no type suffixes, unless an `llvm.call_intrinsic` spells them. An immediate is the
    result of an `llvm.mlir.constant` that stands in no block.
    """
    if op.name == "llvm.call_intrinsic":
        return op.props["intrin"], op.operands
    row = _row(op.name)
    if row is None:
        return None
    name, immediates = row
    if not immediates:
        return name, op.operands
    arguments = list(op.operands)
    for position, prop, kind in immediates:
        arguments.insert(position, immediate(op.props.get(prop, kind.default), kind.type))
    return name, arguments


def intrinsic_name(op_name: str) -> str | None:
    row = _row(op_name)
    return row[0] if row else None


def argument_names(op_name: str) -> list[str]:
    """The op's operands and immediates, in the order in which its intrinsic takes them."""
    spec = find_spec(op_name)
    return _ORDERS[op_name].split() or [*(slot.name for slot in spec.operands), *_immediates(spec)]


@lru_cache(1024)
def immediate(value: int, type: Type) -> Value:
    props = {"value": IntegerAttr(value, type)}
    return Operation("llvm.mlir.constant", (), (type,), props).result


def integer_of(value: Value) -> int | None:
    """The number, if `value` is a constant integer."""
    op = value.op
    if op is None or not value.type.is_integer:
        return None
    if op.name == "llvm.mlir.constant" and isinstance(op.props["value"], IntegerAttr):
        return wrap(op.props["value"].value, value.type)
    return 0 if op.name == "llvm.mlir.zero" else None


@cache
def _row(op_name: str) -> tuple[str, list[tuple[int, str, Int]]] | None:
    """The intrinsic, and for each immediate its position, its property and that one's kind."""
    spec = find_spec(op_name)
    if op_name not in _ORDERS:
        return None
    kinds = _immediates(spec)
    prefix = next(prefix for prefix in _STEMS if op_name.startswith(prefix))
    name = _STEMS[prefix] + op_name.removeprefix(prefix).replace("_", ".")
    order = enumerate(argument_names(op_name))
    return _MISNAMED.get(name, name), [(i, prop, kinds[prop]) for i, prop in order if prop in kinds]


def _immediates(spec: OpSpec) -> dict[str, Int]:
    return {name: kind for name, kind in spec.props.items() if isinstance(kind, Int)}
