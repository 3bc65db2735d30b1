"""One chip in one wave size: its features, and the rows of the table that it has."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache, cached_property

from drylane.isa.registers import Scalars
from drylane.isa.table import Row, family_of, table
from drylane.target.chips import CHIPS, WAVE_FEATURES, Chip, find_chip
from drylane.target.corrections import RETIRED
from drylane.target.requirements import holds


class Architecture:
    def __init__(self, chip: Chip, wave_size: int | None, changes: Sequence[str]) -> None:
        self.chip = chip
        self.changes = tuple(changes)
        features = set(chip.features)
        for change in changes:
            (features.add if change[0] == "+" else features.discard)(change[1:])
        asked = [size for size, name in WAVE_FEATURES.items() if f"+{name}" in changes]
        self.wave_size = wave_size or (asked[0] if asked else chip.default_wave)
        self.features = frozenset(features - {*WAVE_FEATURES.values()}) | {
            WAVE_FEATURES[self.wave_size]
        }
        self.table = table(family_of(chip))
        self.has = cache(lambda requirement: holds(requirement, self.features))

    @cached_property
    def rows(self) -> list[Row]:
        return [row for row in self.table.rows if self.has(row.requires)]

    def rows_named(self, name: str) -> list[Row]:
        return [row for row in self.table.rows_named(name) if self.has(row.requires)]

    @cached_property
    def scalars(self) -> Scalars:
        return Scalars(self.has)

    @cached_property
    def symbols(self) -> tuple[dict[str, int], dict[str, int]]:
        """Its hardware registers by name, and its messages by their text."""
        name = self.chip.name
        return self.table.symbols(RETIRED[name][2] if name in RETIRED else name)


def architecture(
    chip_name: str, wave_size: int | None = None, changes: Sequence[str] = ()
) -> Architecture:
    """`changes` are as for llvm-mc's `-mattr`, such as `+real-true16`."""
    chip = CHIPS.get(chip_name) or find_chip(chip_name)
    if not changes:
        wave_size = wave_size or chip.default_wave
    return _architecture(chip, wave_size, tuple(changes))


_architecture = cache(Architecture)
