"""A kernel as threaded code. What only indirect jumps reach is translated on demand."""

from __future__ import annotations

import importlib
import pkgutil
from functools import cache, lru_cache
from threading import Lock
from typing import NamedTuple

import numpy as np

from drylane.isa.decoding import decoder
from drylane.simulator.host.arrays import Array
from drylane.simulator.machine import branches, instructions
from drylane.simulator.machine.allocation import Block
from drylane.simulator.machine.branches import JUMP_ENTRIES, MODE_SHIFT, Jump
from drylane.simulator.machine.checks.ordering import MOST_SITES
from drylane.simulator.machine.events import host_hashed
from drylane.simulator.machine.idioms.atomics import Idiom, idioms_in
from drylane.simulator.machine.instrumenting import Instruments, cost_of, steps_of
from drylane.simulator.machine.jit.functions import WORD_BYTES, Step
from drylane.simulator.machine.jit.library import library_for
from drylane.simulator.machine.modes import Mode
from drylane.simulator.machine.moves import ready_flags
from drylane.simulator.machine.operands import Unmodelled
from drylane.simulator.machine.plan import Hole, Plan, translator_for
from drylane.simulator.machine.requests import Request
from drylane.simulator.machine.state import IMAGE_BASE
from drylane.support.diagnostics import DrylaneError
from drylane.target import Chip

_MOST_MODES = 256
_REMEMBERED = 1 << 17
_WORD_MASK = (1 << 64) - 1
Place = tuple[int, Mode]


class Instruction(NamedTuple):
    """An address under one mode; its place in the program is its site. A `refusal` has no steps."""

    address: int
    mode: Mode
    plan: Plan | None
    refusal: str = ""

    @property
    def successor(self) -> Place | None:
        plan = self.plan
        if plan is None or self.refusal or not plan.falls_through:
            return None
        return self.address + plan.decoded.size, plan.next_mode

    @property
    def target(self) -> Place | None:
        plan = self.plan
        if plan is None or self.refusal or plan.branch is None:
            return None
        return self.address + plan.decoded.size + plan.branch, plan.next_mode


class _Template(NamedTuple):
    words: list[int]
    holes: list[tuple[int, Hole]]
    cost: int


@cache
def load_translators() -> None:
    for module in pkgutil.walk_packages(instructions.__path__, instructions.__name__ + "."):
        importlib.import_module(module.name)


class _Translator:
    """Remembers encodings, since most instructions of a kernel recur in it and in others."""

    def __init__(self, chip: Chip, lanes: int, instruments: Instruments) -> None:
        load_translators()
        self._chip, self._lanes, self._instruments = chip, lanes, instruments
        self._decoder = decoder(chip.name, lanes)
        self._plans: dict[tuple[bytes, Mode], tuple[Plan, str]] = {}
        self._templates: dict[tuple[Plan, Idiom], _Template] = {}

    def instruction(self, code: bytes, address: int, mode: Mode) -> Instruction:
        for size in (4, 8, 12):
            if known := self._plans.get((code[address : address + size], mode)):
                return Instruction(address, mode, *known)
        decoded = self._decoder.decode(code, address)
        if decoded is None:
            shown = code[address : address + 8].hex(" ")
            return Instruction(
                address, mode, None, f"the bytes {shown} are no instruction of {self._chip}"
            )
        checked, is_tritons = self._instruments.checked, self._instruments.is_tritons
        plan, refusal = Plan(decoded, self._chip, self._lanes, mode, checked, is_tritons), ""
        try:
            translator = translator_for((decoded.name, decoded.row.canonical), self._chip)
            if translator is None:
                raise Unmodelled
            if not mode.skips(decoded.row):
                ready_flags(plan)
                translator(plan)
        except Unmodelled as error:
            refusal = f"the simulator does not model {decoded.name} {error}".strip()
        if len(self._plans) > _REMEMBERED:
            self._plans, self._templates = {}, {}
        self._plans[code[address : address + decoded.size], mode] = plan, refusal
        return Instruction(address, mode, plan, refusal)

    def templates(
        self, wanted: set[tuple[Plan, Idiom]], *others: list[Step]
    ) -> tuple[dict[tuple[Plan, Idiom], _Template], list[_Template]]:
        """One call, so that all new handlers are compiled together."""
        known = self._templates
        new = {key: steps_of(*key, self._instruments) for key in wanted if key not in known}
        functions = {step.function for steps in (*new.values(), *others) for step in steps}
        addresses = library_for(self._lanes).addresses(functions)

        def template(steps: list[Step], cost: int) -> _Template:
            words = [word for step in steps for word in (addresses[step.function], *step.words)]
            holes = [(n, word) for n, word in enumerate(words) if isinstance(word, Hole)]
            return _Template(
                [0 if isinstance(w, Hole) else w & _WORD_MASK for w in words], holes, cost
            )

        known |= {key: template(steps, cost_of(key[0])) for key, steps in new.items()}
        return known, [template(steps, 0) for steps in others]


_translator = lru_cache(32)(_Translator)


class Program:
    """`code` is the image, and `executable` the ranges of it that may run."""

    def __init__(
        self, code: bytes, executable: list[range], chip: Chip, lanes: int, instruments: Instruments
    ) -> None:
        self.instruments = instruments
        self.instructions: list[Instruction] = []
        self.sites: dict[Place, int] = {}
        self.noted: list[int] = []
        """The sites whose plans have notes."""
        self.slots = 0
        """With the checks on, a bit for each slot that an instruction names."""
        self.written: set[str] = set()
        """The labels of the arrays that a launch has read and then written."""
        self.jumps = Block(JUMP_ENTRIES * Jump.size)
        self._code, self._executable = code, executable
        self._translator = _translator(chip, lanes, instruments)
        self._steps: list[int] = []
        """By site, the address of its first step."""
        self._arrays: list[Array] = []
        self._entered: set[Place] = set()
        self._modes: set[Mode] = set()
        self._lock = Lock()

    def enter(self, address: int, mode: Mode) -> int:
        """The first step of the instruction there, which indirect jumps then find too."""
        place = address, mode
        with self._lock:
            first = len(self.instructions)
            try:
                self._discover(place)
                self._emit(first)
            except BaseException:  # Ctrl-C too: the program outlives the run
                del self.instructions[first:], self._steps[first:]
                self.sites = {key: site for key, site in self.sites.items() if site < first}
                raise
            site = self.sites[place]
            if place not in self._entered and not self.instructions[site].refusal:
                self._publish(place, site)
        return self._steps[site]

    def count(self) -> int:
        """Of the sites. Another thread may be adding more."""
        with self._lock:
            return len(self.instructions)

    def plans(self, first: int, end: int) -> list[Plan]:
        """Of these sites, but for those that are refused."""
        found = self.instructions[max(0, first) : end]
        return [each.plan for each in found if each.plan and not each.refusal]

    def _discover(self, start: Place) -> None:
        pending = [start]
        while pending:
            place: Place | None = pending.pop()
            while place and place not in self.sites:
                self._modes.add(place[1])
                if len(self.instructions) >= MOST_SITES or len(self._modes) > _MOST_MODES:
                    limit = f"{MOST_SITES} instructions, under {_MOST_MODES} values of MODE"
                    raise DrylaneError(f"the kernel exceeds the simulator's limit of {limit}")
                if any(place[0] in each for each in self._executable):
                    found = self._translator.instruction(self._code, *place)
                else:
                    found = Instruction(*place, None, "the wave has left the code")
                self.sites[place] = len(self.instructions)
                self.instructions.append(found)
                if target := found.target:
                    pending.append(target)
                place = found.successor

    def _emit(self, first: int) -> None:
        new = self.instructions[first:]
        if not new:
            return
        plans = [None if each.refusal else each.plan for each in new]
        targets = [self.sites[place] if (place := each.target) else -1 for each in new]
        nexts = [self.sites[place] if (place := each.successor) else -1 for each in new]
        jumps = [(n, site - first) for n, site in enumerate(targets) if site >= first]
        jumps += [(n, site - first) for n, site in enumerate(nexts) if first <= site <= first + n]
        idioms = idioms_in(plans, jumps)
        keys = [(plan, idioms.get(n, Idiom.NONE)) if plan else None for n, plan in enumerate(plans)]
        templates, (refuse, join) = self._translator.templates(
            {key for key in keys if key},
            [branches.stop(Hole.SITE, reason=int(Request.REFUSED))],
            [branches.join(Hole.TARGET, Hole.COST)],
        )
        words: list[int] = []
        starts, links, cost = [], [], 0
        for site, (each, key, target) in enumerate(zip(new, keys, targets, strict=True), first):
            starts.append(len(words))
            pieces = [(templates[key] if key else refuse, target)]
            if (following := nexts[site - first]) not in (-1, site + 1):
                pieces.append((join, following))
            for template, linked in pieces:
                base, cost = len(words), cost + template.cost
                words += template.words
                for offset, hole in template.holes:
                    if hole is Hole.SITE:
                        words[base + offset] = site
                    elif hole is Hole.TARGET:
                        links.append((base + offset, linked))
                    elif hole is Hole.COST:
                        words[base + offset], cost = cost, 0
                    elif each.plan:
                        words[base + offset] = IMAGE_BASE + each.address + each.plan.decoded.size
        array = np.array(words, np.uint64)
        self._arrays.append(array)
        origin = array.ctypes.data
        self._steps += [origin + WORD_BYTES * start for start in starts]
        for offset, site in links:
            array[offset] = self._steps[site]
        for plan in set(plans) if self.instruments.checked else ():
            self.slots |= plan.slots if plan else 0
        self.noted += [site for site, plan in enumerate(plans, first) if plan and plan.notes]

    def _publish(self, place: Place, site: int) -> None:
        if 2 * len(self._entered) >= JUMP_ENTRIES:
            raise DrylaneError(f"the kernel's indirect jumps go to over {JUMP_ENTRIES // 2} places")
        key = (place[1] << MODE_SHIFT | place[0] >> 2) + 1 & _WORD_MASK
        index = host_hashed(key, JUMP_ENTRIES)
        while (entry := Jump.at(self.jumps.address + index * Jump.size)).key:
            index = (index + 1) % JUMP_ENTRIES
        entry.step, entry.site = self._steps[site], site
        entry.key = key  # last, since other threads may be looking
        self._entered.add(place)
