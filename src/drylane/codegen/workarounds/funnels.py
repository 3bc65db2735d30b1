"""Funnel shifts that LLVM 22 gets wrong, or aborts on."""

from __future__ import annotations

import re

from drylane.codegen.workarounds.module import (
    NAME,
    TYPE,
    VALUE,
    Module,
    bits_of,
    count_of,
    element_of,
    named,
)

_FUNNEL = (
    rf"({NAME}) = [^@\n]*@llvm\.fsh([lr])\.\w+"
    rf"\(({TYPE}) ({VALUE}), \3 ({VALUE}), \3 ({VALUE})\)(?: #\d+)?"
)


def funnel_by_element(module: Module) -> None:
    """With zeros shifted in, a lane whose count is 0 gets a shift by its whole width."""

    def split(result: str, side: str, type: str, *operands: str) -> str | None:
        element = element_of(type)

        def shift(*scalars: str) -> str:
            arguments = ", ".join(f"{element} {each}" for each in scalars)
            return module.add(f"call {element} @llvm.fsh{side}.{element}({arguments})")

        counts = [int(each) % bits_of(type) for each in re.findall(r" (-?\d+)[,>]", operands[2])]
        if not count_of(type) or operands[2].startswith("splat") or (counts and all(counts)):
            return None
        return named(result, type, module.by_element(type, shift, *operands))

    if module.opt_level and re.search(r"@llvm\.fsh[lr]\b[^(]*\(<", module.text):
        module.tidy()
        module.rewrite(_FUNNEL, split)


def shift_wide_funnels(module: Module) -> None:
    """The count's remainder by a width such as 96 would be a call of a library that GPUs lack."""

    def expand(result: str, side: str, type: str, *operands: str) -> str | None:
        bits, word = bits_of(type), element_of(type)
        if bits <= 64 or bits.bit_count() == 1:
            return None

        def shift(high: str, low: str, count: str) -> str:
            near = module.add(f"urem {word} {count}, {bits}")
            far = module.add(f"sub {word} {bits - 1}, {near}")
            if side == "l":
                low, left, right = module.add(f"lshr {word} {low}, 1"), near, far
            else:
                high, left, right = module.add(f"shl {word} {high}, 1"), far, near
            high = module.add(f"shl {word} {high}, {left}")
            return module.add(f"add {word} {high}, " + module.add(f"lshr {word} {low}, {right}"))

        return named(result, type, module.by_element(type, shift, *operands))

    if "@llvm.fsh" in module.text:
        module.rewrite(_FUNNEL, expand)
