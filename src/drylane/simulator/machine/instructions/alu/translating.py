"""Registers the meanings of instructions, and runs two of them as a dual one."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar

from drylane.simulator.machine.instructions.alu.binding import Binding
from drylane.simulator.machine.instructions.alu.fetching import FIRST_RESULT
from drylane.simulator.machine.instructions.alu.meanings import FUNCTIONS, Meaning, expanded
from drylane.simulator.machine.instructions.alu.work import Work
from drylane.simulator.machine.moves import move_rows
from drylane.simulator.machine.operands import Unmodelled, operand_of
from drylane.simulator.machine.plan import Plan, translates, translates_matching

F = TypeVar("F", bound=Callable[..., Any])
_MEANINGS: dict[str, Meaning] = {}


def instruction(names: str, **options: Any) -> Callable[[F], F]:
    """An option is a field of `Meaning`, or else a keyword parameter of the function.

    A name is the mnemonic, or the one that LLVM keeps for it through all generations.
    """
    fields = {name: options.pop(name) for name in Meaning._fields if name in options}

    def register(function: F) -> F:
        key = f"{function.__module__.rpartition('.')[2]}.{function.__name__}"
        FUNCTIONS[key] = function
        meaning, all_names = Meaning("", key, options, **fields), expanded(names)
        _MEANINGS.update(dict.fromkeys(all_names, meaning))
        translates(" ".join(all_names))(_translate)
        return function

    return register


def _meaning(*names: str) -> Meaning:
    for name in names:
        if name in _MEANINGS:
            return _MEANINGS[name]._replace(name=name)
    raise Unmodelled


def _translate(plan: Plan) -> None:
    meaning = _meaning(plan.name, plan.decoded.row.canonical)
    work = Work(plan, meaning.indexes)
    Binding(work, plan.decoded, meaning).add_steps()
    work.finish()


@translates_matching(r"v_dual_\w+ :: v_dual_\w+")
def dual(plan: Plan) -> None:
    """Both halves read before either writes."""
    work, (x, y) = Work(plan), plan.decoded.halves
    result, second = operand_of(x, "vdst", plan.mode), Work(plan)
    Binding(second, y, _meaning(y.name, y.row.canonical)).add_steps()
    first = Binding(work, x, _meaning(x.name, x.row.canonical))
    if any(slot in result.slots for each in second.reads for slot in each.slots):
        first.add_steps(elsewhere=result._replace(slot=FIRST_RESULT))
        second.steps.append(move_rows(work.write(result).slot, FIRST_RESULT, count=result.count))
    else:
        first.add_steps()
    work.steps += second.steps
    work.reads += second.reads
    work.writes += second.writes
    work.finish()
