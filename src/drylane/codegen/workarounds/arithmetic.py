"""Arithmetic that LLVM 22's code generator gets wrong."""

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
    with_element,
)

_DIVISION = rf"({NAME}) = ([su])(div|rem) (?:exact )?({TYPE}) ({VALUE}), ({VALUE})"
_EXACT_IN_F32 = 22  # bits
_MAY_MULTIPLY = re.compile(  # sums of equal terms, and most math functions, end in a product
    r" = f(?:mul|div|rem) | (?:reassoc|fast) |@llvm\.(?!amdgcn\.(?:s?mfma|s?wmma|raw))[\w.]*f32"
)
_ZERO_OR_INFINITY = re.compile(
    r"(?:splat \(\w+ )?(?:zeroinitializer|-?0\.0+e\+00|0x[7F]FF0{13}|0xH[7F]C00|0xH[08]000)\)?"
)


def form_no_dot4(module: Module) -> None:
    """The search for sums of byte products takes any operator for `+`, and drops high bits.

    It needs both the signed and the unsigned instruction, so one that is not called for can go.
    """

    def hide(result: str, product: str, type: str) -> str | None:
        if bits_of(type) > 64:
            return None
        wide, value = (
            with_element(type, "i32" if bits_of(type) <= 32 else "i64"),
            module.add(product),
        )
        hidden = module.in_vgpr(wide, module.cast("zext", type, value, wide))
        return _named(result, type, module.cast("trunc", wide, hidden, type))

    if "@llvm.amdgcn.udot" not in module.text:
        module.switch_off("dot7-insts")
    elif not re.search(r"@llvm\.amdgcn\.su?dot[48]", module.text):
        module.switch_off("dot1-insts", "dot8-insts")
    else:
        module.rewrite(rf"({NAME}) = (mul (?:n[su]w )*({TYPE}) {NAME}, {NAME})", hide)


def hide_compared_constants(module: Module) -> None:
    """`select(x one K, y, K)` becomes `select(x one K, y, x)`, which lets a NaN through.

    Unoptimised, other comparisons may yet combine into `one`, and any value prove to be constant.
    """

    def hide(start: str, type: str, *operands: str) -> str | None:
        if any(map(_ZERO_OR_INFINITY.fullmatch, operands)):
            return None
        may_fold = not module.opt_level or count_of(type)
        left, right = (
            module.obscured(type, value) if may_fold or value[0] != "%" else value
            for value in operands
        )
        return f"{start} {type} {left}, {right}"

    if " = fcmp " in module.text and " = select " in module.text:
        test = "(?:one|ueq)" if module.opt_level else r"\w+"
        type = r"(?:<\d+ x )?(?:half|bfloat|float|double)>?"
        module.rewrite(rf"({NAME} = fcmp (?:\w+ )*?{test}) ({type}) ({VALUE}), ({VALUE})", hide)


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
        minus_one = f"splat ({element_of(type)} -1)" if count_of(type) else "-1"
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

        def in_32_bits(*operands: str) -> str:
            extend, element = "sext" if sign == "s" else "zext", element_of(type)
            top, bottom = (module.cast(extend, element, value, "i32") for value in operands)
            value = module.add(f"{sign}{what} i32 {module.obscured('i32', top)}, {bottom}")
            return module.cast("trunc", "i32", value, element)

        return _named(result, type, module.by_element(type, in_32_bits, top, bottom))

    if re.search(" = [su](?:div|rem) ", module.text):
        module.rewrite(_DIVISION, widen)


def round_before_narrowing(module: Module) -> None:
    """An f32 product or fma that is narrowed becomes `v_fma_mixlo`, which rounds only once.

    For a product it also adds +0, which loses -0.
    """
    module.switch_off("fma-mix-bf16-insts")  # f16's feature would take the whole generation along
    if " = fptrunc " not in module.text or not _MAY_MULTIPLY.search(module.text):
        return
    module.rewrite(
        rf"({NAME} = fptrunc (?:\w+ )*?)(float|<\d+ x float>) ({NAME})(?= to (?:<\d+ x )?half)",
        lambda start, type, value: f"{start}{type} {module.in_vgpr(type, value)}",
    )


def truncate_by_element(module: Module) -> None:
    """LLVM aborts on truncating a vector of bytes to 2 to 7 bits each."""

    def split(result: str, type: str, value: str, to: str) -> str:
        return _named(result, to, module.cast("trunc", type, value, to))

    if re.search(r" x i[2-7]>", module.text):
        module.rewrite(
            rf"({NAME}) = trunc (?:n[su]w )*(<\d+ x i8>) ({VALUE}) to (<\d+ x i[2-7]>)", split
        )


def _named(result: str, type: str, value: str) -> str:
    return f"{result} = bitcast {type} {value} to {type}"
