"""The native side of `watch`, `who` and `first_nan`. `debugging.py` reads what it notes."""

from __future__ import annotations

from typing import NamedTuple

from drylane.simulator.debugging.inquiry import FROM_FINITE, FROM_INFINITY
from drylane.simulator.debugging.questions import MOST_ELEMENTS
from drylane.simulator.machine.jit.control import Variable, finish, set_bits, span, when
from drylane.simulator.machine.jit.functions import Step
from drylane.simulator.machine.jit.memory import Array, Part, Record, Span, Word, copy
from drylane.simulator.machine.jit.values import U8, U32, U64, Bool, select
from drylane.simulator.machine.observers.counting import obeys_exec
from drylane.simulator.machine.observers.registers import Typed, float_operations, shown_registers
from drylane.simulator.machine.plan import Hole, Memory, Plan
from drylane.simulator.machine.state import IMAGE_BASE, Wave, chunks, handler, lanes

LOG_WORDS = 1 << 24
# The bits of an infinity, and where in a register such a number may start
_INFINITIES = {
    "f16": (0x7C00_0000, (16, 0)),
    "bf16": (0x7F80_0000, (16, 0)),
    "f32": (0x7F80_0000, (0,)),
    "f64": (0x7FF0_0000, (0,)),
}


class Sighting(Record):
    """Where something happened, and how often."""

    count = Word()
    site = Word()
    group = Word()
    wave = Word()
    lanes = Word()
    detail = Word()


class Notebook(Record):
    group = Word()
    watched = Word()
    """A byte for each dword of the image, which is 1 where a watched instruction starts."""
    log_end = Word()
    is_full = Word()
    element_count = Word()
    starts = Array(U64, MOST_ELEMENTS)
    ends = Array(U64, MOST_ELEMENTS)
    writes = Part(Sighting, MOST_ELEMENTS)
    bad_inputs = Array(U64, 4)
    """For each half of an instruction: the lanes with an input that is not finite, or NaN."""
    nans = Part(Sighting, 2)
    """Their `detail` is whether it is a NaN."""
    log = Array(U32, LOG_WORDS)
    """A `Sighting` whose `detail` says which of `shown_registers` it is, and then `count` words."""


class Prober(NamedTuple):
    """The `Observer`."""

    watches: bool
    finds_writers: bool
    finds_nans: bool

    def during(self, plan: Plan, access: Memory) -> list[Step]:
        may_write = access.kind != "load" and access.space not in ("lds", "private")
        return [_note_writes()] * (may_write and self.finds_writers)

    def around(self, plan: Plan) -> tuple[list[Step], list[Step]]:
        before, after = list[Step](), list[Step]()
        operations = float_operations(plan) if self.finds_nans else []
        for half, (result, inputs, crosses_lanes) in enumerate(operations):
            before.append(_forget_inputs(2 * half))
            before += [_judge_input(2 * half, *_words(each), **_format(each)) for each in inputs]
            words = Hole.SITE, 2 * half, int(crosses_lanes), *_words(result)
            after.append(_judge_result(*words, **_format(result)))
        for number, each in enumerate(shown_registers(plan) if self.watches else []):
            operand, place = each.operand, (Hole.SITE, Hole.NEXT_ADDRESS, plan.decoded.size)
            settings = {"is_vector": operand.is_vector, "obeys_exec": obeys_exec(plan)}
            after.append(_log(*place, number, operand.slot, operand.count, **settings))
        return before, after


def _words(typed: Typed) -> tuple[int, int, int]:
    """A slot, a count and a constant. Of an f64, only the high half matters."""
    slot, count, constant, _ = typed.operand
    if typed.element == "f64":
        return slot + 1, max(1, count - 1), constant >> 32
    return slot, count, constant


def _format(typed: Typed) -> dict[str, object]:
    return {"element": typed.element, "half": typed.half, "is_vector": typed.operand.is_vector}


def _sight(sighting: Sighting, wave: Wave, site: U64, mask: U64) -> None:
    sighting.site, sighting.lanes = site, mask
    sighting.group, sighting.wave = wave.group.number, wave.number


@handler
def _log(
    wave: Wave,
    site: U64,
    following: U64,
    size: U64,
    number: U64,
    slot: U64,
    count: U64,
    *,
    is_vector: bool,
    obeys_exec: bool,
) -> None:
    notebook = Notebook(wave.worker.notebook)
    is_watched = Span(U8, notebook.watched)[following - size - IMAGE_BASE >> 2] != 0
    with when(~is_watched | (wave.group.number != notebook.group)):
        finish()
    words = count * (lanes() if is_vector else 1)
    end = notebook.log_end + words + Sighting.size // 4
    with when((end > LOG_WORDS) | (notebook.is_full != 0)):
        notebook.is_full = 1
        finish()
    entry = Sighting(notebook.log.place(notebook.log_end))
    _sight(entry, wave, site, wave.exec if obeys_exec else wave.existing)
    entry.count, entry.detail, notebook.log_end = words, number, end
    source = wave.row(slot).address if is_vector else wave.scalars.place(slot)
    copy(entry[1].address, source, words * 4)


@handler
def _note_writes(wave: Wave) -> None:
    notebook, access = Notebook(wave.worker.notebook), wave.access
    for number in span(0, notebook.element_count):
        start, end, near = notebook.starts[number], notebook.ends[number], Variable(U64(0))
        for chunk in chunks(wave):
            hosts = chunk.of(access.hosts)
            near.value |= chunk.placed((hosts < end) & (hosts + access.lane_bytes > start))
        for lane in set_bits(near.value & access.lanes):
            size = select(access.partial.bit(lane), access.lengths[lane].to(U64), access.lane_bytes)
            with when(access.hosts[lane] + size > start):
                _sight(notebook.writes[number], wave, access.site, U64(1) << lane)
                notebook.writes[number].count += 1


def _classes(
    wave: Wave,
    slot: U64,
    count: U64,
    constant: U64,
    element: str,
    half: int | None,
    is_vector: bool,
) -> tuple[U64, U64]:
    """The lanes in which some element is not finite, and those in which one is a NaN."""
    infinity, shifts = _INFINITIES[element]
    kept = 0x7FFF_0000 if len(shifts) > 1 else 0x7FFF_FFFF
    not_finite, nan = Variable(U64(0)), Variable(U64(0))
    for register in span(slot, slot + count, 2 if element == "f64" else 1):
        for chunk in chunks(wave):
            bits = chunk.read(register) if is_vector else wave.scalars[register] | constant.to(U32)
            for shift in shifts if half is None else [shifts[half]]:
                magnitude = bits << shift & kept
                not_finite.value |= chunk.placed(magnitude >= infinity)
                nan.value |= chunk.placed(magnitude > infinity)
    return not_finite.value, nan.value


@handler
def _forget_inputs(wave: Wave, place: U64) -> None:
    Notebook(wave.worker.notebook).bad_inputs[place] = U64(0).splat(2)


@handler
def _judge_input(
    wave: Wave,
    place: U64,
    slot: U64,
    count: U64,
    constant: U64,
    *,
    element: str,
    half: int | None,
    is_vector: bool,
) -> None:
    bad = Notebook(wave.worker.notebook).bad_inputs
    for how, mask in enumerate(_classes(wave, slot, count, constant, element, half, is_vector)):
        bad[place + how] |= mask


@handler
def _judge_result(
    wave: Wave,
    site: U64,
    place: U64,
    crosses_lanes: U64,
    slot: U64,
    count: U64,
    constant: U64,
    *,
    element: str,
    half: int | None,
    is_vector: bool,
) -> None:
    notebook = Notebook(wave.worker.notebook)
    results = _classes(wave, slot, count, constant, element, half, is_vector)
    for how in (FROM_FINITE, FROM_INFINITY):
        inputs, sighting = notebook.bad_inputs[place + how], notebook.nans[how]
        is_spread: Bool = (crosses_lanes != 0) & (inputs != 0)
        made = select(is_spread, 0, results[how] & ~inputs & wave.exec)
        with when((made != 0) & (sighting.count == 0), rarely=True):
            _sight(sighting, wave, site, made)
            sighting.count, sighting.detail = 1, (made & results[FROM_INFINITY] != 0).to(U64)
