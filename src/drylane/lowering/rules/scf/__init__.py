"""The scf dialect, to blocks and branches."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence

from drylane.ir.attributes import Attribute, DenseAttr, IntegerAttr
from drylane.ir.core import Block, Operation, Region, Value, types_of
from drylane.ir.spec import build
from drylane.ir.types import I64, INDEX, vector
from drylane.lowering.builder import Builder
from drylane.lowering.rules import rewrites


def index_constant(b: Builder, number: int) -> Value:
    """As a source value."""
    return b.op("arith.constant", to=INDEX, value=IntegerAttr(number, INDEX)).result


def _branch(b: Builder, block: Block, values: Sequence[Value] = ()) -> None:
    b.op("cf.br", values, successors=[block])


def _loop(
    b: Builder,
    bounds: Sequence[Value],
    initial: Sequence[Value],
    body: Callable[[Sequence[Value]], Sequence[Value]],
    below: str = "slt",
    hints: Mapping[str, Attribute] | None = None,
) -> Sequence[Value]:
    """`body` takes the counter and the carried values, and returns the next carried values."""
    low, high, step = bounds
    header, arguments = b.source_block(types_of([low, *initial]))
    counter, inside, done = arguments[0], Block(), Block()
    _branch(b, header, [low, *initial])
    b.enter(header)
    goes_on = b.op("arith.cmpi", counter, high, predicate=below).result
    b.op("cf.cond_br", goes_on, successors=[inside, done])
    with b.scope():
        b.enter(inside)
        carried = body(arguments)
        following = b.op("arith.addi", counter, step).result
        back = build("cf.br", [following, *carried], loc=b.loc, successors=[header])
        back.attrs = hints or back.attrs
        b.apply(back)
    b.enter(done)
    return arguments[1:]


def _join(b: Builder, op: Operation, arms: Sequence[tuple[Block, Region]]) -> Sequence[Value]:
    """Fill each block from its region, and go on where they meet."""
    join, results = b.source_block(types_of(op.results))
    for block, region in arms:
        with b.scope():
            b.enter(block)
            _branch(b, join, b.inline(region.blocks[0]) if region.blocks else ())
    b.enter(join)
    return results


@rewrites("scf.for")
def for_loop(op: Operation, b: Builder) -> Sequence[Value]:
    return _loop(
        b,
        op.operands[:3],
        op.operands[3:],
        lambda arguments: b.inline(op.body, arguments),
        "ult" if op["unsignedCmp"] else "slt",
        {name: value for name, value in op.attrs.items() if value.text.startswith("#llvm.")},
    )


@rewrites("scf.parallel")
def parallel_loop(op: Operation, b: Builder) -> Sequence[Value]:
    """Each thread runs all of it, as under upstream's `convert-scf-to-cf`."""
    dimensions = list(zip(op["lowerBound"], op["upperBound"], op["step"], strict=True))

    def nest(counters: list[Value], carried: Sequence[Value]) -> Sequence[Value]:
        if len(counters) < len(dimensions):
            bounds = dimensions[len(counters)]
            return _loop(b, bounds, carried, lambda args: nest([*counters, args[0]], args[1:]))
        steps = zip(op.body.ops[-1].regions, carried, b.inline(op.body, counters), strict=True)
        return [b.inline(region.blocks[0], pair)[0] for region, *pair in steps]

    return nest([], op["initVals"])


@rewrites("scf.if")
def conditional(op: Operation, b: Builder) -> Sequence[Value]:
    then, otherwise = Block(), Block()
    b.op("cf.cond_br", op.operands[0], successors=[then, otherwise])
    if op.regions[1].blocks:
        return _join(b, op, [(then, op.regions[0]), (otherwise, op.regions[1])])
    with b.scope():
        b.enter(then)
        _branch(b, otherwise, b.inline(op.body))
    b.enter(otherwise)
    return ()


@rewrites("scf.index_switch")
def switch(op: Operation, b: Builder) -> Sequence[Value]:
    cases, blocks = op["cases"], [Block() for _ in op.regions]
    b.op(
        "cf.switch",
        b.op("arith.index_cast", op.operands[0], to=I64).result,
        successors=blocks,
        case_values=DenseAttr(vector(len(cases), I64), cases) if cases else None,
        case_operand_segments=(0,) * len(cases),
    )
    return _join(b, op, list(zip(blocks, op.regions, strict=True)))


@rewrites("scf.while")
def while_loop(op: Operation, b: Builder) -> Sequence[Value]:
    header, arguments = b.source_block(types_of(op.operands))
    inside, done = Block(), Block()
    _branch(b, header, op.operands)
    b.enter(header)
    goes_on, *passed = b.inline(op.body, arguments)
    b.op("cf.cond_br", goes_on, successors=[inside, done])
    with b.scope():
        b.enter(inside)
        _branch(b, header, b.inline(op.regions[1].blocks[0], passed))
    b.enter(done)
    return passed


@rewrites("scf.execute_region")
def execute_region(op: Operation, b: Builder) -> Sequence[Value]:
    join, results = b.source_block(types_of(op.results))

    def leave(end: Operation) -> None:
        if end.name == "scf.yield":
            _branch(b, join, end.operands)
        else:
            b.lower([end])

    b.lower_blocks(op.regions[0], leave)
    b.enter(join)
    return results
