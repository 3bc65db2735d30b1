"""The step before an instruction that looks at the status of its registers.

Nearly always no register is in flight or undefined, and that takes a few loads to see. A probe
covers four neighbouring slots. It is two words: the first slot with its roles, and the status bits
that matter in each of the four.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from drylane.simulator.machine.checks import definedness, waits
from drylane.simulator.machine.checks.definedness import UNDEFINED
from drylane.simulator.machine.jit.control import Variable, finish, forever, span, when
from drylane.simulator.machine.jit.functions import WORD_BYTES, following, run_step, subroutine
from drylane.simulator.machine.jit.memory import Span, load
from drylane.simulator.machine.jit.values import U8, U64, select
from drylane.simulator.machine.operands import Operand
from drylane.simulator.machine.state import DISCARD, EXEC, ZERO, Wave, handler

READ, WRITE, DECIDES, ANY_LANE, MAYBE, COMPARED = (1 << n for n in range(16, 22))
"""What DECIDES must be defined. What is MAYBE used need not have arrived.

In a trial what is COMPARED must be defined too, since two values may well compare alike.
"""
_SLOT_BITS = 0xFFFF


def probes(role: int, operands: Iterable[Operand]) -> list[int]:
    words = []
    for operand in operands:
        if operand.slot not in (ZERO, DISCARD):
            bits = UNDEFINED | (0 if role & MAYBE else waits.PENDING[operand.halves])
            for first in range(0, operand.count, 4):
                mask = sum(bits << 16 * n for n in range(min(4, operand.count - first)))
                words += [operand.slot + first | role, mask]
    return words


def _statuses(wave: Wave, words: tuple[U64, ...]) -> U64:
    found = U64(0)
    for place, mask in zip(words[::2], words[1::2], strict=True):
        found |= load(U64, wave.statuses.place(place & _SLOT_BITS)) & mask
    return found


def _probed(first: U64, end: U64) -> Iterator[tuple[U64, U64, U64]]:
    """A native loop over each slot of the probes, with its roles and its bits."""
    for address in span(first, end, 2 * WORD_BYTES):
        probe = Span(U64, address)
        slot, bits = Variable(probe[0] & _SLOT_BITS), Variable(probe[1])
        with forever() as loop:
            yield slot.value, probe[0], bits.value & _SLOT_BITS
            slot.value, bits.value = slot.value + 1, bits.value >> 16
            loop.stop_if(bits.value == 0)


@subroutine
def _examine(wave: Wave, site: U64, first: U64, end: U64, excused: U64, use: U64) -> U64:
    """Report what is in flight, and what decides but is undefined.

    If another register is undefined, give the twin all of them and return 1, or a source's origin.
    """
    doubt = Variable(U64(0))
    for slot, roles, bits in _probed(first, end):
        status = wave.statuses[slot].to(U64) & bits
        with when(status != 0):
            lanes = select(roles & ANY_LANE != 0, -1, wave.exec)
            with when(status != status & UNDEFINED):
                queue = select(roles & WRITE != 0, excused, 0)
                waits.report_use(wave, site, slot, bits, lanes, queue)
            deciding = select(wave.worker.suspects != 0, U64(DECIDES | COMPARED), DECIDES)
            with when((status & UNDEFINED != 0) & (roles & deciding != 0)):
                undefined = definedness.undefined_lanes(wave, slot) & lanes
                definedness.report(wave, site, slot, undefined, use)
            with when((status & UNDEFINED != 0) & (roles & DECIDES == 0) & (doubt.value <= 1)):
                doubt.value = select(roles & READ != 0, definedness.origin_of(wave, slot), 1)
    with when(doubt.value != 0):
        for slot, _, _ in _probed(first, end):
            definedness.refresh(wave, slot)
    return doubt.value


@subroutine
def _run_on_both(wave: Wave, site: U64, first: U64, body: U64, end: U64, origin: U64) -> None:
    wave.twin.set_scalar(EXEC, wave.scalar(U64, EXEC))
    for each in (wave.twin, wave):
        step = Variable(body)
        with forever() as loop:
            loop.stop_if(step.value == end)
            step.value = run_step(each, step.value)
    for slot, roles, _ in _probed(first, body):
        with when(roles & WRITE != 0):
            definedness.settle(wave, slot, select(origin == 1, 0, origin))
    definedness.check_exec(wave, site)


@handler
def guard_compute(wave: Wave, site: U64, body_bytes: U64, *words: U64) -> None:
    """The steps of the instruction follow, in `body_bytes`."""
    with when(_statuses(wave, words) != 0, rarely=True):
        body = following()
        first, end = body - WORD_BYTES * len(words), body + body_bytes
        origin = _examine(wave, site, first, body, U64(0), U64(0))
        with when(origin != 0):
            _run_on_both(wave, site, first, body, end, origin)
            finish(end)


@handler
def guard(wave: Wave, site: U64, queue: U64, use: U64, *words: U64) -> None:
    """Before an access or a branch. A load may overwrite what its own queue has in flight."""
    wave.access.is_doubtful = wave.access.is_racing = 0
    with when(wave.worker.suspects != 0, rarely=True):
        wave.access.is_racing = load(U8, wave.worker.suspects + site).to(U64)
    with when(_statuses(wave, words) != 0, rarely=True):
        first = following() - WORD_BYTES * len(words)
        wave.access.is_doubtful = _examine(wave, site, first, following(), queue, use)
