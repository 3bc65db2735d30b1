"""gfx1250 reaches VGPRs past v255 through `s_set_vgpr_msb`. A listing says which are meant."""

from __future__ import annotations

import re

from drylane.isa.printing import Printed
from drylane.isa.registers import VECTOR_REGISTERS
from drylane.isa.table import Row

# The operands that each two bits of the setting are for
_SLOTS = {
    "DS": ("addr", "data0", "data1", "vdst"),
    "MUBUF": ("vaddr", "", "", "vdata"),
    "MTBUF": ("vaddr", "", "", "vdata"),
    **dict.fromkeys(("FLAT", "GLOBAL", "SCRATCH"), ("vaddr", "vdata", "", "vdst")),
}
_ALU_SLOTS, _ADDEND_LAST = ("src0", "src1", "src2", "vdst"), ("src0", "", "src1", "vdst")
_SEPARATOR = re.compile("(, | :: )")
_VGPRS = re.compile(r"(?<![\w*])v(?:\d++(?:\.[lh])?|\[\d+:\d+\])")
_NUMBER = re.compile(r"\d+")
_LEAVES = ("s_endpgm", "s_set_pc", "s_rfe")


class HighRegisters:
    """Follows the setting from one instruction to the next. As in LLVM, a branch forgets it."""

    def __init__(self) -> None:
        self._setting = 0

    def text(self, printed: Printed) -> str:
        """With a comment after each register that stands for a higher one."""
        text, data, row = printed
        if row.name == "s_set_vgpr_msb":
            self._setting = data[0]
        elif not self._setting:
            pass
        elif "branch" in row.flags or row.name.startswith(_LEAVES):
            self._setting = 0
        else:
            parts = _SEPARATOR.split(text)
            for place, operand in enumerate(row.shape.operands):
                slots, name = _slots(row, operand.name), operand.name.rstrip("XY")
                name = name if name in slots else operand.ties  # the second result of a swap
                if name and name in slots and (high := self._setting >> 2 * slots.index(name) & 3):
                    parts[2 * place] = _commented(parts[2 * place], high * VECTOR_REGISTERS)
            return "".join(parts)
        return text


def _slots(row: Row, operand: str) -> tuple[str, ...]:
    name = row.name.split(" :: ")[-operand.endswith("Y")]
    return _ADDEND_LAST if "fmamk" in name else _SLOTS.get(row.encoding, _ALU_SLOTS)


def _commented(text: str, step: int) -> str:
    def both(match: re.Match[str]) -> str:
        return f"{match[0]} /*{_NUMBER.sub(lambda n: str(int(n[0]) + step), match[0])}*/"

    return _VGPRS.sub(both, text, count=1)
