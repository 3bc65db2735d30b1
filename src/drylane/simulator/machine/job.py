"""What the runners of a launch share: its program, its arrays and its dispatch record."""

from __future__ import annotations

import ctypes
from collections.abc import Callable
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from drylane.simulator.host.arrays import overlapping
from drylane.simulator.host.geometry import Geometry
from drylane.simulator.machine import scheduler
from drylane.simulator.machine.abi import Setup
from drylane.simulator.machine.allocation import Block
from drylane.simulator.machine.checks.ordering import GROUP_SHIFT
from drylane.simulator.machine.device import Mapping
from drylane.simulator.machine.instrumenting import Observation
from drylane.simulator.machine.jit.functions import Function
from drylane.simulator.machine.jit.library import library_for
from drylane.simulator.machine.program import Program
from drylane.simulator.machine.state import (
    SLOTS,
    ZERO,
    Dispatch,
    Group,
    Wave,
    Worker,
)
from drylane.support.diagnostics import DrylaneError

FUEL_IN_A_STEP = 16
_MOST_RESIDENT_LANES, _MOST_RESIDENT_BYTES = 1 << 19, 2 << 30
_MOST_GROUP_BITS = 28
_ENTRY = ctypes.CFUNCTYPE(None, ctypes.c_uint64, ctypes.c_uint64)


class Cluster(NamedTuple):
    """Arrays that overlap in the host's memory, and so share a shadow."""

    host: int
    length: int
    mappings: list[Mapping]


class Job:
    def __init__(
        self,
        program: Program,
        entry: int,
        setup: Setup,
        geometry: Geometry,
        mappings: list[Mapping],
        max_steps: int,
        on_sleep: Callable[[], None] | None,
        observation: Observation | None = None,
    ) -> None:
        self.program, self.setup, self.geometry, self.mappings = program, setup, geometry, mappings
        self.max_steps, self.on_sleep, self.observation = max_steps, on_sleep, observation
        self.checked = program.instruments.checked
        self.may_restart = self.checked and not observation
        by_span = {id(each.span): each for each in mappings if each.is_checked}
        self.clusters = [
            Cluster(
                spans[0].address,
                max(s.address + s.size for s in spans) - spans[0].address,
                [by_span[id(s)] for s in spans],
            )
            for spans in overlapping(each.span for each in by_span.values())
            if any(span.data.flags.writeable for span in spans)
        ]
        ends = [*accumulate([setup.lds_bytes, *(each.length for each in self.clusters)], initial=0)]
        self._racy = Block(ends[-1] * self.checked)
        self.racy_in_lds, *self.racy = (self._racy.address + start for start in ends[:-1])
        """Where the shadows of all runners mark the bytes that raced."""
        if geometry.groups >> _MOST_GROUP_BITS and self.checked:
            raise DrylaneError("the grid is too large to check", notes=["choose some workgroups"])
        # An odd number of cache lines keeps the waves' rows out of each other's sets.
        self.twin_offset = (Wave.size + 4 * geometry.wave * SLOTS) | 64
        self._chosen = None if geometry.chosen is None else geometry.chosen.astype(np.uint32)
        self.dispatch = Block(Dispatch.size)
        record = Dispatch.at(self.dispatch.address)
        record.entry, record.jumps, record.grid = entry, program.jumps.address, geometry.grid
        record.chosen = 0 if self._chosen is None else self._chosen.ctypes.data
        record.waves, record.wave_bytes = geometry.waves, self.twin_offset * (1 + self.checked)
        record.scalars, record.thread_ids = setup.scalars.ctypes.data, setup.thread_ids.ctypes.data
        spare = [(0, ZERO - 1, 0)] * (scheduler.ID_PLACES - len(setup.id_places))
        record.id_places = tuple(number for place in setup.id_places + spare for number in place)
        record.vgprs, record.agprs = setup.vgprs, setup.agprs
        record.statuses, record.step_limit = (
            setup.statuses.ctypes.data,
            min(max_steps * FUEL_IN_A_STEP, 1 << 62),
        )
        record.named_barriers = setup.named_barriers
        record.serves_host_calls = on_sleep is not None
        record.keeps_order = program.instruments.is_tritons
        record.tick = 1 << GROUP_SHIFT + min(geometry.groups.bit_length(), _MOST_GROUP_BITS)
        self.record = record
        function = Function(scheduler.run, (Worker, Group), (("checked", self.checked),))
        self.run = _ENTRY(library_for(geometry.wave).addresses([function])[function])

    @cached_property
    def most_resident(self) -> int:
        """How many workgroups may be under way at once."""
        setup, geometry = self.setup, self.geometry
        lane_bytes = 4 * (setup.vgprs + setup.agprs) + setup.private_bytes
        size = (geometry.width * lane_bytes + setup.lds_bytes) * (1 + self.checked)
        return min(_MOST_RESIDENT_LANES // geometry.width, _MOST_RESIDENT_BYTES // size)

    def watches(self, cluster: Cluster) -> bool:
        """Whether its reads are remembered from the start. Most arrays are only read or written."""
        labels = (mapping.label for mapping in cluster.mappings)
        return not self.may_restart or not self.program.written.isdisjoint(labels)
