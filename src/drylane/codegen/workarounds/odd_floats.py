"""Operations on floats that LLVM 22 aborts on in some types, and can do in simpler ones."""

from __future__ import annotations

import re

from drylane.codegen.workarounds.module import (
    NAME,
    TYPE,
    VALUE,
    Module,
    element_of,
    named,
    with_element,
)

_CALL = r"(?:tail )?call ((?:(?:fast|nnan|ninf|nsz) )*)[^@\n]*@llvm\."


def convert_odd_halves(module: Module) -> None:
    """A vector of 5 to 7 f16 is converted as part of its load or store, which has no code."""

    def split(result: str, kind: str, type: str, value: str, to: str) -> str | None:
        if "half" not in (element_of(type), element_of(to)):
            return None
        return named(result, to, module.cast(kind, type, value, to))

    if re.search(r"<[5-7] x half>", module.text):
        kind = r"(fp(?:ext|trunc)(?: \w+)*)"
        module.rewrite(rf"({NAME}) = {kind} (<[5-7] x \w+>) ({VALUE}) to ({TYPE})", split)


def copy_lone_signs(module: Module) -> None:
    """A `copysign` of vectors of one f64 is replaced with a value of another type."""

    def split(result: str, flags: str, type: str, *operands: str) -> str:
        def copy(size: str, sign: str) -> str:
            return module.add(
                f"call {flags}double @llvm.copysign.f64(double {size}, double {sign})"
            )

        return named(result, type, module.by_element(type, copy, *operands))

    if "@llvm.copysign.v1f64" in module.text:
        operands = rf"\(({TYPE}) ({VALUE}), \3 ({VALUE})\)(?: #\d+)?"
        module.rewrite(rf"({NAME}) = {_CALL}copysign\.v1f64{operands}", split)


def compare_bf16_in_f32(module: Module) -> None:
    """A `minimum` or `maximum` that can meet no NaN becomes an operation that bf16 lacks."""

    def widen(result: str, flags: str, name: str, type: str, *operands: str) -> str:
        wide, to = with_element(type, "float"), type if operands[1] else "bfloat"
        values = [f"{wide} {module.add(f'fpext {type} {x} to {wide}')}" for x in operands if x]
        given = with_element(to, "float")
        extreme = module.add(f"call {flags}{given} @llvm.{name}({', '.join(values)})")
        return f"{result} = fptrunc {given} {extreme} to {to}"

    if re.search(r"imum\.(?:v\d+)?bf16", module.text):
        name = r"((?:vector\.reduce\.f)?m(?:in|ax)imum)\.(?:v\d+)?bf16"
        operands = rf"\(({TYPE}) ({VALUE})(?:, \4 ({VALUE}))?\)(?: #\d+)?"
        module.rewrite(rf"({NAME}) = {_CALL}{name}{operands}", widen)
