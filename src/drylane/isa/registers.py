"""The registers that an operand can be: their names, their codes and who has them."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import NamedTuple

VECTOR_REGISTERS = 256
_MOST_SGPRS = 106


class Special(NamedTuple):
    name: str
    code: int
    counts: tuple[int, ...]
    """How many dwords it can stand for; () is any number."""
    group: str
    """The word by which an operand of the table allows it."""
    encodes: str = ""
    """Where the code has this meaning, as far as LLVM's disassembler goes."""
    requires: str = ""
    """What an assembler also asks for."""


def _pair(
    name: str, code: int, groups: str, encodes: str = "", needs: str = ""
) -> Iterator[Special]:
    low, high = groups.split()
    yield Special(name, code, (2,), low, encodes, needs)
    yield Special(f"{name}_lo", code, (1,), low, encodes, needs)
    yield Special(f"{name}_hi", code + 1, (1,), high, encodes, needs)


_APERTURES = ("shared_base", "shared_limit", "private_base", "private_limit")
_FLAT_BASE = "globally-addressable-scratch"
SPECIALS = (
    *_pair("flat_scratch", 104, "s s", "ci-insts,!gfx8-insts"),
    *_pair("flat_scratch", 102, "s s", "gfx8-insts,!gfx10-insts"),
    *_pair("xnack_mask", 104, "s s", "gfx8-insts,!gfx10-insts", "xnack-support"),
    *_pair("vcc", 106, "vcc vcc_hi"),
    *_pair("tba", 108, "s s", "!gfx9-insts"),
    *_pair("tma", 110, "s s", "!gfx9-insts"),
    Special("m0", 124, (1,), "m0", "!gfx11-insts"),
    Special("null", 125, (), "null", "!gfx11-insts", "gfx10-insts"),
    Special("null", 124, (), "null", "gfx11-insts"),
    Special("m0", 125, (1,), "m0", "gfx11-insts"),
    *_pair("exec", 126, "exec exec_hi"),
    Special("src_flat_scratch_base_lo", 230, (1, 2), "flat_base", "", _FLAT_BASE),
    Special("src_flat_scratch_base_hi", 231, (1,), "flat_base", "", _FLAT_BASE),
    *(
        Special(f"src_{name}", code, (1, 2), "aperture", "", "gfx9-insts")
        for code, name in enumerate(_APERTURES, 235)
    ),
    Special("src_pops_exiting_wave_id", 239, (1, 2), "scc", "", "gfx9-insts,!gfx11-insts"),
    Special("src_vccz", 251, (1, 2), "scc", "", "!gfx11-insts"),
    Special("src_execz", 252, (1, 2), "scc", "", "!gfx11-insts"),
    Special("src_scc", 253, (1, 2), "scc"),
    Special(
        "src_lds_direct", 254, (1,), "lds_direct", "!64-bit-literals", "!gfx90a-insts,!gfx11-insts"
    ),
)
SPECIAL_NAMES = {
    spelling: special.name
    for special in SPECIALS
    for spelling in (special.name, special.name.removeprefix("src_"))
    if not spelling.startswith("flat_scratch_base")
}
"""Every spelling of a special register, with its usual one."""


def fits_file(has: Callable[[str], bool], first: int, count: int, limit: int) -> bool:
    """For vector registers. With more than 256 of them, a tuple may run on into the next 256."""
    runs_on = limit == VECTOR_REGISTERS and has("1024-addressable-vgprs")
    return first >= 0 and first + (1 if runs_on else count) <= limit


class Scalars:
    """One chip's scalar registers."""

    def __init__(self, has: Callable[[str], bool]) -> None:
        sgprs = _MOST_SGPRS if has("gfx10-insts") else 102 if has("gfx8-insts") else 104
        ttmps = 16 if has("gfx9-insts") else 12
        self.files = {"s": range(sgprs), "ttmp": range(124 - ttmps, 124)}
        """The codes of each numbered file."""
        self._specials = [special for special in SPECIALS if has(special.encodes)]
        self.by_name = {each.name: each for each in self._specials if has(each.requires)}
        """The special registers that a line may name."""

    def at(self, code: int, count: int) -> tuple[str, int | None, str] | None:
        """The file, first register and group of `count` dwords at the code."""
        for file, codes in self.files.items():
            if code in codes:
                first = code - codes.start
                first -= first % alignment(count)  # the hardware ignores the low bits
                fits = first + count <= (_MOST_SGPRS if file == "s" else len(codes))
                return (file, first, "s") if fits else None
        for special in self._specials:
            if special.code == code and count in (special.counts or (count,)):
                return special.name, None, special.group
        return None


def alignment(count: int) -> int:
    """Of a tuple of scalar registers."""
    return count if count < 3 else 4


def register_text(file: str, first: int, count: int, half: int | None = None) -> str:
    if count > 1:
        return f"{file}[{first}:{first + count - 1}]"
    return f"{file}{first}" if half is None else f"{file}{first}.{'lh'[half]}"
