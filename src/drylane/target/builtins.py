"""clang's `__builtin_amdgcn_*` functions, and the chips on which each compiles."""

from __future__ import annotations

from typing import NamedTuple

from drylane.target import CHIPS, Chip, Target
from drylane.target.chips import WAVE_FEATURES
from drylane.target.generated.builtin_table import ROWS
from drylane.target.intrinsics import requirement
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


# Where a constant argument decides: its index, and an intrinsic that takes it as operand 2
_DPP, _TO_LDS = "llvm.amdgcn.update.dpp", "llvm.amdgcn.global.load.lds"
DECIDING_ARGUMENTS = {
    PREFIX + "mov_dpp": (1, _DPP),
    PREFIX + "update_dpp": (2, _DPP),
    PREFIX + "global_load_lds": (2, _TO_LDS),
    PREFIX + "load_to_lds": (2, _TO_LDS),
    PREFIX + "raw_ptr_buffer_load_lds": (2, _TO_LDS),
    PREFIX + "struct_ptr_buffer_load_lds": (2, _TO_LDS),
}


def argument_requires(name: str, value: int) -> str | None:
    """The requirement of a value of the deciding argument, or None if no chip takes it."""
    return requirement(DECIDING_ARGUMENTS[name][1], constants={2: value})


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
