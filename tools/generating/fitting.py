"""Finds a short requirement that holds for exactly a given set of targets."""

import functools
import itertools
import re

from drylane.target import CHIPS, Target

TARGETS = tuple(
    Target(chip, wave) for chip in CHIPS.values() if chip.has_backend for wave in chip.wave_sizes
)
GENERATIONS = (
    "ci-insts", "gfx8-insts", "gfx9-insts", "gfx90a-insts", "gfx940-insts", "gfx950-insts",
    "gfx10-insts", "gfx10-3-insts", "gfx11-insts", "gfx12-insts", "gfx1250-insts",
)  # fmt: skip
WAVES = ("wavefrontsize32", "wavefrontsize64")
MOST_LITERALS = 4


def mask_where(holds):
    """A set of targets as an int, with a bit for each of `TARGETS`."""
    return sum(1 << index for index, target in enumerate(TARGETS) if holds(target))


@functools.cache
def mask_of(expression):
    return mask_where(lambda target: target.has(expression))


@functools.cache
def fit(mask, preferred):
    """`preferred` has the requirements that would say most; generations fill the gaps."""
    if mask == mask_of(""):
        return ""
    if exact := [expression for expression in preferred if mask_of(expression) == mask]:
        return exact[0]
    named = [expression for expression in preferred if re.fullmatch(r"[\w-]+", expression)]
    literals = dict.fromkeys([*named, *GENERATIONS, *(f"!{g}" for g in GENERATIONS), *WAVES])
    terms = {}  # by the targets that it covers, the shortest "and" that holds for no others
    for size in range(1, MOST_LITERALS + 1):
        for chosen in itertools.combinations(literals, size):
            covered = functools.reduce(int.__and__, map(mask_of, chosen))
            if covered and not covered & ~mask:
                terms.setdefault(covered, ",".join(chosen))
    found, left = [], mask  # a greedy cover by those terms
    while left:
        best = max(terms, key=lambda covered: (covered & left).bit_count(), default=0)
        if not best & left:
            missing = [repr(target) for i, target in enumerate(TARGETS) if left >> i & 1]
            raise LookupError(f"no feature sets apart {' '.join(missing)}")
        found.append(best)
        left &= ~best
    return "|".join(terms[covered] for covered in sorted(found, key=lambda bits: bits & -bits))
