"""Traps, assumptions, and the hints to the compiler or the chip that change no value."""

from __future__ import annotations

import numpy as np

from drylane.dialects.llvm.intr import bundles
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


@models("llvm.", "intr.assume assume")
def assume(site: OpSite) -> Step | None:
    state = site.state
    if not state.sanitize:
        return None
    found = bundles(site.op) if site.op.name == "llvm.intr.assume" else []
    aligned = [values for tag, values in found if tag == "align" and values[0].type.width <= 64]
    site.operands = [site.operands[0], *(value for values in aligned for value in values)]

    def step(*values: Held) -> None:
        rest = (state.require_defined(site, x, state.mask, "is assumed") for x in values)
        state.report_broken(site, ~next(rest), "this assumption is false")
        for bundle in aligned:
            address, alignment, *offset = (next(rest).astype(np.uint64) for _ in bundle)
            text = f"the address does not have the assumed alignment of {alignment.max()} bytes"
            state.report_broken(site, (address - sum(offset)) % alignment != 0, text)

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
    "lifetime.start lifetime.end stackrestore prefetch donothing "
    "sideeffect intr.experimental.noalias.scope.decl",
)
@models(
    "llvm.amdgcn.",
    "s.sleep s.nop s.setprio iglp.opt sched.barrier sched.group.barrier wave.barrier "
    "s.wait.dscnt s.wait.expcnt s.wait.loadcnt "
    "s.wait.kmcnt s.dcache.inv s.dcache.wb buffer.wbinvl1 buffer.wbinvl1.vol flat.prefetch "
    "global.prefetch s.prefetch.data",
)
def hint(site: OpSite) -> None:
    """LLVM itself waits for what these counters count."""
