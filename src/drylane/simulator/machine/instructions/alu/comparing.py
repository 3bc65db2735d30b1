"""Comparisons, which set SCC or a mask."""

from __future__ import annotations

from collections.abc import Callable

from drylane.simulator.machine.instructions.alu.formats import format_of, raw
from drylane.simulator.machine.instructions.alu.translating import instruction
from drylane.simulator.machine.jit.values import U32, Bool, Float, Int, Number, select
from drylane.simulator.machine.modes import KEEPS_INPUT_SUBNORMALS

_TESTS: dict[str, Callable[[Number, Number], Bool]] = {
    "f": lambda a, b: Bool(False),
    "lt": lambda a, b: a < b,
    "eq": lambda a, b: a == b,
    "le": lambda a, b: a <= b,
    "gt": lambda a, b: a > b,
    "lg": lambda a, b: (a < b) | (a > b),
    "ge": lambda a, b: a >= b,
    "u": lambda a, b: (a != a) | (b != b),
}
_OPPOSITES = {
    "t": "f", "tru": "f", "nlt": "lt", "ne": "eq", "neq": "eq", "nle": "le", "ngt": "gt",
    "nlg": "lg", "nge": "ge", "o": "u",
}  # fmt: skip
_OF_INTEGERS = ("f", "lt", "eq", "le", "gt", "lg", "ne", "ge", "t")


def compare(a: Number, b: Number, *, test: str) -> Bool:
    return ~_TESTS[_OPPOSITES[test]](a, b) if test in _OPPOSITES else _TESTS[test](a, b)


for _test in (*_TESTS, *_OPPOSITES):
    _types = "f16,f32,f64" + ",i16,u16,i32,u32,i64,u64" * (_test in _OF_INTEGERS)
    _names = f"{{s_cmp,v_cmp,v_cmpx}}_{_test}_{{{_types}}} s_cmpk_{_test}_{{i32,u32}}"
    instruction(_names, test=_test)(compare)


@instruction("s_bitcmp0_{b32,b64}", wanted=0)
@instruction("s_bitcmp1_{b32,b64}", wanted=1)
def has_bit(value: Int, place: U32, *, wanted: int) -> Bool:
    return value >> place & 1 == wanted


@instruction("v_cmp{,x}_class_f16", types="f16 f16 u16", widens=False, keeps=KEEPS_INPUT_SUBNORMALS)
@instruction("v_cmp{,x}_class_f32", types="f32 f32 u32", keeps=KEEPS_INPUT_SUBNORMALS)
@instruction("v_cmp{,x}_class_f64", types="f64 f64 u32", keeps=KEEPS_INPUT_SUBNORMALS)
def is_of_class(x: Float, classes: Int) -> Bool:
    """The classes are the signalling and quiet NaNs, and then those from -inf up to +inf."""
    sign, least_normal = format_of(x).sign, 1 << x.fraction_bits
    size, infinity = raw(x) & sign - 1, sign - least_normal
    rank = sum(((size >= bound).to(U32) for bound in (1, least_normal, infinity)), U32(0))
    of_number = select(raw(x) >= sign, 5 - rank, 6 + rank)
    of_nan = size.bit(x.fraction_bits - 1).to(U32)
    return classes.to(U32).bit(select(size > infinity, of_nan, of_number))
