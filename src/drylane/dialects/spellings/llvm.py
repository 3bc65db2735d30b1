"""Other releases' spellings of llvm ops."""

from typing import Any

from drylane.dialects.llvm.control import CALL_OR_FUNCTION, has_fifth_group, lacks_signs
from drylane.dialects.llvm.props import FAST_MATH
from drylane.dialects.llvm.type_readers import parse_llvm_type
from drylane.dialects.llvm_types import FLAT, pointer
from drylane.dialects.spellings.shared import renamed, todays_op, with_immediates
from drylane.ir.attributes import IntegerAttr
from drylane.ir.core import Operation
from drylane.ir.parsing.parser import Draft, Parser
from drylane.ir.parsing.spellings import Fields, other_spelling
from drylane.ir.props import Flags, Int, Str, Symbol, TypeProp, Unit
from drylane.ir.registry import find_spec
from drylane.ir.spec import SEGMENTS, build
from drylane.ir.syntax import DIRECTIVES, Directive
from drylane.ir.types import I1, I64


def _upgraded(op: Operation, old: Fields) -> list[Operation]:
    props = dict(op.props)
    if old.get("inbounds"):
        props["noWrapFlags"] = ("inbounds",)
    if op.spec.is_segmented:  # calls, before they had operand bundles
        props[SEGMENTS] = len(op.operands), 0
    return [todays_op(op, op.operands, props)]


def _form(name: str, signature: str = "", syntax: str | None = None, **details: Any) -> None:
    other_spelling(f"llvm.{name}", signature, syntax, **details)(_upgraded)


def _props(name: str) -> Fields:
    return dict(find_spec(f"llvm.{name}").props)


for _old, _new in (("mlir.null", "mlir.zero"), ("intr.experimental.stepvector", "intr.stepvector")):
    other_spelling(f"llvm.{_old}", "-> res", "attr-dict : type($res)")(renamed(f"llvm.{_new}"))
for _name in ("intr.lifetime.start", "intr.lifetime.end"):
    _form(_name, "ptr", "$size, $ptr attr-dict : type($ptr)", props={"size": Int(I64)})

# The generic form
_form("call", "args* -> result?", props={"callee": Symbol(None), **CALL_OR_FUNCTION, **FAST_MATH})
_form("call_intrinsic", "args* -> result?", props={"intrin": Str(), **FAST_MATH})
_form("getelementptr", "args* -> res", props={**_props("getelementptr"), "inbounds": Unit()})
for _name in ("add", "sub", "mul", "shl", "trunc"):
    _form(_name, "args* -> res", props={"overflowFlags": Flags("nsw nuw", "#llvm.overflow<{}>")})
for _name in ("abs", "ctlz", "cttz", "memcpy", "memmove", "memset", "prefetch"):
    other_spelling(f"llvm.intr.{_name}", "args* -> res?")(with_immediates)


def _parse_typed_pointer(parser: Parser, draft: Draft, name: str) -> None:
    """Up to MLIR 17, `!llvm.ptr<f32, 1>` gave the op the type of what it points to."""
    parser.expect("!llvm.ptr")
    parser.expect("<")
    draft.props["elem_type"] = parse_llvm_type(parser)
    draft.types[name] = [pointer(parser.integer() if parser.accept(",") else FLAT)]
    parser.expect(">")


DIRECTIVES["typed_pointer"] = Directive(_parse_typed_pointer, lambda printer, op, name: "")

for _name, _signature, _syntax, _value in (
    ("load", "addr -> res", "$addr", "res"),
    ("store", "value, addr", "$value, $addr", "value"),
):
    _form(
        _name,
        _signature,
        f"{{volatile$volatile_}}? {_syntax} attr-dict : @typed_pointer($addr)",
        props={**_props(_name), "elem_type": TypeProp()},
        derive={_value: lambda known: known["elem_type"]},
    )
_form(
    "getelementptr",
    "base, dynamicIndices* -> res",
    "{$noWrapFlags}? $base@llvm_indices($dynamicIndices, $rawConstantIndices) attr-dict"
    " : (@typed_pointer($base){, type($dynamicIndices)}?) -> type($res)",
    props=_props("getelementptr"),
)


_CALL = find_spec("llvm.call_intrinsic")


@other_spelling(_CALL.name, _CALL.signature, _CALL.syntax_text, props=_CALL.props)
def _of_llvm_23(op: Operation, old: Fields) -> list[Operation] | None:
    props = {**old, "arg_attrs": _CALL.defaults["arg_attrs"]}
    if has_fifth_group(op):
        return [todays_op(op, [*op.operands[:4], op.operands[5]], props | {SEGMENTS: (5, 0)})]
    if not lacks_signs(op):
        return None
    false = build("llvm.mlir.constant", to=I1, value=IntegerAttr(0, I1))
    a, b, *rest = op.operands
    props[SEGMENTS] = len(op.operands) + 2, 0
    return [false, todays_op(op, [false.result, a, false.result, b, *rest], props)]
