"""From a decoded instruction and its meaning to a form, and to the steps that run it."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

from drylane.isa.constants import inline_bits
from drylane.isa.decoding import ConstantOperand, Decoded
from drylane.simulator.machine.instructions.alu import fetching, forms, selecting
from drylane.simulator.machine.instructions.alu.fetching import ENABLED, FETCHED
from drylane.simulator.machine.instructions.alu.formats import FORMATS
from drylane.simulator.machine.instructions.alu.forms import KEPT, Field, Form, Source, Target
from drylane.simulator.machine.instructions.alu.meanings import (
    LANE,
    MASK,
    Meaning,
    Parameter,
    signature_of,
)
from drylane.simulator.machine.instructions.alu.work import ROLES, Work
from drylane.simulator.machine.modes import (
    KEEPS_INPUT_SUBNORMALS,
    KEEPS_OUTPUT_SUBNORMALS,
    ROUND_NEAREST,
)
from drylane.simulator.machine.moves import move_scalars
from drylane.simulator.machine.operands import Operand, Unmodelled, operand_of
from drylane.simulator.machine.state import DISCARD, EXEC, M0, SCC, VCC

_MODE_SUFFIXES = {"f16": "16_64", "f32": "32", "f64": "16_64"}
_NO_ROLE = 4
_HIGH_WORD_NOTE = "the high word of a constant for two f32 was taken as 0; the manual does not say"
_CLAMP_NOTE = (
    "clamp was ignored on an integer instruction for which the manual does not describe it"
)
_STALE_INDEX_NOTE = "M0 was written while VGPRs were indexed; the indexed operands stayed the same"


class Binding:
    """One operation: an instruction, or half of a dual one."""

    def __init__(self, work: Work, decoded: Decoded, meaning: Meaning) -> None:
        self.work, self.decoded, self.meaning = work, decoded, meaning
        self.chip, self.mode = work.plan.chip, work.plan.mode
        self.signature = signature_of(meaning.name, meaning.function, meaning.types)
        self._is_scalar = meaning.name.startswith(("s_", "v_s_"))
        self._is_packed = meaning.name.startswith("v_pk_")
        self._destination = "vdst" if "vdst" in decoded.operands else "sdst"
        self._enabled = EXEC

    def modifier(self, name: str) -> int:
        return self.decoded.modifiers.get(name, 0)

    def operand(self, name: str) -> Operand:
        return operand_of(self.decoded, name, self.mode)

    def format(self, name: str) -> str:
        if name not in ("fp8", "bf8"):
            return name
        if self.modifier("clamp") and self.chip.has("fp8e5m3-insts"):
            raise Unmodelled("with clamp, which selects E5M3")
        return name if self.chip.has("fp8-ocp") else f"{name}_fnuz"

    @property
    def rounding(self) -> int:
        signature = self.signature
        suffix = _MODE_SUFFIXES.get(signature.result)
        if suffix is None or not self.meaning.rounds:
            return ROUND_NEAREST
        return self.mode.get(
            "round_16_64" if ("f64", False) in signature.sources else f"round_{suffix}"
        )

    def _flushes(self, format: str, side: int) -> bool:
        meaning = self.meaning
        if not FORMATS[format].is_float or meaning.keeps & side:
            return False
        if meaning.flushes is not None and self.chip.has(meaning.flushes):
            return True
        return (
            format in _MODE_SUFFIXES
            and not self.mode.get(f"denorm_{_MODE_SUFFIXES[format]}") & side
        )

    def add_steps(self, elsewhere: Operand | None = None) -> None:
        """The result may go `elsewhere` than to the destination."""
        work, meaning, signature = self.work, self.meaning, self.signature
        names = [name for name, each in self.decoded.operands.items() if not each.written]
        names = [name for name in names if name != "vdst"]  # to LLVM, v_movreld only reads it
        sources, words = [], []
        for parameter in signature.sources:
            source, its_words = self._source(parameter, names)
            sources.append(source)
            words += its_words
        target, destination = self._target() if signature.result else (None, Operand(DISCARD))
        slot = (elsewhere or work.write(destination)).slot
        flags = self._flags()
        work.writes += flags
        settings = tuple(
            (name, meaning.constants[name] if name in meaning.constants else SETTINGS[name](self))
            for name in signature.settings
        )
        is_exact = meaning.saturates and bool(self.modifier("clamp"))
        form = Form(
            meaning.function, tuple(sources), target, bool(flags), settings,
            self._is_packed, meaning.widens, is_exact,
        )  # fmt: skip
        if self._is_scalar:
            steps = [forms.scalar(slot, *words, form=form)]
        else:
            flag_slot = flags[-1].slot if flags else DISCARD
            steps = [forms.vector(slot, self._enabled, flag_slot, *words, form=form)]
            steps += [
                move_scalars(each.slot, flag_slot, 0, count=each.count) for each in flags[:-1]
            ]
        if rounding := self.rounding:
            steps = [
                forms.set_rounding(mode=rounding),
                *steps,
                forms.set_rounding(mode=ROUND_NEAREST),
            ]
        work.steps += steps
        work.plan.notes += self._notes(slot)

    def _notes(self, slot: int) -> Iterator[str]:
        meaning, signature = self.meaning, self.signature
        if meaning.note:
            yield meaning.note
        if slot == M0 and self.mode.get("gpr_index"):
            yield _STALE_INDEX_NOTE
        if self.modifier("clamp") and not meaning.saturates and "clamp" not in signature.settings:
            formats = signature.result, signature.sources[0].format
            if all(each in FORMATS and not FORMATS[each].is_float for each in formats):
                yield _CLAMP_NOTE

    def _flags(self) -> list[Operand]:
        """Where the flag goes."""
        row, count = self.decoded.row, self.work.plan.lanes // 32
        if self._is_scalar:
            return [Operand(SCC)] * ("scc" in row.defs)
        if not self.signature.has_flag:
            return []
        slots = [self.operand("sdst").slot] if "sdst" in self.decoded.operands else []
        return [Operand(slot, count) for slot in slots + [EXEC] * ("exec" in row.defs)]

    def _source(self, parameter: Parameter, names: list[str]) -> tuple[Source, list[int]]:
        """It takes its operand from `names`."""
        if parameter.format == LANE:
            return Source(LANE), []
        if parameter.format == MASK:
            mask = Operand(SCC)
            if not self._is_scalar:
                mask = self.operand(names.pop()) if names else Operand(VCC)
                mask = mask._replace(count=self.work.plan.lanes // 32)
            return Source(MASK), [self.work.read(mask).slot, mask.constant]
        name = names.pop(0) if names else self._destination
        format, operand = self.format(parameter.format), self.operand(name)
        number = ROLES.index(name) if name in ROLES else _NO_ROLE
        if self.meaning.mixes and self.modifier("op_sel_hi") >> number & 1:
            format = self.meaning.mixes
        fields = self._fields(operand, number, format, parameter.is_list)
        operand = operand._replace(constant=self._constant(name, operand.constant, format))
        if self._is_packed and fields[0].width == 32:
            operand, fields = self._of_pair(operand, fields)
        role = "src2" if name == "src1" and "mk_" in self.meaning.name else name
        operand = self.work.read(operand._replace(halves=selecting.halves_in(fields)), role)
        if name == "src0" and self.decoded.row.form.startswith("dpp"):
            operand = self._from_other_lanes(operand)
        if name == "src1" and "scale_sel" in self.decoded.modifiers:
            operand = self._from_one_row(operand)
        flushes = self._flushes(format, KEEPS_INPUT_SUBNORMALS)
        source = Source(format, operand.is_vector, fields, parameter.is_list, flushes)
        if operand.is_vector:
            return source, [operand.slot]
        return source, [operand.slot, operand.constant]

    def _fields(
        self, operand: Operand, number: int, format: str, is_list: bool
    ) -> tuple[Field, ...]:
        bits, count = FORMATS[format].bits, 1 + self._is_packed
        if is_list:
            room = 32 * max(operand.count, self._registers(number)) // bits
            count = selecting.element_count(self.meaning.name, room)
        fields = selecting.source_fields(self.decoded, operand, number, bits, count)
        if count == 1 and FORMATS[format].is_float and self.modifier("neg_lo") >> number & 1:
            return (fields[0]._replace(neg=1),)
        return fields

    def _of_pair(
        self, operand: Operand, fields: tuple[Field, ...]
    ) -> tuple[Operand, tuple[Field, ...]]:
        """A packed f32 may use one of its two registers, and then need not wait for the other."""
        words = {field.low // 32 for field in fields}
        if not operand.is_vector and self.chip.has("gfx12-insts"):  # which repeats the first SGPR
            words = {0}
        if operand.constant and 1 in words:
            self.work.plan.notes.append(_HIGH_WORD_NOTE)
        if len(words) > 1:
            return operand, fields
        return operand.word(*words), tuple(field._replace(low=0) for field in fields)

    def _registers(self, number: int) -> int:
        """How many a source stands for, even if it is a constant."""
        operands = self.decoded.row.shape.operands
        return next((each.count for each in operands if each.name == f"src{number}"), 1)

    def _constant(self, name: str, bits: int, format: str) -> int:
        given = self.decoded.operands[name]
        if not isinstance(given, ConstantOperand):
            return bits
        if given.kind == "field":
            return (bits & 0xFFFF ^ 0x8000) - 0x8000 if format == "i32" else bits & 0xFFFF
        if given.kind == "literal" and format == "i64":
            return (bits ^ 1 << 31) - (1 << 31)
        if given.kind == "inline" and self.meaning.mixes and format == "f32":
            return inline_bits("f32")[given.code]
        if given.kind == "inline" and format in ("f16", "bf16") and self._repeats_constants:
            return (inline_bits(format)[given.code] & 0xFFFF) * 0x10001
        return bits

    @property
    def _repeats_constants(self) -> bool:
        """Whether a 16-bit inline constant stands in both halves."""
        name = self.meaning.name
        repeats = name.startswith(("v_dot2", "v_pk_fmac")) and name != "v_dot2_f32_f16"
        return repeats and self.chip.has("gfx11-insts")

    def _from_other_lanes(self, operand: Operand) -> Operand:
        lanes, modifier = self.work.plan.lanes, self.modifier
        if self.decoded.row.form == "dpp8":
            numbers, zeroes, allowed = fetching.dpp8_sources(modifier("dpp8"), lanes), 1, -1
        else:
            numbers, zeroes = (
                fetching.dpp_sources(modifier("dpp_ctrl"), lanes),
                modifier("bound_ctrl"),
            )
            allowed = fetching.dpp_lanes(modifier("row_mask"), modifier("bank_mask"))
        step = fetching.fetch(
            operand, numbers, inactive=modifier("fi"), zeroes=zeroes, allowed=allowed
        )
        self.work.steps.append(step)
        self.work.crosses_lanes, self._enabled = True, ENABLED
        return operand._replace(slot=FETCHED)

    def _from_one_row(self, scales: Operand) -> Operand:
        selector = self.modifier("scale_sel")
        if selector & 8 and FORMATS[self.signature.sources[0].format].bits == 8:
            raise Unmodelled("with blocks of 16, for which the manual's table has gaps")
        if not scales.is_vector:
            return scales
        numbers = [lane & 15 | (selector & 1) << 4 for lane in range(self.work.plan.lanes)]
        self.work.steps.append(fetching.fetch(scales, numbers, inactive=True))
        self.work.crosses_lanes = True
        return scales._replace(slot=FETCHED)

    def _target(self) -> tuple[Target, Operand]:
        name, operand = self.format(self.signature.result), self.operand(self._destination)
        format, chip, mode = FORMATS[name], self.chip, self.mode
        target, count = Target(name), 1
        if self._is_packed or self.signature.gives_list:
            count = selecting.element_count(self.meaning.name, 32 * operand.count // format.bits)
        if operand.is_vector:
            place = selecting.target_field(self.decoded, chip, operand, format.bits * count)
            target = Target(name, *place)
            if target.rest == KEPT:
                operand = operand._replace(halves=selecting.halves_in((Field(*target[1:3]),)))
        if not format.is_float:
            return target, operand
        flushes, is_new = self._flushes(name, KEEPS_OUTPUT_SUBNORMALS), chip.has("gfx12-insts")
        scales = count == 1 and (is_new or (flushes and not mode.get("ieee")))
        omod = self.modifier("omod") * scales
        clamps = bool(self.modifier("clamp"))
        can_saturate = format.bits < 32 and (name != "bf16" or is_new)
        return target._replace(
            omod=omod,
            clamps=clamps,
            clamps_nan=clamps and (is_new or bool(mode.get("dx10_clamp"))),
            flushes=flushes or bool(omod),
            saturates=can_saturate and bool(mode.get("fp16_overflow")),
        ), operand


SETTINGS: dict[str, Callable[[Binding], Any]] = {
    "clamp": lambda binding: binding.modifier("clamp"),
    "bitop3": lambda binding: binding.modifier("bitop3"),
    "neg_lo": lambda binding: binding.modifier("neg_lo"),
    "scale_sel": lambda binding: binding.modifier("scale_sel"),
    "source": lambda binding: binding.signature.sources[0].format,
    "ieee": lambda binding: binding.mode.get("ieee") and not binding.chip.has("gfx12-insts"),
    "rounding": lambda binding: binding.rounding,
    "result": lambda binding: binding.format(binding.signature.result),
}
"""What a meaning's keyword parameters get."""
