"""From a matrix instruction's operands and modifiers to its steps."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache

from drylane.isa.constants import inline_bits
from drylane.isa.decoding import ConstantOperand
from drylane.simulator.machine.instructions.matrix import handlers
from drylane.simulator.machine.instructions.matrix.tiles import Product
from drylane.simulator.machine.instructions.matrix.unpacking import SIGN, Packing
from drylane.simulator.machine.jit.functions import Step
from drylane.simulator.machine.modes import KEEPS_INPUT_SUBNORMALS
from drylane.simulator.machine.operands import HIGH_HALF, LOW_HALF, NOTHING, Operand, Unmodelled
from drylane.simulator.machine.plan import Control, Hole, Plan, translates_matching
from drylane.simulator.machine.state import TEMPORARY, ZERO
from drylane.target import Chip
from drylane.target.matrix import (
    BLGP_NEGATES,
    CDNA,
    ELEMENT_BITS,
    GFX1250,
    MIXED,
    MIXED_FORMATS,
    RDNA3,
    MatrixInstruction,
    instructions_of,
)
from drylane.target.matrix_layouts import layout, undefined_modifier

_FLUSHES_16_BITS = "gfx90a-insts,!gfx940-insts"
_SCALE_FORMATS = ("e8m0", "e5m3", "fp8")
_SCALE_OF_ONE = 0x7F
_LOW_SIGN = 1 << 15
_SPARE_ROWS = TEMPORARY + 28
"""For indices and scales. An instruction that has them leaves these free of its C."""
_ROUNDING = "matrix products were summed in f32; the chip's last bits may differ"


@cache
def rows_by_mnemonic(chip: Chip) -> dict[str, MatrixInstruction]:
    rows = {row.mnemonic(chip): row for row in instructions_of(chip) if not row.is_tied}
    unscaled = {name.replace("mfma_scale", "mfma"): row for name, row in rows.items()}
    return unscaled | rows


def cycles_of(plan: Plan, row: MatrixInstruction) -> int | None:
    if row.a == MIXED and row.scheme == CDNA:
        formats = (min(plan.modifier(name), len(MIXED_FORMATS) - 1) for name in ("cbsz", "blgp"))
        row = row.with_types(*(MIXED_FORMATS[number] for number in formats))
    return row.cycles(plan.chip)


@cache
def _index_shift(row: MatrixInstruction, wave: int, cbsz: int, abid: int, key: int) -> int:
    return min(layout(row, "index", wave, cbsz=cbsz, abid=abid, opsel=key).offsets)


class _Translation:
    def __init__(self, plan: Plan, job: Product) -> None:
        self._plan, self._job = plan, job
        self._row = row = job.instruction
        self._steps: list[Step] = []
        self._reads: list[Operand] = []
        negates = row.a == "f64" and plan.chip.has(BLGP_NEGATES)
        self._negated = plan.modifier("blgp" if negates else "neg_lo")
        self._flushes = row.a in ("f16", "bf16") and plan.chip.has(_FLUSHES_16_BITS)

    def add_to_plan(self) -> None:
        plan, result = self._plan, self._accumulator("d")
        target = self._registers("vdst", result)
        sources = [self._factor("a", 0), self._factor("b", 1), self._addend(target)]
        if self._row.is_sparse:
            sources.append(self._indices())
        if self._job.is_scaled:
            sources += [self._scales("a", 0), self._scales("b", 1)]
        if self._row.scheme == RDNA3 and plan.checked:
            self._check_copies()
        slots, packings = zip((target.slot, result), *sources, strict=True)
        step = handlers.product(*slots, job=self._job, packings=packings)
        plan.compute(*self._steps, step, reads=self._reads, writes=[target], crosses_lanes=True)

    def _check_copies(self) -> None:
        plan = self._plan
        for side, (slot, count, *_) in zip("AB", self._reads, strict=False):
            complaint = plan.complaint(f"needs the same {side} in each 16 lanes, but these differ")
            plan.parts.append(Control(handlers.check_copies(Hole.SITE, complaint, slot, count)))

    def _registers(self, name: str, packing: Packing) -> Operand:
        found = Operand(self._plan.operand(name).slot, packing.registers)
        if not found.is_vector:
            raise Unmodelled("with a matrix in a scalar register")
        if packing.pitch > packing.bits == 16:
            return found._replace(halves=HIGH_HALF if packing.first else LOW_HALF)
        return found

    def _read(self, name: str, packing: Packing) -> int:
        self._reads.append(self._registers(name, packing))
        return self._reads[-1].slot

    def _factor(self, side: str, number: int) -> tuple[int, Packing]:
        plan, row = self._plan, self._row
        element: str = getattr(row, side)
        bits, count = ELEMENT_BITS[element], row.elements_per_lane(side, plan.lanes)
        negated, flipped = self._negated >> number & 1, 0
        if row.d == "i32":
            element = element if negated or row.scheme == CDNA else f"u{bits}"
        elif bits == 16:
            flipped = negated * _LOW_SIGN | (plan.modifier("neg_hi") >> number & 1) * SIGN
        else:
            flipped = negated * SIGN
            element += "_fnuz" * (bits == 8 and plan.chip.has("fp8-fnuz"))
        follows_mode = element == "f32" and row.scheme == CDNA
        keeps = plan.mode.get("denorm_32") & KEEPS_INPUT_SUBNORMALS
        flushes = not keeps if follows_mode else self._flushes
        lanes = handlers.RDNA3_LANES if row.scheme == RDNA3 else plan.lanes
        packing = Packing(element, bits, count, lanes, bits, flipped=flipped, flushes=flushes)
        return self._read(f"src{number}", packing), packing

    def _accumulator(self, role: str) -> Packing:
        plan, row = self._plan, self._row
        element: str = getattr(row, role)
        bits, count = ELEMENT_BITS[element], row.blocks * row.m * row.n // plan.lanes
        packing = Packing(element, bits, count, plan.lanes, bits, flushes=self._flushes)
        if bits == 16 and row.scheme == RDNA3:
            return packing._replace(pitch=32, first=16 * (plan.modifier("op_sel") >> 2 & 1))
        return packing._replace(saturates=role == "d" and bits == 16 and _saturates(plan, row))

    def _addend(self, target: Operand) -> tuple[int, Packing]:
        plan, packing = self._plan, self._accumulator("c")
        if self._row.is_sparse:
            return self._read("vdst", packing), packing
        if packing.element != "i32":
            signs = SIGN | _LOW_SIGN * (packing.bits == 16)
            cleared, flipped = plan.modifier("neg_hi") >> 2 & 1, self._negated >> 2 & 1
            packing = packing._replace(cleared=signs * cleared, flipped=signs * flipped)
        if plan.operand("src2").slot == ZERO:
            bits = _repeated_constant(plan, packing)
            self._steps.append(handlers.fill_rows(TEMPORARY, packing.registers, bits))
            return TEMPORARY, packing
        slot = self._read("src2", packing)
        if 0 < abs(slot - target.slot) < packing.registers:
            self._steps.append(handlers.shift_rows(TEMPORARY, slot, packing.registers, 0))
            return TEMPORARY, packing
        return slot, packing

    def _indices(self) -> tuple[int, Packing]:
        plan = self._plan
        packing = Packing("index", 2, self._row.elements_per_lane("a", plan.lanes), plan.lanes, 2)
        choice = map(plan.modifier, ("cbsz", "abid", "index_key"))
        shift = _index_shift(self._job.row, plan.lanes, *choice)
        slot = self._read("idx" if plan.has("idx") else "src2", packing)
        self._steps.append(handlers.shift_rows(_SPARE_ROWS, slot, 1, shift))
        return _SPARE_ROWS, packing

    def _scales(self, side: str, number: int) -> tuple[int, Packing]:
        plan, name, spare = self._plan, f"scale_src{number}", _SPARE_ROWS + 2 * number
        form, given = plan.modifier(f"matrix_{side}_scale_fmt"), plan.operand(name)
        if form >= len(_SCALE_FORMATS):
            raise Unmodelled(f"with the scale format {form}")
        count = 1 if self._row.scheme == CDNA else self._row.k // self._row.scale_block
        packing = Packing(_SCALE_FORMATS[form], 8, count, plan.lanes, 8)
        if not given.is_vector:
            if given.slot == ZERO and not given.constant:
                given = NOTHING._replace(constant=_SCALE_OF_ONE)
                packing = packing._replace(element=_SCALE_FORMATS[0])
            self._reads.append(Operand(given.slot))
            self._steps.append(handlers.spread_byte(spare, given.slot, given.constant))
            return spare, packing
        if self._row.scheme != CDNA:
            return self._read(name, packing), packing
        low, high = (plan.modifier(each) >> number & 1 for each in ("op_sel", "op_sel_hi"))
        shift = 8 * (2 * high + low)
        self._steps.append(handlers.shift_rows(spare, self._read(name, packing), 1, shift))
        return spare, packing


def _repeated_constant(plan: Plan, packing: Packing) -> int:
    """64 bits of a C that is one constant."""
    given = plan.decoded.operands["src2"]
    if isinstance(given, ConstantOperand):
        bits = inline_bits(packing.element)[given.code]
    else:
        bits = plan.operand("src2").constant % (1 << packing.bits)
    return sum(bits << low for low in range(0, 64, packing.bits))


def _saturates(plan: Plan, row: MatrixInstruction) -> bool:
    return row.scheme == GFX1250 and bool(plan.mode.get("fp16_overflow"))


def _product(plan: Plan, row: MatrixInstruction) -> Product:
    if row.a != MIXED:
        clamps = row.d == "i32" and (bool(plan.modifier("clamp")) or _saturates(plan, row))
        job = Product(row, row.a, row.b, clamps=clamps)
        if row.kind != "mfma" or row.a == "f64":
            return job
        cbsz, abid, blgp = map(plan.modifier, ("cbsz", "abid", "blgp"))
        return job._replace(cbsz=cbsz, abid=abid, blgp=blgp)
    fields = ("cbsz", "blgp") if row.scheme == CDNA else ("matrix_a_fmt", "matrix_b_fmt")
    a, b = map(plan.modifier, fields)
    if max(a, b) >= len(MIXED_FORMATS):
        raise Unmodelled(f"with the format {max(a, b)}")
    return Product(row, MIXED_FORMATS[a], MIXED_FORMATS[b])


def _notes(job: Product, chip: Chip) -> Iterator[str]:
    if job.row.d != "i32" and job.a not in ("f32", "f64"):
        yield _ROUNDING
    if problem := undefined_modifier(job.row, chip, job.cbsz, job.abid, job.blgp):
        yield f"{problem}, so the result is a guess"
    elif 0 < job.cbsz < job.row.blocks.bit_length() - 1:
        yield "cbsz below the block count follows AMD's calculator; sources differ"


@translates_matching(r"v_(?:mfma|smfmac|wmma|swmmac)_\w+")
def matrix_product(plan: Plan) -> None:
    row = rows_by_mnemonic(plan.chip).get(plan.name)
    if row is None or plan.lanes not in row.wave_sizes:
        raise Unmodelled
    if row.scheme == GFX1250 and row.is_sparse:
        raise Unmodelled("(the layout of its sparse matrix is not settled)")
    job = _product(plan, row)
    if plan.has("scale_src0"):
        halves = plan.modifier("matrix_a_scale"), plan.modifier("matrix_b_scale")
        job = job._replace(is_scaled=True, scale_halves=halves)
    _Translation(plan, job).add_to_plan()
    plan.notes += _notes(job, plan.chip)
