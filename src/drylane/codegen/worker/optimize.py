"""Which of LLVM's passes run, and how far they search. At -O3 all are as LLVM has them."""

from __future__ import annotations

import re

from drylane.codegen.workarounds.module import Module
from drylane.codegen.worker.llvm import Llvm
from drylane.codegen.worker.searches import most_steps, search_steps

# Below -O3, and by LLVM's default. Each of these searches compares a block's accesses in pairs,
# and a tile has hundreds.
SEARCH_LIMITS = {
    "slp-vectorize-hor": (0, 1),
    "dse-memoryssa-walklimit": (12, 90),
    "dse-memoryssa-scanlimit": (24, 150),
    "memdep-block-scan-limit": (32, 100),
    "dag-maps-huge-region": (256, 1000),
    "fast-cluster-threshold": (100, 1000),
}
# Off, on, and what the pass works on. Each analyses the whole function before it looks for that.
SPECIAL_PASSES = {
    "amdgpu-enable-uniform-intrinsic-combine": (
        0,
        1,
        re.compile(r"@llvm\.amdgcn\.(?:read|ballot|permlane|[if]cmp|ds\.b?permute|wave\.)"),
    ),
    "amdgpu-atomic-optimizer-strategy": ("None", "Iterative", re.compile("atomic")),
}
# Strength reduction may take as long as all the rest, and the new worker that skipping it costs.
STEPS_AN_INSTRUCTION = 10
STEPS_A_WORKER = 5000
REGION_ACCESSES = 1024
"""The most loads and stores that are scheduled together. The cost is at least their square."""

# The SLP vectoriser gains only by packed instructions. They need scalars of under 32 bits, which
# must come from somewhere, or arithmetic on scalars of f32.
_NARROW = "half|bfloat|i16|i8"
_PACKABLE = re.compile(
    rf" = (?:extractelement <\d+ x (?:{_NARROW})>"
    r"|(?!getelementptr|bitcast|select|phi|and|x?or|[sz]ext|\w+element|shuffle|load [^,]*float)"
    rf"[a-z ]+ (?:(?:<1 x \w+>|\w+) \S+ to )?(?:<1 x )?(?:{_NARROW}|float)\b)"
)
_ACCESS_OR_LABEL = re.compile(r"\n(?:  (?:%\S+ = load|store) |(?=\S))")


def optimize(llvm: Llvm, machine: int, module: int, source: Module, is_whole: bool) -> None:
    """Do what `opt` does at that level. `is_whole` says that the module has only `source` in it."""
    level = source.opt_level
    for name, (short, usual) in SEARCH_LIMITS.items():
        llvm.set_option(name, usual if level == 3 else short)

    def may_have(pattern: re.Pattern[str]) -> bool:
        return level == 3 or not is_whole or bool(pattern.search(source.text))

    for name, (off, on, subject) in SPECIAL_PASSES.items():
        llvm.set_option(name, on if may_have(subject) else off)
    llvm.set_option("vectorize-loops", int(source.may_vectorize))
    llvm.set_option("vectorize-slp", int(source.may_vectorize and may_have(_PACKABLE)))
    llvm.optimize(machine, module, level)


def passes_to_skip(module: Module) -> tuple[str, ...]:
    """Of the code generator's, those whose time would be out of step with the module's size."""
    text = module.text
    budget = STEPS_A_WORKER + STEPS_AN_INSTRUCTION * text.count("\n  ")
    if module.opt_level in (1, 2) and most_steps(text) > budget and search_steps(text) > budget:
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
