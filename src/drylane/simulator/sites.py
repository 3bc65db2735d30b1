"""The table of what each op and intrinsic means, and what an entry is given to work with."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

from drylane.diagnostics import DrylaneError
from drylane.ir.attributes import IntegerAttr
from drylane.ir.core import Operation, Value
from drylane.ir.types import NONE, Type
from drylane.simulator.regions import Region

if TYPE_CHECKING:
    from drylane.simulator.machine import Machine

Step: TypeAlias = Callable[..., Any]
"""From what the operands hold to what the result holds, for the running lanes."""
Model: TypeAlias = Callable[..., Step | None]
"""From a `Site`, and the groups of its pattern, to its step; None if it has nothing to do."""
M = TypeVar("M", bound=Model)

ATOMIC_STEPS = 64
_ACCESS_STEPS = 16

MODELS: dict[str, Model] = {}
_PATTERNS: list[tuple[re.Pattern[str], Model]] = []
_TYPE_SUFFIX = re.compile(r"\.(v\d+)?([ifp]\d+|bf16)$")


class Site:
    """One op of the program. A model sets the flags that apply; `dataflow` reads them."""

    def __init__(self, machine: Machine, op: Operation, name: str, operands: Sequence[Value]):
        self.machine = machine
        self.op = op
        self.name = name
        self.operands = list(operands)
        self.type: Type = op.results[0].type if op.results else NONE
        self.number = -1
        """Its place among those that touch memory."""
        self.written: Sequence[Value] = ()
        """The address that it writes to and the values that it writes."""
        self.is_atomic = False
        self.update = ""
        """What an atomic does, by the name that `atomicrmw` has for it."""
        self.expected: Value | None = None
        """What a compare-and-swap hopes to find."""
        self.acquires = False
        self.may_poll = False
        """It sees what other waves write, so a loop around it may be waiting for them."""
        self.may_block = False
        self.last_regions: dict[int, tuple[Region, int]] = {}
        """By address space: the region that it last reached, and its base there."""

    def touches_memory(self, *written: Value, atomic: bool = False) -> None:
        self.number = len(self.machine.sites)
        self.machine.sites.append(self)
        self.written = written
        self.is_atomic = atomic or bool(self.op.annotations.get("atomic"))
        self.may_poll = atomic or bool(self.op.props.get("volatile_"))

    @property
    def cost(self) -> int:
        """In steps, so that the step limit stands for about the same time in any loop."""
        if self.is_atomic:
            return ATOMIC_STEPS
        return _ACCESS_STEPS if self.number >= 0 or self.may_block else 1

    def constant(self, position: int) -> int | None:
        """The operand's value, unsigned, if it is a constant."""
        value = self.operands[position]
        if value.op and value.op.name == "llvm.mlir.constant":
            attribute = value.op["value"]
            if isinstance(attribute, IntegerAttr):
                return attribute.value & (1 << value.type.width) - 1
        return None

    def immediate(self, position: int) -> int:
        found = self.constant(position)
        if found is None:
            raise self.op.error(f"needs a constant as argument {position} of {self.name}")
        return found

    def space(self, position: int) -> int:
        return self.operands[position].type.element.space  # type: ignore[attr-defined, no-any-return]

    def note(self, text: str) -> None:
        self.machine.journal.note(self.op, text)

    def noting(self, text: str, step: Step) -> Step:
        """`step`, with a note in the report if it ever runs."""

        def noted(*values: Any) -> Any:
            self.note(text)
            return step(*values)

        return noted

    def unmodelled(self, what: str = "") -> DrylaneError:
        name = f"'{self.op.name}'"
        if self.op.name in ("llvm.call", "llvm.call_intrinsic"):
            name = f"the call of '{self.name}'"
        note = "docs/simulator.md lists what is exact, approximate and absent"
        message = f"the simulator does not model {name}{what and ' ' + what}"
        return DrylaneError(message, self.op.loc, [note])


def models(prefix: str, names: str) -> Callable[[M], M]:
    """Register a model for ops, intrinsics or library functions, by name."""

    def register(model: M) -> M:
        MODELS.update(dict.fromkeys([prefix + name for name in names.split()], model))
        return model

    return register


def models_matching(pattern: str) -> Callable[[M], M]:
    def register(model: M) -> M:
        _PATTERNS.append((re.compile(pattern), model))
        return model

    return register


def step_for(site: Site) -> Step | None:
    """An intrinsic's name may end in the types that it is overloaded on."""
    name = site.name
    while True:
        if name in MODELS:
            site.name = name
            return MODELS[name](site)
        for pattern, model in _PATTERNS:
            if match := pattern.fullmatch(name):
                site.name = name
                return model(site, *match.groups())
        name, found = _TYPE_SUFFIX.subn("", name)
        if not found:
            raise site.unmodelled()
