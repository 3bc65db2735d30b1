"""Holds each lowered kernel to the chip's limits on LDS and workgroup size."""

from __future__ import annotations

from collections.abc import Mapping
from math import prod

from drylane.dialects import llvm_types as llvm
from drylane.dialects.gpu.kernels import is_kernel, known_size
from drylane.ir.core import Operation
from drylane.ir.symbols import reachable, symbol_table
from drylane.lowering.builder import Builder
from drylane.lowering.verdicts import UNSUPPORTED, Reason
from drylane.support.diagnostics import DrylaneError
from drylane.target import Target


def check_resources(module: Operation, b: Builder, dynamic_lds: Mapping[str, int]) -> None:
    table = symbol_table(module)
    buffers = {op for op in table.values() if op.props.get("addr_space") == llvm.LDS}
    kernels = [op for op in table.values() if is_kernel(op)]
    for kernel in kernels:
        for type in kernel["function_type"].inputs:  # LLVM aborts on these
            is_structured = llvm.pointer(llvm.STRUCTURED_BUFFER) in llvm.leaves(type)
            if is_structured or not llvm.size_and_alignment(type)[0]:
                raise DrylaneError(f"a kernel cannot take {type}", kernel.loc)
        threads = prod(known_size(kernel, "block") or ())
        if not b.ask(_has_threads, threads):
            message = f"a workgroup of {threads} threads is too large for {{chip}}"
            b.verdict.add(Reason(UNSUPPORTED, kernel.loc, message, notes=_thread_notes))
    # Which kernel uses which buffer matters only if they do not all fit at once.
    if not b.ask(_has_lds, _lds_bytes(buffers) + max(dynamic_lds.values(), default=0)):
        for kernel in kernels:
            own = buffers.intersection(reachable([kernel], table))
            _check_lds(kernel, own, dynamic_lds.get(kernel["sym_name"], 0), b)


def _lds_bytes(buffers: set[Operation]) -> int:
    """LLVM lays them out from the most aligned down."""
    layouts = []
    for buffer in buffers:
        size, alignment = llvm.size_and_alignment(buffer["global_type"])
        layouts.append((buffer["alignment"] or alignment, size))
    end = 0
    for alignment, size in sorted(layouts, reverse=True):
        end = llvm.align(end, alignment) + size
    return end


def _check_lds(kernel: Operation, buffers: set[Operation], dynamic: int, b: Builder) -> None:
    needed = _lds_bytes(buffers) + dynamic
    if b.ask(_has_lds, needed):
        return

    def notes(target: Target) -> list[str]:
        from drylane.target import CHIPS
        from drylane.target.wording import describe_chips

        enough = [chip for chip in CHIPS.values() if chip.lds_bytes >= needed]
        others = f"it fits on {describe_chips(enough)}" if enough else "no chip has that much"
        launch = [f"its launch asks for {dynamic} of them as dynamic LDS"] if dynamic else []
        return [f"{target.chip.name} has {target.chip.lds_bytes} bytes; {others}", *launch]

    largest = max(buffers, key=lambda op: (_lds_bytes({op}), op.loc.offset), default=kernel)
    message = f"kernel @{kernel['sym_name']} needs {needed} bytes of LDS, more than {{chip}} has"
    b.verdict.add(Reason(UNSUPPORTED, largest.loc, message, notes=notes))


def _has_lds(target: Target, size: int) -> bool:
    return size <= target.chip.lds_bytes


def _has_threads(target: Target, count: int) -> bool:
    return count <= target.chip.max_workgroup_size


def _thread_notes(target: Target) -> list[str]:
    return [f"the limit is {target.chip.max_workgroup_size} threads"]
