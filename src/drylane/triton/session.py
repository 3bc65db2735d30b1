"""The chip that stands in for the GPU, how it checks, and what it has found."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from drylane.support.diagnostics import DrylaneError, listed, nearest

if TYPE_CHECKING:
    from drylane.profiler.profiles import Profile
    from drylane.simulator.checks.findings import Finding, Report
    from drylane.target import Target

KINDS = (
    "descriptor",
    "divergent-barrier",
    "hazard",
    "missing-wait",
    "out-of-bounds",
    "race",
    "undefined-behavior",
    "uninitialized",
)
AUTOTUNING = ("first", "all")
BOUNDS = ("view", "storage")

SESSIONS: list[Session] = []
"""Those that are open, the innermost last."""


class Session:
    """`reports` has one for each launch. Findings of the kinds in `allow` raise nothing."""

    def __init__(
        self,
        chipset: str,
        sanitize: bool,
        allow: Iterable[str],
        autotune: str,
        max_steps: int | None,
        profile: bool = False,
        bounds: str = "view",
    ) -> None:
        from drylane.driver.launching import MAX_STEPS
        from drylane.simulator.host.sizes import checked_count

        for name, value, known in (("autotune", autotune, AUTOTUNING), ("bounds", bounds, BOUNDS)):
            if value not in known:
                raise DrylaneError(
                    f"{name} must be {known[0]!r} or {known[1]!r}, not {value!r:.60}"
                )
        self.target = target_of(chipset)
        self.sanitize = bool(sanitize)
        self.allow = checked_kinds(allow)
        self.autotune, self.bounds = autotune, bounds
        self.max_steps = checked_count("max_steps", MAX_STEPS if max_steps is None else max_steps)
        self.reports: list[Report] = []
        self.profile = bool(profile)
        self.profiles: list[Profile] = []
        """With `profile`, one for each launch that ended."""
        self.faults: list[DrylaneError] = []
        """What launches have raised for their findings, whether or not it was caught."""
        self.tuned: dict[Any, dict[Any, Any]] = {}
        """Each autotuner's choices."""

    @property
    def findings(self) -> list[Finding]:
        return [finding for report in self.reports for finding in report.findings]


def current() -> Session:
    if not SESSIONS:
        raise DrylaneError("this kernel was loaded in a simulation that has ended")
    return SESSIONS[-1]


def target_of(chipset: str) -> Target:
    from drylane.target import Target

    target = Target.parse_real(chipset)
    if target.chip.is_generic:
        note = f"it covers {listed(target.chip.covers)}"
        raise DrylaneError(f"Triton compiles for one chip, not for {target.chip}", notes=[note])
    if not target.has("mai-insts") and not target.has("gfx10-insts"):
        raise DrylaneError(f"Triton does not compile for {target.chip}; it needs CDNA or RDNA")
    return target


def checked_kinds(kinds: Iterable[str]) -> frozenset[str]:
    given = [kinds] if isinstance(kinds, str) else list(kinds)
    for kind in given:
        if kind not in KINDS:
            notes = nearest(str(kind), KINDS) or [f"the kinds are {listed(KINDS)}"]
            raise DrylaneError(f"there is no kind of finding called {kind!r:.60}", notes=notes)
    return frozenset(given)
