"""The outcome of a check as people read it: a table of chips, and under it each reason once."""

from __future__ import annotations

import copy
import re
import textwrap
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from drylane.portability.findings import STATUSES, CheckResult
from drylane.support.diagnostics import Diagnostic, listed
from drylane.target import CHIPS
from drylane.target.wording import COMPILES_FOR, NEEDS, chip_ranges, describe_chips

_CHIP = "\0"
"""Stands for the chip's name, so that the texts for different chips compare equal."""
_WIDTH = 100
_MOST_NAMED_SINGLY = 5


class Row(NamedTuple):
    status: str
    reasons: str
    chips: list[str]


@dataclass
class _Reason:
    """One fault, wherever and on whichever chips it occurs."""

    first: Diagnostic
    lines: frozenset[int]
    chips: dict[str, None] = field(default_factory=dict)
    """An ordered set of names, as they were given."""
    notes: dict[str, dict[str, None]] = field(default_factory=dict)
    """Each with the chips that it is about."""


def summary(outcome: CheckResult) -> tuple[list[Row], list[str]]:
    """The table, and a paragraph for each reason that it refers to by number."""
    reasons = _merged(outcome)
    groups: dict[tuple[str, tuple[int, ...]], list[str]] = {}
    for name, result in outcome.chips.items():
        numbers = tuple(n for n, reason in enumerate(reasons, 1) if name in reason.chips)
        groups.setdefault((result.status, numbers), []).append(name)
    rows = [
        Row(status, _runs(numbers), _as_ranges(names))
        for (status, numbers), names in groups.items()
    ]
    rows.sort(key=lambda row: STATUSES.index(row.status))
    return rows, [f"[{n}] {_paragraph(reason)}" for n, reason in enumerate(reasons, 1)]


def _merged(outcome: CheckResult) -> list[_Reason]:
    """Findings that differ only in their line or their chip become one reason."""
    reasons: dict[tuple[object, ...], _Reason] = {}
    for name, result in outcome.chips.items():
        own_name = re.compile(rf"\b{result.target.chip.name}(?![\w-])")
        alike: dict[tuple[str, ...], list[Diagnostic]] = {}
        for kind, found in result.findings:
            alike.setdefault((kind, found.file, found.message), []).append(found)
        for (kind, file, message), places in alike.items():
            lines = frozenset(found.line for found in places)
            general_message = own_name.sub(_CHIP, message)
            key = (kind, file, general_message, lines)
            if key not in reasons:
                reasons[key] = _Reason(copy.copy(places[0]), lines)
                reasons[key].first.message = general_message
            reasons[key].chips[name] = None
            for note in places[0].notes:
                lists_chips = note.startswith((NEEDS, COMPILES_FOR))
                general = note if lists_chips else own_name.sub(_CHIP, note)
                reasons[key].notes.setdefault(general, {})[name] = None
    files = list(dict.fromkeys(reason.first.file for reason in reasons.values()))
    return sorted(reasons.values(), key=lambda r: (files.index(r.first.file), r.first.line))


def _paragraph(reason: _Reason) -> str:
    shown = reason.first
    notes = [] if _CHIP in shown.message else [f"this is so on {_named(reason.chips)}"]
    shown.message = _for_chips(shown.message, reason.chips)
    for note, chips in reason.notes.items():
        general = _CHIP in note or chips == reason.chips
        notes.append(_for_chips(note, chips) if general else f"on {_named(chips)}: {note}")
    if others := sorted(reason.lines - {shown.line}):
        notes.append(f"the same goes for line{'s' * (len(others) > 1)} {_runs(others)}")
    shown.notes = ()
    wrapped = (
        textwrap.fill(note, _WIDTH, initial_indent="note: ", subsequent_indent=" " * 6,
                      break_on_hyphens=False, break_long_words=False)
        for note in notes
    )  # fmt: skip
    return "\n".join([str(shown), *wrapped])


def _for_chips(text: str, chips: dict[str, None]) -> str:
    """`text` with the chips' names in place of `_CHIP`."""
    if _CHIP not in text or len(chips) == 1:
        return text.replace(_CHIP, next(iter(chips)))
    if f"on {_CHIP}" in text:
        return text.replace(f"on {_CHIP}", f"on {_named(chips)}", 1).replace(_CHIP, "the chip")
    return f"on {_named(chips)}: {text.replace(_CHIP, 'the chip')}"


def _named(names: dict[str, None]) -> str:
    if names.keys() <= CHIPS.keys() and len(names) > _MOST_NAMED_SINGLY:
        return describe_chips(CHIPS[name] for name in names)
    return listed(names)


def _as_ranges(names: list[str]) -> list[str]:
    if set(names) <= CHIPS.keys():
        return chip_ranges((CHIPS[name] for name in names), "..")
    return names


def _runs(numbers: Iterable[int]) -> str:
    """`1-3, 7`"""
    runs: list[list[int]] = []
    for number in numbers:
        if runs and runs[-1][-1] == number - 1:
            runs[-1][1:] = [number]
        else:
            runs.append([number])
    return ", ".join("-".join(map(str, run)) for run in runs)
