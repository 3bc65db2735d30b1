"""The math dialect."""

from drylane.dialects.arith import (
    FAST_MATH_SYNTAX,
    FLOATS,
    INTEGERS,
    declare_elementwise,
    same_shape,
)
from drylane.dialects.shared import FAST_MATH, booleans_like
from drylane.ir.core import Operation
from drylane.ir.spec import declare

_FLOAT_OPS = {
    "operand": "absf acos acosh asin asinh atan atanh cbrt ceil cos cosh erf erfc exp exp2 expm1 "
    "floor log log10 log1p log2 round roundeven rsqrt sin sinh sqrt tan tanh trunc",
    "lhs rhs": "atan2 copysign powf",
    "a b c": "fma",
}
_INTEGER_OPS = {"operand": "absi ctlz ctpop cttz", "lhs rhs": "ipowi"}
_PROPS = {"fastmath": FAST_MATH}


def _fpowi_problem(op: Operation) -> str | None:
    if same_shape(op["lhs"].type, op["rhs"].type):
        return None
    return "needs operands and a result of one shape"


for _operands, _names in _FLOAT_OPS.items():
    for _name in _names.split():
        declare_elementwise(f"math.{_name}", _operands, FLOATS, FAST_MATH_SYNTAX, **_PROPS)
for _operands, _names in _INTEGER_OPS.items():
    for _name in _names.split():
        declare_elementwise(f"math.{_name}", _operands, INTEGERS)
for _name in ("isfinite", "isinf", "isnan", "isnormal"):
    declare(
        f"math.{_name}",
        f"operand: {FLOATS} -> result: like(i1)",
        "$operand attr-dict : type($operand)",
        props=_PROPS,
        derive={"result": booleans_like("operand")},
        effect="none",
    )
declare(
    "math.clampf",
    f"value: {FLOATS}, min: {FLOATS}, max: {FLOATS} -> result: {FLOATS}",
    f"$value to [$min, $max] {FAST_MATH_SYNTAX} attr-dict : type($result)",
    props=_PROPS,
    same="value min max result",
    effect="none",
)
declare(
    "math.sincos",
    f"operand: {FLOATS} -> sin: {FLOATS}, cos: {FLOATS}",
    f"$operand {FAST_MATH_SYNTAX} attr-dict : type($operand)",
    props=_PROPS,
    same="operand sin cos",
    effect="none",
)
declare(
    "math.fpowi",
    f"lhs: {FLOATS}, rhs: {INTEGERS} -> result: {FLOATS}",
    f"$lhs, $rhs {FAST_MATH_SYNTAX} attr-dict : type($lhs), type($rhs)",
    props=_PROPS,
    same="lhs result",
    verify=_fpowi_problem,
    effect="none",
)
