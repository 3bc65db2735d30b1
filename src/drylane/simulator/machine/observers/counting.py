"""Counts idle lanes and memory traffic for each instruction, and samples its addresses."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple
from zlib import crc32

import numpy as np

from drylane.simulator.host import arrays
from drylane.simulator.machine.allocation import Block
from drylane.simulator.machine.checks.ordering import MOST_SITES
from drylane.simulator.machine.events import hashed
from drylane.simulator.machine.instrumenting import Observer
from drylane.simulator.machine.jit.control import Variable, finish, otherwise, set_bits, when
from drylane.simulator.machine.jit.functions import Step, subroutine
from drylane.simulator.machine.jit.memory import Array, Part, Record, Span, Word
from drylane.simulator.machine.jit.values import U64, maximum, select
from drylane.simulator.machine.observers import costs
from drylane.simulator.machine.plan import Hole, Memory, Plan
from drylane.simulator.machine.state import MOST_LANES, Region, Wave, chunks, every_lane, handler
from drylane.target import Target
from drylane.target.memory_system import WRITE_REQUEST_BYTES, Banking, banking, read_request

PARTS = 2
"""The accesses that one instruction makes at most."""
_LDS_SAMPLES, _GLOBAL_SAMPLES = 12, 2
_MOST_SAMPLES = 1 << 16
_MATRIX_FLAGS = frozenset({"wmma", "swmmac"})


class Tally(Record):
    """For one access of one instruction. Each word is a sum, or one of `MAXIMA`."""

    lds_accesses = Word()
    lds_bytes = Word()
    conflict_cycles = Word()
    ways = Word()
    not_low = Word()
    high = Word()
    """It stayed in LDS between these offsets, of which the first is inverted."""
    global_accesses = Word()
    global_bytes = Word()
    used_bytes = Word()
    requests = Word()
    least_requests = Word()
    """What as many bytes would take if they followed each other."""
    private_bytes = Word()
    samples_end = Word()
    last_pattern = Word()
    """In bytes from the first. Neither of these two is a count."""


MAXIMA = ("ways", "not_low", "high")
TALLY = np.dtype([(name, np.uint64) for name, kind in vars(Tally).items() if type(kind) is Word])


class Sample(Record):
    addresses = Array(U64, MOST_LANES)
    lanes = Word()
    cost = Word()
    group = Word()
    wave = Word()


class _Notebook(Record):
    alignment = 64
    patterns = Part(costs.Patterns)
    idle = Array(U64, MOST_SITES)
    tallies = Part(Tally, PARTS * MOST_SITES)
    sample_count = Word()
    samples = Part(Sample, _MOST_SAMPLES)


def is_matrix(plan: Plan) -> bool:
    return "mfma" in plan.name or bool(plan.decoded.row.flags & _MATRIX_FLAGS)


def copies_a_tensor(plan: Plan) -> bool:
    """The manual gives no banks or phases for these, and they have no lanes."""
    return plan.name.startswith("tensor_")


def obeys_exec(plan: Plan) -> bool:
    """Whether the lanes that EXEC leaves out are idle in it."""
    if "valu" in plan.decoded.row.flags:
        return not is_matrix(plan) and not plan.name.endswith("lane_b32")
    return not copies_a_tensor(plan) and any(access.space != "scalar" for access in plan.accesses)


def banking_of(plan: Plan, access: Memory) -> Banking:
    is_plain = access.kind != "atomic" and access.space == "lds" and "_tr" not in plan.name
    is_plain &= plan.decoded.row.encoding == "DS"
    return banking(Target(plan.chip, plan.lanes), access.size, access.kind != "load", is_plain)


def request_bytes(plan: Plan, access: Memory) -> int:
    return read_request(Target(plan.chip))[0] if access.kind == "load" else WRITE_REQUEST_BYTES


class _Counter:
    def during(self, plan: Plan, access: Memory) -> list[Step]:
        if access.space == "scalar":
            return []
        part = min(PARTS - 1, [each is access for each in plan.accesses].index(True))
        if access.space == "private":
            return [_count_private(part)]
        if access.space == "lds" and copies_a_tensor(plan):
            return [_count_lds_bytes(part)]
        steps = []
        if access.space in ("lds", "flat"):
            banks, phases, _ = banking_of(plan, access)
            rule = crc32(repr((banks, phases)).encode()) << 24 | access.size << 16
            is_flat = access.space == "flat"
            steps.append(_count_lds(part, rule, banks=banks, phases=phases, is_flat=is_flat))
        if access.space != "lds":
            steps.append(_count_global(part, line=request_bytes(plan, access)))
        return steps

    def around(self, plan: Plan) -> tuple[list[Step], list[Step]]:
        return [_count_idle(Hole.SITE)] * obeys_exec(plan), []


@handler
def _count_idle(wave: Wave, site: U64) -> None:
    with when(wave.exec != every_lane()):
        _Notebook(wave.worker.notebook).idle[site] += (wave.exec ^ every_lane()).count_ones()


def _tally(wave: Wave, part: U64) -> Tally:
    return _Notebook(wave.worker.notebook).tallies[wave.access.site * PARTS + part]


def _lanes_in(wave: Wave, region: Region) -> U64:
    access = wave.access
    found = Variable(select(access.region.address == region.address, access.lanes, 0))
    with when(access.region.address == 0, rarely=True):
        for lane in set_bits(access.lanes):
            found.value |= (access.regions[lane] == region.address).to(U64) << lane
    return found.value


def _bytes_of(wave: Wave, lanes: U64) -> U64:
    access = wave.access
    total = Variable((lanes & ~access.partial).count_ones() * access.lane_bytes)
    for lane in set_bits(lanes & access.partial):
        total.value += access.lengths[lane].to(U64)
    return total.value


@handler
def _count_private(wave: Wave, part: U64) -> None:
    _tally(wave, part).private_bytes += _bytes_of(wave, wave.access.lanes)


@handler
def _count_lds_bytes(wave: Wave, part: U64) -> None:
    _tally(wave, part).lds_bytes += _bytes_of(wave, wave.access.lanes)


@handler
def _count_lds(
    wave: Wave, part: U64, rule: U64, *, banks: int, phases: tuple[int, ...], is_flat: bool
) -> None:
    lanes = _lanes_in(wave, wave.group.lds) if is_flat else wave.access.lanes
    with when(lanes == 0):
        finish()
    tally, patterns = _tally(wave, part), _Notebook(wave.worker.notebook).patterns
    last = costs.Pattern(patterns.known.address + tally.last_pattern)
    is_same, start = costs.repeats(wave, last, rule)
    found, moved = Variable(last.address), Variable(start)
    with when(~is_same | is_flat):
        pattern, moved.value = costs.in_lds(wave, patterns, lanes, rule, banks, phases)
        found.value, tally.last_pattern = pattern.address, pattern.address - patterns.known.address
    pattern, origin = costs.Pattern(found.value), moved.value
    tally.lds_accesses = seen = tally.lds_accesses + 1
    tally.lds_bytes += lanes.count_ones() * wave.access.lane_bytes
    tally.conflict_cycles += pattern.cost
    tally.ways = maximum(tally.ways, pattern.ways)
    tally.not_low = maximum(tally.not_low, ~(origin + pattern.low))
    tally.high = maximum(tally.high, origin + pattern.high)
    if not is_flat:  # each access so far is as likely to be among the samples
        place = select(seen <= _LDS_SAMPLES, seen, (hashed(seen, 1 << 32) * seen >> 32) + 1)
        _sample(wave, tally, pattern, origin, place, _LDS_SAMPLES)


@handler
def _count_global(wave: Wave, part: U64, *, line: int) -> None:
    tally, private = _tally(wave, part), _lanes_in(wave, wave.private)
    tally.private_bytes += _bytes_of(wave, private)
    lanes = wave.access.lanes & ~private & ~_lanes_in(wave, wave.group.lds)
    with when(lanes == 0):
        finish()
    pattern = costs.in_global(wave, _Notebook(wave.worker.notebook).patterns, lanes, line)
    tally.global_accesses = seen = tally.global_accesses + 1
    tally.global_bytes += _bytes_of(wave, lanes)
    tally.used_bytes += pattern.used
    tally.requests += pattern.cost
    tally.least_requests += (pattern.used + (line - 1)) // line
    origin = wave.access.addresses[lanes.trailing_zeros()] & -line
    _sample(wave, tally, pattern, origin, seen, _GLOBAL_SAMPLES)


def _sample(
    wave: Wave, tally: Tally, pattern: costs.Pattern, origin: U64, place: U64, count: int
) -> None:
    """The first sample is the costliest access, and `count` others follow it."""
    notebook = _Notebook(wave.worker.notebook)
    with when(tally.samples_end == 0, rarely=True):
        with when(notebook.sample_count + count >= _MOST_SAMPLES):
            finish()
        with otherwise():
            notebook.sample_count = tally.samples_end = notebook.sample_count + (count + 1)
    first = notebook.samples[tally.samples_end - (count + 1)]
    with when((pattern.cost > first.cost) | (first.lanes == 0), rarely=True):
        _keep(wave, first, pattern, origin)
    with when(place <= count, rarely=True):
        _keep(wave, first[place], pattern, origin)


@subroutine
def _keep(wave: Wave, sample: Sample, pattern: costs.Pattern, origin: U64) -> None:
    for chunk in chunks(wave):
        Span(U64, sample.address)[chunk.first] = chunk.of(pattern.offsets) + origin
    sample.lanes, sample.cost = pattern.lanes, pattern.cost
    sample.group, sample.wave = wave.group.number, wave.number


class Counting:
    """The `Observation` of a profile."""

    observer: Observer = _Counter()
    is_in_order = False

    def new_notebook(self) -> Block:
        return Block(_Notebook.size)


class Recorded(NamedTuple):
    """One wave's access. An idle lane's address is -1. In LDS the addresses are offsets."""

    addresses: arrays.Array
    cost: int
    group: int
    wave: int


class Counts:
    """What the notebooks of a launch hold, for the first `sites`. It keeps none of them."""

    def __init__(self, notebooks: list[Block], sites: int, lanes: int) -> None:
        def member(notebook: Block, name: str, dtype: object, count: int) -> arrays.Array:
            kind: np.dtype[np.generic] = np.dtype(dtype)  # type: ignore[call-overload]
            return np.frombuffer(notebook.data, kind, count, vars(_Notebook)[name].offset)

        self._lanes = lanes
        self.idle: arrays.Array = sum(member(each, "idle", np.uint64, sites) for each in notebooks)
        tallies = np.array([member(each, "tallies", TALLY, sites * PARTS) for each in notebooks])
        self.tallies = np.zeros((sites, PARTS), TALLY)
        """By site and part."""
        for name in TALLY.names or ():
            merged = tallies[name].max(0) if name in MAXIMA else tallies[name].sum(0)
            self.tallies[name] = merged.reshape(sites, PARTS)
        self._ends = tallies["samples_end"].reshape(-1, sites, PARTS).astype(int)
        row = np.dtype((np.int64, Sample.size // 8))
        self._samples = [
            member(each, "samples", row, _Notebook.at(each.address).sample_count).copy()
            for each in notebooks
        ]

    def recorded(self, site: int, part: int, is_lds: bool) -> list[Recorded]:
        """The costliest, and then some from all of the run, or in global memory the first two."""
        count = 1 + (_LDS_SAMPLES if is_lds else _GLOBAL_SAMPLES)
        pairs = zip(self._samples, self._ends[:, site, part], strict=True)
        threads = [list(self._decoded(samples[end - count : end])) for samples, end in pairs if end]
        if not threads:
            return []
        worst = max((each[0] for each in threads), key=lambda each: (each.cost, -each.group))
        return [worst, *threads[0][1:]]

    def _decoded(self, rows: arrays.Array) -> Iterator[Recorded]:
        for row in rows:
            lanes, *details = row[MOST_LANES:].tolist()
            if lanes:
                is_active = np.int64(lanes) >> np.arange(self._lanes) & 1
                yield Recorded(np.where(is_active, row[: self._lanes], -1), *details)
