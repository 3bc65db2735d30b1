"""A NumPy view of a DLPack tensor. NumPy's own reader refuses bf16 and the 8-bit floats."""

from __future__ import annotations

import ctypes
from typing import Any

import numpy as np

from drylane.simulator.host.elements import small_type

_HOST_DEVICES = (1, 3, 11)  # the CPU, and CUDA's and ROCm's pinned memory
_KINDS = {0: "i", 1: "u", 2: "f", 5: "c", 6: "b"}
_SMALL_FLOATS = {
    4: "bfloat16", 7: "float8_e3m4", 8: "float8_e4m3", 9: "float8_e4m3b11fnuz", 10: "float8_e4m3fn",
    11: "float8_e4m3fnuz", 12: "float8_e5m2", 13: "float8_e5m2fnuz", 14: "float8_e8m0fnu",
}  # fmt: skip
_VERSIONED = b"dltensor_versioned"
_READ_ONLY_OR_COPIED = 3


class Tensor(ctypes.Structure):
    _fields_ = (
        ("data", ctypes.c_void_p),
        ("device", ctypes.c_int32 * 2),
        ("rank", ctypes.c_int32),
        ("code", ctypes.c_uint8),
        ("bits", ctypes.c_uint8),
        ("lanes", ctypes.c_uint16),
        ("shape", ctypes.POINTER(ctypes.c_int64)),
        ("strides", ctypes.POINTER(ctypes.c_int64)),
        ("byte_offset", ctypes.c_uint64),
    )


class _Versioned(ctypes.Structure):
    _fields_ = (
        ("version", ctypes.c_uint32 * 2),
        ("context", ctypes.c_void_p),
        ("deleter", ctypes.c_void_p),
        ("flags", ctypes.c_uint64),
        ("tensor", Tensor),
    )


_capsule_name = ctypes.PYFUNCTYPE(ctypes.c_char_p, ctypes.py_object)(
    ("PyCapsule_GetName", ctypes.pythonapi)
)
_capsule_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


class _Lender:
    """Keeps the capsule, and so the tensor's memory, for as long as the array lives."""

    def __init__(self, capsule: object, interface: dict[str, Any]) -> None:
        self._capsule = capsule
        self.__array_interface__ = interface


def tensor_in(capsule: object) -> tuple[Tensor, bool]:
    """The tensor, and whether writes to it would be refused or lost."""
    name = _capsule_name(capsule)
    address = _capsule_pointer(capsule, name)
    if name != _VERSIONED:
        return Tensor.from_address(address), False
    versioned = _Versioned.from_address(address)
    return versioned.tensor, bool(versioned.flags & _READ_ONLY_OR_COPIED)


def from_dlpack(source: Any) -> Any:
    """Raises `ValueError` with what the tensor must be."""
    if getattr(source, "requires_grad", False):  # torch exports only a view that autograd ignores
        source = source.detach()
    try:
        if source.__dlpack_device__()[0] not in _HOST_DEVICES:
            raise ValueError("a tensor in the CPU's memory")
        try:
            capsule = source.__dlpack__(max_version=(1, 0))
        except TypeError:
            capsule = source.__dlpack__()
    except (BufferError, RuntimeError, AttributeError) as error:
        raise ValueError(f"a tensor that DLPack can export ({error})") from None
    tensor, read_only = tensor_in(capsule)
    size = tensor.bits * tensor.lanes // 8
    if tensor.lanes == 1 and tensor.code in _SMALL_FLOATS:
        dtype = np.dtype(small_type(_SMALL_FLOATS[tensor.code]))
    elif tensor.lanes == 1 and tensor.code in _KINDS and size:
        dtype = np.dtype(f"{_KINDS[tensor.code]}{size}")
    elif size == 1:  # a pair of 4-bit numbers
        dtype = np.dtype(np.uint8)
    else:
        raise ValueError("a tensor of a type that NumPy or ml_dtypes has")
    shape = tuple(tensor.shape[: tensor.rank]) if tensor.rank else ()
    if not tensor.data:
        return np.zeros(shape, dtype)
    strides = tuple(s * size for s in tensor.strides[: tensor.rank]) if tensor.strides else None
    data = tensor.data + tensor.byte_offset, read_only
    interface = {
        "version": 3,
        "shape": shape,
        "strides": strides,
        "typestr": f"|V{size}",
        "data": data,
    }
    return np.asarray(_Lender(capsule, interface)).view(dtype)
