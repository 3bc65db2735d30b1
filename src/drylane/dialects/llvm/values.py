"""The llvm ops that compute a value from values: constants, arithmetic, casts and aggregates."""

from collections.abc import Iterable
from typing import Any

from drylane.dialects.llvm.props import FAST_MATH, OVERFLOW, Named, Predicate
from drylane.dialects.llvm_types import VOID, ArrayType, PointerType, StructType
from drylane.dialects.shared import INTEGER_PREDICATES, booleans_like, element_of
from drylane.ir.attributes import (
    ArrayAttr,
    Attribute,
    DenseAttr,
    DialectAttr,
    FloatAttr,
    IntegerAttr,
    StringAttr,
    string_bytes,
)
from drylane.ir.core import Operation
from drylane.ir.parsing.parser import Draft, Parser
from drylane.ir.props import Ints, Prop, Unit
from drylane.ir.spec import declare
from drylane.ir.syntax import DIRECTIVES, Directive
from drylane.ir.types import I8, I32, Type, vector
from drylane.ir.verifier import first_problem

FILLERS = {"llvm.undef": "undef", "llvm.poison": "poison", "llvm.zero": "zeroinitializer"}
"""The attributes that stand for a value of any type, and how LLVM spells each."""


def members(type: Type) -> tuple[Type, ...] | None:
    """Of a struct, its fields. Of an array, its item once, however long it is."""
    if isinstance(type, ArrayType):
        return (type.item,)
    return type.fields if isinstance(type, StructType) else None


def member_type(type: Type, position: Iterable[int]) -> Type:
    """The type at `position` in an aggregate, or void where there is none."""
    for index in position:
        if isinstance(type, ArrayType) and 0 <= index < type.length:
            type = type.item
        elif isinstance(type, StructType) and 0 <= index < len(type.fields):
            type = type.fields[index]
        else:
            return VOID
    return type


def scalars(type: Type) -> tuple[int, Type]:
    """How many scalars nested arrays and vectors hold, and their type."""
    count = 1
    while isinstance(type, ArrayType):
        count, type = count * type.length, type.item
    return count * type.count, type.element


def constant_problem(value: Attribute, type: Type) -> str | None:
    """Why `value` is no constant of `type`, if it is not."""
    if isinstance(value, IntegerAttr | FloatAttr):
        return _number_problem(value.type, type)
    if isinstance(value, DenseAttr):
        count, scalar = scalars(type)
        if scalar is type:
            return f"cannot make the scalar {type} from dense elements"
        if count != value.type.count:
            return f"has {value.type.count} elements for a type of {count}"
        return _number_problem(value.type.element, scalar)
    if isinstance(value, StringAttr):
        length = len(string_bytes(value.value))
        if isinstance(type, ArrayType) and (type.length, type.item) == (length, I8):
            return None
        return f"needs !llvm.array<{length} x i8> for this string"
    if isinstance(value, ArrayAttr):
        inner = members(type)
        if inner is None:
            return f"cannot make {type} from a list"
        count = type.length if isinstance(type, ArrayType) else len(inner)
        if count != len(value.items):
            return f"has a list of {len(value.items)} for a type of {count} members"
        problems = (constant_problem(v, inner[i % len(inner)]) for i, v in enumerate(value.items))
        return first_problem(problems)
    if isinstance(value, DialectAttr) and value.name in FILLERS:
        return None
    return "cannot make a constant of this kind of attribute"


def _number_problem(given: Type, type: Type) -> str | None:
    if not given.is_float:
        return None if type.is_integer else f"cannot make {type} from an integer"
    if type is given or (type.is_integer and type.width == given.width):
        return None
    return f"cannot make {type} from a number of type {given}"


declare(
    "llvm.mlir.constant",
    "-> res: llvm",
    "($value) attr-dict : type($res)",
    props={"value": Prop()},
    verify=lambda op: constant_problem(op["value"], op.result.type),
    effect="none",
)
for _name in ("undef", "poison", "zero"):
    declare(f"llvm.mlir.{_name}", "-> res: llvm", "attr-dict : type($res)", effect="none")

# Arithmetic: the names, the class of type, the properties, and the syntax before the dictionary.
_OVERFLOW = "{overflow<$overflowFlags>}?"
_BINARY: tuple[tuple[str, str, dict[str, Any], str], ...] = (
    ("add sub mul shl", "llvm_int", OVERFLOW, f"$lhs, $rhs {_OVERFLOW}"),
    ("sdiv udiv ashr lshr", "llvm_int", {"isExact": Unit()}, "{exact$isExact}? $lhs, $rhs"),
    ("or", "llvm_int", {"isDisjoint": Unit()}, "{disjoint$isDisjoint}? $lhs, $rhs"),
    ("and xor srem urem", "llvm_int", {}, "$lhs, $rhs"),
    ("fadd fsub fmul fdiv frem", "llvm_float", FAST_MATH, "$lhs, $rhs"),
)
for _names, _class, _props, _syntax in _BINARY:
    for _name in _names.split():
        declare(
            f"llvm.{_name}",
            f"lhs: {_class}, rhs: {_class} -> res: {_class}",
            f"{_syntax} attr-dict : type($res)",
            props=_props,
            same="lhs rhs res",
            effect="none",
        )
declare(
    "llvm.fneg",
    "operand: llvm_float -> res",
    "$operand attr-dict : type($res)",
    props=FAST_MATH,
    same="operand res",
    effect="none",
)

for _name, _class, _predicates, _props in (
    ("icmp", "llvm_int|llvm_pointer", INTEGER_PREDICATES, {}),
    (
        "fcmp",
        "llvm_float",
        "_false oeq ogt oge olt ole one ord ueq ugt uge ult ule une uno _true",
        FAST_MATH,
    ),
):
    declare(
        f"llvm.{_name}",
        f"lhs: {_class}, rhs: {_class} -> res",
        "$predicate $lhs, $rhs attr-dict : type($lhs)",
        props={"predicate": Predicate(_predicates), **_props},
        same="lhs rhs",
        derive={"res": booleans_like("lhs")},
        effect="none",
    )


def _select_problem(op: Operation) -> str | None:
    condition = op.operands[0].type
    if condition.is_vector and condition.shape != op.result.type.shape:
        return f"cannot choose between values of {op.result.type} by a {condition}"
    return None


declare(
    "llvm.select",
    "condition: like(i1), trueValue, falseValue -> res: llvm",
    "$condition, $trueValue, $falseValue attr-dict : type($condition), type($res)",
    props=FAST_MATH,
    same="trueValue falseValue res",
    verify=_select_problem,
    effect="none",
)
declare(
    "llvm.freeze", "val: llvm -> res", "$val attr-dict : type($val)", same="val res", effect="none"
)


def _cast_problem(op: Operation) -> str | None:
    source, result = op.operands[0].type, op.result.type
    if op.name == "llvm.bitcast":
        pointers = {t.element for t in (source, result) if isinstance(t.element, PointerType)}
        if pointers and source.element is not result.element:
            return (
                "cannot turn a pointer into another type; use ptrtoint, inttoptr or addrspacecast"
            )
        fits = source.bits == result.bits and source.bits
        return None if fits else f"cannot cast {source} to {result}: their sizes differ"
    if source.shape != result.shape:
        return "cannot change the shape"
    if op.name in ("llvm.zext", "llvm.sext") and result.width <= source.width:
        return f"needs a result wider than {source}"
    growth = {"llvm.fpext": 1, "llvm.fptrunc": -1, "llvm.trunc": -1}.get(op.name)
    if growth and source is not result and (result.width - source.width) * growth <= 0:
        return f"needs a result {'wider' if growth > 0 else 'narrower'} than {source}"
    return None


_NON_NEGATIVE = {"nonNeg": Unit()}, "{nneg$nonNeg}? $arg"
_PLAIN: tuple[dict[str, Any], str] = {}, "$arg"
_CASTS: dict[str, tuple[str, str, dict[str, Any], str]] = {
    "trunc": ("llvm_int", "llvm_int", OVERFLOW, f"$arg {_OVERFLOW}"),
    "zext": ("llvm_int", "llvm_int", *_NON_NEGATIVE),
    "sext": ("llvm_int", "llvm_int", *_PLAIN),
    "fpext": ("llvm_float", "llvm_float", *_PLAIN),
    "fptrunc": ("llvm_float", "llvm_float", *_PLAIN),
    "fptosi": ("llvm_float", "llvm_int", *_PLAIN),
    "fptoui": ("llvm_float", "llvm_int", *_PLAIN),
    "sitofp": ("llvm_int", "llvm_float", *_PLAIN),
    "uitofp": ("llvm_int", "llvm_float", *_NON_NEGATIVE),
    "ptrtoint": ("llvm_pointer", "llvm_int", *_PLAIN),
    "inttoptr": (
        "llvm_int",
        "llvm_pointer",
        {"dereferenceable": Named("dereferenceable")},
        "$arg {dereferenceable$dereferenceable}?",
    ),
    "addrspacecast": ("llvm_pointer", "llvm_pointer", *_PLAIN),
    "bitcast": ("llvm", "llvm", *_PLAIN),
}
for _name, (_class, _result, _props, _syntax) in _CASTS.items():
    declare(
        f"llvm.{_name}",
        f"arg: {_class} -> res: {_result}",
        f"{_syntax} attr-dict : type($arg) to type($res)",
        props=_props,
        verify=_cast_problem,
        effect="none",
    )


def _shuffle_problem(op: Operation) -> str | None:
    bound = 2 * op.operands[0].type.count
    if op["mask"] and all(-1 <= index < bound for index in op["mask"]):
        return None
    return f"needs a mask of indices below {bound}, or -1 for any value"


declare(
    "llvm.extractelement",
    "vector: llvm_vector, position: int -> res",
    "$vector[$position : type($position)] attr-dict : type($vector)",
    derive={"res": element_of("vector")},
    effect="none",
)
declare(
    "llvm.insertelement",
    "vector: llvm_vector, value, position: int -> res",
    "$value, $vector[$position : type($position)] attr-dict : type($vector)",
    same="vector res",
    derive={"value": element_of("vector")},
    effect="none",
)
declare(
    "llvm.shufflevector",
    "v1: llvm_vector, v2 -> res",
    "$v1, $v2 $mask attr-dict : type($v1)",
    props={"mask": Ints(I32)},
    same="v1 v2",
    derive={"res": lambda known: vector(len(known["mask"]) or 1, known["v1"].element)},
    verify=_shuffle_problem,
    effect="none",
)


def _position_problem(container: Type, position: tuple[int, ...]) -> str | None:
    if position and member_type(container, position) is not VOID:
        return None
    return f"finds no member {list(position)} in {container}"


def _check_position(parser: Parser, draft: Draft) -> None:
    """Before the member's type is derived, so that the error names the cause."""
    if problem := _position_problem(draft.types["container"][0], draft.props["position"]):
        raise parser.error(f"'{draft.spec.name}' op {problem}", draft.position)


DIRECTIVES["llvm_position"] = Directive(_check_position, lambda printer, op: "")

for _name, _signature, _syntax, _member, _same in (
    ("extractvalue", "container: llvm -> res", "", "res", ""),
    ("insertvalue", "container: llvm, value -> res", "$value, ", "value", "container res"),
):
    declare(
        f"llvm.{_name}",
        _signature,
        f"{_syntax}$container$position attr-dict : type($container)@llvm_position()",
        props={"position": Ints()},
        same=_same,
        derive={_member: lambda known: member_type(known["container"], known["position"])},
        verify=lambda op: _position_problem(op.operands[0].type, op["position"]),
        effect="none",
    )
