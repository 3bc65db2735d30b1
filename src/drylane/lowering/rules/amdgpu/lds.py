"""Loads straight into LDS, and transposed loads from it."""

from __future__ import annotations

from drylane.ir.core import Operation, Value
from drylane.ir.types import I32, vector
from drylane.lowering.builder import Builder
from drylane.lowering.rules import lowers
from drylane.lowering.rules.amdgpu.shared import element_address
from drylane.target import Target

_LOADS_TO_LDS = "vmem-to-lds-load-insts"
_WIDE_LOADS_TO_LDS = _TRANSPOSED_LOADS = "gfx950-insts"


def _other_ways(target: Target) -> list[str]:
    if target.has(_LOADS_TO_LDS):
        return ["transfers of 1, 2 and 4 bytes work"]
    return ["vector.load and then vector.store take the data through registers"]


@lowers("amdgpu.gather_to_lds")
def gather_to_lds(op: Operation, b: Builder) -> None:
    size = op["transferType"].bits // 8
    b.require(_WIDE_LOADS_TO_LDS if size > 4 else _LOADS_TO_LDS, f"of {size} bytes", _other_ways)
    source = element_address(op, b, "src", "srcIndices")
    target = element_address(op, b, "dst", "dstIndices")
    b.rocdl_effect("load.to.lds", source, target, size=size, offset=0, aux=0)


@lowers("amdgpu.transpose_load")
def transpose_load(op: Operation, b: Builder) -> Value:
    b.require(
        _TRANSPOSED_LOADS, notes=["load the elements one by one, or store the tile transposed"]
    )
    stored = op["src"].type.width
    if 0 < stored < 8:
        raise op.error(
            f"cannot address the {stored}-bit elements of its source",
            ["view it as a memref of i8; the result can keep its type"],
        )
    if op.result.type.rank != 1:
        raise op.error(f"gives a 1-D vector, not {op.result.type}")
    type = b.type(op.result.type)
    loaded = type if type.width == 16 else vector(type.bits // 32, I32)
    address = element_address(op, b, "src", "srcIndices")
    return b.bitcast(b.rocdl(f"ds.read.tr{type.width}.b{type.bits}", address, to=loaded), type)
