"""The state of a run, as the ops see it."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any

import numpy as np

from drylane.ir.core import Operation
from drylane.simulator.checks.findings import Culprits
from drylane.simulator.checks.journal import Journal
from drylane.simulator.checks.ordering import Order
from drylane.simulator.checks.promises import UNDEFINED
from drylane.simulator.checks.sites import Site
from drylane.simulator.checks.waits import LOADS_TO_LDS, STORES
from drylane.simulator.host.arrays import Array
from drylane.simulator.host.geometry import Geometry
from drylane.simulator.host.masks import ALL, both, item_at
from drylane.simulator.source.barriers import Barriers
from drylane.simulator.source.regions import Region
from drylane.simulator.source.storage import Contents
from drylane.simulator.source.values import (
    Held,
    Origin,
    Partial,
    Poison,
    data_of,
    float_dtype,
    unknown_at,
    unknown_bits,
    with_unknown,
)
from drylane.target import Target


class Batch:
    """Workgroups that run together: `count` of them, from number `first`."""

    def __init__(self, state: State, first: int, count: int) -> None:
        self.first = first
        self.count = count
        self.group_ids: list[Array] = state.geometry.group_ids(first, count)
        self.clocks = state.order.new_clocks(first, count if state.sanitize else 1)
        self.barriers = Barriers(state.order, state.journal if state.sanitize else None)
        self.saturating = ~ALL
        """The lanes whose wave has set FP16_OVFL in its mode register."""
        self.contents: dict[Region, Contents] = {}
        self.messages: dict[tuple[int, int], list[Any]] = {}
        """The printf that each (workgroup, thread) has begun."""
        self.printed: list[tuple[int, str]] = []
        """The finished ones, each with its workgroup."""

    def flush_output(self, journal: Journal) -> None:
        """By workgroup, so that the text does not depend on how the grid was cut."""
        journal.output += [text for _, text in sorted(self.printed, key=lambda entry: entry[0])]
        self.printed.clear()


class State:
    """`batch`, `mask` and `depth` (of calls) describe the lanes that are running now."""

    batch: Batch

    def __init__(
        self,
        kernel: Operation,
        target: Target,
        geometry: Geometry,
        sanitize: bool,
        dynamic_lds: int,
    ) -> None:
        self.kernel = kernel
        self.target = target
        self.geometry = geometry
        self.sanitize = sanitize
        self.dynamic_lds = dynamic_lds
        self.flushed_dtypes = _flushed_dtypes(kernel)
        self.suspects: Journal | None = None
        """In a traced run, it gets what is a fault only if the compiler has made use of it."""
        self.journal = Journal()
        self.order = Order(geometry)
        self.globals: dict[str, Region] = {}
        self.static_lds = self.private_bytes = 0
        self.endings = 0
        """How often lanes have reached the end of the kernel."""
        self.idle_steps = 0
        """What all batches together have spent on waiting since a lane ended or an atomic wrote."""
        self.groups_done = 0
        self.progress: Callable[[int, int], None] | None = None
        self.mask = ALL
        self.depth = 0

    def show_progress(self) -> None:
        if self.progress:
            self.progress(self.groups_done, self.geometry.groups)

    def contents(self, region: Region) -> Contents:
        found = self.batch.contents.get(region)
        if found is None:
            found = self.batch.contents[region] = Contents(
                region, self.geometry, self.batch.count, self.sanitize
            )
        return found

    def culprits(self, mask: Array) -> Culprits:
        return Culprits.among(mask, self.geometry, self.batch.first)

    def finish_accesses(self) -> None:
        """What a release waits for. It leaves gfx1250's copies in flight."""
        for queue in (STORES, LOADS_TO_LDS):
            self.order.wait(queue, self.mask)

    def note_if(self, site: Site, condition: Array, text: str) -> None:
        """A note, if the condition holds in a running lane."""
        if condition.any() and both(self.mask, condition).any():
            self.journal.note(site, text)

    def report_broken(
        self, site: Site, condition: Array, text: str, journal: Journal | None = None
    ) -> None:
        """A promise to the compiler, if the condition holds in a running lane."""
        if self.sanitize and (faulty := both(self.mask, condition)).any():
            who = self.culprits(faulty)
            (journal or self.journal).add(UNDEFINED, [site], f"{text}, in {who}", who)

    def require_defined(self, site: Site, value: Held, mask: Array, use: str) -> Array:
        """The value's data, and a finding if it is unknown in a lane of the mask.

        `use` completes the message, as "decides a branch" does.
        """
        if type(value) is not Partial:
            return value
        unknown = value.unknown != 0
        if mask.shape[2] not in (1, unknown.shape[2]):
            mask = mask.any(2, keepdims=True)
        if (faulty := both(mask, unknown)).any():
            self._report_unknown(site, value, self.culprits(faulty), use)
        return value.data

    def unknown_where(self, site: Site, value: Held, where: Array, why: str = "") -> Held:
        """The value, with some elements of the running lanes undefined, or with `why` poison."""
        if not self.sanitize or not where.any():
            return value
        if type(value) is tuple:
            return tuple(self.unknown_where(site, member, where, why) for member in value)
        data, unknown = data_of(value), unknown_bits(value)
        where = both(self.mask, where) & (unknown == 0)
        cause = Partial(data, where, {site: Poison(why, where) if why else None})
        return (
            with_unknown(data, unknown | unknown_at(data, where), (value, cause))
            if where.any()
            else value
        )

    def _report_unknown(self, site: Site, value: Partial, who: Culprits, use: str) -> None:
        # The first cause that arose in this very lane is the likeliest.
        lane = who.first[:2]
        source, cause = min(
            value.origins.items(), key=lambda pair: not _hits(pair[1], lane) if pair[1] else 2
        )
        if isinstance(cause, Origin) and cause.poisoner:
            source, cause = cause.poisoner, value.origins[cause.poisoner]
        if cause is None:
            message = f"an undefined value from {source} {use}, by {who}"
            self.journal.add("uninitialized", [site], message, who)
        elif isinstance(cause, Poison):
            message = f"poison {use}, by {who}: {source} {cause.why}"
            self.journal.add(UNDEFINED, [site, source], message, who)
        else:
            offset, label = _unwritten_offset(cause, lane), cause.label
            message = (
                f"a value that was never written {use}, by {who}: "
                f"{source} read it from byte {offset} of {label}"
            )
            self.journal.add("uninitialized", [site, source], message, who, label, offset)


def _hits(origin: Origin | Poison, lane: tuple[int, ...]) -> bool:
    return bool(item_at(origin.lanes.any(2), lane))


def _unwritten_offset(origin: Origin, lane: tuple[int, ...]) -> int:
    """Where the lane read unwritten memory, or if it did not, where another did."""
    hits, offsets = np.broadcast_arrays(origin.lanes, origin.offsets)
    if _hits(origin, lane):
        row = tuple(i % size for i, size in zip(lane, hits.shape, strict=False))
        hits, offsets = hits[row], offsets[row]
    return int(offsets[hits][0])


def _flushed_dtypes(kernel: Operation) -> list[Any]:
    """Those for which the kernel asks for a mode without subnormals."""
    passed = dict(re.findall(r'"(denormal-fp-math[-\w]*)", "([^"]*)"', str(kernel["passthrough"])))
    wide = kernel.props.get("denormal_fp_math") or passed.get("denormal-fp-math", "")
    single = kernel.props.get("denormal_fp_math_f32") or passed.get("denormal-fp-math-f32", wide)
    modes = {"f16": wide, "f64": wide, "f32": single}
    return [float_dtype(type) for type, mode in modes.items() if mode.startswith("preserve-sign")]
