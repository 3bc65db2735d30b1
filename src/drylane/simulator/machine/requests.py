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
    SPLIT = auto()  # the access is to several elements of a swizzled buffer
    CELLS = auto()  # the shadow, the bits of the offsets, whether for a write
    FOOTPRINT = auto()  # the shadow, whether for a write
    SLEEP = auto()
    REFUSED = auto()
    TRAP = auto()
    DEADLOCK = auto()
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
