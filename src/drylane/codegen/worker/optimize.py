"""Which of LLVM's passes run, and how far they search. At -O3 all are as LLVM has them."""

from __future__ import annotations

import re

from drylane.codegen.workarounds.module import Module
from drylane.codegen.worker.llvm import Llvm
from drylane.codegen.worker.searches import search_steps

# Below -O3, and by LLVM's default. Each of these searches compares a block's accesses in pairs,
# and a tile has hundreds.
SEARCH_LIMITS = {
    "slp-vectorize-hor": (0, 1),
    "dse-memoryssa-walklimit": (12, 90),
    "dse-memoryssa-scanlimit": (24, 150),
    "dag-maps-huge-region": (256, 1000),
    "fast-cluster-threshold": (100, 1000),
}
# Strength reduction may take a step for each instruction, and these: about what it costs to
# replace the worker, which is what skipping a pass comes to.
SPARE_STEPS = 1000
REGION_ACCESSES = 1024
"""The most loads and stores that are scheduled together. The cost is at least their square."""

_ACCESS_OR_LABEL = re.compile(r"\n(?:  (?:%\S+ = load|store) |(?=\S))")


def optimize(llvm: Llvm, machine: int, module: int, opt_level: int, vectorize: bool) -> None:
    """Do what `opt -O<opt_level>` does, within SEARCH_LIMITS."""
    for name, (short, usual) in SEARCH_LIMITS.items():
        llvm.set_option(name, usual if opt_level == 3 else short)
    llvm.optimize(machine, module, opt_level, vectorize and opt_level >= 2)


def passes_to_skip(module: Module) -> tuple[str, ...]:
    """Of the code generator's, those whose time would be out of step with the module's size."""
    instructions = module.text.count("\n  ")
    budget = SPARE_STEPS + instructions
    may_exceed = module.opt_level in (1, 2) and instructions**2 > budget
    if may_exceed and search_steps(module.text) > budget:
        return "slsr", "nary-reassociate"  # without the first, the second takes a round an address
    return ()


def end_long_regions(module: Module) -> None:
    """Put a barrier for the scheduler after every REGION_ACCESSES of one block."""
    accesses = 0

    def count(found: re.Match[str]) -> str:
        nonlocal accesses
        accesses = 0 if found[0] == "\n" else accesses + 1
        if accesses <= REGION_ACCESSES:
            return found[0]
        accesses = 1
        return f"\n  call void @llvm.amdgcn.sched.barrier(i32 0){found[0]}"

    if module.opt_level in (1, 2) and module.text.count("\n") > REGION_ACCESSES:
        module.text = _ACCESS_OR_LABEL.sub(count, module.text)
