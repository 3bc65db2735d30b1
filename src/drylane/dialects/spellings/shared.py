"""The upgrades that several dialects use."""

from collections.abc import Mapping, Sequence
from typing import Any

from drylane.dialects.intrinsics import argument_names, integer_of
from drylane.ir.attributes import IntegerAttr
from drylane.ir.core import Operation, Value
from drylane.ir.parsing.spellings import Fields, Upgrade
from drylane.ir.props import Int
from drylane.ir.registry import find_spec
from drylane.ir.types import I1


def todays_op(
    op: Operation, operands: Sequence[Value], props: Mapping[str, Any], name: str = ""
) -> Operation:
    """An op with the results and the attributes of `op`, and those of `props` that it declares."""
    new = op.like(operands)
    new.name = name or op.name
    spec = find_spec(new.name)
    new.props = spec.without_defaults({key: props[key] for key in spec.props if key in props})
    return new


def respelled(op: Operation, old: Fields) -> list[Operation]:
    """The same operands, and the properties that the op still has."""
    return [todays_op(op, op.operands, old)]


def renamed(name: str) -> Upgrade:
    return lambda op, old: [todays_op(op, op.operands, old, name)]


def with_immediates(op: Operation, old: Fields) -> list[Operation]:
    """Each argument of the intrinsic was an operand, even those that must be constant."""
    spec, names = op.spec, argument_names(op.name)
    if len(names) != len(op.operands):
        raise op.error(f"requires {len(spec.operands)} operands, but has {len(op.operands)}")
    operands, props = [], {}
    for name, value in zip(names, op.operands, strict=True):
        kind = spec.props.get(name)
        if not isinstance(kind, Int):
            operands.append(value)
            continue
        number = _constant(value)
        if number is None:
            note = "it is encoded in the instruction, and MLIR 22 has it as an attribute"
            raise op.error(f"needs a constant, defined above it, for '{name}'", [note])
        props[name] = bool(number) if kind.type is I1 else IntegerAttr(number, kind.type).value
    return [todays_op(op, operands, props)]


def _constant(value: Value) -> int | None:
    if value.op and value.op.name == "arith.constant":
        attribute = value.op["value"]
        return attribute.value if isinstance(attribute, IntegerAttr) else None
    return integer_of(value)
