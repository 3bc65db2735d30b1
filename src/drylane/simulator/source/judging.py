"""Runs the source again, to learn whether it allows what its machine code left instead."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress

import numpy as np

from drylane.simulator.checks.comparison import Difference, Snapshot
from drylane.simulator.checks.findings import Finding
from drylane.simulator.checks.journal import Journal
from drylane.simulator.checks.sites import Site
from drylane.simulator.host.arrays import Array
from drylane.simulator.source.launch import Launch
from drylane.simulator.source.noise import Noise
from drylane.simulator.source.tracing import Trial, Written
from drylane.support.diagnostics import DrylaneError

_SEEDS = 2


class Judge:
    """`before` has the arguments as they were. They keep what they hold now."""

    def __init__(self, launch: Callable[[Trial], Launch], before: Snapshot, kernel: Site) -> None:
        self._launch, self._before, self._kernel = launch, before, kernel

    def suspects(self) -> list[Finding]:
        """What is a fault of the source only where the compiler has made use of it."""
        self._run(trial := Trial(Journal()))
        return trial.suspects.report().findings

    def explain(self, differing: list[Difference]) -> list[Finding]:
        journal, trial = Journal(), Trial(Journal())
        traced, _ = self._run(trial)
        for difference in differing:
            written = traced.get(difference.label)
            if written and (offset := difference.first_fixed(written.loose)) is not None:
                difference.report(journal, offset, written.site_at(offset), self._kernel)
        gross = [each for each in differing if each.holds_floats and not each.is_slight]
        if gross and not journal.report().findings:
            self._hold_to_noise(gross, journal)
        wrong = journal.report().findings
        return wrong and (trial.suspects.report().findings or wrong)

    def _hold_to_noise(self, gross: list[Difference], journal: Journal) -> None:
        """An approximate result is wrong if errors far larger than the chip's hardly move it."""
        runs = []
        for noise in (Noise(seed, sign) for seed in range(_SEEDS) for sign in (1, -1)):
            runs.append(self._run(Trial(Journal(), noise)))
            if not runs[-1][0]:
                return
        for difference in gross:
            written = [each[difference.label] for each, _ in runs]
            loose = np.bitwise_or.reduce([each.loose for each in written])
            offset = difference.first_beyond([each[difference.label] for _, each in runs], loose)
            if offset is not None:
                difference.report(journal, offset, written[0].site_at(offset), self._kernel)

    def _run(self, trial: Trial) -> tuple[dict[str, Written], dict[str, Array]]:
        """For each argument, its trace if the run is conclusive, and what the run left in it."""
        kept, traced = self._before.exchange(), {}
        try:
            with suppress(DrylaneError):  # noise may lead to a trap
                launch = self._launch(trial)
                launch.run()
                if launch.trace and launch.trace.is_conclusive:
                    traced = launch.trace.written
            return traced, self._before.exchange()
        finally:
            self._before.write(kept)
