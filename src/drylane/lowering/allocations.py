"""Refuses an allocation whose buffer may still be in use when it runs again.

LDS and the stack are laid out when a kernel is compiled, so an allocation is one buffer however
often it runs. That is right unless a pointer to the earlier buffer survives: round a loop, through
memory, or out of a function.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from functools import cache

from drylane.dialects.gpu.kernels import is_kernel
from drylane.dialects.llvm_types import LDS
from drylane.ir.core import Block, Operation, Value
from drylane.ir.dominance import dominator_tree
from drylane.ir.symbols import reachable, symbol_table
from drylane.lowering.memory import origin_space

_STORED = {"llvm.store": slice(1), "llvm.atomicrmw": slice(1, 2), "llvm.cmpxchg": slice(2, 3)}
"""The operand that each puts in memory."""
_PASS_IT_IN = ["allocate it in the kernel, and pass it in"]


def check_allocations(module: Operation, found: Sequence[tuple[Operation, Value, Block]]) -> None:
    """`found` is `Builder.allocations`, and `module` what was lowered."""
    entries = {op.body for op in module.body.ops if is_kernel(op) and op.regions[0].blocks}
    if repeated := [allocation for allocation in found if allocation[2] not in entries]:
        flow = _Flow(module)
        for op, pointer, block in repeated:
            flow.check(op, pointer, block)


class _Flow:
    """Where the pointers of a lowered module go."""

    def __init__(self, module: Operation) -> None:
        self._table = symbol_table(module)
        self._functions = [op for op in module.body.ops if op.name == "llvm.func"]
        self._owner = {block: f for f in self._functions for block in f.regions[0].blocks}
        self._users: dict[Value, list[tuple[Operation, Block]]] = defaultdict(list)
        self._callers: dict[str, list[tuple[Operation, Block]]] = defaultdict(list)
        for block in self._owner:
            for op in block.ops:
                for value in op.operands:
                    self._users[value].append((op, block))
                if name := op.props.get("callee") or op.props.get("global_name"):
                    self._callers[name].append((op, block))
        self._parents = cache(_immediate_dominators)
        self._reached = cache(lambda function: reachable([function], self._table))

    def check(self, op: Operation, pointer: Value, start: Block) -> None:
        values, returning, is_stored = self._follow(pointer)
        # Once the buffer leaves a function, each call of that function allocates it.
        sites = [start] if start in self._owner else []
        for block in sites:
            function = self._owner[block]
            if self._is_carried(values, block) or (is_stored and _is_in_loop(block)):
                note = "allocate two buffers before the loop, and let it swap them"
                raise op.error("cannot give each iteration a new buffer to pass on", [note])
            if is_kernel(function):
                continue
            leaves = function in returning or (is_stored and op.name == "memref.alloc")
            name, callers = function["sym_name"], self._callers[function["sym_name"]]
            if origin_space(pointer) != LDS:
                if leaves:
                    raise op.error(f"gives stack memory, which cannot outlive @{name}", _PASS_IT_IN)
            elif self._calls_in(function, callers) or (leaves and self._is_called_twice(callers)):
                raise op.error(f"cannot give each call of @{name} its own LDS", _PASS_IT_IN)
            elif leaves:
                sites += [place for _, place in callers if place not in sites]

    def _follow(self, pointer: Value) -> tuple[set[Value], set[Operation], bool]:
        """What is made from the pointer, the functions that return it, and if it is stored."""
        values, returning, is_stored, pending = {pointer}, set(), False, [pointer]
        while pending:
            value = pending.pop()
            for op, block in self._users[value]:
                edges, made = op.edges() if op.successors else [], []
                callee = self._table.get(op.props.get("callee", ""))
                if op.name in _STORED:
                    is_stored |= value in op.operands[_STORED[op.name]]
                elif op.name == "llvm.return":
                    returning.add(function := self._owner[block])
                    made = [
                        v for call, _ in self._callers[function["sym_name"]] for v in call.results
                    ]
                elif callee and callee.regions[0].blocks:
                    edges = [(callee.body, op.operands)]
                elif op.name == "llvm.call" or (
                    op.spec.effect == "none" and op.name != "llvm.icmp"
                ):
                    made = list(op.results)
                for target, passed in edges:
                    made += [
                        a for a, v in zip(target.arguments, passed, strict=False) if v is value
                    ]
                pending += set(made) - values
                values.update(made)
        return values, returning, is_stored

    def _is_carried(self, values: set[Value], block: Block) -> bool:
        """An argument of a block that dominates the allocation can only be an earlier buffer."""
        parents = self._parents(self._owner[block])
        while block in parents and values.isdisjoint(block.arguments):
            block = parents[block]
        return block in parents

    def _calls_in(self, root: Operation, calls: list[tuple[Operation, Block]]) -> int:
        """How many of the calls can be reached from `root`. An address may be called twice."""
        reached = self._reached(root)
        return sum(1 + (op.name != "llvm.call") for op, at in calls if self._owner[at] in reached)

    def _is_called_twice(self, calls: list[tuple[Operation, Block]]) -> bool:
        return any(self._calls_in(f, calls) > 1 for f in self._functions if is_kernel(f))


def _immediate_dominators(function: Operation) -> dict[Block, Block]:
    tree = dominator_tree(function.regions[0])
    return {child: parent for parent, children in tree.items() for child in children}


def _is_in_loop(start: Block) -> bool:
    seen: set[Block] = set()
    pending = [start]
    while pending:
        new = set(pending.pop().successors) - seen
        seen |= new
        pending += new
    return start in seen
