"""The wording of the faults that any simulator finds."""

from __future__ import annotations

from drylane.simulator.checks.accesses import Buffer
from drylane.simulator.checks.findings import Culprits
from drylane.simulator.checks.journal import Journal
from drylane.simulator.checks.sites import Site

STRAY_NOTE = "an access out of bounds was left out: a load gave 0, and a store was dropped"
"""In place of a finding, with the checks off."""


def report_stray(
    journal: Journal,
    site: Site,
    who: Culprits,
    what: str,
    size: int,
    buffer: Buffer | None,
    offset: int,
) -> None:
    """`what` is load, store or atomic. `offset` is from the buffer's lowest byte, or an address."""
    access = f"{what} of {size} byte{'s' * (size > 1)}"
    if buffer is None:
        message = f"{access} at address {offset % (1 << 64):#x}, in no allocation, by {who}"
        journal.add("out-of-bounds", [site], message, who)
        return
    in_gap = 0 <= offset <= buffer.size - size
    why = "between its elements" if in_gap else f"which has {buffer.size} bytes"
    offset -= buffer.origin
    message = f"{access} at byte {offset} of {buffer.label}, {why}, by {who}"
    journal.add("out-of-bounds", [site], message, who, buffer.label, offset)
