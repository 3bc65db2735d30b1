"""The walk, and what a rule has to work with: lowered operands, the chip, and source-level ops.

Larger tools are functions: see `bits`, `control`, `memory` and `calls`.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeAlias, TypeVar

from drylane.ir.annotations import PARSE_ERROR
from drylane.ir.core import Block, Operation, Region, Value, types_of
from drylane.ir.dominance import in_dominator_scopes
from drylane.ir.registry import unknown_op
from drylane.ir.spec import UNDECLARED, build
from drylane.ir.types import Type
from drylane.lowering.emitter import Emitter
from drylane.lowering.folding import Constant
from drylane.lowering.intrinsics import intrinsic_needs, no_such_form
from drylane.lowering.options import Options
from drylane.lowering.representation import (
    BUFFERIZE_FIRST,
    TENSOR_DIALECTS,
    Lowered,
    MemRef,
    TypeConverter,
    parts_of,
)
from drylane.lowering.symbols import Symbols
from drylane.lowering.verdicts import (
    EMULATED,
    UNSUPPORTED,
    WARNING,
    Notes,
    Reason,
    Refusal,
    Verdict,
)
from drylane.support import limits
from drylane.target import NO_CHIP, Target

T = TypeVar("T")
Rule: TypeAlias = "Callable[[Operation, Builder], Lowered | tuple[Lowered, ...] | None]"


def _wave_of(target: Target) -> int:
    return target.wave


def _has_in_some_wave(target: Target, requirement: str) -> bool:
    return target.chip.has(requirement)


class Builder(Emitter):
    is_partial = False
    """True in a named pass, which leaves some ops for another tool. False in `compile`."""

    def __init__(
        self,
        module: Operation,
        target: Target,
        options: Options,
        find_rule: Callable[[str], Rule | None],
    ) -> None:
        super().__init__(options.index_bits)
        self.types = TypeConverter(self, options, self.is_partial)
        self.type = self.types.type
        self.options = options
        self.verdict = Verdict()
        self.has_chip = target.chip is not NO_CHIP
        self.symbols = Symbols(module)
        self.current = module
        """The op of the input that is being lowered."""
        self.function = module
        """The function of the input that holds it."""
        self.entry = self.region.blocks[0]
        """The entry block of what that function becomes."""
        self.blocks: dict[Block, Block] = {}
        self.allocations: list[tuple[Operation, Value, Block]] = []
        """Each op of the input that allocates, the pointer that it became, and where that is."""
        self._target = target
        self._values = self._new_value_table()
        self._lookup = self._values.__getitem__
        self._admitted: set[tuple[Any, ...]] = set()
        self._rule_of = find_rule
        self._rules: dict[str, Rule] = {}
        self._unused: dict[Operation, set[Value]] = {}
        self._ops_left = limits.UNROLLED_IN_ALL + 2 * len(module.loc.source.text)
        """Not counting those of the regions that are still open."""
        self._announced = 0

    # Operands

    def __getitem__(self, value: Value) -> Value:
        """What a scalar or a 1-D vector has become."""
        return self._values[value]  # type: ignore[no-any-return]

    def each(self, values: Iterable[Value]) -> list[Value]:
        return [*map(self._lookup, values)]

    def rows(self, value: Value) -> list[Value]:
        """The 1-D rows of a vector of any rank. A scalar is its own one row."""
        lowered = self._values[value]
        return lowered if lowered.__class__ is list else [lowered]

    def memref(self, value: Value) -> MemRef:
        return self._values[value]  # type: ignore[no-any-return]

    def lowered(self, value: Value) -> Lowered:
        return self._values[value]  # type: ignore[no-any-return]

    def parts(self, values: Iterable[Value]) -> list[Value]:
        return [part for value in values for part in parts_of(self._values[value])]

    def elementwise(self, op: Operation, compute: Callable[..., Value]) -> Lowered:
        """Apply `compute` to the operands row by row. A scalar operand goes with every row."""
        if op.results[0].type.rank < 2:
            return compute(*map(self._lookup, op.operands))
        operands: list[Any] = self.each(op.operands)
        count = max(len(rows) if isinstance(rows, list) else 1 for rows in operands)
        columns = [rows if isinstance(rows, list) else [rows] * count for rows in operands]
        return list(map(compute, *columns))

    def is_used(self, result: Value) -> bool:
        function = self.function
        if function not in self._unused:
            ops = function.walk()
            used = {value for op in ops for value in op.operands}
            self._unused[function] = {v for op in ops for v in op.results if v not in used}
        return result not in self._unused[function]

    def check_unrolling(self, op_count: int) -> None:
        """Call before emitting a number of ops that the input controls."""
        if op_count > limits.UNROLLED_OPS:
            limit = f"the limit is {limits.UNROLLED_OPS}"
            raise self.current.error(f"would unroll to {op_count} ops; {limit}", ["use a loop"])
        # Rules announce the most that they could emit, so now and then count what they did.
        self._announced += op_count
        if self._announced > limits.UNROLLED_OPS // 4:
            self._announced = 0
            if sum(len(block.ops) for block in self.region.blocks) > self._ops_left:
                limit = f"{limits.UNROLLED_IN_ALL} ops and two for each of its characters"
                raise self.current.error(
                    f"takes the file past the limit of {limit}", ["use a loop"]
                )

    def per_element(self, compute: Callable[..., Value], *values: Value) -> Value:
        self.check_unrolling(values[0].type.count * (len(values) + 2))
        return super().per_element(compute, *values)

    # The chip. Rules see it only through these, so that every answer is recorded.

    def ask(self, question: Callable[..., T], *arguments: Any) -> T:
        """`question(target, *arguments)`. It must be a lasting function, not a new lambda."""
        key = (question, *arguments)
        answers = self.verdict.answers
        if key not in answers:
            answers[key] = question(self._target, *arguments)
        return answers[key]  # type: ignore[no-any-return]

    def has(self, requirement: str) -> bool:
        return self.ask(Target.has, requirement)

    @property
    def wave(self) -> int:
        return self.ask(_wave_of)

    def require(self, requirement: str, what: str = "", notes: Notes = ()) -> None:
        """`what` is the part of the op that needs it, such as `16x16x8 xf32`."""
        if not self.has(requirement):
            subject = f"'{self.current.name}' {what}".rstrip()
            raise self.refusal(f"{subject} is not available on {{chip}}", notes, requirement)

    def refusal(self, message: str, notes: Notes = (), needs: str = "") -> Refusal:
        """To be raised. `{chip}` in the message is the chip; `notes` may be a function of it."""
        return Refusal(Reason(UNSUPPORTED, self.loc, message, needs, notes))

    def emulated(self, how: str, needs: str = "") -> None:
        """`how` completes "is emulated on gfx900 by ..."."""
        message = f"'{self.current.name}' is emulated on {{chip}} by {how}"
        self.verdict.add(Reason(EMULATED, self.loc, message, needs))

    def warn(self, message: str, notes: Notes = ()) -> None:
        self.verdict.add(Reason(WARNING, self.loc, message, notes=notes))

    def rocdl(self, name: str, *operands: Any, to: Type, used: bool = True, **props: Any) -> Value:
        """`rocdl.NAME`, refused if the chip lacks it. An atomic says if its result is `used`."""
        op = build(f"rocdl.{name}", *operands, to=to, loc=self.loc, **props)
        if op.spec.effect != "none" or self.is_partial:
            return self.admit(op, used).results[0]
        key = (op.name, to, *op.operands, *props.items())
        if key not in self.known:
            self.known[key] = self.admit(op).results[0]
        return self.known[key]  # type: ignore[no-any-return]

    def rocdl_effect(self, name: str, *operands: Any, **props: Any) -> Operation:
        """The same, for an op without a result."""
        return self.admit(build(f"rocdl.{name}", *operands, to=(), loc=self.loc, **props))

    def admit(self, op: Operation, used: bool = True) -> Operation:
        """Append a rocdl op or an `llvm.call_intrinsic`, if the chip has it."""
        form: list[Any] = [op.name, used, op.results and op.results[0].type, *op.props.items()]
        for value in op.operands:
            form.append(value if value.__class__ is Constant else value.type)
        # A pass keeps the input's constants as ops, which the form would not tell apart.
        if self.has_chip and (self.is_partial or tuple(form) not in self._admitted):
            self._check_intrinsic(op, used)
            self._admitted.add(tuple(form))
        self.ops.append(op)
        return op

    def _check_intrinsic(self, op: Operation, used: bool) -> None:
        """Raise a refusal unless the chip has this op in this form, and an error if no chip has."""
        name, form, needs = intrinsic_needs(op, used)
        if self.is_partial:  # which knows no wave size, and leaves the forms to what comes after it
            if needs is None or self.ask(_has_in_some_wave, needs):
                return
        elif needs is None:
            raise no_such_form(self.current, name)
        says_it_all = self.current.name == op.name != "llvm.call_intrinsic" and form == name
        self.require(needs, "" if says_it_all else f"({form})")

    # Source-level ops, for rewrites

    def op(self, name: str, *operands: Any, **details: Any) -> Operation:
        """Emit any op on source values; `ir.build` describes the arguments."""
        return self.apply(build(name, *operands, loc=self.loc, **details))

    def apply(self, op: Operation) -> Operation:
        result = (self._rules.get(op.name) or self._find_rule(op))(op, self)
        if result is not None:
            self._bind_results(op, result)
        return op

    def bind(self, source: Value, lowered: Lowered) -> None:
        if isinstance(lowered, list):
            if len(lowered) == 1:
                lowered = lowered[0]
            else:
                self._ops_left -= len(lowered) // 8  # rows take memory even if they take no ops
                self.check_unrolling(len(lowered))
        self._values[source] = lowered

    def source(self, type: Type, lowered: Lowered) -> Value:
        """A source value that stands for `lowered`."""
        value = Value(type)
        self.bind(value, lowered)
        return value

    def alias(self, values: Iterable[Value], replacements: Iterable[Value]) -> None:
        """Let source values stand for others."""
        # All are read before any is written: a loop may pass its arguments back in another order.
        self._values.update(zip(values, self.each(replacements), strict=True))

    def source_block(self, types: Iterable[Type]) -> tuple[Block, list[Value]]:
        """A block for `cf` ops to branch to, and its arguments as source values."""
        block, arguments = Block(), []
        for type in types:
            parts = [Value(part) for part in self.types.part_types(type)]
            block.arguments += parts
            arguments.append(self.source(type, self.types.from_parts(type, parts)))
        return block, arguments

    def inline(self, block: Block, arguments: Iterable[Value] = ()) -> Sequence[Value]:
        """Lower a block here, without its terminator. Return the terminator's operands."""
        outer = self.current, self.loc
        self.alias(block.arguments, arguments)
        self.lower(block.ops[:-1])
        self.current, self.loc = outer
        return block.ops[-1].operands

    # The walk

    def lower(self, ops: Iterable[Operation]) -> None:
        rules, values = self._rules, self._values
        for op in ops:
            self.current = op
            self.loc = op.loc
            try:
                result = (rules.get(op.name) or self._find_rule(op))(op, self)
            except Refusal as refusal:
                self.verdict.add(refusal.reason)
                result = tuple([self.types.poison_of(value.type) for value in op.results])
            if result is None:
                continue
            if isinstance(result, Value):
                values[op.results[0]] = result
            else:
                self._bind_results(op, result)

    def lower_blocks(self, region: Region, end: Callable[[Operation], None] | None = None) -> None:
        """Lower a region, whose entry arguments are bound, from the current block on.

        `end` takes the place of the rule for each terminator that leaves the region.
        """
        outer = self.current, self.loc
        for block in region.blocks[1:]:
            self.blocks[block], arguments = self.source_block(types_of(block.arguments))
            self.alias(block.arguments, arguments)
        blocks, first = self.region.blocks, len(self.region.blocks)
        made: dict[Block, list[Block]] = {}
        for block in in_dominator_scopes(region, self.known):
            if block is not region.blocks[0]:
                self.enter(self.blocks[block])
            leaves = end is not None and not block.successors
            self.lower(block.ops[:-1] if leaves else block.ops)
            if end and leaves:
                self.current, self.loc = block.ops[-1], block.ops[-1].loc
                end(block.ops[-1])
            made[block], blocks[first:] = blocks[first:], []
        blocks += [new for block in region.blocks for new in made.get(block, ())]
        self.current, self.loc = outer

    def fill(self, owner: Operation, entry: Block, emit: Callable[[], object]) -> Region:
        """A new region that starts with `entry`, and holds what `emit` emits.

        `owner` is the op of the input that the region is made for.
        """
        outer = self.region, self.ops, self.known, self.function, self.entry, self.symbols
        region = self.region = Region([entry])
        self.ops = entry.ops
        traits = owner.spec.traits
        if "isolated" in traits:
            self.known, self.function, self.entry = {}, owner, entry
        if "symbol_table" in traits:
            self.symbols = Symbols(owner)
        try:
            with self.scope():
                emit()
            if "symbol_table" in traits:
                entry.ops[:0] = self.symbols.added.values()
            self._ops_left -= sum(len(block.ops) for block in region.blocks)
        finally:
            self.region, self.ops, self.known, self.function, self.entry, self.symbols = outer
        return region

    def keep(self, op: Operation) -> Operation:
        """Emit the op as it is, on what its operands have become. Return the new op."""
        new = self.copy(op)
        self.ops.append(new)
        return new

    def copy(self, op: Operation) -> Operation:
        """The same, without appending it."""
        operands = self._kept_operands(op)
        regions = [self._kept_region(op, region) for region in op.regions] if op.regions else ()
        successors = [self.blocks.get(to, to) for to in op.successors] if op.successors else ()
        new = op.like(operands, None, regions, successors)
        self._bind_kept(op.results, new.results)
        return new

    def _new_value_table(self) -> dict[Value, Any]:
        return {}

    def _kept_operands(self, op: Operation) -> list[Value]:
        return self.each(op.operands)

    def _bind_kept(self, values: Iterable[Value], kept: Iterable[Value]) -> None:
        self._values.update(zip(values, kept, strict=True))

    def _kept_region(self, op: Operation, region: Region) -> Region:
        if not region.blocks:
            return Region()
        entry = Block(types_of(region.blocks[0].arguments))
        self._bind_kept(region.blocks[0].arguments, entry.arguments)
        return self.fill(op, entry, lambda: self.lower_blocks(region))

    def _bind_results(self, op: Operation, result: Lowered | tuple[Lowered, ...]) -> None:
        results = result if isinstance(result, tuple) else (result,)
        for value, lowered in zip(op.results, results, strict=True):
            self.bind(value, lowered)

    def _find_rule(self, op: Operation) -> Rule:
        if op.spec is UNDECLARED:
            error = op.annotation(PARSE_ERROR) or unknown_op(op.name, op.loc)
            if (dialect := op.name.partition(".")[0]) in TENSOR_DIALECTS:
                error = op.error(
                    f"is not device code: it is of the {dialect} level", [BUFFERIZE_FIRST]
                )
            raise error
        rule = self._rule_of(op.name)
        if rule is None:
            raise op.error("cannot be used in device code")
        self._rules[op.name] = rule
        return rule
