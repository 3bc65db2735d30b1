"""The tensor data mover, which copies a tile between global memory and LDS for a whole wave.

The tile is cut into pieces of up to 16 bytes. The instruction is a loop, and in each round every
lane loads and stores one piece as any other access would, so all checks see it.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce

from drylane.simulator.machine.checks import waits
from drylane.simulator.machine.counters import issue
from drylane.simulator.machine.events import Kind, record
from drylane.simulator.machine.instructions.lds import arrive_after
from drylane.simulator.machine.instructions.whole_wave import FREE_SCALARS, in_every_lane
from drylane.simulator.machine.jit.control import Variable, finish, span, when
from drylane.simulator.machine.jit.functions import Step, following, here
from drylane.simulator.machine.jit.values import U32, U64, maximum, minimum, select
from drylane.simulator.machine.memory import planning
from drylane.simulator.machine.memory.resolving import begin, resolve
from drylane.simulator.machine.modes import FIELDS
from drylane.simulator.machine.operands import NOTHING, Operand
from drylane.simulator.machine.plan import Control, Hole, Plan, translates
from drylane.simulator.machine.requests import Request, request, suspend
from drylane.simulator.machine.state import (
    EXEC,
    MOST_LANE_BYTES,
    TEMPORARY,
    Queue,
    Wave,
    chunks,
    handler,
    lanes,
)
from drylane.target import tensor_descriptor as tdm

_RANK = 5
_MOST_BYTES = 1 << 20
_FUEL_IN_A_ROUND = 32
_LOOP, _DONE, _TOTAL = FREE_SCALARS, FREE_SCALARS + 2, FREE_SCALARS + 3
"""Scalar slots: the first step of a round, and the bytes of the tile so far and in all."""
_DATA = Operand(TEMPORARY, MOST_LANE_BYTES // 4)
_PLACES = {"global": TEMPORARY + 4, "lds": TEMPORARY + 7}
"""Three rows each: the halves of a piece's address, and its length."""
_UNMODELLED = (
    "for several workgroups of a cluster",
    "with a tile that no LDS holds",
)


class _Descriptor:
    """`groups` are the first slots of its four parts. One that is left out reads as zeros."""

    def __init__(self, wave: Wave, groups: Sequence[U64], loads: bool) -> None:
        self._wave, self._groups = wave, groups
        self.shift, self.gathers = self["log2_bytes"], self["gather"] != 0
        self.iterates = (self["iterate"] != 0) & ~self.gathers
        # Gathering and iterating have their own use for the upper dimensions.
        is_plain = ~self.gathers & ~self.iterates
        self.tile = [self["tile0"] << self.shift, self["tile1"]]
        self.tile += [select(self.gathers, 0, self["tile2"])]
        self.tile += [select(is_plain, self[f"tile{n}"], 0) for n in range(3, _RANK)]
        self.repeats = select(self.iterates, self["repeats"] + 1, 1)
        rows = select(self.gathers, self.tile[1], maximum(self.tile[1], 1))
        factors = [self.tile[0], rows, *(maximum(each, 1) for each in self.tile[2:])]
        self.tile_bytes = reduce(lambda a, b: minimum(a * b, _MOST_BYTES + 1), factors)
        self.interval = U64(8) << self["pad_interval"]
        self.gap = (self["pad_amount"] + 1) * 4 * self["pad"] * int(loads)
        bounds = self.tile[0] | select(self.gap != 0, self.interval, 0) | MOST_LANE_BYTES
        self.piece = bounds & -bounds

    def __getitem__(self, name: str) -> U64:
        layouts = tdm.ADDRESSES, tdm.SHAPE, tdm.FOURTH_DIMENSION, tdm.FIFTH_DIMENSION, tdm.ITERATION
        for fields, first in zip(layouts, (*self._groups, self._groups[2]), strict=True):
            if name in fields:
                pieces = [
                    self._wave.scalars[first + word].to(U64).field(low, bits) << place
                    for word, low, place, bits in fields.pieces(name)
                ]
                return sum(pieces, U64(0))
        raise KeyError(name)

    def _gathered_row(self, number: U64) -> U64:
        is_wide = self["wide_rows"] != 0
        word = select(is_wide, number, number >> 1)
        slot = select(word.bit(2), self._groups[3], self._groups[2]) + (word & 3)
        both = self._wave.scalars[slot].to(U64)
        return select(is_wide, both, both >> number.field(0) * 16 & 0xFFFF)

    def in_tensor(self, byte: U64) -> tuple[U64, U64]:
        """The address of the piece at this byte of the tile, and how much of it the tensor has."""
        rest, column = _divided(byte, self.tile[0])
        row_bytes, elements = self["size0"] << self.shift, Variable(U64(0))
        length = Variable(minimum(row_bytes - minimum(column, row_bytes), self.piece))
        left = Variable(rest)
        for n in range(1, _RANK):
            with when(self.tile[n] != 0):
                left.value, index = _divided(left.value, self.tile[n])
                index = select(self.gathers, self._gathered_row(index), index) if n == 1 else index
                elements.value += index * self[f"stride{n - 1}"]
                length.value = select(index < self[f"size{n}"], length.value, 0)
        return self["global_address"] + (elements.value << self.shift) + column, length.value

    def in_lds(self, byte: U64) -> U64:
        return self["lds_address"] + byte + (byte >> self["pad_interval"] + 3) * self.gap


def _divided(a: U64, b: U64) -> tuple[U64, U64]:
    """In 32 bits, which is quicker."""
    quotient = (a.to(U32) // maximum(b.to(U32), 1)).to(U64)
    return quotient, a - quotient * b


@handler
def start(wave: Wave, site: U64, *groups: U64, loads: bool) -> None:
    given = _Descriptor(wave, groups, loads)
    is_valid = given["count"] != 0
    total = Variable(select(is_valid, given.tile_bytes * given.repeats, 0))
    multicasts = (given["workgroup_mask"] != 0) & loads
    for complaint, test in enumerate((multicasts, total.value > _MOST_BYTES)):
        with when(is_valid & test, rarely=True):
            record(wave, Kind.UNMODELLED, site, wave.existing, region=complaint)
            total.value = 0
    wave.scalars[_DONE], wave.scalars[_TOTAL] = U32(0), total.value.to(U32)
    wave.set_scalar(_LOOP, following())


@handler
def deal_pieces(wave: Wave, *groups: U64, loads: bool) -> None:
    """A load gives zeros for what lies outside the tensor, and a store drops it."""
    given = _Descriptor(wave, groups, loads)
    done, total = wave.scalars[_DONE].to(U64), wave.scalars[_TOTAL].to(U64)
    for lane in span(0, lanes()):
        place = done + lane * given.piece
        repeat, byte = _divided(place, given.tile_bytes)
        address, length = given.in_tensor(byte)
        address += repeat * given["global_step"] << given.shift
        offset = given.in_lds(byte + (repeat * given["lds_step"] << given.shift)) & 0xFFFFFFFF
        in_lds = wave.group.lds.start + offset, given.piece if loads else length
        for first, (at, size) in zip(_PLACES.values(), ((address, length), in_lds), strict=True):
            for number, value in enumerate((at, at >> 32, select(place < total, size, 0))):
                wave.row(first + number)[lane] = value.to(U32)
    wave.scalars[_DONE] = (done + given.piece * lanes()).to(U32)


@handler
def locate_pieces(wave: Wave, site: U64, first: U64, *, in_lds: bool, writes: bool) -> None:
    access = wave.access
    begin(wave, site, MOST_LANE_BYTES, U64(0))
    for chunk in chunks(wave):
        lengths = chunk.read(first + 2)
        access.addresses[chunk.first], access.lengths[chunk.first] = chunk.read_pair(first), lengths
        access.lanes |= chunk.placed(lengths != 0)
        access.partial |= chunk.placed((lengths != 0) & (lengths < MOST_LANE_BYTES))
    resolve(wave, kind="store" if writes else "load", is_flat=in_lds)


@handler
def repeat_until_done(wave: Wave) -> None:
    wave.fuel -= _FUEL_IN_A_ROUND
    with when(wave.scalars[_DONE] < wave.scalars[_TOTAL]):
        finish(wave.scalar(U64, _LOOP))


@handler
def refine_if_it_signals(wave: Wave, site: U64, *groups: U64) -> None:
    with when(_Descriptor(wave, groups, True)["signal_barrier"] != 0, rarely=True):
        request(wave, Request.REFINE, site, FIELDS.mask("tensors_signal"))
        suspend(wave, here())


@handler
def aim_at_barrier(wave: Wave, *groups: U64) -> None:
    """One lane arrives, or none."""
    given = _Descriptor(wave, groups, True)
    wave.set_mask(EXEC, given["signal_barrier"] * (given["count"] != 0).to(U64))
    wave.scalars[_DONE] = (given["barrier_address"] << 3).to(U32)
    with when(wave.exec != 0):
        waits.finish_all(wave, Queue.TENSOR)


def _place(space: str, descriptor: Sequence[Operand]) -> planning.Place:
    def locate(_: int, kind: str) -> Step:
        writes = kind != "load"
        return locate_pieces(Hole.SITE, _PLACES[space], in_lds=space == "lds", writes=writes)

    return planning.Place(space, locate, descriptor)


@translates("tensor_load_to_lds tensor_store_from_lds")
def copy_tile(plan: Plan) -> None:
    loads = plan.name == "tensor_load_to_lds"
    names = [f"vaddr{number}" for number in range(len(tdm.GROUP_WORDS))]
    groups = [plan.operand(name) if plan.has(name) else NOTHING for name in names]
    slots = [group.slot for group in groups]
    source, target = ("global", "lds") if loads else ("lds", "global")
    plan.complaints += _UNMODELLED
    plan.parts.append(Control(start(Hole.SITE, *slots, loads=loads)))
    plan.parts.append(Control(deal_pieces(*slots, loads=loads)))
    planning.load(plan, _place(source, groups), _DATA, MOST_LANE_BYTES, Queue.TENSOR)
    planning.store(plan, _place(target, ()), _DATA, MOST_LANE_BYTES, Queue.TENSOR)
    plan.parts.append(Control(repeat_until_done()))
    issue(plan, Queue.TENSOR)
    if plan.mode.get("tensors_signal"):
        plan.parts.append(Control(aim_at_barrier(*slots)))
        arrive_after(plan, planning.in_lds(None, 0, Operand(_DONE)))
    in_every_lane(plan)
    if not plan.mode.get("tensors_signal"):
        plan.parts.insert(0, Control(refine_if_it_signals(Hole.SITE, *slots)))
