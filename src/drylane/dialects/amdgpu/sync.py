"""Barriers and waits."""

from drylane.ir.props import REQUIRED, Flags, Int
from drylane.ir.spec import declare
from drylane.ir.types import I32

COUNTERS = ("load", "store", "ds", "exp", "tensor")
INSTRUCTION_CLASSES = Flags(
    "non_mem_non_sideffect valu salu mfma_wmma all_vmem vmem_read vmem_write "
    "all_ds ds_read ds_write transcendental",
    "#amdgpu.sched_barrier_opt<{}>",
    REQUIRED,
    separator="|",
)

declare(
    "amdgpu.lds_barrier",
    "",
    "attr-dict",
    summary="""Waits until the whole workgroup has arrived and its LDS accesses are complete. Unlike
    `gpu.barrier`, it lets accesses to global memory stay in flight.""",
)
declare(
    "amdgpu.sched_barrier",
    "",
    "allow = <$opts> attr-dict",
    props={"opts": INSTRUCTION_CLASSES},
    summary="""Keeps LLVM's scheduler from moving instructions across this point, except those of
    the allowed classes. It is no instruction itself.""",
)
declare(
    "amdgpu.memory_counter_wait",
    "",
    " ".join([f"{{{counter}(${counter})}}?" for counter in COUNTERS]) + " attr-dict",
    props=dict.fromkeys(COUNTERS, Int(I32, None)),
    summary="""Waits until at most so many of the wave's loads, stores, LDS accesses (`ds`), exports
    and tensor transfers are still in flight. A count is cut to what the chip's counter holds.""",
)
