"""What the rules ask of an instruction: its kinds, and the registers that it has in each role.

A set of registers is an integer with a bit for each slot.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import cache, cached_property

from drylane.isa.decoding import RegisterOperand
from drylane.isa.table import Row
from drylane.simulator.machine.instructions.matrix.translating import cycles_of, rows_by_mnemonic
from drylane.simulator.machine.modes import FIELDS
from drylane.simulator.machine.operands import Unmodelled
from drylane.simulator.machine.plan import Plan
from drylane.simulator.machine.state import AGPR, EXEC, FIRST_ROW, M0, SCC, SLOTS, VCC, VGPR

SGPRS, VGPRS = (1 << EXEC) - 1, (1 << SLOTS) - (1 << FIRST_ROW)
VCC_BITS, EXEC_BITS, M0_BIT = 3 << VCC, 3 << EXEC, 1 << M0
FIRST_HARDWARE_REGISTER = SLOTS
HARDWARE_REGISTERS = -1 << FIRST_HARDWARE_REGISTER
_READ_LATE = ("mfma", "wmma", "may_store", "trans")
_IMPLICIT = {"vcc": VCC_BITS, "exec": EXEC_BITS, "m0": M0_BIT}
_FILES = {"s": 0, "v": VGPR, "a": AGPR}
_EXTENDS_VGPRS = FIELDS.mask("vgpr_msb")
_WHOLE_DWORD = 6
_VECTOR_MEMORY = ("MUBUF", "MTBUF", "MIMG", "FLAT", "GLOBAL", "SCRATCH")
_BY_NAME = {
    "mfma": "v_s?mfma.*",
    "wmma": "v_s?wmma.*",
    "accvgpr_read": "v_accvgpr_read.*",
    "accvgpr_write": "v_accvgpr_write.*",
    "readlane": "v_readlane_b32",
    "readfirstlane": "v_readfirstlane_b32",
    "writelane": "v_writelane_b32",
    "permlane": "v_permlane.*",
    "div_fmas": "v_div_fmas.*",
    "carry_in": "v_(addc|subb|subbrev)_co_u32",
    "cndmask": "v_cndmask_b32",
    "setreg": "s_setreg.*",
    "getreg": "s_getreg.*",
    "needs_m0": "s_movrel.*|s_sendmsg.*|s_ttracedata|ds_.*_addtid_b32|ds_gws.*",
}


@cache
def kinds_of(row: Row) -> frozenset[str]:
    """Those above, the flags of the instruction table, and a few more."""
    kinds = {kind for kind, pattern in _BY_NAME.items() if re.fullmatch(pattern, row.name)}
    kinds |= row.flags
    if row.encoding in _VECTOR_MEMORY:
        kinds |= {"vmem", "memory"}
        if "valu" in kinds:  # as LLVM marks a load to LDS
            kinds = kinds - {"valu"}
            kinds.add("buffer_to_lds" if row.name.startswith("buffer_load") else "needs_m0")
    modifiers = {each.name for each in row.shape.modifiers}
    tests = {
        "memory": row.encoding == "DS",
        "dpp": row.form.startswith("dpp"),
        "places_result": "dst_sel" in modifiers
        or (row.encoding == "VOP3" and "op_sel" in modifiers),
    }
    return frozenset(kinds | {kind for kind, holds in tests.items() if holds})


class Uses:
    """`reads` has only operands, and so not EXEC as the mask of the lanes."""

    def __init__(self, plan: Plan) -> None:
        self.plan, self.name = plan, plan.name
        row = plan.decoded.row
        self.kinds = kinds = kinds_of(row)
        self._named: dict[str, int] = {}
        self.reads = self.writes = 0
        for each in row.shape.operands:
            if found := _registers(plan, each.name):
                self._named[each.name] = found
                if each.ties:
                    self._named |= dict.fromkeys(each.ties.split(), found)
                if each.written:
                    self.writes |= found
                if each.ties or not each.written:
                    self.reads |= found
        for name in row.shape.defs:
            self.writes |= _IMPLICIT.get(name, 0)
        if "setreg" in kinds or "getreg" in kinds:
            number = FIRST_HARDWARE_REGISTER + (plan.operand("simm16").constant & 63)
            self.reads |= ("getreg" in kinds) << number
            self.writes |= ("setreg" in kinds) << number
        self.at_stake = self.writes | self.reads * (not kinds.isdisjoint(_READ_LATE))
        """The registers by which it can start a hazard."""
        self.involved = self.reads | self.writes | VCC_BITS | EXEC_BITS | M0_BIT
        """Those by which it can end one."""

    def named(self, *names: str) -> int:
        found = 0
        for name in names:
            found |= self._named.get(name, 0)
        return found

    @cached_property
    def addend(self) -> int:
        """The C of a matrix or dot product. A sparse WMMA has it in D, and its indices in src2."""
        return self.named("vdst" if self.name.startswith("v_swmmac") else "src2")

    @cached_property
    def factors(self) -> int:
        """All else that a product reads."""
        indices = "src2" if self.name.startswith("v_swmmac") else "idx"
        return self.named("src0", "src1", indices, "scale_src0", "scale_src1")

    @cached_property
    def passes(self) -> int:
        """How many times four cycles an MFMA takes."""
        return (cycles_of(self.plan, rows_by_mnemonic(self.plan.chip)[self.name]) or 0) // 4


Role = Callable[[Uses], int]


def _registers(plan: Plan, name: str) -> int:
    found = plan.decoded.operands.get(name)
    if type(found) is not RegisterOperand:
        return 0
    if found.first is not None and found.file in _FILES and not plan.mode & _EXTENDS_VGPRS:
        return (1 << found.count) - 1 << _FILES[found.file] + found.first  # the same, but sooner
    try:
        slot, count, _, _ = plan.operand(name)
    except Unmodelled:
        return 0
    return (1 << count) - 1 << slot if slot < SCC or slot >= FIRST_ROW else 0


def scalar_constants(uses: Uses) -> int:
    """The scalar operands but for a mask or a carry. LLVM waits for a carry, the manuals do not."""
    has_mask = not uses.kinds.isdisjoint(("carry_in", "cndmask"))
    return (uses.named("src0", "src1") if has_mask else uses.reads) & ~VGPRS


def tested_masks(uses: Uses) -> int:
    names = uses.plan.names_register
    return VCC_BITS * names("src_vccz") | EXEC_BITS * names("src_execz")


def wide_store_data(uses: Uses, has_sgpr_offset: bool) -> int:
    """Of more than 64 bits."""
    data = uses.named("vdata")
    return data if data.bit_count() > 2 and bool(uses.named("soffset")) == has_sgpr_offset else 0


def placed_result(uses: Uses) -> int:
    """A result that SDWA or op_sel moves into a part of its register."""
    plan = uses.plan
    if "dst_sel" in plan.decoded.modifiers:
        return uses.named("vdst") * (plan.modifier("dst_sel") != _WHOLE_DWORD)
    picks_byte = re.match(r"v_cvt_(scalef32_)?(sr|pk|sr_pk)_(fp8|bf8|fp4)_", uses.name)
    return uses.named("vdst") * bool(plan.modifier("op_sel") & (0b1100 if picks_byte else 0b1000))
