"""Register files, and the scalar operands: their names, their codes and who has them."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

VECTOR_REGISTERS = 256
INLINE_INTEGERS = range(-16, 65)
LITERAL = 255
"""The code of a constant that follows the instruction."""


class Scalar(NamedTuple):
    name: str
    code: int
    encodes: str = ""
    """Where the code has this meaning, as far as LLVM's disassembler goes."""
    requires: str = ""
    """What an assembler also asks for."""


_APERTURES = "gfx9-insts,!gfx12-insts"
_CONSTANTS = "!restricted-soffset"
_FLOATS = {
    "0.5": 0x3F000000, "-0.5": 0xBF000000, "1.0": 0x3F800000, "-1.0": 0xBF800000,
    "2.0": 0x40000000, "-2.0": 0xC0000000, "4.0": 0x40800000, "-4.0": 0xC0800000,
    "0.15915494": 0x3E22F983,
}  # fmt: skip

CONSTANT_NAMES = {value & 0xFFFFFFFF: str(value) for value in INLINE_INTEGERS} | {
    bits: name for name, bits in _FLOATS.items()
}
"""The inline constants, by their 32 bits."""


def _halves(name: str, code: int, encodes: str = "", requires: str = "") -> Iterator[Scalar]:
    yield Scalar(f"{name}_lo", code, encodes, requires)
    yield Scalar(f"{name}_hi", code + 1, encodes, requires)


SCALARS = (
    *(Scalar(f"s{number}", number) for number in range(102)),
    *(Scalar(f"s{number}", number, "!gfx8-insts|gfx10-insts") for number in (102, 103)),
    *(Scalar(f"s{number}", number, "gfx10-insts") for number in (104, 105)),
    *_halves("flat_scratch", 104, "ci-insts,!gfx8-insts"),
    *_halves("flat_scratch", 102, "gfx8-insts,!gfx10-insts"),
    *_halves("xnack_mask", 104, "gfx8-insts,!gfx10-insts", "xnack-support"),
    *_halves("vcc", 106),
    *_halves("tba", 108, "!gfx9-insts"),
    *_halves("tma", 110, "!gfx9-insts"),
    *(Scalar(f"ttmp{number}", 112 + number, "!gfx9-insts") for number in range(12)),
    *(Scalar(f"ttmp{number}", 108 + number, "gfx9-insts") for number in range(16)),
    Scalar("m0", 124, "!gfx11-insts"),
    Scalar("null", 125, "!gfx11-insts", "gfx10-insts"),
    Scalar("null", 124, "gfx11-insts"),
    Scalar("m0", 125, "gfx11-insts"),
    *_halves("exec", 126),
    *(Scalar(str(n), 128 + n if n >= 0 else 192 - n, "", _CONSTANTS) for n in INLINE_INTEGERS),
    *_halves("src_flat_scratch_base", 230, "", "globally-addressable-scratch"),
    Scalar("src_shared_base", 235, "", _APERTURES),
    Scalar("src_shared_limit", 236, "", _APERTURES),
    Scalar("src_private_base", 237, "", _APERTURES),
    Scalar("src_private_limit", 238, "", _APERTURES),
    Scalar("src_pops_exiting_wave_id", 239, "", "gfx9-insts,!gfx11-insts"),
    *(Scalar(name, code, "", _CONSTANTS) for code, name in enumerate(list(_FLOATS)[:-1], 240)),
    Scalar("0.15915494", 248, "", f"{_CONSTANTS},inv-2pi-inline-imm"),  # 1 / (2 pi)
    Scalar("src_vccz", 251, "", "!gfx11-insts"),
    Scalar("src_execz", 252, "", "!gfx11-insts"),
    Scalar("src_scc", 253),
)

SPECIAL_NAMES = {
    spelling: scalar.name
    for scalar in SCALARS
    if scalar.name[0].isalpha() and (scalar.name == "m0" or not scalar.name[-1].isdigit())
    for spelling in (scalar.name, scalar.name.removeprefix("src_"))
    if not spelling.startswith("flat_scratch_base")
}
"""Every spelling of a special register, with its usual one."""

UNUSABLE_NAMES = frozenset([
    "vcc", "exec", "flat_scratch", "xnack_mask", "tba", "tma", "pc", "lds_direct", "src_lds_direct",
])  # fmt: skip
"""Registers that no operand of a buffer instruction can be."""


def register_text(file: str, first: int, count: int) -> str:
    return f"{file}{first}" if count == 1 else f"{file}[{first}:{first + count - 1}]"
