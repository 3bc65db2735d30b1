"""The barrier for LDS, and the one for LLVM's scheduler."""

from __future__ import annotations

from drylane.dialects.amdgpu.sync import INSTRUCTION_CLASSES
from drylane.ir.attributes import DialectAttr
from drylane.ir.core import Operation
from drylane.lowering.builder import Builder
from drylane.lowering.rules import lowers

_SPLIT_BARRIERS = "gfx12-insts"
_WORKGROUP_BARRIER = -1
_ONLY_LDS = {"llvm.mmra": DialectAttr("llvm.mmra_tag", '"amdgpu-synchronize-as":"local"')}


@lowers("amdgpu.lds_barrier")
def lds_barrier(op: Operation, b: Builder) -> None:
    b.effect("llvm.fence", ordering="release", syncscope="workgroup").attrs = _ONLY_LDS
    if b.has(_SPLIT_BARRIERS):
        b.rocdl_effect("s.barrier.signal", id=_WORKGROUP_BARRIER)
        b.rocdl_effect("s.barrier.wait", id=_WORKGROUP_BARRIER)
    else:
        b.rocdl_effect("s.barrier")
    b.effect("llvm.fence", ordering="acquire", syncscope="workgroup").attrs = _ONLY_LDS


@lowers("amdgpu.sched_barrier")
def sched_barrier(op: Operation, b: Builder) -> None:
    b.rocdl_effect("sched.barrier", mask=INSTRUCTION_CLASSES.mask(op["opts"]))
