"""The table of rules. The module or the package that is named after a dialect is imported when one
of its ops is first met: of a package, the modules up to that op's, with the USUAL ones first.

A rule is a function of the op and the builder, of one of two kinds:

    @lowers("arith.addi")                       # works on lowered values, emits llvm and rocdl
    def add(op, b):
        return b.add(b[op.operands[0]], b[op.operands[1]])

    @rewrites("affine.max")                     # works on source values, emits any ops
    def maximum(op, b):
        return b.op("arith.maxsi", *op.operands).result

What a rewrite emits is lowered at once if it has a rule, and kept if the pass leaves it alone. A
rule returns nothing, its result, or a tuple of results. A lowered result is a `Value`, a `MemRef`,
or a list of the rows of a vector.

A rule raises `b.refusal(...)` or calls `b.require(...)` for what depends on the chip: the walk
records that and goes on. It raises `op.error(...)` for what no chip could do, which ends the walk.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TypeAlias, TypeVar

from drylane.ir.core import Operation, Value
from drylane.ir.loading import import_in_turn
from drylane.lowering.builder import Builder, Rule

Rewrite: TypeAlias = Callable[[Operation, Builder], Value | Sequence[Value] | None]
AnyRule = TypeVar("AnyRule", bound=Rule)
AnyRewrite = TypeVar("AnyRewrite", bound=Rewrite)

RULES: dict[str, Rule] = {}
"""By op name. `dialect.*` serves the ops of that dialect that have no rule of their own."""


def lowers(*names: str) -> Callable[[AnyRule], AnyRule]:
    def register(rule: AnyRule) -> AnyRule:
        RULES.update(dict.fromkeys(names, rule))
        return rule

    return register


def rewrites(*names: str) -> Callable[[AnyRewrite], AnyRewrite]:
    def register(rewrite: AnyRewrite) -> AnyRewrite:
        RULES.update(dict.fromkeys(names, as_rule(rewrite)))
        return rewrite

    return register


def as_rule(rewrite: Rewrite) -> Rule:
    def rule(op: Operation, b: Builder) -> None:
        results = rewrite(op, b)
        if results is not None:
            b.alias(op.results, (results,) if isinstance(results, Value) else results)

    rule.__module__ = rewrite.__module__
    return rule


def find_rule(name: str) -> Rule | None:
    dialect = name.partition(".")[0]
    imported = set()
    for module in import_in_turn(__name__, dialect):
        imported.add(module)
        if getattr(RULES.get(name), "__module__", "") in imported:  # or a thread may be amid it
            break
    return RULES.get(name) or RULES.get(f"{dialect}.*")
