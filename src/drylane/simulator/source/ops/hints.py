"""Traps, and the hints to the compiler or the chip that change no value."""

from __future__ import annotations

import numpy as np

from drylane.lowering.annotations import LABEL
from drylane.simulator.host.bits import wrapped
from drylane.simulator.source.sites import OpSite, Step, models
from drylane.simulator.source.values import Held, uniform
from drylane.support.diagnostics import DrylaneError


@models("llvm.", "trap debugtrap ubsantrap")
def trap(site: OpSite) -> Step:
    def step(*_: Held) -> None:
        who, label = site.state.culprits(site.state.mask), site.op.annotation(LABEL)
        message = "the kernel traps" if label is None else f"assertion failed: {label}"
        raise DrylaneError(f"{message}, in {who}")

    return step


@models("llvm.", "expect expect.with.probability ssa.copy launder.invariant.group")
def first_operand(site: OpSite) -> Step:
    return lambda value, *_: value


@models("llvm.", "is.constant stacksave")
def always_zero(site: OpSite) -> Step:
    value = wrapped(uniform(0, np.uint8), site.type.width)
    return lambda *_: value


@models(
    "llvm.",
    "intr.assume assume lifetime.start lifetime.end stackrestore prefetch donothing "
    "sideeffect intr.experimental.noalias.scope.decl",
)
@models(
    "llvm.amdgcn.",
    "s.sleep s.nop s.setprio iglp.opt sched.barrier sched.group.barrier wave.barrier "
    "s.wait.asynccnt s.wait.dscnt s.wait.expcnt s.wait.loadcnt s.wait.tensorcnt "
    "s.wait.kmcnt s.dcache.inv s.dcache.wb buffer.wbinvl1 buffer.wbinvl1.vol flat.prefetch "
    "global.prefetch s.prefetch.data",
)
def hint(site: OpSite) -> None:
    """Every access is complete at once here, so there is nothing to wait for."""
