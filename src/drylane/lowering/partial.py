"""The builder of a named pass: the same rules on some ops only, with casts at the edges."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from itertools import islice
from typing import Any

from drylane.ir.core import EMPTY, Block, Operation, Region, Value, types_of
from drylane.ir.dominance import shrink
from drylane.ir.spec import UNDECLARED, build
from drylane.ir.types import Type
from drylane.lowering.allocations import check_allocations
from drylane.lowering.builder import Builder, Rule
from drylane.lowering.finishing import ONE_OP_INSIDE, place_constants, remove_unused
from drylane.lowering.folding import Constant
from drylane.lowering.options import Options
from drylane.lowering.representation import Lowered, parts_of
from drylane.lowering.rules import find_rule
from drylane.support.diagnostics import Diagnostic
from drylane.target import Target

CAST = "builtin.unrealized_conversion_cast"


def convert(
    anchor: Operation,
    module: Operation,
    target: Target,
    options: Options,
    selects: Callable[[str], bool] = lambda name: False,
    rules: Mapping[str, Rule] = EMPTY,
) -> list[Diagnostic]:
    """Lower, inside `anchor`, the ops whose names `selects` accepts. Return the warnings.

    `rules` are the pass's own and come first; one that declines calls `b.keep(op)`. `module` is the
    nearest symbol table around `anchor`.
    """
    b = PartialBuilder(module, target, options, selects, rules)
    converted = b.copy(anchor)
    b.verdict.raise_refusals(target)
    if b.allocations:
        check_allocations(converted, b.allocations)
    remove_unused(converted, lambda op: op not in b.wanted)
    place_constants(converted)
    anchor.regions = converted.regions
    module.body.ops[:0] = b.symbols.added.values()
    for added in b.symbols.added.values():
        place_constants(added)
    return b.verdict.diagnostics("warning", target)


class _CastOnDemand(dict[Value, "Any"]):
    def __init__(self, cast: Callable[[Value], Lowered]) -> None:
        self._cast = cast

    def __missing__(self, value: Value) -> Lowered:
        return self._cast(value)


class PartialBuilder(Builder):
    is_partial = True

    def __init__(
        self,
        module: Operation,
        target: Target,
        options: Options,
        selects: Callable[[str], bool],
        rules: Mapping[str, Rule],
    ) -> None:
        super().__init__(module, target, options, find_rule)
        self.wanted: set[Operation] = set()
        """Ops that stay though unused: those of the input, and what they have become."""
        self._selects = selects
        self._rules.update(rules)
        self._kept: dict[Value, Value] = {}
        """The values that still have their source type."""
        self._needs_one_block = False

    def alias(self, values: Iterable[Value], replacements: Iterable[Value]) -> None:
        found = [(self._kept.get(v), self._values.get(v)) for v in replacements]
        for value, (kept, lowered) in zip(values, found, strict=True):
            self._kept.pop(value, None)
            self._values.pop(value, None)
            if kept:
                self._kept[value] = kept
            else:
                self._values[value] = lowered

    def source_block(self, types: Iterable[Type]) -> tuple[Block, list[Value]]:
        if self._selects("cf.br"):
            return super().source_block(types)
        block = Block(types)
        self._bind_kept(block.arguments, block.arguments)
        return block, list(block.arguments)

    def lower(self, ops: Iterable[Operation]) -> None:
        for op in ops:
            block, start, size = self.region.blocks[-1], len(self.ops), len(self.known)
            super().lower((op,))
            if op.attrs:
                self._pass_attributes_on(op, self.ops[start:] if self.ops is block.ops else [])
            self.wanted.update(value.op for value in self._standing_for(op) if value.op)
            if self._needs_one_block and self.region.blocks[-1] is not block:
                self._enclose(op, block, start)
                shrink(self.known, size)
            # Like upstream, leave merging to `cse`: each op's code stays whole, to be read.
            for key in list(islice(reversed(self.known), max(len(self.known) - size, 0))):
                if key[0] != CAST:
                    del self.known[key]

    def lower_blocks(self, region: Region, end: Callable[[Operation], None] | None = None) -> None:
        outer, self._needs_one_block = self._needs_one_block, self._needs_one_block and not end
        super().lower_blocks(region, end)
        self._needs_one_block = outer

    def inline(self, block: Block, arguments: Iterable[Value] = ()) -> Any:
        outer, self._needs_one_block = self._needs_one_block, False
        yielded = super().inline(block, arguments)
        self._needs_one_block = outer
        return yielded

    def copy(self, op: Operation) -> Operation:
        outer = self._needs_one_block
        if op.name == ONE_OP_INSIDE:  # so the casts of that op's operands go before it
            for value in (value for inner in op.body.ops for value in inner.operands):
                if value in self._values:
                    self._as_source(value)
        if op.regions:
            self._needs_one_block = "single_block" in op.spec.traits
        new = super().copy(op)
        self._needs_one_block = outer
        self.wanted.add(new)
        return new

    def _standing_for(self, op: Operation) -> list[Value]:
        """What the op's results have become."""
        found = ([self._kept[v]] if v in self._kept else self.parts([v]) for v in op.results)
        return [value for values in found for value in values]

    def _pass_attributes_on(self, op: Operation, made: list[Operation]) -> None:
        """Users' attributes go to the ops that give the results, or else to the last."""
        if op.regions or self._rules[op.name] is keep:
            return
        result = op.results[0] if len(op.results) == 1 else None
        if result and isinstance(constant := self._values.get(result), Constant) and constant.op:
            made = [constant.op.like(())]  # an op of its own, since equal constants are shared
            made[0].loc, self._values[result] = op.loc, made[0].result
            self.ops += made
        made = [new for new in made if new.name != CAST]
        calls = [new for new in made if new.name == "llvm.call"]
        values = self._standing_for(op)
        heirs = calls[-1:] or [v.op for v in values if v.op in made] if op.results else made[-1:]
        for heir in filter(None, heirs):
            own = {name: a for name, a in op.attrs.items() if name not in heir.spec.props}
            heir.attrs = {**own, **heir.attrs}

    def _enclose(self, op: Operation, block: Block, start: int) -> None:
        """Move the blocks that `op` became into an `scf.execute_region`, where only one may be."""
        yielded = [self._as_source(result) for result in op.results]
        self.ops.append(build("scf.yield", yielded, loc=op.loc))
        blocks = self.region.blocks
        inner = Region([Block(ops=block.ops[start:]), *blocks[blocks.index(block) + 1 :]])
        del block.ops[start:], blocks[blocks.index(block) + 1 :]
        wrapper = build("scf.execute_region", to=types_of(op.results), loc=op.loc, regions=[inner])
        self.ops = block.ops
        self.ops.append(wrapper)
        for result in op.results:
            self._values.pop(result, None)
        self._bind_kept(op.results, wrapper.results)

    def _new_value_table(self) -> dict[Value, Any]:
        return _CastOnDemand(self._cast_to_lowered)

    def _kept_operands(self, op: Operation) -> list[Value]:
        return [self._as_source(value) for value in op.operands]

    def _bind_kept(self, values: Iterable[Value], kept: Iterable[Value]) -> None:
        self._kept.update(zip(values, kept, strict=True))

    def _as_source(self, value: Value) -> Value:
        if value in self._kept:
            return self._kept[value]
        lowered = self._values[value]
        key = (CAST, value.type, *parts_of(lowered))
        if key not in self.known:
            self.known[key] = self.cast(CAST, self.types.pack(value.type, lowered), value.type)
        return self.known[key]  # type: ignore[no-any-return]

    def _cast_to_lowered(self, value: Value) -> Lowered:
        if value not in self._kept:
            raise self.current.error("uses a value that is defined after it")
        packed = self.cast(CAST, self._kept[value], self.types.packed_type(value.type))
        return self.types.unpack(value.type, packed)

    def _find_rule(self, op: Operation) -> Rule:
        selected = op.spec is not UNDECLARED and self._selects(op.name)
        rule = self._rules[op.name] = (find_rule(op.name) if selected else None) or keep
        return rule


def keep(op: Operation, b: Builder) -> None:
    """The rule of an op that stays as it is."""
    b.keep(op)
