"""The vector dialect. The ops that make up most of a kernel load at once, the others on demand."""

from drylane.lowering.rules import defer
from drylane.lowering.rules.vector import access, elements

__all__ = ["access", "elements"]

for _module, _names in {
    "arithmetic": "contract fma multi_reduction outerproduct reduction scan",
    "indexed": "compressstore expandload gather scatter",
    "masks": "constant_mask create_mask mask",
    "printing": "print",
    "rearranging": "deinterleave insert_strided_slice interleave shape_cast shuffle transpose",
    "transfers": "transfer_read transfer_write",
}.items():
    defer(f"{__name__}.{_module}", " ".join([f"vector.{name}" for name in _names.split()]))
