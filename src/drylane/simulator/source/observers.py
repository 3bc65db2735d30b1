"""Sets up the checks that a launch needs, and judges what its kernel promises of its arguments."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from itertools import combinations

from drylane.dialects.llvm.props import RANGE
from drylane.ir.attributes import DictAttr, IntegerAttr
from drylane.ir.core import Value
from drylane.ir.types import Type
from drylane.simulator.checks.accesses import Access, Buffer, Observer
from drylane.simulator.checks.collisions import Collisions
from drylane.simulator.checks.findings import Culprits
from drylane.simulator.checks.promises import (
    INTENTS,
    UNDEFINED,
    Separation,
    check_alignment,
    check_intent,
)
from drylane.simulator.checks.races import RaceCheck
from drylane.simulator.checks.sites import Site
from drylane.simulator.host.arrays import Span, overlap, overlapping
from drylane.simulator.host.bits import signed
from drylane.simulator.source.dataflow import Dataflow
from drylane.simulator.source.memory import Memory
from drylane.simulator.source.regions import Region
from drylane.simulator.source.state import State
from drylane.simulator.source.values import Held

Pointee = tuple[Span, Region]
_MULTIPLES = ("llvm.align", "tt.divisibility")
_SIZES = ("llvm.dereferenceable", "llvm.dereferenceable_or_null")


def observers(
    memory: Memory, dataflow: Dataflow, arguments: list[Held], pointees: dict[Value, Pointee]
) -> Iterator[Observer]:
    state, regions = memory.state, dict(pointees.values())
    order, journal = state.order, state.journal
    written, invariant = (
        {span for value, (span, _) in pointees.items() if value in values}
        for values in (dataflow.written, dataflow.invariant)
    )
    changing = [cluster for cluster in overlapping(regions) if written.intersection(cluster)]
    yield partial(check_alignment, order, journal)
    memory.collisions = Collisions(order, journal, memory.sites)
    yield memory.collisions
    races = RaceCheck(order, journal, memory.sites, dataflow.splits)
    if order.has_copies or state.geometry.groups * state.geometry.waves > 1:
        for cluster in changing:
            races.watch(_starts(cluster, regions))
        for region in state.globals.values():
            if region.data is not None and region.data.flags.writeable:
                races.watch({region: 0})
        yield races
    for cluster in filter(invariant.intersection, changing):
        starts, promise = _starts(cluster, regions), "the load is invariant"
        yield Separation(order, journal, starts, lambda access: access.site.is_invariant, promise)
    yield from _of_arguments(state, arguments, pointees)


def _of_arguments(
    state: State, arguments: list[Held], pointees: dict[Value, Pointee]
) -> Iterator[Observer]:
    order, journal, kernel = state.order, state.journal, state.kernel
    regions = dict(pointees.values())
    site, unaliased, intents = Site(kernel.loc), set(), dict[Buffer, str]()
    attributed = zip(kernel.body.arguments, arguments, kernel["arg_attrs"] or (), strict=False)
    for number, (parameter, held, attributes) in enumerate(attributed):
        name = parameter.name or f"argument {number}"
        if pointee := pointees.get(parameter):
            span, region = pointee
            name = region.label
            unaliased |= {span} if "llvm.noalias" in attributes.entries else set()
            intents.update((region, key) for key in INTENTS if key in attributes.entries)
        if state.geometry.groups and (pointee or parameter.type.is_integer):
            who = Culprits.among(state.geometry.everyone, state.geometry, 0)
            value = signed(held, parameter.type.width).item()
            for message in _broken(attributes, name, value, parameter.type, pointee):
                journal.add(UNDEFINED, [site], message, who, name)
    if intents:
        yield partial(check_intent, order, journal, site, intents)
    for cluster in overlapping(regions) if unaliased else ():
        for a, b in combinations(cluster, 2):
            if unaliased & {a, b} and overlap(a.array, b.array):
                starts, side = _starts([a, b], regions), partial(_is_of, regions[a])
                yield Separation(order, journal, starts, side, "one of the two is noalias", site)


def _is_of(buffer: Buffer, access: Access) -> bool:
    return access.buffer is buffer


def _starts(cluster: list[Span], regions: dict[Span, Region]) -> dict[Buffer, int]:
    return {regions[span]: span.address - cluster[0].address for span in cluster}


def _broken(
    attributes: DictAttr, name: str, value: int, type: Type, pointee: Pointee | None
) -> Iterator[str]:
    """The promises that an argument's value or address breaks."""
    numbers = {k: v.value for k, v in attributes.entries.items() if isinstance(v, IntegerAttr)}
    for key in _MULTIPLES:
        if (factor := numbers.get(key, 0)) > 0 and (rest := value % factor):
            what = f"the address of {name}" if pointee else name
            yield f"{key} promises a multiple of {factor}, but {what} leaves a remainder of {rest}"
    for key in _SIZES:
        if pointee and numbers.get(key, 0) > (size := pointee[1].base + pointee[1].size - value):
            yield f"{key} promises {numbers[key]} bytes, but {name} has {size}"
    if (given := attributes.entries.get("llvm.range")) and (bounds := RANGE.read(given)):
        (_, low, end), count = bounds, 1 << type.width
        if not pointee and 0 < (end - low) % count <= (value - low) % count:
            yield f"llvm.range promises {low} to {end - 1}, but {name} is {value}"
