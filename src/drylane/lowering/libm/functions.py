"""Where the code for each function of the C library comes from. The names are those of ocml.

In order of preference: an LLVM op that the back end gets right, a function of our own in f32, and
AMD's device library. A named pass calls that library wherever upstream's does.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from drylane.ir.core import Operation, Value
from drylane.ir.types import BF16, F16, F32, F64, I32, Type
from drylane.lowering.builder import Builder
from drylane.lowering.calls import call_helper, call_library
from drylane.lowering.expressions import Expr
from drylane.lowering.floats import check_row_unrolling, fast_math
from drylane.lowering.floats.conversions import NEAREST, convert, is_small
from drylane.lowering.floats.rounding import round_to_odd
from drylane.lowering.folding import constant_of
from drylane.lowering.representation import Lowered

_IN_EVERY_TYPE = {
    **{
        name: f"llvm.intr.{name}"
        for name in ("fabs", "copysign", "floor", "ceil", "trunc", "round", "fma", "sqrt")
    },
    "rint": "llvm.intr.roundeven",
    "fmax": "llvm.intr.maxnum",
    "fmin": "llvm.intr.minnum",
    "fmod": "llvm.frem",
}
_ONE_INSTRUCTION = ("exp2", "log2")
_APPROXIMATE = ("exp", "log", "log10", "sin", "cos")
"""With `afn`, LLVM makes these an instruction and a multiplication."""
_BUILT_IN = {
    "exponentials": ("exp", "expm1", "log", "log10", "log1p", "rsqrt", "tanh", "erf"),
    "powers": ("pow", "pown"),
    "trigonometry": ("sin", "cos", "tan", "atan", "atan2"),
}
_MODULE_OF = {name: module for module, names in _BUILT_IN.items() for name in names}
_LIBRARY_ONLY = ("acos", "acosh", "asin", "asinh", "atanh", "cbrt", "cosh", "sinh", "erfc")

_ARITY = {
    "fma": 3,
    **dict.fromkeys(("copysign", "fmax", "fmin", "fmod", "atan2", "pow", "pown"), 2),
}
_ALL = (*_IN_EVERY_TYPE, *_ONE_INSTRUCTION, *_MODULE_OF, *_LIBRARY_ONLY)
_OP_OF = {
    "fabs": "math.absf",
    "rint": "math.roundeven",
    "pow": "math.powf",
    "pown": "math.fpowi",
    "fmod": "arith.remf",
}
FUNCTION_OF_OP = {
    _OP_OF.get(name, f"math.{name}"): name for name in _ALL if name not in ("fmax", "fmin")
}
_FUNCTION_OF_LLVM_OP = {
    **{f"llvm.intr.{name}": name for name in (*_ALL, "exp10")},
    "llvm.intr.powi": "pown",
    "llvm.frem": "fmod",
}


def call_function(op: Operation, b: Builder, name: str = "") -> Lowered:
    name, element = name or FUNCTION_OF_OP[op.name], op.results[0].type.element
    flags = fast_math(op)
    return b.elementwise(op, lambda *rows: evaluate(b, name, element, rows, flags))


def expand(
    b: Builder, name: str, arguments: Sequence[Value], flags: tuple[str, ...] = ()
) -> Value | None:
    """What the math dialect gives for a call of `__ocml_NAME` or an op such as `llvm.intr.tan`.

    `flags` are the op's `fastmathFlags`. None means that the call or the op is best left as it is.
    """
    if not arguments or not (element := arguments[0].type.element).is_float or is_small(element):
        return None
    function = _FUNCTION_OF_LLVM_OP.get(name)
    if name.startswith("__ocml_"):
        function, _, suffix = name.removeprefix("__ocml_").rpartition("_")
        types = [element] * _ARITY.get(function, 1) if function != "pown" else [element, I32]
        is_well_typed = suffix == element.text and [value.type for value in arguments] == types
        if not is_well_typed or function not in _ALL or function in _LIBRARY_ONLY:
            return None
    if function is None:
        return None
    if arguments[0].type.is_vector and not arguments[-1].type.is_vector:  # powi has one exponent
        arguments = [arguments[0], b.splat(arguments[1], arguments[0].type.count)]
    return evaluate(b, function, element, arguments, {"fastmathFlags": flags} if flags else {})


def upstream_calls_library(name: str, element: Type) -> bool:
    if name in ("exp", "log"):
        return element in (F16, F64)
    return name not in _IN_EVERY_TYPE or name in ("floor", "ceil", "fmod")


def evaluate(
    b: Builder, name: str, element: Type, rows: Sequence[Value], flags: Mapping[str, Any]
) -> Value:
    """The function of scalars or rows. All are of `element`, but for the exponent of `pown`."""
    if name == "pown" and rows[1].type.element is not I32:
        return _with_any_exponent(b, element, *rows)
    if _goes_through_f32(b, name, element, flags):
        floats = rows[:1] if name == "pown" else rows
        wide = [*[convert(b, row, element, F32) for row in floats], *rows[len(floats) :]]
        result = evaluate(b, name, F32, wide, flags)
        if name == "fma" and not flags:
            result = _ready_to_round(*[Expr(b, row) for row in (result, *wide)])
        return convert(b, result, F32, element, NEAREST)

    if b.is_partial and upstream_calls_library(name, element):
        return _call_library(b, name, rows)
    is_approximate = name in _APPROXIMATE and (
        b.is_partial or "afn" in flags.get("fastmathFlags", ())
    )
    if name == "fmod":
        # The sign is right already. But without this LLVM narrows the remainder of two extended
        # bf16s back to bf16, for which its back end has no code.
        remainder = b.emit(_IN_EVERY_TYPE[name], rows, rows[0].type, **flags)
        return b.emit("llvm.intr.copysign", (remainder, rows[0]), rows[0].type)
    if name in _IN_EVERY_TYPE:
        return b.emit(_IN_EVERY_TYPE[name], rows, rows[0].type, **flags)
    if element is not F64 and (name in _ONE_INSTRUCTION or is_approximate):
        return b.emit(f"llvm.intr.{name}", rows, rows[0].type, **flags)
    if name in ("pow", "pown") and constant_of(rows[1]) == _two(b, rows[1]):
        return b.emit("llvm.fmul", (rows[0], rows[0]), rows[0].type, **flags)
    if element is F32 and name in _MODULE_OF:
        return _call_built_in(b, name, rows)
    if name == "rsqrt":
        x = Expr(b, rows[0])
        return (x.lift(1.0) / x.op("intr.sqrt")).value
    return _call_library(b, name, rows)


def _with_any_exponent(b: Builder, element: Type, base: Value, exponent: Value) -> Value:
    """`pown` of rows, where the exponent is not of 32 bits."""
    n = Expr(b, exponent)
    if n.element.width > 32:
        if element is F64:
            from drylane.lowering.libm import powers

            x = Expr(b, base)
            size = evaluate(b, "pow", F64, (abs(x).value, n.to_float(F64).value), {})
            return powers.signed(Expr(b, size), x, (n & 1).differs(0)).value
        # In f32 and below, only the sign and the parity of a larger exponent matter.
        n = n.clamp(-(1 << 31), (1 << 31) - 2) | n & 1
    return evaluate(b, "pown", element, (base, n.resized(I32, signed=True).value), {})


def _goes_through_f32(b: Builder, name: str, element: Type, flags: Mapping[str, Any]) -> bool:
    if element is F16:
        if name == "fma":
            return not b.is_partial and not b.has("16-bit-insts")
        return not b.is_partial and name not in _IN_EVERY_TYPE and name not in _ONE_INSTRUCTION
    if element is BF16:
        return name not in ("fabs", "copysign") and not (name == "fma" and flags)
    return is_small(element)


def _ready_to_round(fused: Expr, x: Expr, y: Expr, addend: Expr) -> Value:
    """An f32 fma of narrower floats, marked where it is inexact lest it be rounded twice."""
    product = x * y  # exact; what follows is Knuth's error of a sum
    part = fused - product
    return round_to_odd(fused, (product - (fused - part)) + (addend - part)).value


def _two(b: Builder, like: Value) -> int | None:
    return constant_of(b.const(like.type, 2))


def _call_built_in(b: Builder, name: str, rows: Sequence[Value]) -> Value:
    module = __import__(f"{__package__}.{_MODULE_OF[name]}", fromlist=[name])
    function: Callable[..., Expr] = getattr(module, name)

    def body(*arguments: Value) -> Value:
        return function(*[Expr(b, argument) for argument in arguments]).value

    return _per_element(b, lambda *xs: call_helper(b, f"__drylane_{name}", xs, F32, body), rows)


def _call_library(b: Builder, name: str, rows: Sequence[Value]) -> Value:
    element = rows[0].type.element
    return _per_element(
        b, lambda *xs: call_library(b, f"__ocml_{name}_{element}", xs, element), rows
    )


def _per_element(b: Builder, call: Callable[..., Value], rows: Sequence[Value]) -> Value:
    check_row_unrolling(b, rows[0], per_element=len(rows) + 2)
    if not rows[0].type.is_vector:
        return call(*rows)
    result = b.poison(rows[0].type)
    for i in range(result.type.count):  # one element after another, in upstream's order
        result = b.insert(result, call(*[b.extract(row, i) for row in rows]), i)
    return result
