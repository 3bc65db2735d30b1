"""Requirements and sets of chips, in words."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache
from itertools import groupby

from drylane.support.diagnostics import listed
from drylane.target.chips import CHIPS, WAVE_FEATURES, Chip, chips_with
from drylane.target.requirements import holds, terms

# How the notes start that list other chips, and so read the same for every chip
NEEDS, COMPILES_FOR = "it needs ", "it compiles for "

_SHORTEST_RANGE = 4
_LONGEST_FULL_LIST = 6


def chip_ranges(chips: Iterable[Chip], dash: str = " to ") -> list[str]:
    """The names in the order of `drylane chips`, with runs shortened once the list is long."""
    wanted = set(chips)
    shorten = sum(not chip.is_generic for chip in wanted) > _LONGEST_FULL_LIST
    words = []
    for (inside, generic), run in groupby(CHIPS.values(), lambda c: (c in wanted, c.is_generic)):
        names = [chip.name for chip in run] if inside else []
        is_range = shorten and not generic and len(names) >= _SHORTEST_RANGE
        words += [f"{names[0]}{dash}{names[-1]}"] if is_range else names
    return words


def describe_chips(chips: Iterable[Chip]) -> str:
    """`gfx908, gfx90a and gfx1100 to gfx1251`. Generic targets are left out beside real chips."""
    chips = list(chips)
    return listed(chip_ranges([c for c in chips if not c.is_generic] or chips)) or "no chip"


def describe_requirement(expression: str) -> str:
    """`feature a`, `features a and b`, `feature a without b, or feature c in wave64`."""
    ways = terms(expression)
    if len(ways) > 1 and all(len(way) == 1 and _is_plain(way[0]) for way in ways):
        return f"feature {listed((way[0] for way in ways), 'or')}"
    return ", or ".join(map(_describe_term, ways))


def why_not(chip: Chip, wave: int, expression: str) -> list[str]:
    """The first note starts with `NEEDS`."""
    others = [
        size
        for size in chip.wave_sizes
        if size != wave and holds(expression, chip.features_in(size))
    ]
    return [needs_note(expression), *(other_wave_note(chip, size) for size in others)]


@cache
def needs_note(expression: str) -> str:
    return f"{NEEDS}{describe_requirement(expression)}, which {chips_have(expression)}"


def other_wave_note(chip: Chip, wave: int) -> str:
    return f"{chip.name} has it with --wave {wave}"


@cache
def chips_have(expression: str) -> str:
    """The chips that meet the requirement, and the verb: `gfx950 has`, `gfx908 and gfx90a have`."""
    chips = describe_chips(chips_with(expression))
    return f"{chips} {'have' if ' and ' in chips or ' to ' in chips else 'has'}"


def _is_plain(literal: str) -> bool:
    return not literal.startswith("!") and literal not in WAVE_FEATURES.values()


def _describe_term(term: tuple[str, ...]) -> str:
    needed = [literal for literal in dict.fromkeys(term) if _is_plain(literal)]
    absent = [literal[1:] for literal in dict.fromkeys(term) if literal.startswith("!")]
    waves = [f"wave{size}" for size, feature in WAVE_FEATURES.items() if feature in term]
    if not needed and not absent:
        return listed(waves) or "nothing"
    words = f"feature{'s' * (len(needed) > 1)} {listed(needed)}" if needed else "a chip"
    if absent:
        words += f" without {listed(absent, 'or')}"
    return f"{words} in {listed(waves)}" if waves else words
