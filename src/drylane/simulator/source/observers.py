"""Sets up the checks that a launch needs, and judges what its kernel promises of its arguments."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from itertools import combinations

from drylane.dialects.llvm_types import PointerType
from drylane.ir.attributes import DictAttr
from drylane.ir.core import Value
from drylane.ir.types import Type
from drylane.simulator.checks.accesses import Buffer, Observer
from drylane.simulator.checks.collisions import check_collisions
from drylane.simulator.checks.findings import Culprits
from drylane.simulator.checks.promises import UNDEFINED, AliasCheck, check_alignment
from drylane.simulator.checks.races import RaceCheck
from drylane.simulator.checks.sites import Site
from drylane.simulator.host.arrays import Array, Span, overlap, overlapping
from drylane.simulator.host.bits import signed
from drylane.simulator.source.dataflow import Dataflow
from drylane.simulator.source.memory import Memory
from drylane.simulator.source.regions import Region
from drylane.simulator.source.state import State
from drylane.simulator.source.values import Held

Pointee = tuple[Span, Region]
_MULTIPLES = ("llvm.align", "tt.divisibility")


def observers(
    memory: Memory, dataflow: Dataflow, arguments: list[Held], pointees: dict[Value, Pointee]
) -> Iterator[Observer]:
    state, regions = memory.state, dict(pointees.values())
    order, journal, kernel = state.order, state.journal, state.kernel
    yield partial(check_alignment, order, journal)
    yield partial(check_collisions, order, journal)
    races = RaceCheck(order, journal, memory.sites, dataflow.splits)
    if order.has_copies or state.geometry.groups * state.geometry.waves > 1:
        written = {span for value, (span, _) in pointees.items() if value in dataflow.written}
        for cluster in overlapping(regions):
            if written.intersection(cluster):
                races.watch(_starts(cluster, regions))
        for region in state.globals.values():
            if region.data is not None and region.data.flags.writeable:
                races.watch({region: 0})
        yield races
    unaliased = set()
    attributed = zip(kernel.body.arguments, arguments, kernel["arg_attrs"] or (), strict=False)
    for number, (parameter, held, attributes) in enumerate(attributed):
        pointee = pointees.get(parameter)
        if pointee and "llvm.noalias" in attributes.entries:
            unaliased.add(pointee[0])
        if pointee or parameter.type.is_integer:
            name = pointee[1].label if pointee else parameter.name or f"argument {number}"
            _check_multiple(state, name, held, attributes, parameter.type)
    for cluster in overlapping(regions) if unaliased else ():
        for a, b in combinations(cluster, 2):
            if unaliased & {a, b} and overlap(a.array, b.array):
                yield AliasCheck(order, journal, Site(kernel.loc), _starts([a, b], regions))


def _starts(cluster: list[Span], regions: dict[Span, Region]) -> dict[Buffer, int]:
    return {regions[span]: span.address - cluster[0].address for span in cluster}


def _check_multiple(state: State, name: str, held: Array, attributes: DictAttr, type: Type) -> None:
    for key in _MULTIPLES:
        factor = getattr(attributes.entries.get(key), "value", None)
        if (
            isinstance(factor, int)
            and factor > 0
            and (rest := signed(held, type.width).item() % factor)
            and state.geometry.groups
        ):
            what = f"the address of {name}" if isinstance(type, PointerType) else name
            message = (
                f"{key} promises a multiple of {factor}, but {what} leaves a remainder of {rest}"
            )
            who = Culprits.among(state.geometry.everyone, state.geometry, 0)
            state.journal.add(UNDEFINED, [Site(state.kernel.loc)], message, who, name)
