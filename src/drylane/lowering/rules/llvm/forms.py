"""Intrinsics whose signatures allow more than the back end can compile."""

from __future__ import annotations

from drylane.dialects import llvm_types as llvm
from drylane.dialects.intrinsics import integer_of, intrinsic_call
from drylane.ir.core import Operation
from drylane.ir.types import I1
from drylane.lowering.builder import Builder
from drylane.support.diagnostics import listed
from drylane.target import Target
from drylane.target.matrix import ELEMENT_BITS, MIXED_FORMATS, find_by_name

_REGISTER_TUPLES = (*range(1, 13), 16, 32)


def check_across_lanes(op: Operation) -> None:
    type = op.result.type
    is_whole = not type.is_vector or (type.count > 1 and type.bits / 32 in _REGISTER_TUPLES)
    if type is not I1 and not (type.width in (16, 32, 64) and is_whole):
        notes = [
            "it takes 16, 32 or 64 bits, or a vector of those in 1 to 12, 16 or 32 registers",
            "gpu.shuffle, gpu.subgroup_broadcast and amdgpu.dpp pad and split a value for it",
        ]
        raise op.error(f"cannot move {type} between lanes", notes)


def check_descriptor(op: Operation) -> None:
    if (base := op.operands[0].type).width != 64:
        raise op.error(f"needs a 64-bit pointer to device memory, not {base}")
    wanted = [llvm.pointer(space) for space in (llvm.BUFFER_RESOURCE, llvm.FAT_BUFFER)]
    if op.result.type not in wanted:
        raise op.error(f"gives {listed(map(str, wanted), 'or')}, not {op.result.type}")


def check_formats(op: Operation, b: Builder) -> None:
    """An operand says what the elements of A and B are, and so how many registers each takes."""
    name, arguments = intrinsic_call(op) or ("", ())
    roles, counts = b.ask(_operands_and_elements, name)
    given = dict(zip(roles, arguments, strict=True))
    for matrix, count in zip("ab", counts, strict=True):
        code = integer_of(given[f"{matrix}_format"])
        if code is None or not 0 <= code < len(MIXED_FORMATS):
            codes = listed([f"{i} ({format})" for i, format in enumerate(MIXED_FORMATS)], "or")
            raise op.error(f"has the format {code} for {matrix.upper()}; a format is {codes}")
        bits, type = count * ELEMENT_BITS[MIXED_FORMATS[code]], given[matrix].type
        if type.bits < bits:
            needed = f"vector<{bits // 32}xi32> for {matrix.upper()} in {MIXED_FORMATS[code]}"
            raise op.error(f"needs {needed}, but has {type}")


def _operands_and_elements(target: Target, name: str) -> tuple[tuple[str, ...], list[int]]:
    row = find_by_name(name, target)
    assert row, "the chip was asked first"
    settled = row.with_types(MIXED_FORMATS[0], MIXED_FORMATS[0])
    return row.operands, [settled.elements_per_lane(matrix, target.wave) for matrix in "ab"]
