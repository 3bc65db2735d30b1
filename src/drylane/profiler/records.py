"""The parts of a profile."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple

_SCRATCH_BYTES_IN_A_REQUEST = 64
_MATRIX_CYCLES_IN_A_PASS = 4


class Cause(NamedTuple):
    """Why a line costs more than it must. `waste` is in the units of `cost`.

    `kind` is bank-conflict, uncoalesced, narrow, spill, scratch or idle-lanes. A `remedy` was
    worked out from the recorded addresses, and is empty if none was found.
    """

    kind: str
    message: str
    remedy: str
    waste: int

    def __str__(self) -> str:
        return f"{self.message}; {self.remedy}" if self.remedy else self.message


class BankPicture(NamedTuple):
    """One wave's access to LDS: each lane's offset or None, and the lanes of each phase."""

    banks: int
    size: int
    phases: list[list[int]]
    offsets: list[int | None]


@dataclass(eq=False)
class _Counted:
    file: str | None
    line: int | None
    text: str
    counts: dict[str, int] = field(repr=False)

    @property
    def cost(self) -> int:
        """A weight to order and shade by. It is no time."""
        counts = self.counts
        return (
            counts["instructions"]
            + counts["lds_conflict_cycles"]
            + counts["read_requests"]
            + counts["write_requests"]
            + counts["scratch_bytes"] // _SCRATCH_BYTES_IN_A_REQUEST
            + counts["matrix_cycles"] // _MATRIX_CYCLES_IN_A_PASS
        )


@dataclass(eq=False)
class Instruction(_Counted):
    """`picture` is its access to LDS with the most conflicts."""

    address: int
    picture: BankPicture | None = field(default=None, repr=False)


@dataclass(eq=False)
class Line(_Counted):
    """Instructions without a line are grouped by mnemonic, which is then the `text`."""

    instructions: list[Instruction] = field(default_factory=list, repr=False)
    causes: list[Cause] = field(default_factory=list)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def share(part: float, whole: float) -> str:
    return "<1%" if 0 < part < whole / 200 else f"{part / whole:.0%}"
