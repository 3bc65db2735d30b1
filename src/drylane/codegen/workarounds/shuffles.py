"""What LLVM 22 gets wrong when it follows single bytes through a computation."""

from __future__ import annotations

import re
from functools import cache

from drylane.codegen.workarounds.module import (
    NAME,
    TYPE,
    VALUE,
    Module,
    bits_of,
    element_of,
    literal,
    named,
)

_MOVES_BYTES = (
    r" = (?:and|or|shl|[al]shr|trunc|zext|bitcast|freeze|\w+element|shufflevector"
    r"|[^@\n]*@llvm\.(?:fsh[lr]|bswap))\b(.*)"
)
_COUNT = r"(?:splat \(i\d+ )?(\d+)"
_BYTE_STEPS = {256**count for count in range(1, 8)}


def form_no_dot4(module: Module) -> None:
    """The search for sums of byte products takes any operator for `+`, and drops high bits.

    It needs both the signed and the unsigned instruction, so one that is not called for can go.
    """

    def hide(result: str, product: str, type: str) -> str:
        return named(result, type, module.hidden(type, module.add(product)))

    if "@llvm.amdgcn.udot" not in module.text:
        module.switch_off("dot7-insts")
    elif not re.search(r"@llvm\.amdgcn\.su?dot[48]", module.text):
        module.switch_off("dot1-insts", "dot8-insts")
    else:
        module.rewrite(rf"({NAME}) = (mul (?:n[su]w )*({TYPE}) {NAME}, {NAME})", hide)


def hide_sign_bytes(module: Module) -> None:
    """Bytes that are copies of a sign are taken for zeros or for other bytes, to form `v_perm`.

    And the shift of a half-word by 8 becomes an SDWA select, which extends it to all 32 bits.
    """

    def is_exposed(result: str, type: str) -> bool:
        return bits_of(type) == 16 or result in moved

    def shift(result: str, start: str, type: str, count: str) -> str | None:
        is_by_bytes = not module.opt_level or any(each % 8 == 0 for each in _numbers_in(count))
        if bits_of(type) < 16 or not is_by_bytes or not is_exposed(result, type):
            return None
        return f"{result} = {start}, {module.obscured(type, count)}"

    def extend(result: str, extension: str, type: str) -> str | None:
        if not is_exposed(result, type):
            return None
        return named(result, type, module.obscured(type, module.add(extension)))

    def divide(result: str, division: str, type: str, divisor: str) -> str | None:
        """One by a power of two ends in a shift."""
        is_by_bytes = not module.opt_level or not _BYTE_STEPS.isdisjoint(_numbers_in(divisor))
        return extend(result, division, type) if is_by_bytes and bits_of(type) >= 16 else None

    if re.search(r" = (?:ashr |sdiv |sext (?:<\d+ x )?i(?:8|16)\b)", module.text):
        for function in module.functions():
            moved = set(re.findall(NAME, "".join(re.findall(_MOVES_BYTES, function))))
            module.rewrite(rf"({NAME}) = (ashr (?:exact )?({TYPE}) {VALUE}), ({VALUE})", shift)
            narrow = r"(?:<\d+ x )?i(?:8|16)>?"
            module.rewrite(rf"({NAME}) = (sext {narrow} {NAME} to ({TYPE}))", extend)
            if " = sdiv " in function:
                quotient = rf"sdiv (?:exact )?({TYPE}) {VALUE}, ({VALUE})"
                module.rewrite(rf"({NAME}) = ({quotient})", divide)


def mask_zero_bytes(module: Module) -> None:
    """`x >> 24 << 16` becomes `x >> 8 & 0xffff0000`, and `v_perm` then takes a fifth byte of x.

    With no more ones in the mask than can be set, it does not.
    """

    def mask(result: str, type: str, value: str, left: str) -> str | None:
        inner = re.match(rf"lshr (?:exact )?{TYPE} ({NAME}), {_COUNT}", defined().get(value, ""))
        if not inner or (count := int(inner[2]) - int(left)) <= 0 or count % 8:
            return None
        ones = (1 << bits_of(type)) - 1 >> int(inner[2]) << int(left)
        moved = module.add(f"lshr {type} {inner[1]}, {literal(type, count)}")
        return f"{result} = and {type} {moved}, {literal(type, ones)}"

    if " = lshr " in module.text and " = shl " in module.text:
        for _ in module.functions():
            defined = cache(module.definitions)
            by_bytes = r"(?:splat \(i\d+ )?(8|16|24|32|40|48)\b\)?"
            module.rewrite(rf"({NAME}) = shl (?:n[su]w )*({TYPE}) ({NAME}), {by_bytes}", mask)


def swap_bytes_by_words(module: Module) -> None:
    """Unoptimised, gfx11 takes each word of a 64-bit `bswap` through a 16-bit register."""

    def split(result: str, type: str, value: str) -> str | None:
        element, count = element_of(type), -(-bits_of(type) // 32)
        whole, words = f"i{32 * count}", f"<{count} x i32>"

        def swapped(one: str) -> str:
            old = module.add(
                f"bitcast {whole} {module.cast('zext', element, one, whole)} to {words}"
            )
            new = "poison"
            for i in range(count):
                word = module.add(f"extractelement {words} {old}, i32 {count - 1 - i}")
                word = module.add(f"call i32 @llvm.bswap.i32(i32 {word})")
                new = module.add(f"insertelement {words} {new}, i32 {word}, i32 {i}")
            new = module.add(f"bitcast {words} {new} to {whole}")
            new = module.add(f"lshr {whole} {new}, {-bits_of(type) % 32}")
            return module.cast("trunc", whole, new, element)

        return named(result, type, module.by_element(type, swapped, value)) if count > 1 else None

    if not module.opt_level and "@llvm.bswap." in module.text:
        module.rewrite(rf"({NAME}) = [^@\n]*@llvm\.bswap\.\w+\(({TYPE}) ({VALUE})\)[^,\n]*", split)


def truncate_stored_masks(module: Module) -> None:
    """A vector is truncated to bits as part of its store, which has no code."""
    if re.search(r"store (?:volatile )?<\d+ x i1>", module.text):
        _split_truncations(module, TYPE, r"<\d+ x i1>")


def truncate_by_element(module: Module) -> None:
    """LLVM aborts on truncating a vector of bytes to 2 to 7 bits each."""
    if re.search(r" x i[2-7]>", module.text):
        _split_truncations(module, r"<\d+ x i8>", r"<\d+ x i[2-7]>")


def _split_truncations(module: Module, wide: str, narrow: str) -> None:
    """Those between the types that these patterns match."""

    def split(result: str, type: str, value: str, to: str) -> str:
        return named(result, to, module.cast("trunc", type, value, to))

    module.rewrite(rf"({NAME}) = trunc (?:n[su]w )*({wide}) ({VALUE}) to ({narrow})", split)


def _numbers_in(operand: str) -> list[int]:
    """Those that are constants, and not negative."""
    return [int(each) for each in re.findall(r"(?:^|i\d+ )(\d+)", operand)]
