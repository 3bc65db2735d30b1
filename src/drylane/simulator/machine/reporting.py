"""Puts the events of a run, and the reason that it stopped, into words."""

from __future__ import annotations

from collections.abc import Callable, Collection
from functools import lru_cache
from itertools import permutations
from typing import Any

from drylane.simulator.checks.accesses import Buffer
from drylane.simulator.checks.faults import (
    STRAY_NOTE,
    Accessor,
    report_in_flight,
    report_race,
    report_stray,
)
from drylane.simulator.checks.findings import Culprits
from drylane.simulator.checks.journal import Journal, NotModelled
from drylane.simulator.machine.checks import definedness, ordering
from drylane.simulator.machine.checks.definedness import Use
from drylane.simulator.machine.counters import wait_for
from drylane.simulator.machine.events import MOST_FAULTS, Kind, Stray
from drylane.simulator.machine.idioms.atomics import is_before_call
from drylane.simulator.machine.idioms.padding import is_padding
from drylane.simulator.machine.idioms.speculation import AROUND, is_speculated
from drylane.simulator.machine.instrumenting import hides_atomic_stores
from drylane.simulator.machine.job import Job
from drylane.simulator.machine.memory.buffers import DISPUTES
from drylane.simulator.machine.operands import register_name
from drylane.simulator.machine.plan import Memory
from drylane.simulator.machine.requests import Request
from drylane.simulator.machine.runner import Runner, Stop
from drylane.simulator.machine.sites import Sites, TrapFinder
from drylane.simulator.machine.state import (
    LDS_NUMBER,
    MOST_WAVES,
    NO_NUMBER,
    PRIVATE_NUMBER,
    QUEUES,
    Queue,
)
from drylane.simulator.machine.suspicions import confirmed
from drylane.support.diagnostics import DrylaneError
from drylane.target import Chip
from drylane.target.descriptor import layout_of
from drylane.target.descriptor_problems import descriptor_problems
from drylane.target.range_check import RangeCheck

_problems = lru_cache(256)(descriptor_problems)
_NEAR = 1 << 32
"""A stray access is said to have missed an array if it is this close."""
_COPY_LENGTH = 16
"""How many instructions may lie between the stores that copy one struct."""
_SPECULATION_NOTE = (
    "a read of LDS that races feeds only a select, so it was taken for one that the compiler moved"
    " out of a branch"
)
_UNUSED_NOTE = (
    "a read races for bytes that nothing uses, so it was taken for one that the compiler widened or"
    " moved out of a branch"
)
_USES = {
    Use.ADDRESS: "is used in an address",
    Use.BRANCH: "decides a branch",
    Use.MASK: "decides which lanes are active",
    Use.STORED: "is written to global memory",
}
_PADDING_NOTE = "bytes that were never written were copied out, and taken for a struct's padding"
_DYNAMIC_NOTE = "if the kernel has dynamic shared memory, give dynamic_lds or --dynamic-lds"
_DROPPED_NOTE = (
    "the offset is negative as a 32-bit count of bytes, so the buffer instruction that Triton chose"
    " drops the access, and a load gives 0"
)
_OPERATIONS = {
    Queue.LDS: "LDS operation",
    Queue.LOAD: "vector memory operation",
    Queue.STORE: "store",
}


class Reporter:
    def __init__(self, job: Job, chip: Chip, sites: Sites, journal: Journal) -> None:
        self._job, self._chip, self._sites, self._journal = job, chip, sites, journal
        self._by_kind: dict[int, Callable[[Any], None]] = {
            Kind.STRAY: self._stray,
            Kind.DISPUTED: self._disputed,
        }
        if job.checked:
            self._by_kind |= {
                Kind.MISALIGNED: self._misaligned,
                Kind.MISUSE: self._misuse,
                Kind.RACE: self._race,
                Kind.RACE_IF_USED: self._race,
                Kind.IN_FLIGHT: self._race,
                Kind.UNWAITED: self._unwaited,
                Kind.UNDEFINED: self._undefined,
                Kind.DESCRIPTOR: self._descriptor,
                Kind.PART_OF_WAVE: self._barrier,
                Kind.MISSING_WAVE: self._barrier,
            }

    def report(self, runners: list[Runner], unused: Collection[int] = ()) -> None:
        """`unused` has the sites of the reads whose races are harmless."""
        events = confirmed(
            [event for runner in runners for event in runner.events()], self._job.program
        )
        for event in sorted(events, key=lambda event: event.group) if runners[1:] else events:
            if event.kind == Kind.RACE and unused:
                site = event.site if event.site in unused else event.other
                self._journal.note(self._sites[site], _UNUSED_NOTE)
            elif report := self._by_kind.get(event.kind):
                report(event)
        if any(runner.worker.event_count >= MOST_FAULTS for runner in runners):
            note = f"only the first {MOST_FAULTS} faults were kept"
            self._journal.note(self._sites[events[-1].site], note)

    def _who(self, event: Any) -> Culprits:
        geometry = self._job.geometry
        lanes = event.lanes or self._job.setup.existing[event.wave]
        threads = [event.wave * geometry.wave + n for n in range(geometry.wave) if lanes >> n & 1]
        return Culprits(geometry.group_id(event.group), threads)

    def _buffer(self, number: int) -> Buffer | None:
        setup = self._job.setup
        if number == NO_NUMBER:
            return None
        if number == LDS_NUMBER:
            return Buffer("LDS", setup.lds_bytes, False, True)
        if number == PRIVATE_NUMBER:
            return Buffer("scratch", setup.private_bytes, False, False)
        mapping = self._job.mappings[number]
        buffer = Buffer(mapping.label, mapping.span.size, True, False)
        buffer.base, buffer.origin = mapping.start, mapping.span.origin
        return buffer

    def _access(self, site: int, region: int) -> Memory:
        """Of a copy's two accesses, the one that reaches the region."""
        plan = self._sites.instructions[site].plan
        accesses = plan.accesses if plan else []
        fitting = [each for each in accesses if (each.space == "lds") == (region == LDS_NUMBER)]
        return (fitting or accesses)[0]

    def _stray(self, event: Any) -> None:
        site, (offset, size, *_) = self._sites[event.site], event.details
        if not self._job.checked:
            self._journal.note(site, STRAY_NOTE)
            return
        buffer = self._buffer(event.region)
        bits = 64 if buffer is None or buffer.is_global else 32
        offset = (offset + (1 << bits - 1)) % (1 << bits) - (1 << bits - 1)
        if buffer and not -_NEAR <= offset <= buffer.size + _NEAR:
            offset, buffer = offset + buffer.base, None
        access = self._access(event.site, event.region)
        event.lanes *= access.space != "scalar"  # it is the whole wave's
        notes = [_DYNAMIC_NOTE] * (event.region == LDS_NUMBER and self._job.setup.lacks_dynamic_lds)
        who, why = self._who(event), "between its elements"
        if event.other == Stray.DROPPED:
            why, notes = "through a negative offset", [_DROPPED_NOTE]
        report_stray(self._journal, site, who, access.kind, size, buffer, offset, notes, why)

    def _disputed(self, event: Any) -> None:
        if note := RangeCheck(layout_of(self._chip), [0] * 4)._disputes.get(DISPUTES[event.other]):
            self._journal.note(self._sites[event.site], note)

    def _buffer_at(self, address: int) -> tuple[str | None, int | None]:
        for mapping in self._job.mappings:
            if 0 <= address - mapping.start < max(mapping.span.size, 1):
                return mapping.label, address - mapping.address
        return None, None

    def _misaligned(self, event: Any) -> None:
        (address, alignment, *_), who = event.details, self._who(event)
        access = self._access(event.site, NO_NUMBER)
        label, offset = self._buffer_at(address)
        where = f"byte {offset} of {label}" if label else f"offset {address % (1 << 32)}"
        outcome = "drops the low bits" if access.space == "scalar" else "needs that"
        message = (
            f"{access.kind} at {where}, by {who}, is not aligned to {alignment} bytes;"
            f" {self._chip} {outcome}"
        )
        self._journal.add(
            "undefined-behavior", [self._sites[event.site]], message, who, label, offset
        )

    def _complaint(self, site: int, number: int) -> str:
        plan = self._sites.instructions[site].plan
        return f"{plan.name} {plan.complaints[number]}" if plan else ""

    def _misuse(self, event: Any) -> None:
        who = self._who(event)
        message = f"{self._complaint(event.site, event.region)}: {who}"
        self._journal.add("undefined-behavior", [self._sites[event.site]], message, who)

    def _accessor(
        self, site: int, region: int, group: int, wave: int, lane: int | None
    ) -> Accessor:
        access = self._access(site, region)
        kind = "read" if access.kind == "load" else "write"
        kind = f"atomic {kind}" if access.kind == "atomic" else kind
        return Accessor(self._sites[site], kind, self._job.geometry.group_id(group), lane, wave)

    def _race(self, event: Any) -> None:
        (offset, stamp, later, _), who = event.details, self._who(event)
        buffer = self._buffer(event.region)
        if buffer is None or self._is_unlock(event) or self._is_seed(event):
            return
        pair = (event.site, event.other) if event.region == LDS_NUMBER else ()
        if loads := [site for site in pair if self._is_speculated(site)]:
            self._journal.note(self._sites[loads[0]], _SPECULATION_NOTE)
            return
        group = stamp % self._job.record.tick >> ordering.GROUP_SHIFT
        this = self._accessor(event.site, event.region, event.group, event.wave, who.lanes[0])
        wave = stamp >> ordering.WAVE_SHIFT & MOST_WAVES - 1
        other = self._accessor(event.other, event.region, group, wave, None)
        offset = (offset + (1 << 63)) % (1 << 64) - (1 << 63) - buffer.origin
        details = self._journal, this, other, who.lanes, buffer.label, offset
        if event.kind != Kind.IN_FLIGHT:
            report_race(*details)
        else:
            report_in_flight(*details, wait_for(self._chip, Queue(stamp % QUEUES), later))

    def _is_unlock(self, event: Any) -> bool:
        """Whether a store that may be atomic meets the swap that takes a lock."""
        pair = {self._access(site, event.region).kind: site for site in (event.site, event.other)}
        if pair.keys() != {"store", "atomic"}:
            return False
        plan, swap = (
            self._sites.instructions[pair["store"]].plan,
            self._access(pair["atomic"], event.region),
        )
        return "swap" in swap.operation and plan is not None and hides_atomic_stores(plan, swap)

    def _is_speculated(self, site: int) -> bool:
        plans = self._job.program.plans
        before, after = plans(site - AROUND, site), plans(site + 1, site + AROUND)
        load = self._sites.instructions[site].plan
        return load is not None and is_speculated(before, load, after)

    def _is_seed(self, event: Any) -> bool:
        """Whether a load may start a loop that calls a function for its compare-and-swap."""
        for load, swap in permutations((event.site, event.other)):
            is_load = self._access(load, event.region).kind == "load"
            if is_load and "cmpswap" in self._access(swap, event.region).operation:
                return is_before_call([each.plan for each in self._sites.instructions[load:]])
        return False

    def _unwaited(self, event: Any) -> None:
        (slot, number, later, _), who = event.details, self._who(event)
        site, load, queue = self._sites[event.site], self._sites[event.other], Queue(number)
        name = (site.instruction or "").partition(" ")[0]
        message = (
            f"{name} uses {register_name(slot, self._chip)} in {who} while the load on {load}"
            " may be in flight"
        )
        wait = wait_for(self._chip, queue, later)
        if queue == Queue.SCALAR:
            note = f"scalar loads return in any order, so it takes {wait}"
        elif later:
            count = f"{later} later {_OPERATIONS[queue]}{'s are' if later > 1 else ' is'}"
            note = f"{count} outstanding, so {wait} is enough"
        else:
            note = f"no later {_OPERATIONS[queue]} is outstanding, so it takes {wait}"
        self._journal.add("missing-wait", [site, load], message, who, notes=[note])

    def _undefined(self, event: Any) -> None:
        who, sites, label = self._who(event), [self._sites[event.site]], None
        memory, number = (
            event.other & -definedness.FROM_REGISTER,
            event.other % definedness.FROM_REGISTER,
        )
        if memory == definedness.FROM_REGISTER:
            cause = f"it comes from {register_name(number, self._chip)}"
        else:
            label = "LDS" if memory == definedness.FROM_LDS else "scratch"
            sites.append(self._sites[number])
            cause = f"{sites[1]} read it from {label}"
        if label and self._copies_padding(number, event):
            self._journal.note(sites[0], _PADDING_NOTE)
            return
        use = _USES[Use(event.details[0])]
        message = f"a value that was never written {use}, by {who}: {cause}"
        self._journal.add("uninitialized", sites, message, who, label)

    def _copies_padding(self, load: int, event: Any) -> bool:
        if event.details[0] != Use.STORED or load >= event.site:
            return False
        way = self._job.program.plans(load + 1, event.site + 1)
        around = self._job.program.plans(event.site - _COPY_LENGTH, event.site + _COPY_LENGTH)
        return is_padding(event.details[1], way, around, event.other - load == definedness.FROM_LDS)

    def _descriptor(self, event: Any) -> None:
        words = [half >> shift & 0xFFFFFFFF for half in event.details[:2] for shift in (0, 32)]
        layout = layout_of(self._chip)
        if problems := _problems(layout, tuple(words), bool(event.other)):
            who, spelled = self._who(event), " ".join(f"{word:08x}" for word in words)
            message = (
                f"the buffer descriptor [{spelled}] of {who} is wrong for {self._chip}:"
                f" {'; '.join(problems)}"
            )
            label, _ = self._buffer_at(layout.fields.extract("base", words))
            self._journal.add("descriptor", [self._sites[event.site]], message, who, label)

    def _barrier(self, event: Any) -> None:
        who = self._who(event)
        if event.kind == Kind.PART_OF_WAVE:
            message = f"wave {event.wave} reaches this barrier without {who}"
        else:
            message = f"{who}, wave {event.wave}, ended without reaching this barrier"
        self._journal.add("divergent-barrier", [self._sites[event.site]], message, who)

    def error(self, stop: Stop, find_trap: TrapFinder, complaint: str | None) -> DrylaneError:
        """`complaint` is what a failed assertion has printed."""
        site, who, notes = self._sites[stop.site], self._who(stop), []
        location = site.location
        if stop.reason is Request.REFUSED:
            message = self._sites.instructions[stop.site].refusal
            notes = (
                ["docs/coverage.md lists the instructions that it has"] if site.instruction else []
            )
        elif stop.reason is Request.TRAP:
            location, why = find_trap(site.address or 0) or (location, None)
            message = f"{why or complaint or 'the kernel trapped'}, in {who}"
        elif stop.reason is Request.DEADLOCK:
            message = f"this wait never returns: {who} did not signal the barrier"
        elif stop.reason is Request.STUCK:
            message = f"this wait never returns, in {who}: too few waves signal its barrier"
        elif stop.reason is Request.STEP_LIMIT:
            message = (
                f"this loop is still running at the step limit of {self._job.max_steps:,}, in {who}"
            )
            notes = ["if it is only long, raise max_steps or --max-steps"]
        elif stop.reason is Kind.READ_ONLY:
            message = f"{who} wrote to {self._job.mappings[stop.detail].label}, which is read-only"
        elif stop.reason is Kind.UNMODELLED:
            message = f"the simulator does not model {self._complaint(stop.site, stop.detail)}"
        elif stop.reason is Kind.SWIZZLED:
            message = "the simulator does not model a swizzled atomic of several elements"
        else:
            message = "the run is too long to check for races"
            notes = ["run fewer workgroups, or turn the checks off"]
        at = f"at address {site.address:#x}" + (f": {site.instruction}" if site.instruction else "")
        is_absent = any(stop.reason is r for r in (Request.REFUSED, Kind.UNMODELLED, Kind.SWIZZLED))
        return (NotModelled if is_absent else DrylaneError)(message, location, [at, *notes])
