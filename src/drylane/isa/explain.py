"""Why a chip lacks something, which chips have it, and what this one has in its place."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache, lru_cache

from drylane.diagnostics import listed, nearest
from drylane.isa.instruction_set import InstructionSet
from drylane.isa.policy import HINTS_REQUIRE
from drylane.isa.registers import SCALARS
from drylane.isa.table import CACHE, PLAIN, RETURNING, ROWS, SCOPED_CACHE, TO_LDS, Row
from drylane.isa.tokens import Refusal, is_name
from drylane.target import chips_with
from drylane.target.requirements import all_of
from drylane.target.wording import describe_chips

CHIP = "\0chip"
"""Stands for the chip's name in a message, so that chips that are alike can share one."""

OUT_OF_SCOPE = "other classes of instruction are outside drylane mc; llvm-mc reads them all"
_STRAY_CHARACTERS = {
    "\x1b": ["the file holds a terminal's colour codes; save it without colour"],
    "\0": ["the file is binary, or UTF-16 without a byte order mark"],
}
_CACHE_KINDS = (CACHE, SCOPED_CACHE)
_OTHER_CLASSES = ("s_", "v_", "ds_", "flat_", "global_", "scratch_", "image_")


def is_buffer_mnemonic(mnemonic: str) -> bool:
    return mnemonic.startswith(("buffer_", "tbuffer_"))


def unavailable(
    isa: InstructionSet, what: str, requirement: str, at: int, notes: Iterable[str] = ()
) -> Refusal:
    if isa.chip.has(requirement):
        notes = ["-mattr took away a feature that it needs", *notes]
    return Refusal(f"{what} is not available on {CHIP}", at, [_who_has(requirement), *notes])


def policy_words(isa: InstructionSet) -> str:
    words = ["th", "scope"] * isa.has(HINTS_REQUIRE) + list(isa.flags.values())
    return f"on {CHIP}, the cache policy is given by {listed(words)}"


def missing_scalar(isa: InstructionSet, name: str, at: int) -> Refusal:
    ways = [all_of(scalar.encodes, scalar.requires) for scalar in SCALARS if scalar.name == name]
    if not ways:
        return Refusal(f"{name} is out of range", at)
    if name[0].isalpha():
        return unavailable(isa, name, _any_of(ways), at)
    notes = ["soffset must be a register there, and null is 0"] * isa.has("restricted-soffset")
    return unavailable(isa, f"the constant {name} as soffset", _any_of(ways), at, notes)


def missing_mnemonic(isa: InstructionSet, mnemonic: str, at: int) -> Refusal:
    rows = _rows_by_name().get(mnemonic)
    if not rows:
        if not is_name(mnemonic):
            message = f"expected an instruction, found '{mnemonic[:100]}'"
            return Refusal(message, at, _STRAY_CHARACTERS.get(mnemonic, ()))
        if is_buffer_mnemonic(mnemonic):
            return Refusal(f"unknown instruction '{mnemonic[:100]}'", at, _nearest(mnemonic[:100]))
        notes = [] if mnemonic.startswith(_OTHER_CLASSES) else _nearest(mnemonic[:100])
        message = f"'{mnemonic[:100]}' is not a buffer instruction"
        return Refusal(message, at, [*notes, OUT_OF_SCOPE])
    notes = []
    if names := _names_here(isa, rows):
        notes.append(f"on {CHIP} it is called {listed(names, 'or')}")
    elif rows[0].kind in _CACHE_KINDS:
        names = [row.names[0] for row in isa.rows if row.kind in _CACHE_KINDS]
        others = listed(names) or "global_inv and global_wb, which are not buffer instructions"
        notes.append(f"on {CHIP}, caches are controlled by {others}")
    return unavailable(isa, mnemonic, _requirement(rows), at, notes)


def missing_variant(isa: InstructionSet, row: Row, variant: str, at: int) -> Refusal:
    """The chip has the instruction of `row`, but not as `variant`."""
    name = row.names[0]
    rows = [r for r in ROWS if r.variant == variant and r.lineage[0] == row.lineage[0]]
    if not rows:
        return Refusal(f"{name} {'needs' if variant == PLAIN else 'takes no'} lds", at)
    form = {TO_LDS: f"{name} to LDS", RETURNING: f"the form of {name} that returns a value"}
    return unavailable(isa, form.get(variant, name), _requirement(rows), at)


def _names_here(isa: InstructionSet, rows: list[Row]) -> list[str]:
    known = {name for row in rows for name in row.lineage}
    known |= {name for row in ROWS if not known.isdisjoint(row.lineage) for name in row.lineage}
    return sorted({row.names[0] for row in isa.rows if not known.isdisjoint(row.lineage)})


def _requirement(rows: Iterable[Row]) -> str:
    return _any_of(all_of(row.family.requires, row.requires) for row in rows)


def _any_of(ways: Iterable[str]) -> str:
    ways = list(dict.fromkeys(ways))
    return "|".join(ways) if all(ways) else ""


@cache
def _who_has(requirement: str) -> str:
    chips = describe_chips(chips_with(requirement))
    return f"{chips} {'have' if ' ' in chips else 'has'} it"


@cache
def _rows_by_name() -> dict[str, list[Row]]:
    found: dict[str, list[Row]] = {}
    for row in ROWS:
        for name in row.names:
            found.setdefault(name, []).append(row)
    return found


@lru_cache(maxsize=1024)
def suggest(name: str, known: tuple[str, ...]) -> list[str]:
    """`nearest`, which is slow, for a mistake that a file may repeat on every line."""
    return nearest(name, known)


def _nearest(mnemonic: str) -> list[str]:
    return suggest(mnemonic, tuple(_rows_by_name()))
