"""Branches and loops on lowered values."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from drylane.ir.core import Block, Value, types_of
from drylane.lowering.annotations import LABEL
from drylane.lowering.builder import Builder
from drylane.lowering.folding import constant_of


def if_else(
    b: Builder,
    condition: Value,
    then: Callable[[], Sequence[Value] | None],
    otherwise: Callable[[], Sequence[Value] | None] | Sequence[Value] = (),
) -> Sequence[Value]:
    """The values that `then` emits if `condition` holds, and else those of `otherwise`."""
    if (known := constant_of(condition)) is not None:
        taken = then if known else otherwise
        return (taken() or ()) if callable(taken) else taken
    then_block, else_block, join = Block(), Block(), Block()
    arms = [(then_block, then)]
    if callable(otherwise):
        arms.append((else_block, otherwise))
        b.branch_if(condition, then_block, else_block)
    else:
        b.branch_if(condition, then_block, join, (), otherwise)
    for block, emit in arms:
        with b.scope():
            b.enter(block)
            values = emit() or ()
            b.branch(join, values)
    join.arguments = Block(types_of(values)).arguments
    b.enter(join)
    return join.arguments


def do_while(
    b: Builder,
    initial: Sequence[Value],
    body: Callable[[Sequence[Value]], tuple[Value, Sequence[Value]]],
) -> Sequence[Value]:
    """`body` takes the carried values and returns whether to go again, and the next ones.

    It runs at least once, so what it emits can be used afterwards. Return its last values.
    """
    loop, done = Block(types_of(initial)), Block()
    b.branch(loop, initial)
    b.enter(loop)
    again, values = body(loop.arguments)
    b.branch_if(again, loop, done, values)
    b.enter(done)
    return values


def for_range(
    b: Builder,
    count: Value,
    body: Callable[[Value, Sequence[Value]], Sequence[Value] | None],
    initial: Sequence[Value] = (),
) -> Sequence[Value]:
    """`body` takes each number from 0 up to `count` and the carried values, and returns those."""
    header, inside, done = Block([count.type, *types_of(initial)]), Block(), Block()
    number, *carried = header.arguments
    b.branch(header, [b.zero(count.type), *initial])
    b.enter(header)
    b.branch_if(b.icmp("slt", number, count), inside, done)
    with b.scope():
        b.enter(inside)
        values = body(number, carried) or ()
        b.branch(header, [b.add(number, 1), *values])
    b.enter(done)
    return carried


def trap_unless(b: Builder, condition: Value, message: str) -> None:
    holds, fails = Block(), Block()
    b.branch_if(condition, holds, fails)
    b.enter(fails)
    b.effect("llvm.intr.trap")
    b.annotate(LABEL, message)
    b.effect("llvm.unreachable")
    b.enter(holds)


def ensure(b: Builder, condition: Value, problem: str, advice: str) -> None:
    """An error if the condition is seen to fail, and a trap if only the run can tell."""
    known = constant_of(condition)
    if known == 0:
        raise b.current.error(problem, [advice])
    if known is None and ("ensured", condition) not in b.known:
        trap_unless(b, condition, f"'{b.current.name}' {problem}; {advice}")
        b.known["ensured", condition] = True
