"""A decoded operand as slots of a wave."""

from __future__ import annotations

from typing import NamedTuple

from drylane.isa.constants import inline_bits
from drylane.isa.decoding import ConstantOperand, Decoded
from drylane.simulator.machine.modes import Mode
from drylane.simulator.machine.state import (
    AGPR,
    DISCARD,
    EXEC,
    EXECZ,
    FIRST_ROW,
    FLAT_SCRATCH,
    LDS_APERTURE,
    M0,
    PRIVATE_APERTURE,
    SCC,
    TTMP,
    VCC,
    VCCZ,
    VGPR,
    ZERO,
)
from drylane.target import Chip

LOW_HALF, HIGH_HALF, BOTH_HALVES = 1, 2, 3


class Unmodelled(Exception):
    """Its text completes "the simulator does not model INSTRUCTION"."""


class Operand(NamedTuple):
    """`count` slots. A constant is the slot ZERO, to be OR-ed with its bits."""

    slot: int
    count: int = 1  # type: ignore[assignment]
    constant: int = 0
    halves: int = BOTH_HALVES

    @property
    def is_vector(self) -> bool:
        return self.slot >= FIRST_ROW

    @property
    def slots(self) -> range:
        return range(self.slot, self.slot + self.count)

    def word(self, number: int) -> Operand:
        """One of its registers, or 32 bits of a constant."""
        if self.slot == ZERO:
            return Operand(ZERO, constant=self.constant >> 32 * number & 0xFFFFFFFF)
        return Operand(self.slot + number)


NOTHING = Operand(ZERO)
_FILES = {"s": 0, "ttmp": TTMP, "v": VGPR, "a": AGPR}
_SPECIAL = {
    "vcc": VCC, "vcc_lo": VCC, "vcc_hi": VCC + 1, "exec": EXEC, "exec_lo": EXEC,
    "exec_hi": EXEC + 1, "m0": M0, "scc": SCC, "src_scc": SCC, "flat_scratch": FLAT_SCRATCH,
    "flat_scratch_lo": FLAT_SCRATCH, "flat_scratch_hi": FLAT_SCRATCH + 1, "src_vccz": VCCZ,
    "src_execz": EXECZ,
}  # fmt: skip
_FIXED = {
    "src_shared_base": LDS_APERTURE,
    "src_shared_limit": LDS_APERTURE + 0xFFFFFFFF,
    "src_private_base": PRIVATE_APERTURE,
    "src_private_limit": PRIVATE_APERTURE + 0xFFFFFFFF,
    "src_flat_scratch_base_lo": PRIVATE_APERTURE,
    "src_flat_scratch_base_hi": PRIVATE_APERTURE >> 32,
    "null": 0,
}
# On gfx1250, which two bits of the mode's `vgpr_msb` extend a VGPR's number
_MSB_PLACES = {
    "vdst": 0, "vdata": 0, "src0": 2, "vaddr": 2, "addr": 2, "src1": 4, "vsrc1": 4, "data0": 4,
    "src2": 6, "vsrc2": 6, "data1": 6,
}  # fmt: skip


def operand_of(decoded: Decoded, name: str, mode: Mode) -> Operand:
    found = decoded.operands[name]
    if isinstance(found, ConstantOperand):
        return Operand(ZERO, constant=_bits(found))
    if found.first is not None:
        slot = _FILES[found.file] + found.first
        if found.file == "v" and (msb := mode.get("vgpr_msb")):
            slot += 256 * (msb >> _msb_place(decoded, name) & 3)
        return Operand(
            slot, found.count, halves=BOTH_HALVES if found.half is None else 1 << found.half
        )
    if found.file in _SPECIAL:
        return Operand(_SPECIAL[found.file], found.count)
    if found.file not in _FIXED:
        raise Unmodelled(f"with {found.file}")
    if found.written:
        return Operand(DISCARD, found.count)
    return Operand(ZERO, constant=_FIXED[found.file] % (1 << 32 * found.count))


def _msb_place(decoded: Decoded, name: str) -> int:
    if name == "vdata" and decoded.row.encoding in ("FLAT", "GLOBAL", "SCRATCH"):
        return _MSB_PLACES["src1"]
    if name == "src1" and "fmamk" in decoded.name:
        return _MSB_PLACES["src2"]
    if name == "src2" and "fmac" in decoded.name:
        return _MSB_PLACES["vdst"]
    return _MSB_PLACES.get(name, 8)


def _bits(constant: ConstantOperand) -> int:
    """As an instruction reads it whose integers are unsigned."""
    if constant.kind == "inline":
        return inline_bits(constant.type)[constant.code]
    return int(constant.value) << 32 * (constant.kind == "literal" and constant.type == "f64")


def register_name(slot: int, chip: Chip) -> str:
    special = {VCC: "vcc", VCC + 1: "vcc", M0: "m0", EXEC: "exec", EXEC + 1: "exec", SCC: "scc"}
    if slot in special:
        return special[slot]
    files = [("s", 0), ("ttmp", TTMP), ("v", VGPR), *[("a", AGPR)] * chip.has("mai-insts")]
    file, first = max((each for each in files if each[1] <= slot), key=lambda each: each[1])
    return "a register" if SCC < slot < VGPR else f"{file}{slot - first}"
