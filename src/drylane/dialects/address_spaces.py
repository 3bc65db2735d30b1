"""Which of AMDGPU's address spaces a memref's memory space names."""

from drylane.dialects import llvm_types as llvm
from drylane.ir.attributes import DialectAttr, IntegerAttr
from drylane.ir.types import MemRefType

FAT_RAW_BUFFER = DialectAttr("amdgpu.address_space", "fat_raw_buffer")
_BY_SPELLING = {
    "#gpu.address_space<global>": llvm.GLOBAL,
    "#gpu.address_space<workgroup>": llvm.LDS,
    "#gpu.address_space<private>": llvm.PRIVATE,
    FAT_RAW_BUFFER.text: llvm.FAT_BUFFER,
    "#amdgpu.address_space<buffer_rsrc>": llvm.BUFFER_RESOURCE,
    "#amdgpu.address_space<fat_structured_buffer>": llvm.STRUCTURED_BUFFER,
    "#hal.descriptor_type<storage_buffer>": llvm.GLOBAL,
}


def address_space(type: MemRefType) -> int | None:
    """None for a memory space that AMD GPUs do not have."""
    space = type.space
    if space is None:
        return llvm.FLAT
    if isinstance(space, IntegerAttr):
        return space.value if llvm.FLAT <= space.value <= llvm.STRUCTURED_BUFFER else None
    return _BY_SPELLING.get(space.text)


def is_global(type: MemRefType) -> bool:
    """A memref without a memory space is taken to be in global memory."""
    return address_space(type) in (llvm.FLAT, llvm.GLOBAL)
