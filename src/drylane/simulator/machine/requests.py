"""Why native code returns to Python."""

from __future__ import annotations

from enum import IntEnum, auto

from drylane.simulator.machine.jit.control import finish
from drylane.simulator.machine.jit.values import U64
from drylane.simulator.machine.state import Wave


class Request(IntEnum):
    """The comments give the details, after the site."""

    NONE = 0
    DONE = auto()
    PAUSE = auto()  # so that Ctrl-C and progress get their turn
    STALLED = auto()  # the workgroup polls for what nobody has changed
    TRANSLATE = auto()  # the address, the mode
    REFINE = auto()  # the bits of the mode under which the instruction must start again
    CELLS = auto()  # the shadow, the bits of the offsets, whether for a write
    FOOTPRINT = auto()  # the shadow, whether for a write
    SLEEP = auto()
    REFUSED = auto()
    TRAP = auto()
    DEADLOCK = auto()
    STUCK = auto()  # at a named barrier
    STEP_LIMIT = auto()


def request(wave: Wave, kind: Request, site: U64, *details: U64 | int) -> None:
    """`suspend` must follow."""
    worker = wave.worker
    worker.request, worker.requester = kind, wave.address
    for place, detail in enumerate((site, *details)):
        worker.details[place] = detail


def suspend(wave: Wave, resume: U64) -> None:
    """Leave the handler and the wave. It goes on with the step at `resume`."""
    wave.resume = resume
    finish(U64(0))
