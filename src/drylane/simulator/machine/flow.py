"""Which instructions a run reached, how often, and from where."""

from __future__ import annotations

from functools import cached_property

from drylane.simulator.machine.program import Program


class Flow:
    """All by site. `taken` counts branches, and `arrivals` indirect jumps and the waves' starts."""

    def __init__(self, program: Program, taken: list[int], arrivals: list[int]) -> None:
        self.instructions = program.instructions[: len(taken)]
        self.taken = taken
        self._arrivals, self._sites = arrivals, program.sites

    @cached_property
    def _traced(self) -> tuple[list[int], list[list[int]]]:
        counts, taken, sites = list(self._arrivals), self.taken, self._sites
        earlier: list[list[int]] = [[] for _ in counts]
        for site, each in enumerate(self.instructions):
            if taken[site] and (target := each.target):
                counts[sites[target]] += taken[site]
                earlier[sites[target]].append(site)
        for site in sorted(range(len(taken)), key=lambda site: self.instructions[site].address):
            if counts[site] > taken[site] and (successor := self.instructions[site].successor):
                counts[sites[successor]] += counts[site] - taken[site]
                earlier[sites[successor]].append(site)
        return counts, earlier

    @property
    def counts(self) -> list[int]:
        """How many times a wave ran it."""
        return self._traced[0]

    @property
    def predecessors(self) -> list[list[int]]:
        """The instructions that some wave ran just before it, but for indirect jumps."""
        return self._traced[1]
