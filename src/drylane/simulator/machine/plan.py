"""What one instruction does, as parts that the checks can see into."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Sequence
from enum import Enum, auto
from functools import cached_property, reduce
from operator import or_
from typing import NamedTuple, TypeAlias, TypeVar

from drylane.isa.decoding import Decoded
from drylane.simulator.machine.jit.functions import Step
from drylane.simulator.machine.modes import Mode
from drylane.simulator.machine.operands import Operand, operand_of
from drylane.simulator.machine.state import Queue
from drylane.target import Chip


class Hole(Enum):
    """A word of a step that differs between the places where one instruction stands."""

    SITE = auto()
    NEXT_ADDRESS = auto()
    TARGET = auto()
    """The step that a direct branch goes to."""
    COST = auto()
    """The fuel that the instructions since the last branch take."""


class Compute(NamedTuple):
    """Steps that touch nothing but registers. The checks may run them on the twin too.

    Temporaries that pass from one of the steps to the next need not be listed, nor EXEC as a read.
    With `crosses_lanes` they may read or write lanes that are not active. Of the registers that are
    `indexed` they read and write some, which only the run can tell.
    """

    steps: Sequence[Step]
    reads: Sequence[Operand] = ()
    writes: Sequence[Operand] = ()
    crosses_lanes: bool = False
    indexed: Sequence[Operand] = ()


class Memory(NamedTuple):
    """An access of `size` bytes a lane. `kind` is load, store or atomic.

    `space` is global, lds, private, flat or scalar. The steps `locate` fill in the wave's `Access`
    from the registers `addressing`, `stage` readies what is stored, and `move` does it.
    """

    kind: str
    space: str
    size: int
    queue: Queue
    locate: Sequence[Step]
    addressing: Sequence[Operand]
    move: Step
    stage: Sequence[Step] = ()
    data: Sequence[Operand] = ()
    result: Operand | None = None
    is_coherent: bool = False
    """Whether its cache policy is that of an atomic load or store."""
    alignment: int = 1
    shortcut: Step | None = None
    """Does the usual case alone, and then skips as many bytes of steps as its first word says."""
    operation: str = ""
    """An atomic's key in `atomics.UPDATES`."""


class Issue(NamedTuple):
    """An operation enters a queue that holds `limit`. A flat one enters LDS's too."""

    queue: Queue
    limit: int
    result: Operand | None = None
    is_flat: bool = False


class Wait(NamedTuple):
    """Until at most `left` operations of the queue are in flight."""

    queue: Queue
    left: int


class Control(NamedTuple):
    """A step that may leave the wave or branch. `deciding` must be defined."""

    step: Step
    deciding: Sequence[Operand] = ()


Part: TypeAlias = Compute | Memory | Issue | Wait | Control


class Plan:
    """A translator reads the instruction here, and adds its parts."""

    def __init__(
        self,
        decoded: Decoded,
        chip: Chip,
        lanes: int,
        mode: Mode,
        checked: bool,
        is_tritons: bool = False,
    ) -> None:
        self.decoded = decoded
        self.name = decoded.name
        self.chip = chip
        self.lanes = lanes
        self.mode = mode
        self.checked = checked
        self.is_tritons = is_tritons
        self.parts: list[Part] = []
        self.notes: list[str] = []
        """What it approximates, for the report."""
        self.complaints: list[str] = []
        """What only the run can show to be wrong or unmodelled. Each follows the mnemonic."""
        self.next_mode = mode
        self.falls_through = True
        self.branch: int | None = None
        """In bytes from the next instruction."""

    @property
    def accesses(self) -> list[Memory]:
        return [part for part in self.parts if isinstance(part, Memory)]

    @cached_property
    def slots(self) -> int:
        """A bit for each slot that it names."""
        named = [
            each
            for part in self.parts
            if isinstance(part, Compute)
            for each in (*part.reads, *part.writes)
        ]
        for access in self.accesses:
            named += [*access.addressing, *access.data, *filter(None, [access.result])]
        return reduce(or_, ((1 << each.count) - 1 << each.slot for each in named), 0)

    def has(self, name: str) -> bool:
        return name in self.decoded.operands

    def names_register(self, name: str) -> bool:
        return name in [each[0] for each in self.decoded.operands.values()]

    def operand(self, name: str) -> Operand:
        """By LLVM's name for it."""
        return operand_of(self.decoded, name, self.mode)

    def modifier(self, name: str) -> int:
        return self.decoded.modifiers.get(name, 0)

    def complaint(self, text: str) -> int:
        """The number by which an event names it."""
        self.complaints.append(text)
        return len(self.complaints) - 1

    def compute(
        self,
        *steps: Step,
        reads: Iterable[Operand] = (),
        writes: Iterable[Operand] = (),
        crosses_lanes: bool = False,
        indexed: Iterable[Operand] = (),
    ) -> None:
        self.parts.append(Compute(steps, [*reads], [*writes], crosses_lanes, [*indexed]))


Translator: TypeAlias = Callable[..., None]
T = TypeVar("T", bound=Translator)
_BY_NAME: dict[str, list[tuple[str, Translator]]] = {}
_BY_PATTERN: list[tuple[re.Pattern[str], str, Translator]] = []


def translates(names: str, requires: str = "") -> Callable[[T], T]:
    """Register a function of a `Plan`, for the chips that meet the requirement. The first wins."""

    def register(translator: T) -> T:
        for name in names.split():
            _BY_NAME.setdefault(name, []).append((requires, translator))
        return translator

    return register


def translates_matching(pattern: str, requires: str = "") -> Callable[[T], T]:
    """For the names that nothing else has. The function gets the groups after the plan."""

    def register(translator: T) -> T:
        _BY_PATTERN.append((re.compile(pattern), requires, translator))
        return translator

    return register


def translator_for(names: Sequence[str], chip: Chip) -> Callable[[Plan], None] | None:
    """`names` are the chip's mnemonic, and the name that all generations share."""
    for name in names:
        for requires, translator in _BY_NAME.get(name, ()):
            if chip.has(requires):
                return translator
    for name in names:
        for pattern, requires, translator in _BY_PATTERN:
            if (match := pattern.fullmatch(name)) and chip.has(requires):
                return lambda plan: translator(plan, *match.groups())
    return None
