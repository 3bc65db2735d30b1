"""What a place in preprocessed source demands of the chip."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from drylane.portability.c_source.constants import Constants
from drylane.portability.c_source.names import Names
from drylane.portability.c_source.outline import Outline
from drylane.portability.c_source.reach import Compiled, Reach
from drylane.target import Target


class Code:
    """All that is known of the preprocessor's output."""

    def __init__(self, words: list[str], language: str) -> None:
        self.language = language
        self.outline = Outline(words)
        self.names = Names(self.outline)
        self.constants = Constants(self.names, language)
        self.reach = Reach(self.names, self.constants)


class Fault(NamedTuple):
    """A finding that has no place yet."""

    kind: str
    message: str
    notes: Sequence[str] = ()


class Demand(Protocol):
    """Equal demands are judged once for each chip."""

    def faults(self, target: Target) -> list[Fault]: ...


class Use(NamedTuple):
    at: int
    demand: Demand
    compiled: Compiled
