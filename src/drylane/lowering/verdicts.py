"""What a lowering asked about the chip, and what it had to refuse or emulate.

Nothing here names the chip until it is shown. So one lowering serves every chip that would have
given the same answers.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any, TypeAlias

from drylane.support.diagnostics import Diagnostic, DrylaneError, Location
from drylane.target import Target

Notes: TypeAlias = Iterable[str] | Callable[[Target], Iterable[str]]

UNSUPPORTED, EMULATED, WARNING = "unsupported", "emulated", "warning"
_SEVERITIES = {UNSUPPORTED: "error", EMULATED: "remark", WARNING: "warning"}
_ERRORS_SHOWN = 20
_LINES_SHOWN = 5


class Reason:
    """`{chip}` in the message stands for the chip's name. `needs` is the requirement it failed."""

    __slots__ = ("kind", "location", "message", "needs", "notes")

    def __init__(
        self, kind: str, location: Location, message: str, needs: str = "", notes: Notes = ()
    ) -> None:
        self.kind = kind
        self.location = location
        self.message = message
        self.needs = needs
        self.notes = notes if callable(notes) else tuple(notes)

    def diagnostic(self, target: Target) -> Diagnostic:
        notes = [
            *(target.why_not(self.needs) if self.needs else ()),
            *(self.notes(target) if callable(self.notes) else self.notes),
        ]
        message = self.message.replace("{chip}", target.chip.name)
        return Diagnostic(message, self.location, notes, _SEVERITIES[self.kind])


class Refusal(Exception):
    """Ends the lowering of one op."""

    def __init__(self, reason: Reason) -> None:
        self.reason = reason


class Verdict:
    def __init__(self) -> None:
        self.answers: dict[tuple[Any, ...], Any] = {}
        """By the function of a target that was asked, and its further arguments."""
        self._reasons: dict[tuple[Location, str], Reason] = {}

    @property
    def reasons(self) -> list[Reason]:
        return sorted(self._reasons.values(), key=lambda reason: reason.location.offset)

    def add(self, reason: Reason) -> None:
        self._reasons.setdefault((reason.location, reason.message), reason)

    def holds_for(self, target: Target) -> bool:
        """Whether lowering for `target` would have gone the same way."""
        answers = self.answers.items()
        return all(ask(target, *arguments) == answer for (ask, *arguments), answer in answers)

    def diagnostics(self, kind: str, target: Target) -> list[Diagnostic]:
        return [reason.diagnostic(target) for reason in self.reasons if reason.kind == kind]

    def raise_refusals(self, target: Target) -> None:
        """Raise an error with each different refusal, if there is any."""
        places: dict[str, list[Reason]] = {}
        for reason in self.reasons:
            if reason.kind == UNSUPPORTED:
                places.setdefault(reason.message, []).append(reason)
        if places:
            groups = list(places.values())[:_ERRORS_SHOWN]
            raise DrylaneError.of(_one_diagnostic(group, target) for group in groups)


def _one_diagnostic(equal_reasons: list[Reason], target: Target) -> Diagnostic:
    first, *others = equal_reasons
    diagnostic = first.diagnostic(target)
    if others:
        lines = ", ".join([str(reason.location.line) for reason in others[:_LINES_SHOWN]])
        more = f" and {len(others) - _LINES_SHOWN} more" if len(others) > _LINES_SHOWN else ""
        noun = "line" if len(others) == 1 else "lines"
        diagnostic.notes += (f"the same goes for {noun} {lines}{more}",)
    return diagnostic
