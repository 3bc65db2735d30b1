"""Finds why lines cost more than they must."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from math import prod

import numpy as np

from drylane.profiler.layouts import Buffer, Rows, buffers_in
from drylane.profiler.measurement import Measurement, Traffic
from drylane.profiler.records import Cause, Line, counted, share
from drylane.simulator.machine.observers.counting import copies_a_tensor, request_bytes

RowFinder = Callable[[Line], Rows | None]
_WIDEST_ACCESS = 16
_EXCESS_REQUESTS = 1.25
_IDLE_SHARE = 0.02
"""Of all instructions: what a line's idle lanes must be worth to be a cause."""


def add_causes(measured: Measurement, line_of: Mapping[int, Line], find_rows: RowFinder) -> None:
    """`line_of` is by site."""
    in_global = list(measured.traffic("global_accesses"))
    found = [
        *_conflicts(measured, line_of, find_rows),
        *((line, _uncoalesced(group)) for line, group in _by_line(in_global, line_of)),
        *_narrow([each for each in in_global if not copies_a_tensor(each.plan)], line_of),
    ]
    for line in dict.fromkeys(line_of.values()):
        found += [(line, _scratch(measured, line)), (line, _idle(measured, line))]
    for line, cause in found:
        if cause:
            line.causes.append(cause)
            line.causes.sort(key=lambda each: -each.waste)


def _by_line(
    traffic: Iterable[Traffic], line_of: Mapping[int, Line]
) -> list[tuple[Line, list[Traffic]]]:
    groups: dict[Line, list[Traffic]] = defaultdict(list)
    for each in traffic:
        groups[line_of[each.site]].append(each)
    return list(groups.items())


def _total(traffic: list[Traffic], word: str) -> int:
    return sum(each.tally[word] for each in traffic)


def _conflicts(
    measured: Measurement, line_of: Mapping[int, Line], find_rows: RowFinder
) -> Iterator[tuple[Line, Cause | None]]:
    remedies: dict[int, str] = {}
    conflicting: list[Traffic] = []
    for buffer in buffers_in(measured.traffic("lds_accesses")):
        if guilty := [each for each in buffer if each.tally["conflict_cycles"]]:
            named = {find_rows(line_of[each.site]) for each in buffer} - {None}
            shapes = {rows[1:] for rows in named if rows}
            rows = Rows(_one_name(named), *shapes.pop()) if len(shapes) == 1 else None
            room = measured.target.chip.lds_bytes - measured.lds_bytes
            remedy = Buffer(buffer, rows, room).remedy()
            remedies |= {id(each): remedy for each in guilty}
            conflicting += guilty
    for line, group in _by_line(conflicting, line_of):
        worst = max(group, key=lambda each: each.tally["conflict_cycles"])
        ways, cycles = max(each.tally["ways"] for each in group), _total(group, "conflict_cycles")
        message = f"{ways}-way conflict in {worst.plan.name}, {counted(cycles, 'cycle')}"
        yield line, Cause("bank-conflict", message, remedies[id(worst)], cycles)


def _one_name(named: set[Rows | None]) -> str:
    names = {rows.name for rows in named if rows}
    return names.pop() if len(names) == 1 else ""


def _uncoalesced(group: list[Traffic]) -> Cause | None:
    group = [t for t in group if t.tally["requests"] > _EXCESS_REQUESTS * t.tally["least_requests"]]
    if not group:
        return None
    requests, least = _total(group, "requests"), _total(group, "least_requests")
    requested = sum(t.tally["requests"] * request_bytes(t.plan, t.access) for t in group)
    worst = max(group, key=lambda each: each.tally["requests"] - each.tally["least_requests"])
    used = share(_total(group, "used_bytes"), requested)
    message = f"{worst.plan.name} uses {used} of the bytes in {counted(requests, 'request')}"
    how = "neighbouring addresses"
    if worst.recorded:
        addresses, size = np.unique(worst.recorded[0].addresses), worst.access.size
        addresses = addresses[addresses >= 0]
        starts = addresses[np.diff(addresses, prepend=-size - 1) > size]
        ends = addresses[np.diff(addresses, append=1 << 62) > size] + size
        if len(starts) == 1:
            line = request_bytes(worst.plan, worst.access)
            message += (
                f", since it starts {counted(starts[0] % line, 'byte')} into a line of {line}"
            )
            how = "an aligned start"
        elif np.ptp(np.diff(starts)) == 0 and np.ptp(ends - starts) == 0:
            piece, pitch = ends[0] - starts[0], starts[1] - starts[0]
            message += f", as pieces of {counted(piece, 'byte')} that start {pitch:,} apart"
        else:
            message += f", as up to {len(starts)} scattered pieces"
    return Cause("uncoalesced", message, f"{how} would take {least:,}", requests - least)


def _narrow(
    traffic: list[Traffic], line_of: Mapping[int, Line]
) -> Iterator[tuple[Line, Cause | None]]:
    """A lane reaches neighbouring bytes with several instructions, or in several turns."""
    alike: dict[object, dict[int, Traffic]] = defaultdict(dict)
    for each in traffic:
        access, samples = each.access, each.recorded[1:]
        if samples and access.kind != "atomic" and 2 * access.size <= _WIDEST_ACCESS:
            start = int(samples[0].addresses.max())
            shapes = [np.where(s.addresses < 0, -1, s.addresses - start).tobytes() for s in samples]
            key = access.kind, access.size, each.tally["global_accesses"], *samples[0][2:], *shapes
            alike[key][start] = each
    messages: dict[Line, tuple[str, str]] = {}
    saved: dict[Line, int] = defaultdict(int)
    for by_start in alike.values():
        for run in _runs(by_start):
            first = run[0]
            kind, size, count = first.access.kind, first.access.size, first.tally["global_accesses"]
            merged = _WIDEST_ACCESS // size
            if len(run) > 1:
                merged = min(merged, 1 << len(run).bit_length() - 1)
                message = f"{len(run)} {kind}s of {counted(size, 'byte')} a lane are neighbours"
            elif _walks(first):
                message = f"each turn {kind}s a lane's next {counted(size, 'byte')}"
            else:
                continue
            remedy = f"one of {merged * size} bytes would do for {merged}"
            messages.setdefault(line_of[first.site], (message, remedy))
            saved[line_of[first.site]] += len(run) * count * (merged - 1) // merged
    for line, (message, remedy) in messages.items():
        yield line, Cause("narrow", message, remedy, saved[line])


def _runs(by_start: dict[int, Traffic]) -> Iterator[list[Traffic]]:
    for start, each in by_start.items():
        size = each.access.size
        if start - size not in by_start:
            run = [each]
            while following := by_start.get(start + size * len(run)):
                run.append(following)
            yield run


def _walks(traffic: Traffic) -> bool:
    if len(traffic.recorded) < 3:
        return False
    _, first, second = traffic.recorded
    steps = (second.addresses - first.addresses)[first.addresses >= 0]
    return first[2:] == second[2:] and bool((steps == traffic.access.size).all())


def _scratch(measured: Measurement, line: Line) -> Cause | None:
    scratch, spilled = line.counts["scratch_bytes"], line.counts["spill_bytes"]
    if not scratch:
        return None
    waste = sum(each.cost for each in line.instructions if each.counts["scratch_bytes"])
    if 2 * spilled >= scratch and (info := measured.kernel.info):
        spills = f"the kernel spills {counted(info.vgpr_spills, 'VGPR')} beyond its {info.vgprs}"
        return Cause("spill", f"{spilled:,} bytes go to and from scratch: {spills}", "", waste)
    message = f"{scratch:,} bytes go to and from private memory that is not held in registers"
    return Cause("scratch", message, "", waste)


def _idle(measured: Measurement, line: Line) -> Cause | None:
    idle, active, wave = (
        line.counts["idle_lanes"],
        line.counts["active_lanes"],
        measured.target.wave,
    )
    if idle < active or idle / wave <= _IDLE_SHARE * measured.columns["instructions"].sum():
        return None
    message = f"{idle / (idle + active):.0%} of the lanes are idle"
    if (threads := prod(measured.geometry.block)) < wave:
        message += f", in workgroups of {counted(threads, 'thread')} and waves of {wave}"
    return Cause("idle-lanes", message, "", idle // wave)
