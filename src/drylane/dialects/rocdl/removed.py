"""What takes the place of the intrinsics behind `rocdl.buffer.load` and `rocdl.buffer.store`."""

from collections.abc import Sequence

from drylane.dialects.intrinsics import immediate, integer_of
from drylane.ir.core import Operation, Value
from drylane.ir.types import I32


def present_call(op: Operation, operands: Sequence[Value]) -> tuple[str, list[Value]]:
    """The intrinsic that does today what `op` did with these operands, and its arguments."""
    *data, descriptor, index, offset, glc, slc = operands
    coherent, streaming = integer_of(glc), integer_of(slc)
    if coherent is None or streaming is None:
        raise op.error("needs constants for glc and slc", ["they are bits of the instruction"])
    # The old intrinsics set idxen, which changes the range check, unless the index was 0.
    kind, indices = ("raw", []) if integer_of(index) == 0 else ("struct", [index])
    rest = immediate(0, I32), immediate(coherent | streaming << 1, I32)
    name = f"llvm.amdgcn.{kind}.{op.name.removeprefix('rocdl.')}"
    return name, [*data, descriptor, *indices, offset, *rest]
