"""The messages for what a chip lacks: which chips have it, and what this one has in its place."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache, lru_cache

from drylane.isa.buffer_table import CACHE_KINDS, PLAIN, RETURNING, ROWS, TO_LDS, Row
from drylane.isa.instruction_set import InstructionSet
from drylane.isa.old_registers import SCALARS
from drylane.isa.policy import HINTS_REQUIRE
from drylane.isa.tokens import Refusal, is_name
from drylane.support.diagnostics import listed, nearest
from drylane.target.requirements import all_of, any_of
from drylane.target.wording import chips_have

CHIP = "\0chip"
"""Stands for the chip's name in a message, so that chips that are alike can share one."""

OUT_OF_SCOPE = "other classes of instruction are outside drylane mc; llvm-mc reads them all"
_STRAY_CHARACTERS = {
    "\x1b": ["the file holds a terminal's colour codes; save it without colour"],
    "\0": ["the file is binary, or UTF-16 without a byte order mark"],
}
_OTHER_CLASSES = ("s_", "v_", "ds_", "flat_", "global_", "scratch_", "image_")


def is_buffer_mnemonic(mnemonic: str) -> bool:
    return mnemonic.startswith(("buffer_", "tbuffer_"))


def unavailable(
    isa: InstructionSet, what: str, requirement: str, at: int, notes: Iterable[str] = ()
) -> Refusal:
    if isa.chip.has(requirement):
        notes = ["-mattr took away a feature that it needs", *notes]
    return Refusal(
        f"{what} is not available on {CHIP}", at, [f"{chips_have(requirement)} it", *notes]
    )


def policy_words(isa: InstructionSet) -> str:
    words = ["th", "scope"] * isa.has(HINTS_REQUIRE) + list(isa.flags.values())
    return f"on {CHIP}, the cache policy is given by {listed(words)}"


def missing_scalar(isa: InstructionSet, name: str, at: int) -> Refusal:
    ways = [all_of(scalar.encodes, scalar.requires) for scalar in SCALARS if scalar.name == name]
    if not ways:
        return Refusal(f"{name} is out of range", at)
    if name[0].isalpha():
        return unavailable(isa, name, any_of(*ways), at)
    notes = ["soffset must be a register there, and null is 0"] * isa.has("restricted-soffset")
    return unavailable(isa, f"the constant {name} as soffset", any_of(*ways), at, notes)


def missing_mnemonic(isa: InstructionSet, mnemonic: str, at: int) -> Refusal:
    rows = _rows_by_name().get(mnemonic)
    if not rows:
        return _unknown_mnemonic(mnemonic[:100], at)
    notes = []
    if names := _names_here(isa, rows):
        notes.append(f"on {CHIP} it is called {listed(names, 'or')}")
    elif rows[0].kind in CACHE_KINDS:
        names = [row.names[0] for row in isa.rows if row.kind in CACHE_KINDS]
        others = listed(names) or "global_inv and global_wb, which are not buffer instructions"
        notes.append(f"on {CHIP}, caches are controlled by {others}")
    return unavailable(isa, mnemonic, _requirement(rows), at, notes)


def missing_variant(isa: InstructionSet, row: Row, variant: str) -> Refusal:
    """The chip has the instruction of `row`, but not as `variant`."""
    name = row.names[0]
    rows = [r for r in ROWS if r.variant == variant and r.lineage[0] == row.lineage[0]]
    if not rows:
        return Refusal(f"{name} {'needs' if variant == PLAIN else 'takes no'} lds")
    form = {TO_LDS: f"{name} to LDS", RETURNING: f"the form of {name} that returns a value"}
    return unavailable(isa, form.get(variant, name), _requirement(rows), 0)


def _unknown_mnemonic(word: str, at: int) -> Refusal:
    if not is_name(word):
        message = f"expected an instruction, found '{word}'"
        return Refusal(message, at, _STRAY_CHARACTERS.get(word, ()))
    notes = [] if word.startswith(_OTHER_CLASSES) else suggest(word, tuple(_rows_by_name()))
    if is_buffer_mnemonic(word):
        return Refusal(f"unknown instruction '{word}'", at, notes)
    return Refusal(f"'{word}' is not a buffer instruction", at, [*notes, OUT_OF_SCOPE])


def _names_here(isa: InstructionSet, rows: list[Row]) -> list[str]:
    """What the chip calls the operation of `rows`, which are those of other chips."""
    known = {name for row in rows for name in row.lineage}
    known |= {name for row in ROWS if not known.isdisjoint(row.lineage) for name in row.lineage}
    return sorted({row.names[0] for row in isa.rows if not known.isdisjoint(row.lineage)})


def _requirement(rows: Iterable[Row]) -> str:
    return any_of(*(row.full_requirement for row in rows))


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
