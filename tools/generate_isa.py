"""Writes the instruction table, a file for each family of encodings."""

import json

from drylane.isa.table import FAMILIES, family_of
from drylane.target.chips import CHIPS
from drylane.target.requirements import terms

from generating import tables
from generating.isa import names
from generating.isa.machine_code import machine
from generating.isa.predicates import Predicates
from generating.isa.rows import Family

ONLY = {"gfx6": "t?buffer_", "gfx8": "t?buffer_"}
"""The mnemonics of the families that are not covered whole."""


def chips_of(family):
    return [chip for chip in CHIPS.values() if chip.has_backend and family_of(chip) == family]


def machines_of(chip):
    """The chip in each wave size, with and without halves of registers."""
    halves = [",+real-true16", ",-real-true16"] if chip.has("true16") else [""]
    return [machine(chip.name, f"+wavefrontsize{w}{h}") for w in chip.wave_sizes for h in halves]


def simplified(requirement):
    ways = {frozenset(term) for term in terms(requirement)}
    least = [way for way in ways if not any(other < way for other in ways)]
    return "|".join(sorted(",".join(sorted(way)) for way in least))


class Numbered(list):
    """Each distinct item once."""

    def __init__(self):
        self._numbers = {}

    def number(self, item):
        key = json.dumps(item)
        if key not in self._numbers:
            self._numbers[key] = len(self)
            self.append(item)
        return self._numbers[key]


def sections(name, predicates):
    chips = chips_of(name)
    family = Family(
        [m for chip in chips for m in machines_of(chip)], predicates, ONLY.get(name, "")
    )
    requirements, operands, modifiers, shapes, symbols = (Numbered() for _ in range(5))
    rows = []
    for row in sorted(family.rows.values(), key=lambda row: (row["mnemonic"], row["bits"])):
        shape = {key: value for key, value in row["shape"].items() if value and key != "fields"}
        shape["mask"] = f"{shape['mask']:x}"
        shape["operands"] = [operands.number(each) for each in row["shape"]["operands"]]
        shape["modifiers"] = [modifiers.number(each) for each in row["shape"]["modifiers"]]
        shape["suffix"] = row["suffix"]
        if not row["decoded"]:
            shape["flags"] = f"{shape.get('flags', '')} synonym".strip()
        rows.append([
            row["name"], row["mnemonic"].removeprefix(row["name"]),
            row["canonical"] if row["canonical"] != row["name"] else "", f"{row['bits']:x}",
            shapes.number(shape), requirements.number(simplified(row["requires"])),
        ])  # fmt: skip
    symbols_of = [
        [chip.name, symbols.number([names.hardware_registers(m), names.messages(m)])]
        for chip in chips
        if name not in ONLY and (m := machine(chip.name))
    ]
    return {
        "rows": rows, "aliases": names.aliases(family), "shapes": shapes, "operands": operands,
        "modifiers": modifiers, "requirements": requirements, "chips": symbols_of,
        "symbols": symbols,
    }  # fmt: skip


def text_of(table):
    """JSON with a line for each item."""
    parts = [
        f'"{name}": [\n'
        + ",\n".join(json.dumps(item, separators=(",", ":")) for item in items)
        + "\n]"
        for name, items in table.items()
    ]
    return "{\n" + ",\n".join(parts) + "\n}\n"


def render():
    families = [name for name, _ in FAMILIES]
    predicates = Predicates([m for f in families for c in chips_of(f) for m in machines_of(c)])
    return {f"isa/generated/{name}.txt": text_of(sections(name, predicates)) for name in families}


if __name__ == "__main__":
    tables.main_for_several(__doc__, render)
