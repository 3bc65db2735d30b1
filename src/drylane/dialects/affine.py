"""The affine dialect, but for `affine.parallel`."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import Any

from drylane.dialects import structured
from drylane.dialects.shared import (
    PREFETCH_PROPS,
    PREFETCH_SYNTAX,
    declare_terminator,
    element_of,
    mixed_problem,
)
from drylane.ir.affine import AffineMap, IntegerSet
from drylane.ir.core import Operation
from drylane.ir.literals.affine_parser import subscripts
from drylane.ir.literals.parser import LiteralParser
from drylane.ir.parsing.parser import Draft, Parser
from drylane.ir.printer import Printer
from drylane.ir.props import Int, Ints, Prop, Unit
from drylane.ir.spec import declare
from drylane.ir.syntax import DIRECTIVES, Directive
from drylane.ir.types import DYNAMIC, INDEX, Type

_MAP = Prop(AffineMap)
_SYMBOL_ITSELF = AffineMap(0, 1, [("s", 0)])


def _parse_applied(parser: Parser, draft: Draft, prop: str, operand: str) -> None:
    """`#map(%d0, %d1)[%s0]`, or the same with a set."""
    start = parser.start
    applied = draft.props[prop] = draft.spec.props[prop].parse(parser)
    dimensions = parser.enclosed("(", parser.use)
    symbols = parser.enclosed("[", parser.use) if parser.token == "[" else []
    if (len(dimensions), len(symbols)) != (applied.dimensions, applied.symbols):
        expected = f"{applied.dimensions} dimensions and {applied.symbols} symbols"
        raise parser.error(
            f"expected {expected}, found {len(dimensions)} and {len(symbols)}", start
        )
    draft.operands[operand] = dimensions + symbols


def _spell_applied(printer: Printer, op: Operation, prop: str, operand: str) -> str:
    values, split = op[operand], op[prop].dimensions
    symbols = f"[{printer.values(values[split:])}]" if values[split:] else ""
    return f"{printer.alias(op[prop])}({printer.values(values[:split])}){symbols}"


def _inputs_problem(op: Operation, prop: str, operand: str) -> str | None:
    expected, found = op[prop].inputs, len(op[operand])
    return None if expected == found else f"needs {expected} operands for '{prop}', but has {found}"


def _apply_problem(op: Operation) -> str | None:
    map = op.props["map"]
    if not map.results or (len(map.results) > 1 and op.name == "affine.apply"):
        return "needs a map with a single result"
    return None if map.inputs == len(op.operands) else _inputs_problem(op, "map", "mapOperands")


def _aliased_map(
    text: str, parser: LiteralParser
) -> tuple[Mapping[str, Any], list[Type], Type] | None:
    """`#map(%, %)[%]`, spelled as upstream prints it."""
    alias, _, operands = text.partition("(")
    map = parser.aliases.attributes.get(alias)
    if not isinstance(map, AffineMap) or len(map.results) != 1:
        return None
    dimensions, symbols = (", ".join("%" * count) for count in (map.dimensions, map.symbols))
    if operands != (f"{dimensions})[{symbols}]" if symbols else f"{dimensions})"):
        return None
    return MappingProxyType({"map": map}), [INDEX] * map.inputs, INDEX


def _parse_subscripts(parser: Parser, draft: Draft, prop: str, operand: str) -> None:
    """`[%i + 1, symbol(%n) * 2]`: a map, written with its operands in place."""
    draft.props[prop], draft.operands[operand] = subscripts(parser)


def _spell_subscripts(printer: Printer, op: Operation, prop: str, operand: str) -> str:
    return f"[{', '.join(structured.spell_exprs(printer, op[prop], op[operand]))}]"


def _access_problem(op: Operation) -> str | None:
    if len(op["map"].results) != op["memref"].type.rank:
        return "needs a subscript for each dimension of its memref"
    return _inputs_problem(op, "map", "indices")


def _vector_access_problem(op: Operation) -> str | None:
    vector = op.results[0] if op.results else op["value"]
    if vector.type.element is not op["memref"].type.element:
        return "needs a vector of the memref's elements"
    return _access_problem(op)


def _parse_bound(parser: Parser, draft: Draft, side: str, combiner: str) -> None:
    prop, operand = f"{side}BoundMap", f"{side}BoundOperands"
    start = parser.start
    if parser.token[:1] == "%":
        draft.props[prop], draft.operands[operand] = _SYMBOL_ITSELF, [parser.use()]
    elif parser.at_integer():
        draft.props[prop] = AffineMap(0, 0, [parser.element(INDEX)])
    else:
        combined = parser.accept(combiner)
        _parse_applied(parser, draft, prop, operand)
        if len(draft.props[prop].results) > 1 and not combined:
            raise parser.error(f"a bound with several results needs the prefix '{combiner}'", start)


def _spell_bound(printer: Printer, op: Operation, side: str, combiner: str) -> str:
    prop, operand = f"{side}BoundMap", f"{side}BoundOperands"
    map = op[prop]
    if map == _SYMBOL_ITSELF:
        return printer.values(op[operand])
    if len(map.results) == 1 and isinstance(map.results[0], int) and not map.inputs:
        return str(map.results[0])
    prefix = f"{combiner} " if len(map.results) > 1 else ""
    return prefix + _spell_applied(printer, op, prop, operand)


def _parse_for(parser: Parser, draft: Draft) -> None:
    counter = parser.use()
    parser.expect("=")
    _parse_bound(parser, draft, "lower", "max")
    parser.expect("to")
    _parse_bound(parser, draft, "upper", "min")
    draft.props["step"] = parser.element(INDEX) if parser.accept("step") else 1
    carried = structured.parse_iter_args(parser, draft, "inits")
    draft.regions["region"] = [parser.region(draft, [(counter, INDEX), *carried])]


def _spell_for(printer: Printer, op: Operation) -> str:
    low, high = _spell_bound(printer, op, "lower", "max"), _spell_bound(printer, op, "upper", "min")
    header = f"{printer.value(op.body.arguments[0])} = {low} to {high}"
    header += f" step {op['step']}" if op["step"] != 1 else ""
    header += structured.spell_iter_args(printer, op, op["inits"])
    return f"{header} {structured.spell_body(printer, op)}"


def _for_problem(op: Operation) -> str | None:
    if not (op["lowerBoundMap"].results and op["upperBoundMap"].results):
        return "has a bound whose map gives nothing"
    return (
        _inputs_problem(op, "lowerBoundMap", "lowerBoundOperands")
        or _inputs_problem(op, "upperBoundMap", "upperBoundOperands")
        or structured.loop_problem(op, INDEX, op["inits"])
    )


def _basis_problem(op: Operation) -> str | None:
    basis, count = op["static_basis"], len(op["multi_index"])
    if len(basis) not in (count, count - 1) or not count:
        return "needs a size in its basis for each index; only the first may go without"
    if any(size <= 0 and size != DYNAMIC for size in basis):
        return "has a size below 1 in its basis"
    return mixed_problem(op, "dynamic_basis", "static_basis")


DIRECTIVES["applied"] = Directive(_parse_applied, _spell_applied)
DIRECTIVES["subscripts"] = Directive(_parse_subscripts, _spell_subscripts)
DIRECTIVES["affine_for"] = Directive(
    _parse_for, _spell_for, hides="lowerBoundMap upperBoundMap step"
)

for _name in ("apply", "min", "max"):
    declare(
        f"affine.{_name}",
        "mapOperands*: index -> result: index",
        "@applied($map, $mapOperands) attr-dict",
        props={"map": _MAP},
        effect="none",
        verify=_apply_problem,
        shortcut=_aliased_map,
    )

_ACCESS = "$memref@subscripts($map, $indices) attr-dict : type($memref)"
for _name, _signature, _syntax, _derive in (
    ("load", "{} -> result", _ACCESS, {"result": element_of("memref")}),
    ("store", "value, {}", f"$value, {_ACCESS}", {"value": element_of("memref")}),
    ("vector_load", "{} -> result: vector", f"{_ACCESS}, type($result)", {}),
    ("vector_store", "value: vector, {}", f"$value, {_ACCESS}, type($value)", {}),
):
    declare(
        f"affine.{_name}",
        _signature.format("memref: memref, indices*: index"),
        _syntax,
        props={"map": _MAP},
        derive=_derive,
        effect="read" if "load" in _name else "any",
        verify=_vector_access_problem if "vector" in _name else _access_problem,
    )
declare(
    "affine.prefetch",
    "memref: memref, indices*: index",
    f"$memref@subscripts($map, $indices), {PREFETCH_SYNTAX}",
    props={"map": _MAP, **PREFETCH_PROPS},
    verify=_access_problem,
)

declare(
    "affine.for",
    "lowerBoundOperands*: index, upperBoundOperands*: index, inits* -> results*",
    "@affine_for() attr-dict",
    props={
        "lowerBoundMap": _MAP,
        "upperBoundMap": _MAP,
        "step": Int(INDEX, among=range(1, 1 << 63)),
    },
    regions="region",
    traits="single_block",
    ends_with="~affine.yield",
    verify=_for_problem,
)
declare(
    "affine.if",
    "inputs*: index -> results*",
    "@applied($condition, $inputs) @arrow_types() $thenRegion {else $elseRegion}? attr-dict",
    props={"condition": Prop(IntegerSet)},
    regions="thenRegion elseRegion",
    traits="single_block",
    ends_with="~affine.yield",
    verify=lambda op: (
        _inputs_problem(op, "condition", "inputs") or structured.alternatives_problem(op)
    ),
)
declare_terminator("affine.yield", parents="affine.for affine.if affine.parallel")
declare(
    "affine.delinearize_index",
    "linear_index: index, dynamic_basis*: index -> multi_index*: index",
    "$linear_index into @mixed_in_parentheses($dynamic_basis, $static_basis) attr-dict"
    " : type($multi_index)",
    props={"static_basis": Ints()},
    effect="none",
    verify=_basis_problem,
)
declare(
    "affine.linearize_index",
    "multi_index*: index, dynamic_basis*: index -> linear_index: index",
    "{disjoint$disjoint}? [$multi_index] by @mixed_in_parentheses($dynamic_basis, $static_basis)"
    " attr-dict : type($linear_index)",
    props={"static_basis": Ints(), "disjoint": Unit()},
    effect="none",
    verify=_basis_problem,
)
