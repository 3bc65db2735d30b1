"""How LLVM IR spells types, names and constants."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TypeAlias

from drylane.dialects.llvm.values import FILLERS, constant_problem, members, scalars
from drylane.dialects.llvm_types import VOID, ArrayType, LLVMFunctionType, PointerType, StructType
from drylane.ir.attributes import (
    ArrayAttr,
    Attribute,
    DenseAttr,
    DialectAttr,
    FloatAttr,
    IntegerAttr,
    StringAttr,
    quoted,
    spell_symbol,
    wrap,
)
from drylane.ir.types import BF16, F16, F32, F64, FLOATS, I1, Type
from drylane.support import limits
from drylane.support.diagnostics import DrylaneError

Tree: TypeAlias = "str | list[Tree]"
"""A constant: its spelling, or the constants that it is made of."""

_FLOAT_NAMES: dict[Type, str] = {
    F16: "half",
    BF16: "bfloat",
    F32: "float",
    F64: "double",
    FLOATS["f128"]: "fp128",
}


class _TypeNames(dict[Type, str]):
    def __missing__(self, type: Type) -> str:
        text = self[type] = self._spell(type)
        return text

    def _spell(self, type: Type) -> str:
        if type.is_integer and type.text[0] == "i":
            return type.text
        if type.is_vector and type.rank == 1:
            return f"<{type.count} x {self[type.element]}>"
        if isinstance(type, PointerType):
            return f"ptr addrspace({type.space})" if type.space else "ptr"
        if isinstance(type, ArrayType):
            return f"[{type.length} x {self[type.item]}]"
        if isinstance(type, StructType):
            return _enclose(type, [self[field] for field in type.fields])
        if isinstance(type, LLVMFunctionType):
            inputs = [self[input] for input in type.inputs] + ["..."] * type.is_variadic
            return f"{self[type.result]} ({', '.join(inputs)})"
        raise DrylaneError(f"LLVM IR for an AMD GPU has no type {type}")


TYPES = _TypeNames({**_FLOAT_NAMES, VOID: "void"})


def global_name(name: str) -> str:
    if not name or "\0" in name:
        raise DrylaneError("a symbol's name cannot be empty or hold a zero byte")
    return spell_symbol(name)


def number(bits: int, type: Type) -> str:
    """An integer, or the float with these bits."""
    if type.is_integer:
        return ("true" if bits & 1 else "false") if type is I1 else str(wrap(bits, type))
    if type.width == 16:
        return f"0x{'H' if type is F16 else 'R'}{bits:04X}"
    if type.width == 128:
        return f"0xL{bits & (1 << 64) - 1:016X}{bits >> 64:016X}"
    value = FLOATS[type.text].format.decode(bits)
    if math.isfinite(value) and float(short := f"{value:e}") == value:
        return short
    if type is F32:  # spelled as the double of the same value, or of the same NaN
        wide_nan = bits >> 31 << 63 | 0x7FF << 52 | (bits & 0x7FFFFF) << 29
        bits = wide_nan if math.isnan(value) else F64.format.encode(value)
    return f"0x{bits:016X}"


def filler(name: str, type: Type) -> str:
    """What `llvm.undef`, `llvm.poison` or `llvm.zero` is for this type."""
    if name == "llvm.zero" and type.width and not type.is_vector:
        return "null" if isinstance(type, PointerType) else number(0, type)
    return FILLERS[name]


def constant(value: Attribute, type: Type, splats: bool = False) -> Tree:
    """With `splats`, a vector of equal elements is spelled as one."""
    if isinstance(value, IntegerAttr):
        return number(value.value, type)
    if isinstance(value, FloatAttr):
        return number(value.bits, type)
    if isinstance(value, DenseAttr):
        if not any(value.values):
            return FILLERS["llvm.zero"]
        if splats and value.is_splat and type.is_vector:
            return f"splat ({TYPES[type.element]} {number(value.values[0], type.element)})"
        if value.is_splat:
            check_size(value.type.count)
        scalar = scalars(type)[1]
        spelled = {bits: number(bits, scalar) for bits in set(value.values)}
        return _nest([spelled[bits] for bits in value.elements], type)
    if isinstance(value, StringAttr):
        return "c" + quoted(value.value)
    if isinstance(value, ArrayAttr):
        return [constant(item, _part(type, i)) for i, item in enumerate(value.items)]
    if isinstance(value, DialectAttr) and value.name in FILLERS:
        return filler(value.name, type)
    raise DrylaneError(constant_problem(value, type) or "")


def flatten(tree: Tree, type: Type) -> str:
    if isinstance(tree, str):
        return tree
    types = [_part(type, i) for i in range(len(tree))]
    pairs = zip(tree, types, strict=True)
    return _enclose(type, [f"{TYPES[part]} {flatten(item, part)}" for item, part in pairs])


def check_size(count: int) -> None:
    if count > limits.CONSTANT_ELEMENTS:
        raise DrylaneError(
            f"the constant has {count} elements; the limit is {limits.CONSTANT_ELEMENTS}"
        )


def _part(type: Type, index: int) -> Type:
    inner = members(type)
    return inner[index % len(inner)] if inner else type.element


def _nest(items: Sequence[str], type: Type) -> Tree:
    if not isinstance(type, ArrayType):
        return list(items) if type.is_vector else items[0]
    step = len(items) // type.length
    return [_nest(items[i : i + step], type.item) for i in range(0, len(items), step)]


def _enclose(type: Type, items: list[str]) -> str:
    text = ", ".join(items)
    if isinstance(type, StructType):
        text = f"{{ {text} }}" if items else "{}"
        return f"<{text}>" if type.is_packed else text
    return f"<{text}>" if type.is_vector else f"[{text}]"
