"""Searches each program once, and after a launch reports the hazards on the paths that it took."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from functools import cache
from threading import Lock
from weakref import WeakKeyDictionary

from drylane.simulator.checks.findings import Culprits
from drylane.simulator.checks.journal import Journal
from drylane.simulator.machine.flow import Flow
from drylane.simulator.machine.hazards.rules import COUNTS_ONLY_VALU
from drylane.simulator.machine.hazards.search import Node, Shortfall, shortfalls
from drylane.simulator.machine.hazards.uses import FIRST_HARDWARE_REGISTER, kinds_of
from drylane.simulator.machine.job import Job
from drylane.simulator.machine.operands import register_name
from drylane.simulator.machine.plan import Plan
from drylane.simulator.machine.program import Program
from drylane.simulator.machine.sites import Sites
from drylane.target import Chip

_MOST_OF_ONE_RULE = 8
_LONGEST_NOP = 16
_DUAL_NOTE = (
    "LLVM 22 overlooks what a dual instruction writes; -mllvm -amdgpu-enable-vopd=0 avoids them"
)


class _Suspects:
    """The sites that start a hazard on some path. Indirect jumps make a program grow."""

    def __init__(self) -> None:
        self.nodes: list[Node | None] = []
        self.sites: list[int] = []
        self._successors: list[list[int]] = []

    def extend(self, program: Program, count: int) -> None:
        new, node_of = program.instructions[len(self.nodes) : count], cache(Node)
        nodes = self.nodes + [
            node_of(each.plan) if each.plan and not each.refusal else None for each in new
        ]
        successors = self._successors + [
            [program.sites[place] for place in (each.successor, each.target) if place]
            for each in new
        ]
        sites = self.sites + [
            site
            for site in range(len(self.nodes), len(nodes))
            if any(shortfalls(nodes, successors.__getitem__, site))
        ]
        self.nodes, self._successors, self.sites = nodes, successors, sites

    def executed(self, flow: Flow) -> Iterator[Shortfall]:
        """A branch counts as taken if any wave took it at any time."""

        def successors(site: int) -> list[int]:
            return [each for each in self._successors[site] if site in flow.predecessors[each]]

        for site in self.sites:
            if site < len(flow.instructions) and flow.counts[site]:
                yield from shortfalls(self.nodes, successors, site)


_SUSPECTS: WeakKeyDictionary[Program, _Suspects] = WeakKeyDictionary()
_lock = Lock()


def search_hazards(program: Program) -> _Suspects:
    with _lock:
        suspects = _SUSPECTS.setdefault(program, _Suspects())
        if len(suspects.nodes) < (count := program.count()):
            suspects.extend(program, count)
    return suspects


def check_hazards(job: Job, flow: Flow, sites: Sites, journal: Journal) -> None:
    suspects = search_hazards(job.program)
    # Of those that end at one instruction, the wait for the worst cures them all.
    ranked = sorted(suspects.executed(flow), key=lambda each: each.needed - each.present)
    places = Counter(hazard for hazard, _ in {(each.hazard, each.then) for each in ranked})
    worst = {}
    for each in ranked:
        if each.dispute and places[each.hazard] > each.hazard.slips:
            journal.note(sites[each.then], each.dispute)
        else:
            worst[each.then] = each
    totals, met = Counter(each.hazard for each in worst.values()), Counter[object]()
    who = Culprits(job.geometry.group_id(0), list(range(job.setup.existing[0].bit_length())))
    for site in sorted(worst, key=lambda site: flow.instructions[site].address):
        found = worst[site]
        met[found.hazard] += 1
        first, then = (flow.instructions[each].plan for each in (found.first, site))
        if met[found.hazard] > _MOST_OF_ONE_RULE or first is None or then is None:
            continue
        present = f"{found.present} wait state{'s' * (found.present != 1)}"
        message = (
            f"{then.name} {found.hazard.then.verb} {_spelled(found.registers, then.chip)} {present}"
            f" after {first.name} on {sites[found.first]} {found.hazard.first.verb} it,"
            f" but {then.chip} needs {found.needed}"
        )
        notes = [_cure(found.needed - found.present, first)]
        notes += [_DUAL_NOTE] * bool(then.decoded.halves and then.chip.has("gfx1250-insts"))
        if met[found.hazard] == 1 and (more := totals[found.hazard] - _MOST_OF_ONE_RULE) > 0:
            notes.append(f"{more} more of this kind are not shown")
        journal.add("hazard", [sites[site], sites[found.first]], message, who, notes=notes)


def _spelled(registers: int, chip: Chip) -> str:
    """The lowest run of them."""
    low = (registers & -registers).bit_length() - 1
    if low >= FIRST_HARDWARE_REGISTER:
        return f"hwreg({low - FIRST_HARDWARE_REGISTER})"
    beyond = (registers >> low) + 1
    count, name = (beyond & -beyond).bit_length() - 1, register_name(low, chip)
    file = name.rstrip("0123456789")
    if count == 1 or file not in ("s", "v", "a", "ttmp"):
        return name
    number = int(name.removeprefix(file))
    return f"{file}[{number}:{number + count - 1}]"


def _cure(missing: int, first: Plan) -> str:
    if COUNTS_ONLY_VALU in kinds_of(first.decoded.row):
        return f"put {missing} v_nop before it, or as many VALU instructions that are independent"
    nops = [f"s_nop {min(left, _LONGEST_NOP) - 1}" for left in range(missing, 0, -_LONGEST_NOP)]
    return f"put {' and '.join(nops)} before it"
