"""The arith dialect."""

from collections.abc import Callable, Mapping
from types import MappingProxyType
from typing import Any

from drylane.dialects.shared import FAST_MATH, FAST_MATH_FLAGS, INTEGER_PREDICATES, booleans_like
from drylane.ir.attributes import Attribute, DenseAttr, FloatAttr, IntegerAttr
from drylane.ir.core import Operation
from drylane.ir.literals.parser import LiteralParser, parse_type
from drylane.ir.parsing.parser import Draft, Parser
from drylane.ir.printer import Printer
from drylane.ir.props import Enum, Flags, Prop, Unit
from drylane.ir.spec import declare
from drylane.ir.syntax import DIRECTIVES, Directive
from drylane.ir.types import I1, I32, I64, ShapedType, Type

INTEGERS = "like(int|index)"
FLOATS = "like(float)"
FAST_MATH_SYNTAX = "{fastmath<$fastmath>}?"
FLOAT_PREDICATES = "false oeq ogt oge olt ole one ord ueq ugt uge ult ule une uno true"

_OVERFLOW = {"overflowFlags": Flags("nsw nuw", "#arith.overflow<{}>")}
_OVERFLOW_SYNTAX = "{overflow<$overflowFlags>}?"
# Unlike the other ops, the casts tell an absent attribute from `fastmath<none>`.
_CAST_FAST_MATH = {
    "fastmath": Flags(FAST_MATH_FLAGS, "#arith.fastmath<{}>", None, every="fast", separator=",")
}
_ROUNDING = {
    "roundingmode": Enum("to_nearest_even downward upward toward_zero to_nearest_away", I32, None)
}
_ROUNDING_SYNTAX = f"{{$roundingmode}}? {FAST_MATH_SYNTAX}"


def same_shape(a: Type, b: Type) -> bool:
    if not isinstance(a, ShapedType) or not isinstance(b, ShapedType):
        return isinstance(a, ShapedType) == isinstance(b, ShapedType)
    return type(a) is type(b) and a.shape == b.shape


def declare_elementwise(
    name: str, operands: str, types: str, flags: str = "", **props: Prop
) -> None:
    """An op whose operands and result have one type."""
    names = operands.split()
    declare(
        name,
        f"{', '.join([f'{operand}: {types}' for operand in names])} -> result: {types}",
        f"${', $'.join(names)} {flags} attr-dict : type($result)",
        props=props,
        same=f"{operands} result",
        effect="none",
    )


# Constants


def _type_of(value: Attribute) -> Type | None:
    if isinstance(value, (IntegerAttr, FloatAttr, DenseAttr)):
        return value.type
    if value.text.startswith(("dense_resource", "sparse")) and ":" in value.text:
        return parse_type(value.text.rpartition(":")[2].strip())
    return None


def _parse_constant(parser: Parser, draft: Draft) -> None:
    start = parser.start
    value = draft.props["value"] = parser.attribute()
    type = _type_of(value)
    if type is None:
        raise parser.error("'arith.constant' op value must be a number or dense elements", start)
    draft.types["result"] = (type,)


def _spell_constant(printer: Printer, op: Operation) -> str:
    value: Attribute = op["value"]
    return value.text


def _constant_problem(op: Operation) -> str | None:
    type = op.results[0].type
    if _type_of(op.props["value"]) is not type:
        return f"needs a value of its result's type, {type}"
    if type.is_integer and not type.is_signless:
        return "makes only signless integers"
    return None


def _plain_integer(
    text: str, parser: LiteralParser
) -> tuple[Mapping[str, Any], tuple[()], Type] | None:
    """`12 : i32`, which fits whatever its sign is taken to be."""
    digits, _, spelling = text.partition(" : ")
    type = parser.known_types.get(spelling)
    is_short_number = digits.isascii() and digits.isdigit() and len(digits) < 19
    if not (type and (type.is_signless or type.is_index) and is_short_number):
        return None
    value = IntegerAttr(int(digits), type)
    return (MappingProxyType({"value": value}), (), type) if value.value == int(digits) else None


def _constant_name(op: Operation) -> list[tuple[str, int]]:
    value = op["value"]
    if not isinstance(value, IntegerAttr):
        return [("cst", 1)]
    if value.type.width == 1:
        return [("true" if value.value else "false", 1)]
    return [(f"c{value.value}" if value.type.is_index else f"c{value.value}_{value.type}", 1)]


DIRECTIVES["arith_constant"] = Directive(_parse_constant, _spell_constant, hides="value")
declare(
    "arith.constant",
    "-> result",
    "attr-dict @arith_constant()",
    props={"value": Prop()},
    verify=_constant_problem,
    shortcut=_plain_integer,
    names=_constant_name,
    effect="none",
)

# Arithmetic

for _name in ("addi", "subi", "muli", "shli"):
    declare_elementwise(f"arith.{_name}", "lhs rhs", INTEGERS, _OVERFLOW_SYNTAX, **_OVERFLOW)
for _name in ("divsi", "divui", "shrsi", "shrui"):
    declare_elementwise(f"arith.{_name}", "lhs rhs", INTEGERS, "{exact$isExact}?", isExact=Unit())
for _name in (
    *("ceildivsi", "ceildivui", "floordivsi", "remsi", "remui"),
    *("andi", "ori", "xori", "maxsi", "maxui", "minsi", "minui"),
):
    declare_elementwise(f"arith.{_name}", "lhs rhs", INTEGERS)
for _name in ("addf", "subf", "mulf", "divf", "remf", "maximumf", "minimumf", "maxnumf", "minnumf"):
    declare_elementwise(f"arith.{_name}", "lhs rhs", FLOATS, FAST_MATH_SYNTAX, fastmath=FAST_MATH)
declare_elementwise("arith.negf", "operand", FLOATS, FAST_MATH_SYNTAX, fastmath=FAST_MATH)

declare(
    "arith.addui_extended",
    f"lhs: {INTEGERS}, rhs: {INTEGERS} -> sum: {INTEGERS}, overflow: like(i1)",
    "$lhs, $rhs attr-dict : type($sum), type($overflow)",
    same="lhs rhs sum",
    derive={"overflow": booleans_like("sum")},
    effect="none",
)
for _name in ("mulsi_extended", "mului_extended"):
    declare(
        f"arith.{_name}",
        f"lhs: {INTEGERS}, rhs: {INTEGERS} -> low: {INTEGERS}, high: {INTEGERS}",
        "$lhs, $rhs attr-dict : type($lhs)",
        same="lhs rhs low high",
        effect="none",
    )

# Comparing and choosing

for _name, _types, _predicates, _flags, _props in (
    ("cmpi", INTEGERS, INTEGER_PREDICATES, "", {}),
    ("cmpf", FLOATS, FLOAT_PREDICATES, FAST_MATH_SYNTAX, {"fastmath": FAST_MATH}),
):
    declare(
        f"arith.{_name}",
        f"lhs: {_types}, rhs: {_types} -> result: like(i1)",
        f"$predicate, $lhs, $rhs {_flags} attr-dict : type($lhs)",
        props={"predicate": Enum(_predicates, I64), **_props},
        same="lhs rhs",
        derive={"result": booleans_like("lhs")},
        effect="none",
    )


def _parse_select_types(parser: Parser, draft: Draft) -> None:
    first = parser.type()
    condition, result = (first, parser.type()) if parser.accept(",") else (I1, first)
    draft.types["condition"], draft.types["result"] = (condition,), (result,)


def _spell_select_types(printer: Printer, op: Operation) -> str:
    condition, result = op.operands[0].type, op.result.type
    return result.text if condition is I1 else f"{condition}, {result}"


def _select_problem(op: Operation) -> str | None:
    condition, result = op.operands[0].type, op.result.type
    if condition is I1 or same_shape(condition, result):
        return None
    return f"expected condition to be i1 or to have the shape of {result}, but got {condition}"


DIRECTIVES["arith_select_types"] = Directive(_parse_select_types, _spell_select_types)
declare(
    "arith.select",
    "condition: like(i1), true_value, false_value -> result",
    "$condition, $true_value, $false_value attr-dict : @arith_select_types()",
    same="true_value false_value result",
    verify=_select_problem,
    effect="none",
)

# Casts


def _cast_verifier(
    fits: Callable[[Type, Type], bool], rule: str = ""
) -> Callable[[Operation], str | None]:
    """`fits` tests the two element types, and `rule` says in words what it asks."""

    def problem(op: Operation) -> str | None:
        source, result = op.operands[0].type, op.result.type
        scales = [scale.type for scale in op.operands[1:] if isinstance(scale.type, ShapedType)]
        if not all(same_shape(type, result) for type in (source, *scales)):
            return "cannot change the shape"
        if fits(source.element, result.element):
            return None
        return f"cannot cast '{source}' to '{result}': {rule}"

    return problem


_ANY = _cast_verifier(lambda a, b: True)
_WIDER = _cast_verifier(lambda a, b: b.width > a.width, "the result must be wider than the operand")
_SHORTER = _cast_verifier(
    lambda a, b: b.width < a.width, "the result must be shorter than the operand"
)
_SAME_WIDTH = _cast_verifier(lambda a, b: a.width == b.width, "they must have the same width")
ONE_INDEX = _cast_verifier(
    lambda a, b: a.is_index != b.is_index, "exactly one of them must be index"
)
_INDEX_CASTABLE = f"{INTEGERS}|memref(int|index)"
_BITCASTABLE = "like(int|float)|memref(int|float)"
for _name, _source, _result, _verify, _flags, _cast_props in (
    ("extsi", "like(int)", "like(int)", _WIDER, "", {}),
    ("extui", "like(int)", "like(int)", _WIDER, "", {}),
    ("trunci", "like(int)", "like(int)", _SHORTER, _OVERFLOW_SYNTAX, _OVERFLOW),
    ("extf", FLOATS, FLOATS, _WIDER, FAST_MATH_SYNTAX, _CAST_FAST_MATH),
    ("truncf", FLOATS, FLOATS, _SHORTER, _ROUNDING_SYNTAX, _ROUNDING | _CAST_FAST_MATH),
    ("sitofp", "like(int)", FLOATS, _ANY, "", {}),
    ("uitofp", "like(int)", FLOATS, _ANY, "", {}),
    ("fptosi", FLOATS, "like(int)", _ANY, "", {}),
    ("fptoui", FLOATS, "like(int)", _ANY, "", {}),
    ("index_cast", _INDEX_CASTABLE, _INDEX_CASTABLE, ONE_INDEX, "", {}),
    ("index_castui", _INDEX_CASTABLE, _INDEX_CASTABLE, ONE_INDEX, "", {}),
    ("bitcast", _BITCASTABLE, _BITCASTABLE, _SAME_WIDTH, "", {}),
):
    declare(
        f"arith.{_name}",
        f"in: {_source} -> out: {_result}",
        f"$in {_flags} attr-dict : type($in) to type($out)",
        props=_cast_props,
        verify=_verify,
        effect="none",
    )
for _name, _verify, _flags, _scaling_props in (
    ("scaling_extf", _WIDER, FAST_MATH_SYNTAX, _CAST_FAST_MATH),
    ("scaling_truncf", _SHORTER, _ROUNDING_SYNTAX, _ROUNDING | _CAST_FAST_MATH),
):
    declare(
        f"arith.{_name}",
        f"in: {FLOATS}, scale: {FLOATS} -> out: {FLOATS}",
        f"$in, $scale {_flags} attr-dict : type($in), type($scale) to type($out)",
        props=_scaling_props,
        verify=_verify,
        effect="none",
    )
