"""From the parts of an instruction to its steps, with those of the checks between them."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple, Protocol

from drylane.simulator.machine import scheduler
from drylane.simulator.machine.allocation import Block
from drylane.simulator.machine.checks import alignment, definedness, footprints, races, waits
from drylane.simulator.machine.checks.definedness import Use
from drylane.simulator.machine.checks.guards import (
    ANY_LANE,
    COMPARED,
    DECIDES,
    MAYBE,
    READ,
    WRITE,
    guard,
    guard_compute,
    probes,
)
from drylane.simulator.machine.checks.ordering import ATOMIC, COPYING
from drylane.simulator.machine.idioms.atomics import Idiom
from drylane.simulator.machine.jit.functions import Step
from drylane.simulator.machine.operands import Operand
from drylane.simulator.machine.plan import Compute, Control, Hole, Issue, Memory, Plan, Wait
from drylane.simulator.machine.state import DISCARD, Queue

_ACCESS_COST, _MATRIX_COST, _ATOMIC_COST = 8, 64, 256
_COMPARES = re.compile("cmp|min|max|med3")
_MARKS_ATOMIC_STORES = "gfx940-insts|gfx12-insts"


class Observer(Protocol):
    """Adds steps that look on. Programs are cached by their observers, so those must hash."""

    def __hash__(self) -> int: ...

    def during(self, plan: Plan, access: Memory) -> list[Step]:
        """These run when the wave's `Access` is filled in, before any byte moves."""

    def around(self, plan: Plan) -> tuple[list[Step], list[Step]]:
        """These run before and after the instruction."""


class Observation(Protocol):
    """One launch as an observer sees it. With `is_in_order`, it runs on one thread."""

    observer: Observer
    is_in_order: bool

    def new_notebook(self) -> Block:
        """For one host thread."""


class Instruments(NamedTuple):
    """With `barrier_drains_global`, a workgroup's waves share a cache that keeps their order.

    Code that `is_tritons` has spare waves: of a small tensor, several waves load a copy and the
    lowest stores it. And its buffer instructions stand for plain pointers.
    """

    checked: bool
    barrier_drains_global: bool = True
    observer: Observer | None = None
    is_tritons: bool = False


def cost_of(plan: Plan) -> int:
    """In fuel, so that the step limit stands for about the same time in any loop."""
    accesses = plan.accesses
    if any(access.kind == "atomic" for access in accesses):
        return _ATOMIC_COST
    if plan.name.startswith(("v_mfma", "v_smfmac", "v_wmma", "v_swmmac")):
        return _MATRIX_COST
    return _ACCESS_COST if accesses else 1


def steps_of(plan: Plan, idiom: Idiom, instruments: Instruments) -> list[Step]:
    writes_lds = any((each.kind, each.space) == ("store", "lds") for each in plan.accesses)
    steps = [scheduler.give_way()] if writes_lds and not instruments.is_tritons else []
    for part in plan.parts:
        match part:
            case Memory():
                steps += _with_shortcut(
                    part, [*_access(plan, part, idiom, instruments)], instruments
                )
            case Compute():
                steps += [*_guards(plan, part), *part.steps] if instruments.checked else part.steps
            case Control():
                if instruments.checked and part.deciding:
                    words = probes(DECIDES | ANY_LANE, part.deciding)
                    steps.append(guard(Hole.SITE, 0, Use.BRANCH, *words))
                steps.append(part.step)
            case Issue() if instruments.checked:
                slot, count, _, halves = _filled(part.result)
                filling = slot, count, waits.WEIGHTS[halves]
                steps.append(
                    waits.issue(Hole.SITE, part.queue, part.limit, *filling, flat=part.is_flat)
                )
            case Wait() if instruments.checked:
                steps.append(waits.wait(part.queue, part.left))
    if instruments.observer is not None:
        before, after = instruments.observer.around(plan)
        steps = [*before, *steps, *after]
    return steps


def _filled(result: Operand | None) -> Operand:
    return result if result and result.slot != DISCARD else Operand(DISCARD, 0)


def _guards(plan: Plan, part: Compute) -> list[Step]:
    scope = ANY_LANE * (part.crosses_lanes or not any(each.is_vector for each in part.writes))
    compared = COMPARED * bool(_COMPARES.search(plan.name))
    words = probes(READ | scope | compared, part.reads) + probes(WRITE | scope, part.writes)
    words += probes(READ | WRITE | MAYBE, part.indexed)
    size = sum(step.size for step in part.steps)
    return [guard_compute(Hole.SITE, size, *words)] if words else []


def _with_shortcut(access: Memory, steps: list[Step], instruments: Instruments) -> list[Step]:
    """It stands for all the steps, or with the checks on for the last two, which move the bytes."""
    first = len(steps) - 2 if instruments.checked else 0
    if not access.shortcut or len(steps) - first != 2:
        return steps
    words = sum(step.size for step in steps[first:]), *access.shortcut.words[1:]
    return [*steps[:first], access.shortcut._replace(words=words), *steps[first:]]


def _access(plan: Plan, access: Memory, idiom: Idiom, instruments: Instruments) -> Iterator[Step]:
    result, checked = _filled(access.result), instruments.checked
    if checked:
        scope = ANY_LANE * (access.space == "scalar")
        words = probes(DECIDES | scope, access.addressing) + probes(READ | scope, access.data)
        words += probes(WRITE | scope, [result])
        yield guard(Hole.SITE, access.queue, Use.ADDRESS, *words)
    yield from access.locate
    may_poll = access.is_coherent if access.kind == "load" else access.kind == "atomic"
    if idiom == Idiom.SPIN or (may_poll and access.result):
        yield scheduler.poll()
    if access.space not in ("lds", "private"):
        yield footprints.mark(writes=access.kind != "load")
    if instruments.observer is not None:
        yield from instruments.observer.during(plan, access)
    yield from access.stage
    if checked:
        later = [alignment.check(access.alignment)] if access.alignment > 1 else []
        later += (
            [_race_check(plan, access, idiom, instruments)] if access.space != "private" else []
        )
        yield from later
        if access.kind == "store" and access.stage:
            mirror = definedness.mirror_store(0, 0, 0)
            distance = sum(step.size for step in (access.stage[-1], *later, mirror))
            yield definedness.mirror_store(access.data[0].slot, access.data[0].count, distance)
        else:
            operands = [number for each in access.data for number in (each.slot, each.count)]
            bits = definedness.HALVES[result.halves]
            # A compare-and-swap of a byte carries its neighbours along, whatever they are.
            minds = access.kind == "load" and idiom != Idiom.SEED
            yield definedness.mirror_load(
                result.slot, result.count, bits, *operands, minds_strays=minds
            )
    yield access.move


def _race_check(plan: Plan, access: Memory, idiom: Idiom, instruments: Instruments) -> Step:
    is_atomic = access.kind == "atomic" or access.is_coherent or idiom == Idiom.SEED
    queue = access.queue
    in_lds = queue if access.space == "lds" else Queue.LDS
    # LLVM never waits for a scalar load at a barrier, though the source may count on it.
    is_drained = instruments.barrier_drains_global or queue in (*COPYING, Queue.SCALAR)
    in_global = Queue.NONE if is_drained else queue
    kind = {"load": races.READ, "store": races.WRITE, "atomic": races.UPDATE}[access.kind]
    acquires = races.FROM_ATOMICS * (
        is_atomic and access.result is not None and idiom != Idiom.SEED
    )
    if hides_atomic_stores(plan, access) and acquires:
        if kind == races.READ:
            kind = races.POLL
        elif "swap" in access.operation or idiom == Idiom.SPIN:
            acquires = races.FROM_ANY_WRITE
    if idiom == Idiom.SPIN and kind == races.READ:
        kind = races.POLL
    if instruments.is_tritons and kind == races.READ and access.space != "lds":
        kind = races.READ if access.is_coherent or queue in COPYING else races.SPARE_READ
    flags = ATOMIC * is_atomic
    memory = access.space if access.space in ("lds", "flat") else "global"
    return races.check(in_lds | flags, in_global | flags, acquires, kind=kind, memory=memory)


def hides_atomic_stores(plan: Plan, access: Memory) -> bool:
    """Whether an atomic store to this memory is the same instruction as a plain one."""
    return access.space in ("lds", "flat") or not plan.chip.has(_MARKS_ATOMIC_STORES)
