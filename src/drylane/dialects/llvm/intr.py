"""The `llvm.intr.*` ops."""

from collections.abc import Sequence
from functools import partial
from itertools import accumulate, pairwise

from drylane.dialects.functions import ATTRIBUTE_LISTS
from drylane.dialects.intrinsics import declare_intrinsics
from drylane.dialects.llvm.control import BUNDLES
from drylane.dialects.llvm.props import ACCESS, ALIGNMENTS, FAST_MATH, Named
from drylane.dialects.llvm_types import struct
from drylane.dialects.shared import booleans_like, element_of
from drylane.ir.attributes import DialectAttr, quoted
from drylane.ir.core import Operation, Value
from drylane.ir.parsing.parser import Draft, Parser
from drylane.ir.printer import Printer
from drylane.ir.props import REQUIRED, Bool, Enum, Int, Prop, Unit
from drylane.ir.spec import declare
from drylane.ir.syntax import DIRECTIVES, Directive
from drylane.ir.types import I1, I32, I64, Type, integer

_effectful = partial(declare_intrinsics, "llvm.intr.")
_pure = partial(_effectful, effect="none")
_TYPES = "attr-dict : functional-type(operands, results)"

# The names, the operands, their class of type, and the properties. The result has that type too.
for _names, _operands, _class, _props in (
    (
        "acos asin atan cos cosh exp exp2 exp10 fabs ceil floor trunc log log2 log10 nearbyint "
        "rint round roundeven sin sinh sqrt tan tanh",
        "in",
        "llvm_float",
        FAST_MATH,
    ),
    ("atan2 copysign maxnum maximum minnum minimum pow", "a b", "llvm_float", FAST_MATH),
    ("fma fmuladd", "a b c", "llvm_float", FAST_MATH),
    ("bitreverse bswap ctpop", "in", "llvm_int", {}),
    (
        "smax smin umax umin sadd.sat uadd.sat ssub.sat usub.sat sshl.sat ushl.sat",
        "a b",
        "llvm_int",
        {},
    ),
    ("fshl fshr", "a b c", "llvm_int", {}),
):
    _pure(
        _names,
        f"{_operands.replace(' ', ', ')} -> res: {_class}",
        f"(${_operands.replace(' ', ', $')}) {_TYPES}",
        props=_props,
        same=f"{_operands} res",
    )

_pure("abs", "in: llvm_int -> res", props={"is_int_min_poison": Bool()}, same="in res")
_pure("ctlz cttz", "in: llvm_int -> res", props={"is_zero_poison": Bool()}, same="in res")
_pure("scmp ucmp", "a: llvm_int, b -> res: llvm_int", f"($a, $b) {_TYPES}", same="a b")
_pure(
    "sadd.with.overflow uadd.with.overflow ssub.with.overflow usub.with.overflow "
    "smul.with.overflow umul.with.overflow",
    "a: llvm_int, b -> res",
    same="a b",
    derive={"res": lambda known: struct((known["a"], known["a"].with_element(I1)))},
)
_pure(
    "ldexp powi",
    "val: llvm_float, power: llvm_int -> res",
    f"($val, $power) {_TYPES}",
    props=FAST_MATH,
    same="val res",
)
_pure("frexp sincos", "val: llvm_float -> res: llvm", f"($val) {_TYPES}", props=FAST_MATH)
_pure("lrint llrint lround llround", "val: llvm_float -> res: llvm_int", f"($val) {_TYPES}")
_pure(
    "is.fpclass",
    "in: llvm_float -> res",
    props={"bit": Int(I32, among=range(1024))},
    derive={"res": booleans_like("in")},
)
_pure("is.constant", "val: llvm -> res: i1")
_pure(
    "expect",
    "val: int, expected -> res",
    "$val, $expected attr-dict : type($val)",
    same="val expected res",
)
_pure(
    "ptrmask",
    "ptr: llvm_pointer, mask -> res",
    f"$ptr, $mask {_TYPES}",
    same="ptr res",
    derive={"mask": lambda known: known["ptr"].with_element(integer(known["ptr"].width))},
)
_pure("stepvector", "-> res: vector(int, *)", "attr-dict : type($res)")
_pure(
    "get.active.lane.mask",
    "base: int, n: int -> res: vector(i1, *)",
    "$base, $n attr-dict : type($base), type($n) to type($res)",
)
_pure(
    "experimental.constrained.fptrunc",
    "arg_0: llvm_float -> res: llvm_float",
    "$arg_0 $roundingmode $fpExceptionBehavior attr-dict : type($arg_0) to type($res)",
    props={
        "roundingmode": Enum(
            {"towardzero": 0, "tonearest": 1, "upward": 2, "downward": 3}
            | {"tonearestaway": 4, "dynamic": 7},
            I64,
        ),
        "fpExceptionBehavior": Enum("ignore maytrap strict", I64),
    },
)


def _part_problem(part: Type, whole: Type, position: int) -> str | None:
    if part.element is not whole.element:
        return f"requires one element type, but got {part} and {whole}"
    if position % part.count or not 0 <= position <= whole.count - part.count:
        return f"needs a position that is a multiple of {part.count}, with {part} inside {whole}"
    return None


_pure(
    "vector.extract",
    "srcvec: llvm_vector -> res: llvm_vector",
    "$srcvec[$pos] attr-dict : type($res) from type($srcvec)",
    props={"pos": Int(I64)},
    verify=lambda op: _part_problem(op.result.type, op["srcvec"].type, op["pos"]),
)
_pure(
    "vector.insert",
    "dstvec: llvm_vector, srcvec: llvm_vector -> res",
    "$srcvec, $dstvec[$pos] attr-dict : type($srcvec) into type($res)",
    props={"pos": Int(I64)},
    same="dstvec res",
    verify=lambda op: _part_problem(op["srcvec"].type, op.result.type, op["pos"]),
)

# Reductions
_INTEGER_KINDS = "add and mul or smax smin umax umin xor"


def _reductions(stem: str, kinds: str) -> str:
    return " ".join([f"{stem}.reduce.{kind}" for kind in kinds.split()])


_pure(
    _reductions("vector", _INTEGER_KINDS),
    "in: vector(int, *) -> res",
    derive={"res": element_of("in")},
)
_pure(
    _reductions("vector", "fmax fmin fmaximum fminimum"),
    "in: vector(llvm_float, *) -> res",
    f"($in) {_TYPES}",
    props=FAST_MATH,
    derive={"res": element_of("in")},
)
_pure(
    _reductions("vector", "fadd fmul"),
    "start_value, input: vector(llvm_float, *) -> res",
    props=FAST_MATH,
    same="start_value res",
    derive={"res": element_of("input")},
)
_pure(
    _reductions("vp", f"{_INTEGER_KINDS} fadd fmul fmax fmin"),
    "start_value, val: llvm_vector, mask: vector(i1, *), evl: i32 -> res",
    same="start_value res",
    derive={"res": element_of("val")},
)

# Memory
_MASK = "mask: vector(i1, *)"
_ALIGNMENT = {"alignment": Int(I32, among=ALIGNMENTS)}
_effectful(
    "masked.load",
    f"data: pointer, {_MASK}, pass_thru? -> res: llvm_vector",
    f"$data, $mask{{, $pass_thru}}? {_TYPES}",
    props={**_ALIGNMENT, "nontemporal": Unit()},
    order="data mask pass_thru",
    same="pass_thru res",
    effect="read",
)
_effectful(
    "masked.gather",
    f"ptrs: vector(pointer, *), {_MASK}, pass_thru? -> res: llvm_vector",
    f"$ptrs, $mask{{, $pass_thru}}? {_TYPES}",
    props=_ALIGNMENT,
    order="ptrs mask pass_thru",
    same="pass_thru res",
    effect="read",
)
for _name, _address, _class in (("store", "data", "pointer"), ("scatter", "ptrs", "llvm_pointer")):
    _effectful(
        f"masked.{_name}",
        f"value: llvm_vector, {_address}: {_class}, {_MASK}",
        f"$value, ${_address}, $mask attr-dict : type($value), type($mask) into type(${_address})",
        props=_ALIGNMENT,
        order=f"value {_address} mask",
    )
_effectful(
    "masked.expandload",
    f"ptr: pointer, {_MASK}, passthru: llvm_vector -> res",
    props=ATTRIBUTE_LISTS,
    same="passthru res",
    effect="read",
)
_effectful(
    "masked.compressstore", f"value: llvm_vector, ptr: pointer, {_MASK}", props=ATTRIBUTE_LISTS
)

_TRANSFER = {"isVolatile": Bool(), **ACCESS, **ATTRIBUTE_LISTS}
_effectful("memcpy memmove", "dst: pointer, src: pointer, len: int", props=_TRANSFER)
_effectful("memset", "dst: pointer, val: i8, len: int", props=_TRANSFER)
_effectful("memcpy.inline", "dst: pointer, src: pointer", props={"len": Int(I64), **_TRANSFER})
_effectful("memset.inline", "dst: pointer, val: i8", props={"len": Int(I64), **_TRANSFER})
_effectful(
    "prefetch",
    "addr: pointer",
    props={
        "rw": Int(I32, among=range(2)),
        "hint": Int(I32, among=range(4)),
        "cache": Int(I32, among=range(2)),
    },
)
_effectful(
    "lifetime.start lifetime.end stackrestore", "ptr: pointer", "$ptr attr-dict : type($ptr)"
)
_effectful("stacksave", "-> res: pointer", "attr-dict : type($res)")

# Hints and traps
_effectful("trap debugtrap", "", "attr-dict")
declare(
    "llvm.intr.experimental.noalias.scope.decl",
    "",
    "$scope attr-dict",
    props={"scope": Named("alias_scope", REQUIRED)},
)

# Debug information about variables, which is read and not translated
for _name, _operand, _class in (("declare", "addr", "pointer"), ("value", "value", "llvm")):
    declare(
        f"llvm.intr.dbg.{_name}",
        f"{_operand}: {_class}",
        f"$varInfo {{$locationExpr}}? = ${_operand} : type(${_operand}) attr-dict",
        props={
            "varInfo": Prop(DialectAttr),
            "locationExpr": Prop(DialectAttr, DialectAttr("llvm.di_expression", "")),
        },
    )
declare("llvm.intr.dbg.label", "", "$label attr-dict", props={"label": Prop(DialectAttr)})


def bundles(op: Operation) -> list[tuple[str, Sequence[Value]]]:
    """The tag and the operands of each bundle of an `llvm.intr.assume`."""
    bounds = pairwise(accumulate(op["op_bundle_sizes"], initial=1))
    tags = op["op_bundle_tags"] or ()
    return [(tag, op.operands[start:end]) for tag, (start, end) in zip(tags, bounds, strict=True)]


def _parse_bundles(parser: Parser, draft: Draft) -> None:
    def bundle() -> tuple[str, int]:
        tag = parser.string()
        parser.expect("(")
        uses, types = parser.typed_uses()
        parser.expect(")")
        draft.operands.setdefault("op_bundle_operands", []).extend(uses)
        draft.types["op_bundle_operands"] = [*draft.types.get("op_bundle_operands", ()), *types]
        return tag, len(uses)

    if parser.token == "[" and (found := parser.enclosed("[", bundle)):
        draft.props["op_bundle_tags"], draft.props["op_bundle_sizes"] = zip(*found, strict=True)


def _spell_bundles(printer: Printer, op: Operation) -> str:
    spelled = [f"{quoted(tag)}({printer.typed_values(values)})" for tag, values in bundles(op)]
    return f"[{', '.join(spelled)}]" if spelled else ""


def _bundles_problem(op: Operation) -> str | None:
    sizes = op["op_bundle_sizes"]
    if len(op["op_bundle_tags"] or ()) != len(sizes):
        return f"needs a tag for each of its {len(sizes)} bundles"
    if sum(sizes) != len(op.operands) - 1 or min(sizes, default=0) < 0:
        return "has operands that 'op_bundle_sizes' does not divide rightly"
    return None


DIRECTIVES["llvm_bundles"] = Directive(
    _parse_bundles, _spell_bundles, hides="op_bundle_sizes op_bundle_tags"
)

declare(
    "llvm.intr.assume",
    "cond: i1, op_bundle_operands*: llvm",
    "$cond @llvm_bundles() : type($cond) attr-dict",
    props=BUNDLES,
    verify=_bundles_problem,
)
