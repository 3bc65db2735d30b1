"""The kinds of property, and the classes of type, that the llvm and rocdl dialects share."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection
from typing import Any

from drylane.dialects.llvm_types import PointerType, is_llvm_value_type
from drylane.ir.attributes import Attribute, DialectAttr, IntegerAttr, quoted
from drylane.ir.constraints import CLASSES, Constraint
from drylane.ir.literals.parser import LiteralParser
from drylane.ir.props import ArrayOf, Enum, Flags, Int, Prop
from drylane.ir.types import I32, I64, Type, integer


class Named(Prop):
    """An `#llvm.NAME<...>`, held as it is. An op's syntax leaves out the name."""

    def __init__(self, name: str, default: Any = None) -> None:
        self._name = f"llvm.{name}"
        self.default = default

    @property
    def description(self) -> str:
        return f"an attribute #{self._name}"

    def read(self, attribute: Attribute) -> Any:
        matches = isinstance(attribute, DialectAttr) and attribute.name == self._name
        return attribute if matches else None

    def parse(self, parser: LiteralParser) -> Any:
        if parser.token != "<":
            return super().parse(parser)
        start = parser.start
        value = self.read(DialectAttr(self._name, parser.aliases.expand(parser.bracketed_text())))
        if value is None:
            raise parser.error(f"expected {self.description}", start)
        return value

    def spell(self, value: Any) -> str:
        return self.write(value).text.removeprefix(f"#{self._name}")


class Range(Named):
    """`(type, low, high)`: the values from `low` up to, and without, `high`."""

    description = "a range such as <i32, 0, 64>"

    def read(self, attribute: Attribute) -> Any:
        named = super().read(attribute)
        number = r"\s*,\s*(-?\d{1,40}|-?0x[\da-fA-F]{1,32})"
        found = named and re.fullmatch(rf"\s*i([1-9]\d{{0,2}}){number}{number}\s*", named.body)
        if not found:
            return None
        type = integer(int(found[1]))
        bounds = (int(text, 16 if "x" in text else 10) for text in found.group(2, 3))
        return (type, *(IntegerAttr(bound, type).value for bound in bounds))

    def write(self, value: Any) -> Attribute:
        return DialectAttr("llvm.constant_range", ", ".join(map(str, value)))


class _MemoryEffects(Named):
    """The kinds of memory that MLIR 22 added were part of `other` or `inaccessibleMem` before."""

    def read(self, attribute: Attribute) -> Any:
        effects = super().read(attribute)
        given = effects.parameters if effects else {}
        if given.keys() != {"other", "argMem", "inaccessibleMem"}:
            return effects
        hidden = given["inaccessibleMem"]
        added = f"errnoMem = {given['other']}, targetMem0 = {hidden}, targetMem1 = {hidden}"
        return DialectAttr(effects.name, f"{effects.body}, {added}")


class Predicate(Enum):
    """A comparison's predicate, which its syntax quotes."""

    def __init__(self, cases: str) -> None:
        super().__init__(cases, I64)

    def spell(self, value: Any) -> str:
        return quoted(value)


class _NoWrapFlags(Flags):
    """`inbounds` implies `nusw`, which the stored number shows and the names do not."""

    def __init__(self) -> None:
        super().__init__("inbounds nusw nuw", I32, separator="|")

    def mask(self, value: Collection[str]) -> int:
        return super().mask({*value, "nusw"} if "inbounds" in value else value)

    def read(self, attribute: Attribute) -> Any:
        return self._without_implied(super().read(attribute))

    def parse(self, parser: LiteralParser) -> Any:
        return self._without_implied(super().parse(parser))

    @staticmethod
    def _without_implied(names: tuple[str, ...] | None) -> tuple[str, ...] | None:
        if names and "inbounds" in names:
            return tuple(name for name in names if name != "nusw")
        return names


FAST_MATH = {
    "fastmathFlags": Flags(
        "nnan ninf nsz arcp contract afn reassoc", "#llvm.fastmath<{}>", every="fast"
    )
}
OVERFLOW = {"overflowFlags": Flags("nsw nuw", I32)}
NO_WRAP = _NoWrapFlags()
RANGE = Range("constant_range")
MEMORY_EFFECTS = _MemoryEffects("memory_effects")
ALIGNMENTS = [0, *(1 << shift for shift in range(33))]
"""0 stands for the type's own."""
ALIGNMENT = Int(I64, None, among=ALIGNMENTS)
ALIAS_ANALYSIS = {
    "alias_scopes": ArrayOf(Named("alias_scope"), None),
    "noalias_scopes": ArrayOf(Named("alias_scope"), None),
    "tbaa": ArrayOf(Named("tbaa_tag"), None),
}
ACCESS = {"access_groups": ArrayOf(Named("access_group"), None), **ALIAS_ANALYSIS}
CALLING_CONVENTION = Enum(
    "ccc fastcc coldcc spir_funccc spir_kernelcc amdgpu_kernelcc amdgpu_gfxcc amdgpu_cscc",
    "#llvm.cconv<{}>",
    "ccc",
)
TAIL_CALL = Enum("none tail musttail notail", "#llvm.tailcallkind<{}>", "none")


def _scalar_or_vector(description: str, accepts: Callable[[Type], bool]) -> Constraint:
    return Constraint(
        f"{description}, alone or in a 1-D vector",
        lambda type: accepts(type.element) and is_llvm_value_type(type),
    )


CLASSES["llvm"] = Constraint("a type that LLVM has", is_llvm_value_type)
CLASSES["pointer"] = Constraint("LLVM pointer", lambda type: isinstance(type, PointerType))
CLASSES["llvm_int"] = _scalar_or_vector("signless integer", lambda type: type.is_integer)
CLASSES["llvm_float"] = _scalar_or_vector("a float that LLVM has", lambda type: type.is_float)
CLASSES["llvm_pointer"] = _scalar_or_vector("LLVM pointer", lambda t: isinstance(t, PointerType))
CLASSES["llvm_vector"] = Constraint(
    "a 1-D vector that LLVM has", lambda type: type.is_vector and is_llvm_value_type(type)
)
