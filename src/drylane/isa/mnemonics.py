"""From a mnemonic to the rows that it can mean, or to why a chip has none."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, lru_cache

from drylane.isa.architecture import Architecture, architecture
from drylane.isa.lexer import Refusal
from drylane.isa.syntax.modifiers import Given, spelling
from drylane.isa.table import BUFFERS_ONLY, FAMILIES, Row, Table, table
from drylane.support.diagnostics import listed, nearest
from drylane.target.chips import CHIPS, Chip
from drylane.target.wording import describe_chips

_SUFFIXED = re.compile(r"(.*?)(_e64_dpp|_e32|_e64|_sdwa|_dpp|)", re.DOTALL)
_ORDER = ("_e32", "_e64", "_sdwa", "_dpp", "_e64_dpp")
"""A mnemonic without a suffix means the first of these forms that its operands fit."""
_CACHE_CONTROL = re.compile(r"(buffer|global)_(wb|inv|gl\d)")


def split(mnemonic: str) -> tuple[str, str]:
    """Its name, and its suffix or ""."""
    match = _SUFFIXED.fullmatch(mnemonic)
    assert match
    return match[1], match[2]


def _meanings(found: Table, mnemonic: str) -> Iterator[Row]:
    """On any chip of the family."""
    name, suffix = split(mnemonic)
    if " :: " in name:
        halves = (
            [half, *(n for n, _ in found.aliases.get(half, ()))] for half in name.split(" :: ", 1)
        )
        xs, ys = halves
        yield from (row for x in xs for y in ys for row in found.rows_named(f"{x} :: {y}"))
        return
    for target, suffixes in [(name, _ORDER), *found.aliases.get(name, ())]:
        for row in found.rows_named(target):
            if row.shape.suffix in suffixes and suffix in ("", row.shape.suffix):
                yield row


def rows_for(isa: Architecture, mnemonic: str) -> list[Row]:
    """In the order in which they are tried."""
    rows = [row for row in _meanings(isa.table, mnemonic) if isa.has(row.requires)]
    return sorted(rows, key=lambda row: (_ORDER.index(row.shape.suffix), row.shape.size))


@lru_cache(maxsize=1024)
def chips_with(mnemonic: str) -> dict[Chip, list[Row]]:
    """The chips that have it in one of their wave sizes, with its rows there."""
    found = {}
    for chip in CHIPS.values():
        rows = [
            r for wave in chip.wave_sizes for r in rows_for(architecture(chip.name, wave), mnemonic)
        ]
        if rows:
            found[chip] = list(dict.fromkeys(rows))
    return found


@cache
def every_name() -> tuple[str, ...]:
    """Of every chip. A dual instruction's halves are named apart."""
    tables = [table(family) for family, _ in FAMILIES]
    names = {half for each in tables for name in each.names for half in name.split(" :: ")}
    return tuple(sorted(names.union(*(each.aliases for each in tables))))


def equivalents(mnemonic: str) -> set[str]:
    """The names and canonical names of its operation, on any chip."""
    rows = [row for each in chips_with(mnemonic).values() for row in each]
    known = {name for row in rows for name in (row.name, row.canonical)}
    for family, _ in FAMILIES:
        known |= {old for old, new in table(family).aliases.items() if new[0][0] in known}
    return known


def names_on(isa: Architecture, mnemonic: str) -> list[str]:
    """What the chip calls the operation that other chips call `mnemonic`."""
    known = equivalents(mnemonic)
    return sorted({row.name for row in isa.rows if row.name in known or row.canonical in known})


def refusal(isa: Architecture, mnemonic: str, at: int) -> Refusal:
    """For a mnemonic that cannot be assembled for the chip."""
    message, notes = _why_not(isa, mnemonic[:200])
    return Refusal(message, at, notes)


def unwanted_modifier(isa: Architecture, mnemonic: str, given: Sequence[Given]) -> Refusal:
    """For modifiers that no form of the instruction has all of."""
    rows = rows_for(isa, mnemonic)
    for index, each in enumerate(given):
        having = [row for row in rows if _takes(row, each.name)]
        if having:
            rows = having
        elif any(_takes(row, each.name) for row in rows_for(isa, mnemonic)):
            earlier = listed(other.word for other in given[:index])
            return Refusal(f"{each.word} does not go with {earlier}", each.at)
        else:
            break
    words = dict.fromkeys(spelling(m) for row in rows if not row.form for m in row.shape.modifiers)
    notes = [f"on {isa.chip} it takes {listed(words) or 'no modifier'}"]
    others = chips_with(mnemonic).items()
    if chips := [chip for chip, theirs in others if any(_takes(r, each.name) for r in theirs)]:
        notes.append(f"{_have(chips)} it with {each.word}")
    return Refusal(f"{mnemonic} takes no {each.word} on {isa.chip}", each.at, notes)


def _takes(row: Row, name: str) -> bool:
    return any(modifier.name == name for modifier in row.shape.modifiers)


def _have(chips: Iterable[Chip]) -> str:
    names = describe_chips(chips)
    return f"{names} {'have' if ' and ' in names or ' to ' in names else 'has'}"


@lru_cache(maxsize=1024)
def _why_not(isa: Architecture, mnemonic: str) -> tuple[str, list[str]]:
    chip, (name, suffix) = isa.chip, split(mnemonic)
    if rows_for(isa, mnemonic):
        note = "drylane assembles compute instructions; llvm-mc reads this one"
        return f"{mnemonic} is an image, export or interpolation instruction", [note]
    if suffix and (rows := rows_for(isa, name)):
        forms = listed(dict.fromkeys(row.mnemonic for row in rows))
        return f"{name} has no {suffix} form on {chip}", [f"it has {forms}"]
    chips = chips_with(mnemonic)
    if not chips:
        return _unknown(isa, mnemonic)
    if isa.table.family in BUFFERS_ONLY and not name.startswith(("buffer_", "tbuffer_")):
        note = f"of {chip} it knows only the buffer instructions; llvm-mc reads them all"
        return f"drylane does not assemble {mnemonic} for {chip}", [note]
    notes = [f"{_have(chips)} it"]
    if chip in chips:
        waves = [w for w in chip.wave_sizes if rows_for(architecture(chip.name, w), mnemonic)]
        is_wave = isa.wave_size not in waves
        notes.insert(
            0, f"it needs wave{waves[0]}" if is_wave else "-mattr took away a feature that it needs"
        )
    elif names := names_on(isa, mnemonic):
        notes.append(f"on {chip} it is called {listed(names, 'or')}")
    elif _CACHE_CONTROL.match(name):
        names = sorted({row.name for row in isa.rows if _CACHE_CONTROL.match(row.name)})
        notes.append(f"on {chip}, caches are controlled by {listed(names)}")
    return f"{mnemonic} is not available on {chip}", notes


def _unknown(isa: Architecture, mnemonic: str) -> tuple[str, list[str]]:
    halves = mnemonic.split(" :: ")
    for half in halves:
        if split(half)[0] not in every_name():
            alike = tuple(name for name in every_name() if name[:2] == half[:2]) or every_name()
            return f"unknown instruction '{half}'", nearest(half, alike)
    if len(halves) > 1:
        return f"{halves[0]} cannot be issued with {halves[1]} as its second half", []
    if mnemonic.startswith("v_dual_"):
        return f"{mnemonic} needs '::' and a second half", []
    return f"{mnemonic} is not available on {isa.chip}", []
