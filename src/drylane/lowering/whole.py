"""Lowers a whole module, as `compile`, `run` and `check` need it."""

from __future__ import annotations

from collections.abc import Mapping

from drylane.ir.core import Operation
from drylane.ir.runtime import building_ir
from drylane.lowering.allocations import check_allocations
from drylane.lowering.builder import Builder
from drylane.lowering.odd_vectors import replace_odd_vectors
from drylane.lowering.options import Options
from drylane.lowering.resources import check_resources
from drylane.lowering.rules import find_rule
from drylane.lowering.verdicts import Verdict
from drylane.target import Target


def lower_module(
    source: Operation,
    target: Target,
    options: Options,
    dynamic_lds: Mapping[str, int],
    builder: type[Builder] = Builder,
) -> tuple[Operation, Verdict]:
    """`dynamic_lds` has the bytes that each kernel's launch adds."""
    with building_ir():
        b = builder(source, target, options, find_rule)
        module = b.copy(source)
        check_allocations(module, b.allocations)
        replace_odd_vectors(module)
        check_resources(module, b, dynamic_lds)
    return module, b.verdict
