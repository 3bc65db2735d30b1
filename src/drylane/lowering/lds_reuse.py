"""Where LDS that is allocated again needs a barrier.

It is the same LDS as before, so no thread may write it while another still reads the earlier
buffer. Threads that share a buffer meet at a barrier between two of its uses, and so can meet at
another where it is allocated. A buffer with no barrier between its uses is not shared, and threads
may allocate it in unequal numbers.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence

from drylane.dialects.address_spaces import address_space
from drylane.dialects.gpu.kernels import is_kernel
from drylane.dialects.llvm_types import LDS, PointerType
from drylane.ir.core import Block, Operation, Value
from drylane.ir.types import MemRefType
from drylane.lowering.builder import Builder

_BARRIERS = {"gpu.barrier", "amdgpu.lds_barrier", "rocdl.barrier", "rocdl.s.barrier"}
_MEETINGS = {*_BARRIERS, "gpu.all_reduce", "rocdl.s.barrier.wait"}
# A block is spelled with u for a use, B for a barrier, and b for an op that may pass one.
_SHARED = re.compile("u[Bb]+u")


def wait_for_earlier_users(op: Operation, b: Builder) -> None:
    """Emit a barrier if `op` needs one. It is an allocation, or a call that may return one."""
    if not _in_lds(op.results) or (is_kernel(b.function) and op in b.function.body.ops):
        return
    block, *later = _blocks_from(op, b.function) or [Block()]
    symbols = b.symbols.source
    allocations = (each for each in block.ops if _allocates(each, symbols))
    if next(allocations, None) is not op:  # one barrier serves them all
        return
    views = {value for each in (op, *allocations) for value in each.results}
    events = "".join(_events(block, views, symbols))
    rest = "".join(event for each in later for event in _events(each, views, symbols))
    events += rest.lower().rstrip("b")
    if _SHARED.search(events) and "B" not in (events[0], events[-1]):
        b.op("gpu.barrier")


def _in_lds(values: Sequence[Value]) -> bool:
    return any(isinstance(v.type, MemRefType) and address_space(v.type) == LDS for v in values)


def _blocks_from(op: Operation, function: Operation) -> list[Block]:
    """The op's block, and those after it in its region."""
    for region in (region for outer in function.walk() for region in outer.regions):
        for i, block in enumerate(region.blocks):
            if op in block.ops:
                return region.blocks[i:]
    return []


def _with_callees(op: Operation, symbols: Mapping[str, Operation]) -> list[Operation]:
    found, called = op.walk(), set()
    for inner in found:
        callee = symbols.get(inner.props.get("callee", ""))
        if callee and callee not in called:
            called.add(callee)
            found += callee.walk()
    return found


def _allocates(op: Operation, symbols: Mapping[str, Operation]) -> bool:
    return (
        not op.regions
        and _in_lds(op.results)
        and any(
            inner.name.startswith("memref.alloc") and _in_lds(inner.results)
            for inner in _with_callees(op, symbols)
        )
    )


def _events(block: Block, views: set[Value], symbols: Mapping[str, Operation]) -> Iterator[str]:
    """`views` gains the memrefs and pointers that may be made from those in it."""
    for op in block.ops:
        meets = any(inner.name in _MEETINGS for inner in _with_callees(op, symbols))
        if op.name in _BARRIERS:
            yield "B"
        elif op.name == "memref.dealloc" or all(views.isdisjoint(i.operands) for i in op.walk()):
            yield "b" * meets
        else:
            made = [*op.results, *(value for to in op.successors for value in to.arguments)]
            views.update(v for v in made if op.spec.effect == "none" or _is_address(v))
            yield "ubu" if meets else "u"


def _is_address(value: Value) -> bool:
    return isinstance(value.type, MemRefType | PointerType)
