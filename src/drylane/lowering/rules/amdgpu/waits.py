"""Waits for the counters of outstanding memory operations."""

from __future__ import annotations

from drylane.dialects.amdgpu.sync import COUNTERS
from drylane.ir.core import Operation
from drylane.lowering.builder import Builder
from drylane.lowering.rules import lowers
from drylane.lowering.rules.amdgpu.shared import require_chip
from drylane.target.wait_counters import SEPARATE_WAITS, STORES_COUNTED_APART, waitcnt_operand

_TENSOR_COUNTER = "gfx1250-insts"
_NO_WAIT = 0x7FFF


@lowers("amdgpu.memory_counter_wait")
def memory_counter_wait(op: Operation, b: Builder) -> None:
    require_chip(b)
    counts = {name: min(op[name] % (1 << 32), _NO_WAIT) for name in COUNTERS if name in op.props}
    if "tensor" in counts:
        b.require(_TENSOR_COUNTER, "tensor", ["only the tensor data mover has this counter"])
    if b.has(SEPARATE_WAITS):
        if "exp" in counts and b.has(_TENSOR_COUNTER):  # such a chip has no exports to wait for
            del counts["exp"]
        for name in ("ds", "load", "store", "exp", "tensor"):
            if name in counts:
                b.rocdl_effect(f"s.wait.{name}cnt", count=counts[name])
        return
    if "store" in counts and b.has(STORES_COUNTED_APART):
        b.emulated("a release fence, which waits for all loads and stores")
        b.effect("llvm.fence", ordering="release", syncscope="agent")
    in_memory = [counts[name] for name in ("load", "store") if name in counts] or [_NO_WAIT]
    others = (counts.get(name, _NO_WAIT) for name in ("exp", "ds"))
    b.rocdl_effect("s.waitcnt", bitfield=b.ask(waitcnt_operand, sum(in_memory), *others))
