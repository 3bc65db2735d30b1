"""Loads that may be atomic. In LDS, and on some chips, they are the same as any other."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from enum import Enum, auto
from typing import TypeAlias

from drylane.simulator.machine.idioms.registers import slots_of
from drylane.simulator.machine.operands import Operand
from drylane.simulator.machine.plan import Compute, Memory, Part, Plan, Wait
from drylane.simulator.machine.state import Queue

_CALLS = ("s_swappc", "s_swap_pc", "s_call")
_SEED_DISTANCE = 300
_SPIN_LENGTH, _PEEL_DISTANCE = 150, 40
"""In instructions, with room for code that was not optimised."""
_TESTED_FIRST = ("cmpswap", "min", "max", "or", "and")
Plans: TypeAlias = Sequence[Plan | None]


class Idiom(Enum):
    NONE = auto()
    SEED = auto()
    """It may start a compare-and-swap loop, or ask whether an atomic would change anything."""
    SPIN = auto()
    """It waits for a change, as a loop does that stores nothing and reads one place each time."""


def idioms_in(plans: Plans, jumps: Sequence[tuple[int, int]]) -> dict[int, Idiom]:
    """By the place in `plans`. A wave goes from each to the next, and along the `jumps`."""
    found = dict.fromkeys(_seeds(plans), Idiom.SEED)
    code = _Code(plans, jumps)
    for latch, head in jumps:
        if head <= latch and (body := code.loop(head, latch)):
            spins = [*code.spins(body)]
            found |= dict.fromkeys([*spins, *code.peeled(head, body, spins)], Idiom.SPIN)
    return found | dict.fromkeys(code.acquires(), Idiom.SPIN)


def is_before_call(plans: Plans) -> bool:
    return any(plan and plan.name.startswith(_CALLS) for plan in plans[:_SEED_DISTANCE])


def _seeds(plans: Plans) -> Iterator[int]:
    for number, plan in enumerate(plans):
        for update in plan.accesses if plan else ():
            if update.operation.endswith(_TESTED_FIRST):
                for earlier in reversed(range(max(0, number - _SEED_DISTANCE), number)):
                    before = plans[earlier]
                    if before and "barrier" in before.name:
                        break
                    if before and any(_may_seed(each, update) for each in before.accesses):
                        yield earlier


def _may_seed(access: Memory, update: Memory) -> bool:
    is_alike = (access.space == "lds") == (update.space == "lds") and access.space != "private"
    return access.kind == "load" and not access.is_coherent and is_alike


def _results(part: Part) -> Sequence[Operand]:
    if isinstance(part, Memory) and part.result:
        return [part.result]
    return part.writes if isinstance(part, Compute) else ()


class _Code:
    def __init__(self, plans: Plans, jumps: Sequence[tuple[int, int]]) -> None:
        self._plans = {number: plan for number, plan in enumerate(plans) if plan}
        self._accesses = {n: each for n, plan in self._plans.items() for each in plan.accesses}
        self._sources = defaultdict(list)
        for source, target in jumps:
            self._sources[target].append(source)
        self._passed_on = dict(self._through_temporaries())
        self._to_temporaries = set(self._passed_on.values())

    def _through_temporaries(self) -> Iterator[tuple[int, int]]:
        """At -O0, clang stores what an atomic load gives in a variable, and loads it again."""
        accesses = [*self._accesses.items()]
        for (n, load), (m, store), (end, again) in zip(
            accesses, accesses[1:], accesses[2:], strict=False
        ):
            is_moved = store.kind == "store" and [load.result] == store.data
            is_local = store.space == again.space and store.space in ("flat", "private")
            if is_moved and is_local and (again.kind, again.size) == ("load", store.size):
                way = (self._plans.get(number) for number in range(n, end))
                if all(plan and plan.branch is None for plan in way):
                    yield n, m

    def _before(self, number: int) -> list[int]:
        plan = self._plans.get(number - 1)
        return self._sources[number] + [number - 1] * bool(plan and plan.falls_through)

    def loop(self, head: int, latch: int) -> set[int]:
        """The body, or nothing if it is no short loop that could be waiting."""
        body, pending = set[int](), [latch]
        while pending:
            if (number := pending.pop()) in body:
                continue
            if number < head or len(body) == _SPIN_LENGTH or self._is_progress(number):
                return set()
            body.add(number)
            pending += self._before(number) * (number != head)
        return body

    def _stored_to(self, number: int) -> str | None:
        access = self._accesses.get(number)
        if not access or access.kind != "store" or number in self._to_temporaries:
            return None
        is_frame = access.space == "buffer" and not any(r.is_vector for r in access.addressing)
        return "private" if is_frame else access.space

    def _is_progress(self, number: int) -> bool:
        """A store to private memory may be only a spill."""
        stores = self._stored_to(number) not in (None, "private")
        return stores or "barrier" in self._plans[number].name

    def spins(self, body: set[int]) -> Iterator[int]:
        parts = [(n, part) for n in sorted(body) for part in self._plans[n].parts]
        varying = slots_of(each for _, part in parts for each in _results(part))
        changed = {self._stored_to(number) for number in body}
        for number, part in parts:
            if isinstance(part, Memory) and part.result and part.space != "private":
                is_fixed = not varying & slots_of(part.addressing)
                if number in self._passed_on:  # the address comes from variables like that one
                    is_fixed |= self._accesses[self._passed_on[number]].space not in changed
                if is_fixed:
                    yield number
            if isinstance(part, Compute) and not varying & slots_of(part.reads):
                varying -= slots_of(part.writes)
            else:
                varying |= slots_of(_results(part))

    def peeled(self, head: int, body: set[int], spins: list[int]) -> Iterator[int]:
        """LLVM copies the test of a `while` to before its loop."""
        names, seen, pending = {self._plans[n].name for n in spins}, set(body), self._before(head)
        while pending and names and len(seen) < len(body) + _PEEL_DISTANCE:
            if (number := pending.pop()) not in seen and not self._is_progress(number):
                seen.add(number)
                pending += self._before(number)
                if (name := self._plans[number].name) in names:
                    names.remove(name)
                    if any(self._plans[n].branch is not None for n in seen - body):
                        yield number

    def acquires(self) -> Iterator[int]:
        """The use of a flat load waits for two counters. Only an acquire waits for one."""
        for number in self._passed_on:
            access, after = self._accesses[number], self._plans.get(number + 1)
            if (access.kind, access.space) == ("load", "flat") and after:
                waits = {part.queue for part in after.parts if isinstance(part, Wait)}
                if Queue.LDS in waits and Queue.LOAD not in waits:
                    yield number
