"""Runs a pipeline of passes on a module."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from importlib import import_module
from typing import Any

from drylane.dialects.data_layout import index_bits_in
from drylane.ir.core import EMPTY, Operation
from drylane.ir.runtime import building_ir
from drylane.ir.verifier import verify
from drylane.lowering.builder import Builder
from drylane.lowering.options import Options
from drylane.lowering.partial import convert, keep
from drylane.lowering.rules import find_rule
from drylane.passes.pipelines import Nest, Step
from drylane.passes.table import PASSES
from drylane.support.diagnostics import Diagnostic, DrylaneError
from drylane.target import NO_CHIP, Target


class Run:
    """One pass on one op. `module` is the nearest symbol table, which may be `op` itself."""

    def __init__(
        self,
        op: Operation,
        module: Operation,
        options: dict[str, Any],
        warnings: list[Diagnostic],
        index_bits: int = 64,
    ) -> None:
        self.op = op
        self.module = module
        self.options = options
        self.warnings = warnings
        self.index_bits = index_bits
        """The width of `index` by the data layouts around `op`."""

    @property
    def target(self) -> Target:
        name = self.options.get("chipset", NO_CHIP.name)
        return Target(NO_CHIP) if name == NO_CHIP.name else Target.parse(name)

    def convert(
        self,
        selects: Callable[[str], bool] = lambda name: False,
        rules: Mapping[str, Any] = EMPTY,
        options: Options | None = None,
    ) -> None:
        """Apply the lowering's rules to the ops that `selects` accepts, and `rules` besides."""
        options = options or Options(memref_abi="descriptor")
        self.warnings += convert(self.op, self.module, self.target, options, selects, rules)


class Manager:
    def __init__(self, after_each: Callable[[str, Operation], object] | None = None) -> None:
        self.warnings: list[Diagnostic] = []
        self._after_each = after_each

    def run(self, root: Operation, pipeline: Nest) -> None:
        if pipeline.anchor not in (root.name, "any"):
            raise root.error(f"is the top of the file, but the pipeline is for '{pipeline.anchor}'")
        with building_ir():
            for step in pipeline.steps:
                self._step(root, root, step, 64)
                verify(root)

    def _step(self, op: Operation, module: Operation, step: Step | Nest, index_bits: int) -> None:
        index_bits = index_bits_in(op, index_bits)
        module = op if "symbol_table" in op.spec.traits else module
        if isinstance(step, Nest):
            for inner in _children(op):
                if step.anchor == inner.name or (step.anchor == "any" and inner.regions):
                    if "isolated" not in inner.spec.traits:
                        raise inner.error("cannot anchor a pass: it is not isolated from above")
                    for inner_step in step.steps:
                        self._step(inner, module, inner_step, index_bits)
        elif PASSES[step.name].anchor in ("", op.name):
            self._apply(Run(op, module, step.options, self.warnings, index_bits), step.name)
        else:  # as with a flag of mlir-opt, the pass finds the ops that it is for
            for inner in _children(op):
                self._step(inner, module, step, index_bits)

    def _apply(self, run: Run, name: str) -> None:
        module, _, function = PASSES[name].function.rpartition(".")
        try:
            getattr(import_module(f"drylane.passes.{module}"), function)(run)
        except DrylaneError as error:
            raise error.located(run.op.loc) from None
        if self._after_each:
            self._after_each(name, run.op)


def lowering_where(applies: Callable[[Operation], bool], names: Iterable[str]) -> dict[str, Any]:
    """The lowering's rules for these ops, where `applies` says so. Ops on tensors stay."""

    def rule(op: Operation, b: Builder) -> Any:
        on_tensors = any(v.type.text.startswith("tensor<") for v in (*op.operands, *op.results))
        return ((not on_tensors and applies(op) and find_rule(op.name)) or keep)(op, b)

    return dict.fromkeys(names, rule)


def _children(op: Operation) -> list[Operation]:
    return [inner for region in op.regions for block in region.blocks for inner in block.ops]
