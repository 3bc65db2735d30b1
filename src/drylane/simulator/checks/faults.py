"""The wording of the faults that any simulator finds."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from drylane.simulator.checks.accesses import Buffer
from drylane.simulator.checks.findings import Culprits, spell_lanes
from drylane.simulator.checks.journal import Journal
from drylane.simulator.checks.sites import Site
from drylane.simulator.host.geometry import Triple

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
    notes: Iterable[str] = (),
    why_inside: str = "between its elements",
) -> None:
    """`what` is load, store or atomic. `offset` is from the buffer's lowest byte, or an address."""
    access = f"{what} of {size} byte{'s' * (size > 1)}"
    if buffer is None:
        message = f"{access} at address {offset % (1 << 64):#x}, in no allocation, by {who}"
        journal.add("out-of-bounds", [site], message, who)
        return
    is_inside = 0 <= offset <= buffer.size - size
    why = why_inside if is_inside else f"which has {buffer.size} bytes"
    offset -= buffer.origin
    message = f"{access} at byte {offset} of {buffer.label}, {why}, by {who}"
    journal.add("out-of-bounds", [site], message, who, buffer.label, offset, notes)


class Accessor(NamedTuple):
    """One side of a race. `kind` is read, write, atomic read or atomic write."""

    site: Site
    kind: str
    workgroup: Triple
    lane: int | None
    wave: int

    def spell(self, buffer: str, offset: int) -> str:
        return (
            f"this {self.kind} of {buffer} at byte {offset}, by lane {self.lane}"
            f" (wave {self.wave}) of workgroup {self.workgroup},"
        )


def report_race(
    journal: Journal,
    this: Accessor,
    other: Accessor,
    lanes: list[int],
    buffer: str,
    offset: int,
    notes: Iterable[str] = (),
) -> None:
    """`lanes` are all those of this workgroup that it affects."""
    if this.workgroup != other.workgroup:
        why = f"workgroup {other.workgroup}: nothing orders the two workgroups"
    elif this.wave != other.wave:
        why = f"wave {other.wave}: no barrier lies between them"
    else:
        why = "the same wave: nothing orders two lanes"
    message = (
        f"{this.spell(buffer, offset)} races with the {other.kind}"
        f"{' of another value' * (this.kind == other.kind == 'write')} on {other.site}"
        f" by {'' if other.lane is None else f'lane {other.lane} of '}{why}"
    )
    if len(lanes) > 1:
        message += f"; it affects {spell_lanes(lanes)}"
    if this.kind.startswith("atomic") and other.kind.startswith("atomic"):
        notes = [
            *notes,
            "the scope of each atomic must have the other's wave, and one is too narrow",
        ]
    who = Culprits(this.workgroup, lanes)
    journal.add("race", (this.site, other.site), message, who, buffer, offset, notes)


def report_in_flight(
    journal: Journal,
    this: Accessor,
    other: Accessor,
    lanes: list[int],
    buffer: str,
    offset: int,
    wait: str,
) -> None:
    is_far = this.workgroup != other.workgroup
    message = (
        f"{this.spell(buffer, offset)} happens while the {other.kind} on {other.site} by wave"
        f" {other.wave}{f' of workgroup {other.workgroup}' * is_far} may be in flight"
    )
    note = f"wait for it with {wait}"
    if is_far or this.wave != other.wave:
        before = "the barrier or the release" if is_far else "the barrier"
        note = f"wave {other.wave} must wait for it before {before}; {wait} would do"
    who = Culprits(this.workgroup, lanes)
    journal.add("missing-wait", (this.site, other.site), message, who, buffer, offset, [note])
