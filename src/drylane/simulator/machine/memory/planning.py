"""The parts of a load, a store or an atomic, given where it goes."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

from drylane.simulator.machine.jit.functions import Step
from drylane.simulator.machine.memory import addressing, atomics, buffers, moving
from drylane.simulator.machine.moves import move as move_registers
from drylane.simulator.machine.operands import HIGH_HALF, LOW_HALF, NOTHING, Operand, Unmodelled
from drylane.simulator.machine.plan import Hole, Memory, Plan
from drylane.simulator.machine.state import DISCARD, TEMPORARY, Queue
from drylane.target import Chip
from drylane.target.descriptor import layout_of

_ADDRESS_COPY, _UNUSED_ROWS = Operand(TEMPORARY + 28), TEMPORARY + 30


class Place(NamedTuple):
    """`locate` gives the step that finds the addresses, from the size and the kind of access."""

    space: str
    locate: Callable[[int, str], Step]
    registers: Sequence[Operand]
    lds_offset: int | None = None
    """If the address is in LDS, and is the first register plus this."""


def _optional(plan: Plan, name: str) -> Operand:
    return plan.operand(name) if plan.has(name) else NOTHING


def address_bits(chip: Chip) -> int:
    """How many bits of M0 are an address in LDS."""
    return max(16, (chip.lds_bytes - 1).bit_length())


def in_lds(
    row: Operand | None, offset: int, scalar: Operand = NOTHING, **settings: int | bool
) -> Place:
    """The settings are those of `addressing.local`."""
    words = Hole.SITE, row.slot if row else TEMPORARY, scalar.slot, offset

    def locate(size: int, kind: str) -> Step:
        return addressing.local(
            *words, space="lds", size=size, kind=kind, scale=int(bool(row)), **settings
        )

    is_plain = row and scalar == NOTHING and not settings and offset >= 0
    return Place("lds", locate, [row or NOTHING, scalar], offset if is_plain else None)


def place_of(plan: Plan, masked_by: Operand | None = None) -> Place:
    """That of a flat, global, scratch, buffer or scalar instruction.

    A lane is left out if the row `masked_by` has an LDS address that masks it.
    """
    encoding = plan.decoded.row.encoding
    if encoding in ("MUBUF", "SMEM"):
        return _in_buffer(plan, _optional(plan, "vaddr")) if encoding == "MUBUF" else _scalar(plan)
    row, scalar, offset = (
        _optional(plan, "vaddr"),
        _optional(plan, "saddr"),
        plan.modifier("offset"),
    )
    words = Hole.SITE, row.slot if row.is_vector else TEMPORARY, scalar.slot, offset
    form = "signed" if plan.chip.has("gfx1250-insts") else "unsigned"
    form = "pair" if row.count == 2 else form if row.is_vector else "lane"

    def locate(size: int, kind: str) -> Step:
        scale = size if plan.modifier("scale_offset") or form == "lane" else 1
        if encoding == "SCRATCH":
            return addressing.local(
                *words, space="private", size=size, kind=kind, scale=scale * row.is_vector
            )
        return addressing.anywhere(
            *words,
            *([masked_by.slot] if masked_by else []),
            size=size,
            kind=kind,
            is_flat=encoding == "FLAT",
            form=form,
            scale=scale,
        )

    return Place("private" if encoding == "SCRATCH" else encoding.lower(), locate, [row, scalar])


def pieces_of(plan: Plan, data: Operand, size: int) -> list[tuple[Place, Operand, int]]:
    """The place, registers and size of each part of a load or a store. Nearly always it has one."""
    if size <= 4 or plan.decoded.row.encoding != "MUBUF" or not plan.mode.get("splits_buffers"):
        return [(place_of(plan), data, size)]
    row = _optional(plan, "vaddr")
    if row.is_vector:  # a load may overwrite it
        move_registers(plan, _ADDRESS_COPY._replace(count=row.count), row)
        row = _ADDRESS_COPY._replace(count=row.count)
    return [(_in_buffer(plan, row, 4 * n), data.word(n), 4) for n in range(data.count)]


def _in_buffer(plan: Plan, row: Operand, further: int = 0) -> Place:
    if plan.modifier("tfe"):
        raise Unmodelled("with tfe")
    resource, scalar = plan.operand("srsrc"), plan.operand("soffset")
    words = (
        Hole.SITE,
        resource.slot,
        row.slot,
        scalar.slot,
        scalar.constant,
        plan.modifier("offset") + further,
    )

    def locate(size: int, kind: str) -> Step:
        return buffers.buffer(
            *words,
            layout=layout_of(plan.chip).name,
            size=size,
            kind=kind,
            offen=bool(plan.modifier("offen")),
            idxen=bool(plan.modifier("idxen")),
            checked=plan.checked,
            is_tritons=plan.is_tritons,
        )

    return Place("buffer", locate, [resource, row, scalar])


def _scalar(plan: Plan) -> Place:
    base, register = plan.operand("sbase"), _optional(plan, "soffset")
    words = Hole.SITE, base.slot, register.slot, plan.modifier("offset")
    layout = layout_of(plan.chip).name if base.count == 4 else ""

    def locate(size: int, kind: str) -> Step:
        scale = size if plan.modifier("scale_offset") else 1
        return addressing.scalar(*words, size=size, layout=layout, scale=scale, kind=kind)

    return Place("scalar", locate, [base, register])


def _is_coherent(plan: Plan) -> bool:
    return any(map(plan.modifier, ("glc", "scc", "sc0", "sc1", "scope")))


def load(
    plan: Plan,
    place: Place,
    result: Operand,
    size: int,
    queue: Queue,
    signed: bool = False,
    half: str = "",
    alignment: int = 1,
) -> Operand:
    """Returns the result, narrowed to the half that it fills."""
    if not result.is_vector:
        move = moving.load_scalars(result.slot, size=size, signed=signed)
    else:
        clears = bool(half and plan.mode.get("loads_clear_halves"))
        move = moving.load_rows(result.slot, size=size, signed=signed, half=half, clears=clears)
        if half and not clears:
            result = result._replace(halves=HIGH_HALF if half == "high" else LOW_HALF)
    locate = [place.locate(size, "load")]
    access = Memory("load", place.space, size, queue, locate, place.registers, move, result=result)
    if place.lds_offset is not None and not half:
        words = result.slot, place.registers[0].slot, place.lds_offset
        quick = moving.load_lds_quickly(0, *words, size=size, signed=signed, checked=plan.checked)
        access = access._replace(shortcut=quick)
    plan.parts.append(access._replace(is_coherent=_is_coherent(plan), alignment=alignment))
    return result


def store(plan: Plan, place: Place, data: Operand, size: int, queue: Queue, half: str = "") -> None:
    if size < 4:
        data = data._replace(halves=HIGH_HALF if half == "high" else LOW_HALF)
    if data.is_vector:
        stage = moving.stage_rows(data.slot, size=size, half=half)
    else:
        stage = moving.stage_scalars(data.slot, size=size)
    locate, move = [place.locate(size, "store")], moving.store_staged(size=size)
    access = Memory(
        "store", place.space, size, queue, locate, place.registers, move, [stage], [data]
    )
    plan.parts.append(access._replace(is_coherent=_is_coherent(plan) and place.space != "lds"))


def atomic(
    plan: Plan,
    place: Place,
    operation: str,
    operands: Sequence[Operand],
    result: Operand | None,
    queue: Queue,
) -> None:
    """The size is that of an operand."""
    size, is_scalar = 4 * operands[0].count, place.space == "scalar"
    slot = result.slot if result else DISCARD if is_scalar else _UNUSED_ROWS
    words = slot, operands[0].slot, operands[-1].slot
    move = atomics.update(*words, operation=operation, size=size, is_scalar=is_scalar)
    locate = [place.locate(size, "atomic")]
    access = Memory("atomic", place.space, size, queue, locate, place.registers, move, (), operands)
    plan.parts.append(access._replace(result=result, alignment=size, operation=operation))
