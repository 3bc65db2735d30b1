"""Transfers into and out of LDS that have no plain load or store."""

from __future__ import annotations

from typing import TYPE_CHECKING

from drylane.dialects.address_spaces import address_space, is_global
from drylane.dialects.llvm_types import FAT_BUFFER, LDS
from drylane.ir.props import TypeProp
from drylane.ir.spec import declare

if TYPE_CHECKING:
    from drylane.ir.core import Operation

_TRANSPOSED_ELEMENTS = {4: 16, 6: 16, 8: 8, 16: 4}
"""How many a lane gets, by their width."""


def _gather_problem(op: Operation) -> str | None:
    source, target = op["src"].type, op["dst"].type
    if target.rank and target.shape[-1] != 1 and (target.strides or (0,))[-1] != 1:
        return "destination type inner most dim must be contiguous"
    if source.element is not target.element:
        return "source and destination element types must match"
    if op["transferType"].bits not in (8, 16, 32, 96, 128):
        return "Transfering type size must be 8, 16, 32, 96 or 128 bits"
    if not is_global(source) and address_space(source) != FAT_BUFFER:
        return "source memory address space must be global or fat raw buffer"
    if address_space(target) != LDS:
        return "destination memory address space must be Workgroup"
    return None


def _transpose_problem(op: Operation) -> str | None:
    type = op.result.type
    expected = _TRANSPOSED_ELEMENTS.get(type.width)
    if address_space(op["src"].type) != LDS:
        return "source memory address space must be Workgroup"
    if expected is None:
        return f"Unsupported element type size for transpose load: {type.width} bits"
    if type.count != expected:
        return f"Transferring type size mismatch: expected num of elements: {expected}"
    return None


declare(
    "amdgpu.gather_to_lds",
    "src: memref, srcIndices*: index, dst: memref, dstIndices*: index",
    "$src[$srcIndices], $dst[$dstIndices] attr-dict : $transferType, type($src), type($dst)",
    props={"transferType": TypeProp()},
    verify=_gather_problem,
    summary="""Copies one value for each lane from global memory or a buffer straight into LDS. The
    lanes read where they like, and write side by side from the `dst` position of lane 0: 4 bytes
    apart for values of up to 4 bytes, and 16 apart for those of 12 or 16. The copy is counted as a
    load, so wait for it with `amdgpu.memory_counter_wait` before other waves read it.""",
)
declare(
    "amdgpu.transpose_load",
    "src: memref, srcIndices*: index -> result: vector",
    "$src[$srcIndices] attr-dict : type($src) -> type($result)",
    verify=_transpose_problem,
    effect="read",
    summary="""Each lane names a run of elements in LDS, and groups of 16 lanes get them transposed,
    which is how a matrix instruction wants an operand that is stored the other way round. Elements
    have 4, 6, 8 or 16 bits.""",
)
