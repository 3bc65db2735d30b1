"""Transfers into and out of LDS that have no plain load or store."""

from drylane.dialects.address_spaces import address_space, is_global
from drylane.dialects.llvm_types import FAT_BUFFER, LDS
from drylane.ir.core import Operation
from drylane.ir.props import TypeProp
from drylane.ir.spec import declare

_TRANSPOSED_ELEMENTS = {4: 16, 6: 16, 8: 8, 16: 4}
"""How many a lane gets, by their width."""


def _gather_problem(op: Operation) -> str | None:
    source, target = op["src"].type, op["dst"].type
    if target.rank and target.shape[-1] != 1 and (target.strides or (0,))[-1] != 1:
        return "needs a destination whose last stride is 1"
    if source.element is not target.element:
        return f"cannot copy '{source.element}' into a memref of '{target.element}'"
    if op["transferType"].bits not in (8, 16, 32, 96, 128):
        return f"moves 1, 2, 4, 12 or 16 bytes for each lane, not '{op['transferType']}'"
    if not is_global(source) and address_space(source) != FAT_BUFFER:
        return "reads only from global memory or a fat_raw_buffer"
    if address_space(target) != LDS:
        return "writes only to workgroup memory"
    return None


def _transpose_problem(op: Operation) -> str | None:
    type = op.result.type
    expected = _TRANSPOSED_ELEMENTS.get(type.width)
    if address_space(op["src"].type) != LDS:
        return "reads only from workgroup memory"
    if expected is None:
        return f"cannot transpose elements of {type.width} bits"
    if type.count != expected:
        return f"loads {expected} elements of {type.width} bits, not {type.count}"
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
