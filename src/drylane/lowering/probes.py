"""Lowers a module with probes: ops that show the simulator values as the source has them."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from drylane.dialects.llvm_types import PointerType
from drylane.ir.annotations import Key
from drylane.ir.core import Block, Operation, Value
from drylane.ir.runtime import building_ir
from drylane.ir.types import MemRefType
from drylane.lowering.checked import CheckedBuilder
from drylane.lowering.options import Options
from drylane.lowering.rules import find_rule
from drylane.target import Target

_CALLS = ("func.call", "func.call_indirect")


class Probe(NamedTuple):
    """The op's operands are the rows of the source's `values`, and `rows` says how many each has.

    If it `checks` for NaNs, the first value is the result of `source` and the rest are its inputs.
    """

    source: Operation
    values: Sequence[Value]
    rows: Sequence[int]
    checks: bool


PROBE: Key[Probe] = Key()


def lower_with_probes(
    source: Operation,
    target: Target,
    options: Options,
    is_watched: Callable[[Operation], bool],
    checks_floats: bool,
) -> Operation:
    """For a module that `lower_module` has accepted. Only the simulator can use the result."""
    with building_ir():
        b = _Prober(source, target, options, find_rule)
        b.is_watched, b.checks_floats, b.own = is_watched, checks_floats, set(source.walk())
        return b.copy(source)


class _Prober(CheckedBuilder):
    is_watched: Callable[[Operation], bool]
    checks_floats: bool
    own: set[Operation]
    """The ops of the source, which rules add to."""

    def lower(self, ops: Iterable[Operation]) -> None:
        for op in ops:
            super().lower([op])
            if op not in self.own or op.successors:
                continue
            if self.is_watched(op):  # a store shows what it stores, and where
                shown = op.results or (op.operands if any(map(_is_memory, op.operands)) else ())
                self._probe(op, list(dict.fromkeys(filter(_is_data, shown))), checks=False)
            if self.checks_floats and _computes_floats(op):
                self._probe(op, [op.results[0], *filter(_is_float, op.operands)], checks=True)

    def inline(self, block: Block, arguments: Iterable[Value] = ()) -> Sequence[Value]:
        """A loop shows its counter and what it carries, at the start of each turn."""
        arguments, owner = list(arguments), self.current
        if arguments and owner in self.own and self.is_watched(owner):
            self.alias(block.arguments, arguments)
            self._probe(owner, list(filter(_is_data, block.arguments)), checks=False)
            arguments = list(block.arguments)
        return super().inline(block, arguments)

    def _probe(self, source: Operation, values: list[Value], checks: bool) -> None:
        if values and all(value in self._values for value in values):
            rows = [self.rows(value) for value in values]
            op = Operation("drylane.probe", [row for each in rows for row in each], loc=source.loc)
            op.annotate(PROBE, Probe(source, values, list(map(len, rows)), checks))
            self.ops.append(op)


def _is_memory(value: Value) -> bool:
    type = value.type
    return isinstance(type, MemRefType) or isinstance(type.element, PointerType)


def _is_data(value: Value) -> bool:
    element = value.type.element
    if isinstance(element, PointerType):
        return element.width <= 64
    return not _is_memory(value) and (element.is_float or element.is_integer or element.is_index)


def _is_float(value: Value) -> bool:
    return not _is_memory(value) and value.type.element.is_float


def _computes_floats(op: Operation) -> bool:
    """A load, a call or a loop may only pass on what it found."""
    if not op.results or not _is_float(op.results[0]) or any(map(_is_memory, op.operands)):
        return False
    if op.name == "llvm.call":
        return str(op["callee"]).startswith(("__ocml_", "llvm."))
    if op.name in _CALLS or "bitcast" in op.name or op.name.startswith(("scf.", "affine.")):
        return False
    return any(map(_is_float, op.operands)) or op.name.endswith("itofp")
