"""The wait states that software must provide: one row for each rule.

They are from "Manually Inserted Wait States" and "Dependency Resolution" in the CDNA manuals, and
from the WMMA sections of the others. Where LLVM asks for less than a manual, a row has the lesser.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from drylane.simulator.machine.hazards.uses import (
    EXEC_BITS,
    HARDWARE_REGISTERS,
    M0_BIT,
    SGPRS,
    VCC_BITS,
    VGPRS,
    Role,
    Uses,
    placed_result,
    scalar_constants,
    tested_masks,
    wide_store_data,
)

COUNTS_ONLY_VALU = "wmma"
"""After this kind only a VALU instruction is a wait state, so `v_nop` is one and `s_nop` is not."""
_GFX9, _CDNA1 = "gfx9-insts,!gfx10-insts", "mai-insts,!gfx90a-insts"
_CDNA2, _CDNA3, _CDNA4 = "gfx90a-insts", "gfx940-insts", "gfx950-insts"
"""Each with those that follow it."""
_GFX1250 = "gfx1250-insts"


class Use(NamedTuple):
    """`kinds` is written as a requirement: `a|b,!c` is an a or a b that is no c."""

    kinds: str
    verb: str
    registers: Role


class Hazard(NamedTuple):
    """It applies where the registers of `first` and `then` meet.

    `wait_states` is a number, or a function of the two instructions. Where sources disagree, the
    `dispute` says how, and a shortfall gets only a note. Up to `slips` of them in a kernel are
    findings all the same, since it takes more to show that its author meant it.
    """

    first: Use
    then: Use
    wait_states: int | Callable[[Uses, Uses], int]
    requires: str
    dispute: str = ""
    slips: int = 0


def writes(kinds: str, among: int = VGPRS) -> Use:
    return Use(kinds, "writes", lambda uses: uses.writes & among)


def reads(kinds: str, among: int = VGPRS) -> Use:
    return Use(kinds, "reads", lambda uses: uses.reads & among)


def reads_as(kinds: str, operand: str) -> Use:
    return Use(kinds, "reads", lambda uses: uses.named(operand))


def depends_on(kinds: str, registers: int) -> Use:
    return Use(kinds, "depends on", lambda _: registers)


def adds(kinds: str) -> Use:
    return Use(kinds, "accumulates from", lambda uses: uses.addend)


def multiplies(kinds: str) -> Use:
    return Use(kinds, "reads", lambda uses: uses.factors)


def _passes(more: int) -> Callable[[Uses, Uses], int]:
    return lambda first, _: first.passes + more


def _until_written(first: Uses, then: Uses) -> int:
    """Before anything but an MFMA's C can use the result of an MFMA."""
    chip, passes = first.plan.chip, first.passes
    if "dgemm" in first.kinds:
        is_read = bool(first.writes & then.reads)
        if is_read and "memory" in then.kinds:
            return 9 if "4x4x4" in first.name else 18
        return 6 if "4x4x4" in first.name else passes + 3 if is_read else 11
    if chip.has(_CDNA3) and "xdl" not in first.kinds:
        return passes + 2
    return passes + 3 + (passes > 2 and chip.has(_CDNA4))


def _until_accumulated(first: Uses, then: Uses) -> int:
    """Before the result of an MFMA is the C of another. The very same registers are forwarded."""
    chip, passes = first.plan.chip, first.passes
    is_same = first.writes == then.addend
    if "dgemm" in first.kinds:
        if is_same:
            return 4 if "4x4x4" in first.name and then.name == first.name else 0
        is_free = "xdl" in then.kinds if chip.has(_CDNA3) else "dgemm" not in then.kinds
        return 0 if is_free else 4 if "4x4x4" in first.name else passes + 1
    if not chip.has(_CDNA3):
        return 0 if is_same else passes + ("dgemm" in then.kinds)
    if is_same:
        return 2 if passes == 2 else 0
    if "xdl" not in first.kinds:
        return 0 if "xdl" in then.kinds else passes
    return passes + 1 + (chip.has(_CDNA4) and (passes > 2 or "xdl" in then.kinds))


def _unless_forwarded(wait_states: int) -> Callable[[Uses, Uses], int]:
    return lambda first, then: 0 if first.writes in _operands(then) else wait_states


def _operands(uses: Uses) -> list[int]:
    return [uses.named(name) for name in ("src0", "src1", "src2")]


def _between_dots(first: Uses, then: Uses) -> int:
    return 0 if first.name == then.name and not first.writes & then.factors else 3


def _coexecuting(first: Uses, then: Uses) -> int:
    """How many VALU instructions can run beside a WMMA, by the least of LLVM's releases."""
    plan, name = first.plan, first.name
    is_fp4 = min(plan.modifier("matrix_a_fmt"), plan.modifier("matrix_b_fmt")) == 4
    is_sparse = name.startswith("v_swmmac")
    is_short = is_fp4 or ("x64_" in name and name.endswith("8") and "iu8" not in name)
    beside = 1 if is_short else (8 if "iu8" in name else 4) >> is_sparse
    return beside + ("wmma" in then.kinds)


_PLAIN = "valu,!mfma"
_OTHER = "valu|memory,!mfma"
_BESIDE = "valu,!wmma,!trans"
_SETS = writes("setreg", HARDWARE_REGISTERS)
_STORES = Use("vmem,may_store", "reads", lambda uses: wide_store_data(uses, False))
_STORES_AT_OFFSET = Use("vmem,may_store", "reads", lambda uses: wide_store_data(uses, True))
_ADDS_ELSEWHERE = Use("wmma,xdl", "reads", lambda uses: uses.addend & ~uses.writes)
_PLACES = Use("places_result", "writes a part of", placed_result)
_AS_CONSTANT = Use("valu", "reads", scalar_constants)
_AS_MASK = reads_as("cndmask", "src2")
_M0_DISPUTE = (
    "a buffer load to LDS follows the write of M0 at once;"
    " LLVM waits there, but the manuals ask that only of global and scratch loads"
)
_MASK_DISPUTE = (
    "v_cndmask reads a mask within 2 wait states of the VALU instruction that writes it;"
    " LLVM waits there, but AMD's hand-written kernels do not, and this one often does not"
)
_OFFSET_DISPUTE = (
    "the data of a wide buffer store with an SGPR offset is overwritten at once;"
    " the manual and LLVM 22 allow that, but it is reported to fail on gfx950 (llvm#197267)"
)
_ADDEND_DISPUTE = (
    "the C of a WMMA is overwritten while it may still be read;"
    " the manual and LLVM 22 allow that, but it is reported to fail (llvm#222932)"
)
_LANES = "readlane|readfirstlane|writelane"
_TO_AGPRS = "mfma|accvgpr_write"

# fmt: off
HAZARDS = (
    Hazard(_SETS, reads("getreg", HARDWARE_REGISTERS), 2, _GFX9),
    Hazard(_SETS, _SETS, 2, _GFX9),
    Hazard(writes("salu", M0_BIT), depends_on("needs_m0", M0_BIT), 1, _GFX9),
    Hazard(writes("salu", M0_BIT), depends_on("buffer_to_lds", M0_BIT), 1, _GFX9, _M0_DISPUTE),
    Hazard(writes("valu", SGPRS), reads("vmem", SGPRS), 5, _GFX9),
    Hazard(writes("valu", SGPRS), reads_as("readlane|writelane", "src1"), 4, _GFX9),
    Hazard(writes("valu", VCC_BITS), depends_on("div_fmas", VCC_BITS), 4, _GFX9),
    Hazard(writes("valu", VCC_BITS | EXEC_BITS), Use("valu", "tests", tested_masks), 5, _GFX9),
    Hazard(writes("valu"), reads_as("dpp", "src0"), 2, _GFX9),
    Hazard(writes("valu", EXEC_BITS), depends_on("dpp", EXEC_BITS), 5, _GFX9),
    # The manuals say this of any write, and LLVM only of the VALU's.
    Hazard(_STORES, writes("valu"), 1, f"{_GFX9},!{_CDNA3}"),
    Hazard(_STORES, writes("valu"), 2, _CDNA3),
    Hazard(_STORES_AT_OFFSET, writes("valu"), 1, _CDNA3, _OFFSET_DISPUTE),

    # CDNA3 and CDNA4 forward less between VALU instructions.
    Hazard(writes("valu", SGPRS | EXEC_BITS), _AS_CONSTANT, 2, _CDNA3),
    Hazard(writes("valu", SGPRS | EXEC_BITS), _AS_MASK, 2, _CDNA3, _MASK_DISPUTE, slips=2),
    Hazard(writes("valu", EXEC_BITS), depends_on(_LANES, EXEC_BITS), 4, _CDNA3),
    Hazard(writes("valu"), reads_as("readlane|readfirstlane", "src0"), 1, _CDNA3),
    Hazard(_PLACES, reads("valu"), 1, _CDNA3),
    Hazard(writes("trans"), reads("valu,!trans"), 1, _CDNA3),
    Hazard(writes("valu", EXEC_BITS), depends_on("permlane", EXEC_BITS), 4, _CDNA4),
    Hazard(writes("valu"), reads("permlane"), 2, _CDNA4),

    # CDNA1 reaches its AGPRs only through two moves.
    Hazard(writes("valu", EXEC_BITS), depends_on(_TO_AGPRS, EXEC_BITS), 4, _CDNA1),
    Hazard(writes("valu,!mfma,!accvgpr_write"), reads(_TO_AGPRS), 2, _CDNA1),
    Hazard(writes("mfma"), adds("mfma"), _unless_forwarded(2), _CDNA1),
    Hazard(writes("mfma"), multiplies("mfma"), _unless_forwarded(4), _CDNA1),
    Hazard(writes("mfma"), reads("accvgpr_read"), _passes(+2), _CDNA1),
    Hazard(writes("mfma"), writes("accvgpr_write"), _passes(-1), _CDNA1),
    Hazard(adds("mfma"), writes("accvgpr_write"), _passes(-3), _CDNA1),
    Hazard(writes("accvgpr_write"), adds("mfma"), 1, _CDNA1),
    Hazard(writes("accvgpr_write"), multiplies("mfma|accvgpr_read"), 3, _CDNA1),
    Hazard(writes("accvgpr_read"), reads("memory"), 2, _CDNA1),

    Hazard(writes(_PLAIN, EXEC_BITS), depends_on("mfma", EXEC_BITS), 4, _CDNA2),
    Hazard(writes(_PLAIN + ",!dot"), reads("mfma"), 2, _CDNA2),
    # The manuals say these two of an MFMA as well, and LLVM does not.
    Hazard(writes("dot"), reads(_OTHER), _between_dots, _CDNA2),
    Hazard(writes("dot"), writes(_OTHER), _between_dots, _CDNA2),
    Hazard(writes("mfma"), adds("mfma"), _until_accumulated, _CDNA2),
    Hazard(writes("mfma"), multiplies("mfma"), _until_written, _CDNA2),
    Hazard(writes("mfma"), reads(_OTHER), _until_written, _CDNA2),
    Hazard(writes("mfma"), writes(_OTHER), _until_written, _CDNA2),
    Hazard(adds("mfma,!dgemm"), writes(_OTHER), _passes(-1), f"{_CDNA2},!{_CDNA3}"),
    Hazard(adds("mfma,xdl"), writes(_OTHER), _passes(-1), _CDNA3),

    # The manual asks for "1 independent op". LLVM puts a v_nop, and AMD's kernels an s_nop.
    Hazard(writes("trans"), reads(_BESIDE), 1, _GFX1250),
    Hazard(reads("trans"), writes(_BESIDE), 1, _GFX1250),
    Hazard(writes("wmma"), multiplies("wmma"), 1, "gfx11-insts"),
    Hazard(writes("wmma,xdl"), multiplies("wmma,xdl"), _coexecuting, _GFX1250),
    Hazard(writes("wmma,xdl"), reads(_BESIDE), _coexecuting, _GFX1250),
    Hazard(writes("wmma,xdl"), writes(_BESIDE), _coexecuting, _GFX1250),
    Hazard(multiplies("wmma,xdl"), writes(_BESIDE), _coexecuting, _GFX1250),
    Hazard(_ADDS_ELSEWHERE, writes(_BESIDE), _coexecuting, _GFX1250, _ADDEND_DISPUTE),
)
# fmt: on
MOST_WAIT_STATES, LLVM_LOOKBACK = 20, 19
LOOKBACK_DISPUTE = (
    "the result of an MFMA is used after 19 wait states;"
    " the manual asks for 20, but LLVM looks no further back, so compiled code does this"
)


def most_after(first: Uses) -> int:
    """A closer bound for the instructions that are many, so that the search ends sooner."""
    is_common = "mfma" in first.kinds and "dgemm" not in first.kinds
    return first.passes + 4 if is_common else MOST_WAIT_STATES
