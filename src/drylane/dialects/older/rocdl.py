"""Older spellings of rocdl ops."""

from __future__ import annotations

import re

from drylane.dialects.intrinsics import argument_names, integer_of
from drylane.dialects.llvm.props import RANGE
from drylane.ir.attributes import IntegerAttr
from drylane.ir.older import older_form
from drylane.ir.props import Int, Ints
from drylane.ir.registry import find_spec, op_names
from drylane.ir.spec import build
from drylane.ir.types import I1, I32, I64

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import Any, TypeAlias

    from drylane.ir.core import Operation, Value

    Fields: TypeAlias = dict[str, Any]
    Warn: TypeAlias = Callable[[str], None]


def today(op: Operation, name: str, operands: Sequence[Value], props: Fields) -> Operation:
    """The op under its present name, with the results and the attributes that `op` has."""
    new = op.like(operands)
    new.name, new.props = name, find_spec(name).without_defaults(props)
    return new


def _same(op: Operation, old: Fields, warn: Warn) -> list[Operation]:
    """Only the syntax has changed."""
    return [today(op, op.name, op.operands, dict(op.props))]


def _with_range(op: Operation, old: Fields, warn: Warn) -> list[Operation]:
    if len(old["range"]) != 2:
        raise op.error("needs a range of two numbers")
    return [today(op, op.name, [], {"range": (I32, *old["range"])})]


def with_immediates(op: Operation, old: Fields, warn: Warn) -> list[Operation]:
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
    return [today(op, op.name, operands, props)]


def _constant(value: Value) -> int | None:
    if value.op and value.op.name == "arith.constant":
        attribute = value.op["value"]
        return attribute.value if isinstance(attribute, IntegerAttr) else None
    return integer_of(value)


def _declare_with_operands(name: str) -> None:
    """The op as it was when its selectors, in the same places, were operands."""
    spec = find_spec(name)
    slots = {
        argument: f"{argument}: {getattr(spec.props[argument], 'type', I32)}"
        if argument in spec.props
        else re.findall(rf"\b{argument}\b(?:: [^,\s]+)?", spec.signature)[0]
        for argument in argument_names(name)
    }
    signature = f"{', '.join(slots.values())} ->{spec.signature.partition('->')[2]}"
    older_form(name, signature, spec.syntax_text)(with_immediates)


for _name in op_names("rocdl"):
    _spec = find_spec(_name)
    if _spec.props.get("range") is RANGE:
        older_form(_name, _spec.signature, "attr-dict : type($res)", props={"range": Ints(I32)})(
            _with_range
        )
    elif _name.startswith("rocdl.wmma.") and _spec.props:
        older_form(_name, "args* -> res", "$args attr-dict : functional-type($args, $res)")(
            with_immediates
        )
    elif _name.startswith(("rocdl.cvt.", "rocdl.global.load.lds")) and _spec.props:
        _declare_with_operands(_name)
    elif _spec.syntax_text and _spec.syntax_text.startswith("id = "):
        _syntax = _spec.syntax_text.removeprefix("id = ").replace("->", ":")
        older_form(_name, _spec.signature, _syntax, props=_spec.props)(_same)


@older_form("rocdl.waitcnt", "", "attr-dict $bitfield", props={"bitfield": Int(I32)})
def _waitcnt(op: Operation, old: Fields, warn: Warn) -> list[Operation]:
    return [today(op, "rocdl.s.waitcnt", [], dict(op.props))]


@older_form(
    "rocdl.make.buffer.rsrc",
    "base: pointer, stride: i16, numRecords: i32, flags: i32 -> res: pointer",
    find_spec("rocdl.make.buffer.rsrc").syntax_text,
)
def _narrow_size(op: Operation, old: Fields, warn: Warn) -> list[Operation]:
    size = build("llvm.zext", old["numRecords"], to=I64)
    return [size, today(op, op.name, [old["base"], old["stride"], size.result, old["flags"]], {})]
