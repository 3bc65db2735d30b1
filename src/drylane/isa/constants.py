"""Inline constants and literals: their codes, and their bits in an operand of each type."""

from __future__ import annotations

import struct
from functools import cache

from drylane.isa.architecture import Architecture

LITERAL, LITERAL64 = 255, 254
"""The codes of constants that follow the instruction."""
INTEGERS = {128 + n if n >= 0 else 192 - n: n for n in range(-16, 65)}
INVERSE_TWO_PI = 248
FLOATS = dict(enumerate((0.5, -0.5, 1.0, -1.0, 2.0, -2.0, 4.0, -4.0, 0.15915494309189532), 240))

# For each type of operand: how many bits a constant has, and in which format a real is.
_FORMATS = {
    "f16": (16, "f16"), "bf16": (16, "bf16"), "b16": (16, "f32"),
    "v2f16": (32, "f16"), "splat_f16": (32, "f16"), "v2bf16": (32, "bf16"),
    "b64": (64, "f64"), "f64": (64, "f64"),
}  # fmt: skip
_LAYOUTS = {"f16": "<e", "f32": "<f", "f64": "<d"}


def format_of(type_name: str) -> tuple[int, str]:
    return _FORMATS.get(type_name, (32, "f32"))


def real_bits(value: float, real_format: str) -> int:
    """Rounded to nearest. Raises OverflowError past the format's range."""
    if real_format == "bf16":
        bits = real_bits(value, "f32")
        return bits + 0x7FFF + (bits >> 16 & 1) >> 16
    return int.from_bytes(struct.pack(_LAYOUTS[real_format], value), "little")


@cache
def inline_bits(type_name: str) -> dict[int, int]:
    """By code, the bits that an operand of the type gets."""
    width, real_format = format_of(type_name)
    found = {code: value % (1 << width) for code, value in INTEGERS.items()}
    found |= {code: real_bits(value, real_format) for code, value in FLOATS.items()}
    if real_format == "bf16":  # the hardware cuts off the bits of the f32
        found[INVERSE_TWO_PI] = real_bits(FLOATS[INVERSE_TWO_PI], "f32") >> 16
    return found


@cache
def _inline_codes(type_name: str, has_splat: bool) -> dict[int, int]:
    found = {bits: code for code, bits in inline_bits(type_name).items()}
    if type_name == "b16":  # whose literal has 32 bits
        return {bits: code for code, bits in inline_bits("b32").items()}
    if type_name == "splat_f16" and has_splat:
        return {bits * (0x10001 if code in FLOATS else 1): code for bits, code in found.items()}
    return found


def inline_code(isa: Architecture, type_name: str, bits: int) -> int | None:
    """The inline constant that gives an operand of the type these bits."""
    if type_name in ("f16", "bf16"):
        bits %= 2**16
    return _inline_codes(type_name, isa.has("gfx11-insts")).get(bits)


def real_value(bits: int, real_format: str) -> float:
    if real_format == "bf16":
        bits, real_format = bits << 16, "f32"
    layout = struct.Struct(_LAYOUTS[real_format])
    return float(layout.unpack(bits.to_bytes(layout.size, "little"))[0])
