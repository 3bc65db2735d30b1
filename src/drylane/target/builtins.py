"""clang's `__builtin_amdgcn_*` functions, and the chips on which each compiles."""

from __future__ import annotations

from typing import NamedTuple

from drylane.target import CHIPS, Chip, Target
from drylane.target.builtin_table import ROWS
from drylane.target.chips import WAVE_FEATURES
from drylane.target.requirements import holds

PREFIX = "__builtin_amdgcn_"


class Builtin(NamedTuple):
    clang_requires: str
    """As clang's table spells it. It is held against clang's features, which are fewer."""
    back_end_requires: str | None
    """None if the back end selects it for no chip."""
    intrinsic: str
    """What clang turns it into, after `llvm.amdgcn.`, or "" for target-independent IR."""


BUILTINS = {PREFIX + name: Builtin(*row) for name, row in ROWS.items()}


def clang_accepts(name: str, target: Target) -> bool:
    features = target.chip.clang_features | {WAVE_FEATURES[target.wave]}
    return holds(BUILTINS[name].clang_requires, features)


def back_end_selects(name: str, target: Target) -> bool:
    needed = BUILTINS[name].back_end_requires
    return needed is not None and target.has(needed)


def compiles(name: str, target: Target) -> bool:
    return clang_accepts(name, target) and back_end_selects(name, target)


def chips_compiling(name: str) -> list[Chip]:
    """Those on which the builtin compiles in some wave size."""
    return [
        chip
        for chip in CHIPS.values()
        if any(compiles(name, Target(chip, wave)) for wave in chip.wave_sizes)
    ]
