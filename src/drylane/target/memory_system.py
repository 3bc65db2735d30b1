"""How LDS serves a wave's access, and in what pieces the first-level cache asks for memory.

The measurements are those of nod-ai/amd-shark-ai, HazyResearch/HipKittens and
ROCm/rocprofiler-compute. docs/profiler.md has the table.
"""

from __future__ import annotations

from functools import cache
from typing import NamedTuple

from drylane.target.target_id import Target

BANK_BYTES = 4
WRITE_REQUEST_BYTES = 64
KNOWN, INFERRED, DISPUTED = "known", "inferred", "disputed"
"""What is known was measured, or stands in AMD's documents."""


class Banking(NamedTuple):
    """Only the lanes of one phase can conflict. Each phase is a mask of lanes."""

    banks: int
    phases: tuple[int, ...]
    evidence: str


# The phases of 32 lanes where they are not runs, as masks of groups of four lanes
_INTERLEAVED = {
    "X8": (0b00100001, 0b00010010, 0b10000100, 0b01001000),
    "X16": (0b01101001, 0b10010110),
}
_Rule = tuple[int, int | str, str]
_IN_RUNS: dict[int, _Rule] = {
    4: (32, 32, KNOWN), 8: (32, 16, KNOWN), 12: (32, 8, KNOWN), 16: (32, 8, KNOWN),
}  # fmt: skip
_GUESSED = {size: (banks, lanes, INFERRED) for size, (banks, lanes, _) in _IN_RUNS.items()}
_X8_READS: dict[int, _Rule] = _IN_RUNS | {12: (32, "X8", INFERRED), 16: (32, "X8", KNOWN)}
_CDNA4_READS: dict[int, _Rule] = {
    4: (64, 64, DISPUTED), 8: (64, 32, KNOWN), 12: (32, "X8", KNOWN), 16: (64, "X16", KNOWN),
}  # fmt: skip
# The manual gives the banks, and no phases.
_CDNA5: dict[int, _Rule] = {size: (64, 32 if size <= 8 else 16, INFERRED) for size in _IN_RUNS}
# By bytes a lane: the banks, the lanes in a phase and the evidence, for reads and then for writes
_RULES = (
    ("gfx1250-insts", (_CDNA5, _CDNA5)),
    ("gfx12-insts", (_IN_RUNS | {12: _GUESSED[12]}, _GUESSED)),
    ("gfx11-insts", (_X8_READS, _GUESSED)),
    ("gfx10-insts", (_GUESSED, _GUESSED)),
    ("gfx950-insts", (_CDNA4_READS, _IN_RUNS)),
    ("gfx940-insts", (_X8_READS, _IN_RUNS)),
    ("gfx90a-insts", (_GUESSED | {4: _IN_RUNS[4]}, _GUESSED)),
    ("", (_GUESSED, _GUESSED)),
)
_READ_REQUESTS = (
    ("gfx10-insts", (128, INFERRED)),
    ("gfx940-insts", (128, KNOWN)),
    ("mai-insts", (64, KNOWN)),
    ("", (64, INFERRED)),
)


def banking(target: Target, size: int, writes: bool, is_plain: bool = True) -> Banking:
    """For `size` bytes a lane. Nothing is known of atomics and others that are not plain."""
    rules = target.choose(_RULES)[writes]
    banks, phase, evidence = rules[min((each for each in rules if each >= size), default=16)]
    is_measured = is_plain and size in rules and (target.wave == 32) == target.has("gfx10-insts")
    return Banking(banks, _phases(phase, target.wave), evidence if is_measured else INFERRED)


@cache
def _phases(phase: int | str, wave: int) -> tuple[int, ...]:
    if isinstance(phase, int):
        return tuple((1 << phase) - 1 << first for first in range(0, wave, phase))
    halves = [
        sum(0xF << 4 * n for n in range(8) if fours >> n & 1) for fours in _INTERLEAVED[phase]
    ]
    return tuple(mask << first for first in range(0, wave, 32) for mask in halves)


def read_request(target: Target) -> tuple[int, str]:
    """Its bytes, and the evidence."""
    return target.choose(_READ_REQUESTS)
