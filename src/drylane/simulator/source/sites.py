"""The table of what each op and intrinsic means, and what an entry is given to work with."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias, TypeVar

from drylane.dialects.intrinsics import integer_of
from drylane.dialects.llvm_types import PointerType
from drylane.ir.core import Operation, Value
from drylane.ir.types import NONE, Type
from drylane.lowering.annotations import ATOMIC
from drylane.simulator.checks.accesses import DEVICE, WAVE, WORKGROUP, AccessSite
from drylane.simulator.checks.journal import NotModelled
from drylane.simulator.checks.waits import STORES, Queue
from drylane.simulator.source.memory import Memory
from drylane.support.diagnostics import DrylaneError
from drylane.target.wait_counters import STORES_COUNTED_APART

Step: TypeAlias = Callable[..., Any]
"""From what the operands hold to what the result holds, for the running lanes."""
Model: TypeAlias = Callable[..., Step | None]
"""From a `OpSite`, and the groups of its pattern, to its step; None if it has nothing to do."""
M = TypeVar("M", bound=Model)

ATOMIC_STEPS = 64
_ACCESS_STEPS = 16

_SCOPES = {"singlethread": WAVE, "wavefront": WAVE, "workgroup": WORKGROUP, "cluster": WORKGROUP}
_MODELS: dict[str, Model] = {}
_PATTERNS: list[tuple[re.Pattern[str], Model]] = []
_TYPE_SUFFIX = re.compile(r"\.(v\d+)?([ifp]\d+|bf16)$")


class OpSite(AccessSite):
    """One op as its model sees it. The model sets the flags that apply; `dataflow` reads them."""

    def __init__(self, memory: Memory, op: Operation, name: str, operands: Sequence[Value]):
        super().__init__(op.loc)
        self.memory = memory
        self.state = memory.state
        self.op = op
        self.name = name
        self.operands = list(operands)
        self.type: Type = op.results[0].type if op.results else NONE
        self.written: Sequence[Value] = ()
        """The address that it writes to and the values that it writes."""
        self.expected: Value | None = None
        """What a compare-and-swap hopes to find."""
        self.may_poll = False
        """It sees what other waves write, so a loop around it may be waiting for them."""
        self.is_float_arithmetic = self.is_approximate = False
        self.sums_floats = False
        """A matrix product, whose order is the chip's choice."""
        self.errors: Step | None = None
        """What those sums get in a run with noise."""
        self.may_block = False
        """A barrier, or the wait of a split one."""

    def declare_access(self, *written: Value, atomic: bool = False) -> None:
        """Every model that touches memory calls this, with what becomes `written`."""
        self.number = len(self.memory.sites)
        self.memory.sites.append(self)
        self.written = written
        self.is_atomic = atomic or bool(self.op.annotation(ATOMIC))
        self.may_poll = atomic or bool(self.op.props.get("volatile_"))
        self.alignment = self.op.props.get("alignment") or 1
        self.take_ordering()
        if written and not self.may_poll and self.state.target.has(STORES_COUNTED_APART):
            self.queue = STORES

    def take_ordering(self) -> None:
        """That of an atomic or a fence."""
        props = self.op.props
        orderings = {props.get(f"{case}ordering") for case in ("", "success_", "failure_")}
        self.acquires = bool(orderings & {"acquire", "acq_rel", "seq_cst"})
        self.releases = bool(orderings & {"release", "acq_rel", "seq_cst"})
        self.scope = _SCOPES.get((props.get("syncscope") or "").removesuffix("-one-as"), DEVICE)

    def issuing(self, queue: Queue, step: Step) -> Step:
        """`step`, whose accesses stay in flight."""
        self.queue = queue

        def issued(*values: Any) -> None:
            step(*values)
            self.state.order.issue(queue, self.state.mask)

        return issued

    @property
    def may_be_rewritten(self) -> bool:
        """Whether the compiler may compute it in a way that rounds otherwise."""
        return bool(self.op.props.get("fastmathFlags")) or self.name == "llvm.fmuladd"

    @property
    def accesses_memory(self) -> bool:
        return self.number >= 0

    @property
    def cost(self) -> int:
        """In steps, so that the step limit stands for about the same time in any loop."""
        if self.is_atomic:
            return ATOMIC_STEPS
        return _ACCESS_STEPS if self.accesses_memory or self.may_block else 1

    def constant(self, position: int) -> int | None:
        """The operand's value, unsigned, if it is a constant."""
        value = self.operands[position]
        number = integer_of(value)
        return None if number is None else number % (1 << value.type.width)

    def immediate(self, position: int) -> int:
        found = self.constant(position)
        if found is None:
            raise self.op.error(f"needs a constant as argument {position} of {self.name}")
        return found

    def space(self, position: int) -> int:
        """The address space of a pointer operand."""
        return address_space(self.operands[position].type)

    def note(self, text: str) -> None:
        self.state.journal.note(self, text)

    def noting(self, text: str, step: Step) -> Step:
        """`step`, with a note in the report if it ever runs."""
        self.is_approximate = True

        def noted(*values: Any) -> Any:
            self.note(text)
            return step(*values)

        return noted

    def unmodelled(self, what: str = "") -> DrylaneError:
        name = f"'{self.op.name}'"
        if is_unverified(self.op):
            name = f"the call of '{self.name}'"
        note = "docs/two-simulators.md lists what is exact, approximate and absent"
        message = f"the simulator does not model {name}{what and ' ' + what}"
        return NotModelled(message, self.op.loc, [note])


def address_space(type: Type) -> int:
    if not isinstance(type.element, PointerType):
        raise DrylaneError(f"expected a pointer, but got {type}")
    return type.element.space


def models(prefix: str, names: str) -> Callable[[M], M]:
    """Register a model for ops, intrinsics or library functions, by name."""

    def register(model: M) -> M:
        _MODELS.update(dict.fromkeys([prefix + name for name in names.split()], model))
        return model

    return register


def models_matching(pattern: str) -> Callable[[M], M]:
    """Register a model for the names that match. It gets the groups after the site."""

    def register(model: M) -> M:
        _PATTERNS.append((re.compile(pattern), model))
        return model

    return register


def _step_for(site: OpSite) -> Step | None:
    """An intrinsic's name may end in the types that it is overloaded on."""
    name = site.name
    while True:
        if name in _MODELS:
            site.name = name
            return _MODELS[name](site)
        for pattern, model in _PATTERNS:
            if match := pattern.fullmatch(name):
                site.name = name
                return model(site, *match.groups())
        name, found = _TYPE_SUFFIX.subn("", name)
        if not found:
            raise site.unmodelled()


def build_step(site: OpSite) -> Step | None:
    try:
        return _step_for(site)
    except DrylaneError as error:
        raise error.located(site.op.loc) from None
    except (IndexError, AttributeError):
        if is_unverified(site.op):
            raise wrong_arguments(site.op) from None
        raise


def is_unverified(op: Operation) -> bool:
    """Whether its types may be any, so that a failure in its model is the input's fault."""
    return op.name in ("llvm.call", "llvm.call_intrinsic")


def wrong_arguments(op: Operation) -> DrylaneError:
    name = op.props.get("callee") or op["intrin"]
    return op.error(f"does not have the arguments and result that '{name}' has")
