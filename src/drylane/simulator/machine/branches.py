"""Branches. They count how often they are taken, and end a turn when its fuel is gone."""

from __future__ import annotations

from collections.abc import Callable

from drylane.simulator.machine.events import hashed
from drylane.simulator.machine.jit.control import Variable, finish, forever, when
from drylane.simulator.machine.jit.functions import following, here
from drylane.simulator.machine.jit.memory import Record, Span, Word
from drylane.simulator.machine.jit.values import I64, U64, Bool
from drylane.simulator.machine.modes import KEPT_BITS
from drylane.simulator.machine.requests import Request, request, suspend
from drylane.simulator.machine.state import EXEC, IMAGE_BASE, SCC, VCC, Wave, handler

JUMP_ENTRIES = 1 << 16
MODE_SHIFT = 28
_FUEL_IN_A_CALL = 1024
CONDITIONS: dict[str, tuple[int | None, Callable[[Wave], Bool]]] = {
    "always": (None, lambda wave: Bool(True)),
    "scc0": (SCC, lambda wave: wave.scalars[SCC] == 0),
    "scc1": (SCC, lambda wave: wave.scalars[SCC] != 0),
    "vccz": (VCC, lambda wave: wave.mask(VCC) == 0),
    "vccnz": (VCC, lambda wave: wave.mask(VCC) != 0),
    "execz": (EXEC, lambda wave: wave.exec == 0),
    "execnz": (EXEC, lambda wave: wave.exec != 0),
}
"""The register that decides, and the test."""


class Jump(Record):
    """An entry in the hash table of the places that indirect jumps have gone to."""

    key = Word()
    """The mode above the address in dwords, plus 1."""
    step = Word()
    site = Word()


def _go(wave: Wave, site: U64, target: U64) -> None:
    Span(U64, wave.worker.taken)[site] += 1
    wave.last_branch = site
    with when(wave.fuel.view(I64) <= 0, rarely=True):
        suspend(wave, target)
    finish(target)


@handler
def branch(wave: Wave, site: U64, target: U64, cost: U64, *, condition: str) -> None:
    wave.fuel -= cost
    with when(CONDITIONS[condition][1](wave)):
        _go(wave, site, target)


@handler
def join(wave: Wave, target: U64, cost: U64) -> U64:
    """To the next instruction, whose steps lie elsewhere."""
    wave.fuel -= cost
    return target


@handler
def jump(wave: Wave, site: U64, cost: U64, address_slot: U64, mode_slot: U64, mode: U64) -> None:
    """To the address in two slots, under the mode that is `mode` and the bits of another."""
    offset = wave.scalar(U64, address_slot) - IMAGE_BASE
    mode |= wave.scalars[mode_slot].to(U64) & KEPT_BITS
    key = (mode << MODE_SHIFT | offset >> 2) + 1
    place = Variable(hashed(key, JUMP_ENTRIES))
    with forever() as loop:
        entry = Jump(wave.worker.dispatch.jumps)[place.value]
        loop.stop_if((entry.key == 0) | (offset >> MODE_SHIFT + 2 != 0))
        with when(entry.key == key):
            wave.fuel -= cost
            Span(U64, wave.worker.arrivals)[entry.site] += 1
            _go(wave, site, entry.step)
        place.value = place.value + 1 & JUMP_ENTRIES - 1
    request(wave, Request.TRANSLATE, site, offset & -4, mode)
    suspend(wave, here())


@handler
def stop(wave: Wave, site: U64, *, reason: int) -> None:
    request(wave, Request(reason), site)
    suspend(wave, here())


@handler
def sleep(wave: Wave, site: U64) -> None:
    """A wave that has called the host sleeps until it is answered."""
    with when(wave.worker.dispatch.serves_host_calls != 0):
        wave.fuel -= _FUEL_IN_A_CALL
        request(wave, Request.SLEEP, site)
        suspend(wave, following())
