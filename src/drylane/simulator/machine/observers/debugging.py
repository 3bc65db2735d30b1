"""Answers an inquiry from a run of machine code."""

from __future__ import annotations

from typing import Any

import numpy as np

from drylane.simulator.checks.findings import Culprits
from drylane.simulator.debugging.inquiry import FROM_FINITE, Inquiry, Series
from drylane.simulator.host.arrays import Array
from drylane.simulator.machine.allocation import Block
from drylane.simulator.machine.instrumenting import Observer
from drylane.simulator.machine.launch import Executable
from drylane.simulator.machine.observers.probing import Notebook, Prober, Sighting
from drylane.simulator.machine.observers.registers import Typed, shown_registers
from drylane.simulator.machine.sites import Sites
from drylane.support.diagnostics import DrylaneError


class Debugging:
    """The `Observation`."""

    is_in_order = True

    def __init__(self, inquiry: Inquiry, executable: Executable) -> None:
        self._inquiry, self._target, questions = inquiry, executable.target, inquiry.questions
        self.observer: Observer = Prober(
            *map(bool, (questions.watch, questions.who, questions.first_nan))
        )
        self._watched, self._notebook = _watched_dwords(inquiry, executable), Block(Notebook.size)

    def new_notebook(self) -> Block:
        notebook, elements = Notebook.at(self._notebook.address), self._inquiry.elements
        notebook.group, notebook.watched = self._inquiry.group, self._watched.ctypes.data
        notebook.element_count = len(elements)
        for number, each in enumerate(elements):
            notebook.starts[number], notebook.ends[number] = each.start, each.start + each.size
        return self._notebook

    def answer(self, sites: Sites) -> None:
        inquiry, notebook = self._inquiry, Notebook.at(self._notebook.address)
        for number, seen in enumerate(notebook.writes):
            if seen.count:
                site = sites[seen.site]
                inquiry.add_writes(number, seen.count, site, seen.group, self._lanes(seen)[0])
        for how, seen in enumerate(notebook.nans):
            if seen.count:
                made = "nan" if seen.detail else "an infinity"
                source = "finite inputs" if how == FROM_FINITE else "an infinity"
                mnemonic = str(sites[seen.site].instruction).split()[0]
                what = f"{mnemonic} makes {made} from {source}"
                who = Culprits(inquiry.geometry.group_id(seen.group), self._lanes(seen))
                inquiry.add_nan(how, sites[seen.site], what, who)
        inquiry.is_cut_short |= bool(notebook.is_full)
        self._read_log(sites, np.frombuffer(notebook.log, np.uint32, notebook.log_end))

    def _lanes(self, seen: Any) -> list[int]:
        wave = self._target.wave
        return [seen.wave * wave + lane for lane in range(wave) if seen.lanes >> lane & 1]

    def _read_log(self, sites: Sites, log: Array) -> None:
        inquiry, wave = self._inquiry, self._target.wave
        waves, lanes = np.divmod(inquiry.lanes, wave)
        known: dict[tuple[int, int], tuple[Typed, Series]] = {}
        while len(log):
            seen, start = Sighting.at(log.ctypes.data), Sighting.size // 4
            words, log = log[start : start + seen.count], log[start + seen.count :]
            address, _, plan, _ = sites.instructions[seen.site]
            assert plan
            if (address, seen.detail) not in known:
                typed, site = shown_registers(plan)[seen.detail], sites[seen.site]
                known[address, seen.detail] = (
                    typed,
                    inquiry.new_series(site, typed.name(plan), typed.element),
                )
            typed, series = known[address, seen.detail]
            values = typed.decoded(words.reshape(typed.operand.count, -1), wave)[lanes]
            is_active = (waves == seen.wave) & (
                np.uint64(seen.lanes) >> lanes.astype(np.uint64) & 1 == 1
            )
            inquiry.add_turn(series, is_active, values, np.zeros(values.shape, bool))


def _watched_dwords(inquiry: Inquiry, executable: Executable) -> Array:
    code, places = executable.code, inquiry.questions.watch
    watched = np.zeros(code.size // 4 + 1, np.uint8)
    runnable = (range(s.address, s.address + s.size, 4) for s in code.segments if s.executable)
    elsewhere = np.zeros(len(watched), bool)  # a library has many kernels
    others = {kernel.entry for kernel in code.kernels} - {executable.kernel.entry}
    for symbol in code.symbols:
        if symbol.address in others:
            elsewhere[symbol.address // 4 :][: symbol.size // 4] = True
    addresses = [a for each in runnable if places for a in each if not elsewhere[a // 4]]
    has_lines = any(place.address is None for place in places)
    located = {address: executable.locate(address) if has_lines else None for address in addresses}
    first = next((at for a, at in located.items() if at and a >= executable.kernel.entry), None)
    for place in places:
        found = [
            address // 4
            for address, at in located.items()
            if address == place.address or (first and place.holds(at, first.file))
        ]
        if not found:
            note = "drylane disassemble shows the addresses, and with line tables (-g) the lines"
            raise DrylaneError(f"the machine code has no instruction for {place}", notes=[note])
        watched[found] = 1
    return watched
