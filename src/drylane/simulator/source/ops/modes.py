"""Where the chip flushes subnormals or saturates, by its design or by its mode register."""

from __future__ import annotations

from collections.abc import Callable, Container
from functools import partial
from typing import Any

import numpy as np

from drylane.dialects.llvm_types import LDS, PRIVATE
from drylane.simulator.host.arrays import Array
from drylane.simulator.host.bits import as_bits
from drylane.simulator.source.floats import flushed
from drylane.simulator.source.sites import OpSite, Step
from drylane.simulator.source.values import compute

MFMA_FLUSHES = "gfx90a-insts,!gfx940-insts"
"""With f16 and bf16 inputs (CDNA2 7.1)."""
DOT_FLUSHES = "gfx90a-insts"
_ATOMIC_FLUSHES = "!gfx12-insts"
_KEEPS_ATOMIC_SUBNORMALS = "memory-atomic-fadd-f32-denormal-support"
"""What LLVM believes of CDNA3, CDNA4 and RDNA3, against their manuals."""
_FINE_GRAINED = "agent-scope-fine-grained-remote-memory-atomics"
_LARGEST_F16 = 65504
_DISPUTED = "an atomic add flushed a subnormal as the manual says; LLVM takes the chip to keep it"


def flushing(function: Callable[..., Array], dtypes: Container[Any]) -> Callable[..., Array]:
    """The function, with subnormal operands and results of those types taken as zero."""

    def flush(x: Array) -> Array:
        return flushed(x) if x.dtype in dtypes else x

    return lambda *operands: flush(function(*map(flush, operands)))


def in_float_mode(site: OpSite, function: Callable[..., Array]) -> Step:
    """The step of an arithmetic instruction, which heeds the wave's mode register."""
    state, site.is_float_arithmetic = site.state, True
    if state.flushed_dtypes:
        function = flushing(function, state.flushed_dtypes)

    def saturating(*operands: Array) -> Array:
        result = function(*operands)
        if not (overflows := state.batch.saturating).any():
            return result
        for x in operands:  # a true infinity stays
            overflows = overflows & np.isfinite(x) & ((x != 0) | (site.name != "llvm.fdiv"))
        return np.where(overflows, result.clip(-_LARGEST_F16, _LARGEST_F16), result)

    step = saturating if site.type.element.text == "f16" else function
    return partial(compute, step) if state.sanitize else step


def atomic_adder(site: OpSite) -> Callable[[Array, Array], Array]:
    """How an atomic adds f32. The instruction for global memory flushes, and a loop does not."""
    target = site.state.target
    if not target.has(_ATOMIC_FLUSHES) or not _is_instruction(site):
        return np.add
    flushes = flushing(np.add, [np.float32])

    def add(a: Array, b: Array) -> Array:
        total = flushes(a, b)
        if target.has(_KEEPS_ATOMIC_SUBNORMALS) and (as_bits(total) != as_bits(a + b)).any():
            site.note(_DISPUTED)
        return total

    return add


def _is_instruction(site: OpSite) -> bool:
    """Whether LLVM makes the instruction of it, as it does where it has the promises it needs."""
    if site.name != "llvm.atomicrmw":
        return True
    target, attrs = site.state.target, site.op.attrs
    is_system = (site.op["syncscope"] or "one-as") == "one-as"
    reaches = target.has(_FINE_GRAINED) and (not is_system or "rocdl.no_remote_memory" in attrs)
    return (
        site.space(0) not in (LDS, PRIVATE)
        and target.has("atomic-fadd-no-rtn-insts")
        and (reaches or "rocdl.no_fine_grained_memory" in attrs)
        and (target.has(_KEEPS_ATOMIC_SUBNORMALS) or "rocdl.ignore_denormal_mode" in attrs)
    )
