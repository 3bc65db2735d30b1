"""Other releases' spellings of rocdl ops."""

import re

from drylane.dialects.intrinsics import argument_names
from drylane.dialects.llvm.props import RANGE
from drylane.dialects.spellings.rocdl_23 import declare_later_form
from drylane.dialects.spellings.shared import renamed, respelled, todays_op, with_immediates
from drylane.ir.core import Operation
from drylane.ir.parsing.spellings import Fields, other_spelling
from drylane.ir.props import Int, Ints
from drylane.ir.registry import find_spec, op_names
from drylane.ir.spec import build
from drylane.ir.types import I32, I64


def _with_range(op: Operation, old: Fields) -> list[Operation]:
    if len(old["range"]) != 2:
        raise op.error("needs a range of two numbers")
    return [todays_op(op, [], {"range": (I32, *old["range"])})]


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
    other_spelling(name, signature, spec.syntax_text)(with_immediates)


def _declare_earlier_form(name: str) -> None:
    spec = find_spec(name)
    syntax = spec.syntax_text or ""
    if spec.props.get("range") is RANGE:
        syntax = "attr-dict : type($res)"
        other_spelling(name, spec.signature, syntax, props={"range": Ints(I32)})(_with_range)
    elif name.startswith("rocdl.wmma.") and spec.props:
        syntax = "$args attr-dict : functional-type($args, $res)"
        other_spelling(name, "args* -> res", syntax)(with_immediates)
    elif name.startswith(("rocdl.cvt.", "rocdl.global.load.lds")) and spec.props:
        _declare_with_operands(name)
    elif syntax.startswith("id = "):  # the barriers
        syntax = syntax.removeprefix("id = ").replace("->", ":")
        other_spelling(name, spec.signature, syntax, props=spec.props)(respelled)


for _name in op_names("rocdl"):
    _declare_earlier_form(_name)
    declare_later_form(_name)
other_spelling("rocdl.waitcnt", "", "attr-dict $bitfield", props={"bitfield": Int(I32)})(
    renamed("rocdl.s.waitcnt")
)


@other_spelling(
    "rocdl.make.buffer.rsrc",
    "base: pointer, stride: i16, numRecords: i32, flags: i32 -> res: pointer",
    find_spec("rocdl.make.buffer.rsrc").syntax_text,
)
def _narrow_size(op: Operation, old: Fields) -> list[Operation]:
    size = build("llvm.zext", old["numRecords"], to=I64)
    return [size, todays_op(op, [old["base"], old["stride"], size.result, old["flags"]], {})]
