"""Divisions that LLVM 22 makes narrower than they may be, or cannot select."""

from __future__ import annotations

import re

from drylane.codegen.workarounds.module import (
    NAME,
    TYPE,
    VALUE,
    Module,
    bits_of,
    element_of,
    literal,
    named,
    with_element,
)

_DIVISION = rf"({NAME}) = ([su])(div|rem) (?:exact )?({TYPE}) ({VALUE}), ({VALUE})"
_EXACT_IN_F32 = 22  # bits


def negate_for_minus_one(module: Module) -> None:
    """A quotient gets only as many bits as its operands seem to have, so -128 / -1 is -128.

    Between 23 and 32 bits, `widen_dividends` prevents it.
    """

    def select(result: str, sign: str, what: str, type: str, top: str, bottom: str) -> str | None:
        is_exposed = bits_of(type) <= _EXACT_IN_F32 or 32 < bits_of(type) <= 64
        if (
            sign + what != "sdiv"
            or not is_exposed
            or re.fullmatch(r"\d+|splat \(i\d+ \d+\)", bottom)
        ):
            return None
        minus_one = module.obscured(type, literal(type, -1))  # or the select may fold away
        quotient = module.add(f"sdiv {type} {top}, {bottom}")
        negated = module.add(f"sub {type} zeroinitializer, {top}")
        test = f"{with_element(type, 'i1')} " + module.add(f"icmp eq {type} {bottom}, {minus_one}")
        return f"{result} = select {test}, {type} {negated}, {type} {quotient}"

    if " = sdiv " in module.text:
        module.rewrite(_DIVISION, select)


def widen_dividends(module: Module) -> None:
    """Operands that seem to have up to 24 bits are divided in f32.

    That can be 1 too large, overflows for the most negative dividend, and at -O0 takes leading ones
    for a sign even in an unsigned division.
    """
    multiplies_for_constants = " minsize" not in module.text

    def widen(result: str, sign: str, what: str, type: str, top: str, bottom: str) -> str | None:
        bits, constant = bits_of(type), re.fullmatch(r"(?:splat \(i\d+ )?(\d+)\)?", bottom)
        if (
            not _EXACT_IN_F32 < bits <= 64
            or (constant and int(constant[1]).bit_count() == 1)
            or (bits <= 32 and bottom[0] != "%" and multiplies_for_constants)
        ):
            return None
        if bits >= 32:
            hidden = module.obscured(type, top)
            if type == "i64" and top[0] == "%" and module.opt_level:
                # LLVM takes an xor for a hash, and would leave out its short cut for small values.
                hidden = module.add(f"or i64 {hidden}, {module.unknown_zero(type)}")
            return f"{result} = {sign}{what} {type} {hidden}, {bottom}"

        return named(result, type, _in_32_bits(module, sign + what, type, top, bottom))

    if re.search(" = [su](?:div|rem) ", module.text):
        module.rewrite(_DIVISION, widen)


def widen_remainders(module: Module) -> None:
    """A quotient and a remainder of 16 bits become one operation, for which there is no code."""
    multiplies_for_constants = " minsize" not in module.text

    def widen(result: str, sign: str, what: str, type: str, top: str, bottom: str) -> str | None:
        if what != "rem" or bits_of(type) > 16 or (bottom[0] != "%" and multiplies_for_constants):
            return None
        return named(result, type, _in_32_bits(module, sign + what, type, top, bottom))

    if re.search(r" = [su]div (?:exact )?(?:<\d+ x )?i(?:\d|1[0-6])\b", module.text):
        module.rewrite(_DIVISION, widen)


def _in_32_bits(module: Module, operator: str, type: str, top: str, bottom: str) -> str:
    extend, element = "sext" if operator[0] == "s" else "zext", element_of(type)

    def divide(*operands: str) -> str:
        top, bottom = (module.cast(extend, element, value, "i32") for value in operands)
        value = module.add(f"{operator} i32 {module.obscured('i32', top)}, {bottom}")
        return module.cast("trunc", "i32", value, element)

    return module.by_element(type, divide, top, bottom)
