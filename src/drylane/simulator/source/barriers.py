"""The barrier of each workgroup in a batch. Waves match by count, wherever each one is."""

from __future__ import annotations

import numpy as np

from drylane.simulator.checks.findings import Culprits, spell_sites
from drylane.simulator.checks.journal import Journal
from drylane.simulator.checks.ordering import Order
from drylane.simulator.checks.sites import Site
from drylane.simulator.host.arrays import Array
from drylane.simulator.host.masks import either, first_lane
from drylane.support.diagnostics import DrylaneError

_KIND = "divergent-barrier"
_ENDED = 1 << 62
"""The signals that an ended wave counts as having given."""


class Barriers:
    """Arrays are (workgroups, waves), with one row while all workgroups agree."""

    def __init__(self, order: Order, journal: Journal | None) -> None:
        """Without a journal, nothing is checked."""
        self._order = order
        self._journal = journal
        self._geometry = order.geometry
        waves = order.geometry.waves
        zeros = np.zeros((1, waves), np.int64)
        self.blocked: Array | None = None
        """The waves that wait, if there are any."""
        self._signals = self._waits = zeros
        """How often each wave has done each."""
        self._signal_times = zeros[None]
        """The clocks' `progress` when each wave last signalled."""
        self._phases = zeros[:, :1]
        """How often all waves of each workgroup have signalled."""
        self._phase_times = zeros[None]
        """`_signal_times` as they were when the last phase was completed."""
        self._ended = np.zeros((1, waves), bool)
        self._counts: dict[Site, Array] = {}
        """How often each wave has signalled at each site."""
        self._last_wait: Site | None = None
        self._is_split = False

    def meet(self, site: Site, mask: Array) -> None:
        """A whole barrier."""
        if mask is self._geometry.everyone and not self._is_split:
            self._order.clocks.seen = self._progress()[:, :, None].repeat(self._geometry.waves, 2)
            self._order.share(np.ones_like(self._ended))
        else:
            self._wait(site, self._signal(site, mask))

    def signal(self, site: Site, mask: Array) -> Array:
        """Returns whether each wave is the first of its workgroup to signal."""
        self._is_split = True
        earlier = self._signals.max(1, keepdims=True)
        waves = self._signal(site, mask)
        self._settle()
        ahead = waves & (self._signals > earlier)
        return ahead & (ahead.cumsum(1) == 1)

    def wait(self, site: Site, mask: Array) -> None:
        self._is_split = True
        self._wait(site, self._arriving(site, mask))

    def end(self, remaining: Array) -> None:
        """Only the lanes in `remaining` go on. As on the chip, nobody waits for an ended wave."""
        ended = ~self._geometry.waves_in(remaining)
        now = self._order.tick()
        self._signal_times = np.where(ended & ~self._ended, now, self._signal_times)
        self._ended = ended
        if self.blocked is not None:
            self._settle()

    def break_deadlock(self) -> None:
        """Every wave waits, so some have waited without a signal."""
        assert self.blocked is not None and self._last_wait is not None
        who = self._culprits(self._geometry.lanes_of(self.blocked))
        message = f"{who} wait at a barrier that not every wave has signalled, and would hang"
        if not self._journal:
            raise DrylaneError(f"this wait never returns: {message}", self._last_wait.location)
        self._journal.add(_KIND, [self._last_wait], message, who)
        self._signals = np.maximum(self._signals, self._waits.max(1, keepdims=True))
        self._settle()

    def check_counts(self) -> None:
        """Once all waves have ended, each must have passed as many barriers as the others."""
        totals = sum(self._counts.values(), np.zeros_like(self._ended, np.int64))
        unequal = totals < totals.max(1, keepdims=True)
        if not self._journal or not unequal.any():
            return
        group, short = first_lane(unequal)
        long = int(totals[group].argmax())
        rows = {site: counts[group % len(counts)] for site, counts in self._counts.items()}
        sites = [site for site, row in rows.items() if row[short] != row[long]]
        who = self._culprits(self._geometry.lanes_of(unequal))
        message = (
            f"the waves of workgroup {who.workgroup} pass unequal numbers of barriers: wave {short}"
            f" passes {totals[group, long] - totals[group, short]} fewer than wave {long}"
            f" on {spell_sites(sites)}"
        )
        self._journal.add(_KIND, sites, message, who)

    def _progress(self) -> Array:
        return self._order.clocks.progress(self._order.tick())

    def _culprits(self, mask: Array) -> Culprits:
        return Culprits.among(mask, self._geometry, self._order.clocks.first)

    def _arriving(self, site: Site, mask: Array) -> Array:
        """The waves that have a lane in the mask. One with only some is a finding."""
        geometry = self._geometry
        waves = geometry.waves_in(mask)
        if self._journal:
            missing = geometry.idle_lanes(mask) & geometry.everyone
            if missing.any():
                who = self._culprits(missing)
                wave = who.lanes[0] // geometry.wave
                message = f"only part of wave {wave} reaches this barrier: not {who}"
                self._journal.add(_KIND, [site], message, who)
        return waves

    def _signal(self, site: Site, mask: Array) -> Array:
        waves = self._arriving(site, mask)
        self._signals = self._signals + waves
        self._counts[site] = self._counts.get(site, 0) + waves.astype(np.int64)
        self._signal_times = np.where(waves, self._progress(), self._signal_times)
        return waves

    def _wait(self, site: Site, waves: Array) -> None:
        self._last_wait = site
        self._waits = self._waits + waves
        self.blocked = either(self.blocked, waves)
        self._settle()

    def _settle(self) -> None:
        """Complete the phases that all have signalled, and free the waves that waited for them."""
        phases = np.where(self._ended, _ENDED, self._signals).min(1, keepdims=True)
        self._phase_times = np.where(phases > self._phases, self._signal_times, self._phase_times)
        self._phases = phases
        if self.blocked is None:
            return
        freed = self.blocked & (self._waits <= phases)
        if freed.any():
            self._order.clocks.seen = np.where(
                freed[..., None], self._phase_times[:, :, None], self._order.clocks.seen
            )
            self._order.share(freed)
            blocked = self.blocked & ~freed
            self.blocked = blocked if blocked.any() else None
