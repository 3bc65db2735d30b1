"""What the instruction table says of a mnemonic, in words."""

from __future__ import annotations

from functools import cache

from drylane.isa import mnemonics
from drylane.isa.syntax.lines import DUAL
from drylane.isa.syntax.modifiers import spelling
from drylane.isa.table import BUFFERS_ONLY, FAMILIES, Row, family_of, table
from drylane.support.diagnostics import listed
from drylane.target import CHIPS, Chip

_ENCODINGS_OF_FORMS = {"dpp16": "DPP", "dpp8": "DPP8", "sdwa": "SDWA"}


def names() -> tuple[str, ...]:
    return mnemonics.every_name()


def without_suffix(mnemonic: str) -> str:
    return mnemonics.split(mnemonic)[0]


def _rows(name: str) -> dict[Chip, list[Row]]:
    if not name.startswith(DUAL):
        return mnemonics.chips_with(name)
    found: dict[Chip, list[Row]] = {}
    for partner in (f"{DUAL}mov_b32", f"{DUAL}add_f32"):
        for pair in (f"{name} :: {partner}", f"{partner} :: {name}"):
            found = mnemonics.chips_with(pair) | found
    return {chip: found[chip] for chip in CHIPS.values() if chip in found}


def _syntax(rows: list[Row]) -> str:
    """The operands of the fullest form, and every modifier of those without DPP or SDWA."""
    plain = [row for row in rows if not row.form and row.name == rows[0].name] or rows
    fullest = max(plain, key=lambda row: len(row.shape.operands))
    operands = ", ".join(each.name for each in fullest.shape.operands)
    words: list[str] = []
    for row in plain:  # each keeps its place after the word that it follows
        at = 0
        for word in map(spelling, row.shape.modifiers):
            words[at:at] = [word] * (word not in words)
            at = words.index(word) + 1
    return " ".join(filter(None, [fullest.name, operands, *(f"[{word}]" for word in words)]))


def forms_of(name: str) -> dict[str, list[Chip]]:
    """The chips on which it is written in each way."""
    found: dict[str, list[Chip]] = {}
    for chip, rows in _rows(name).items():
        found.setdefault("" if name.startswith(DUAL) else _syntax(rows), []).append(chip)
    return found


def summary_of(name: str) -> str:
    chips = _rows(name)
    rows = [row for each in chips.values() for row in each]
    encodings = dict.fromkeys(_ENCODINGS_OF_FORMS.get(row.form, row.encoding) for row in rows)
    parts = [f"Encoded as {listed(encodings, 'or')}."] * bool(rows)
    for verb, registers in (("writes", [r.defs for r in rows]), ("reads", [r.uses for r in rows])):
        if always := sorted(frozenset.intersection(*registers)) if rows else []:
            parts.append(f"It {verb} {listed(always)} too.")
    if any("graphics" in row.flags for row in rows):
        parts.append("drylane knows its name and length, and does not assemble it.")
    if all(family_of(chip) not in BUFFERS_ONLY for chip in chips) and "buffer_" not in name[:8]:
        parts.append(
            "Chips before gfx900 are left out: drylane knows only their buffer instructions."
        )
    return " ".join(parts)


@cache
def _names_by_operation() -> dict[str, set[str]]:
    found: dict[str, set[str]] = {}
    for family, _ in FAMILIES:
        for row in table(family).rows:
            for key in (row.name, row.canonical):
                found.setdefault(key, set()).add(row.name)
    return found


def other_names(name: str) -> list[str]:
    """What the same operation is called on other chips."""
    index = _names_by_operation()
    return sorted({other for key in mnemonics.equivalents(name) for other in index.get(key, ())})
