"""Which NumPy types stand for a kernel's element types."""

from __future__ import annotations

from typing import Any

import numpy as np

from drylane.objects.signature import Parameter

_NUMPY_FLOATS = ("f16", "f32", "f64")


def small_type(name: str) -> Any:
    """One of ml_dtypes, or None. Its import can take half a second, so it waits until now."""
    import ml_dtypes

    return getattr(ml_dtypes, name, None)


def dtypes_for(parameter: Parameter) -> list[np.dtype[Any]]:
    return element_dtypes(parameter.element, parameter.element_bits)


def element_dtypes(element: str, bits: int) -> list[np.dtype[Any]]:
    """What an array of such elements may be, the natural choice first. Raw bytes, if none fits."""
    size = 1 << (-(-bits // 8) - 1).bit_length()
    choices: list[Any]
    if size > 8:
        choices = []
    elif element in _NUMPY_FLOATS:
        choices = [f"f{size}"]
    elif element.startswith(("f", "bf", "tf")):
        name = "bfloat16" if element == "bf16" else f"float{element[1]}_{element[2:].lower()}"
        choices = [small_type(name), f"u{size}" if bits >= 8 else None]
    elif bits == 1:
        choices = ["bool", "u1", "i1"]
    elif bits < 8:
        choices = [small_type(f"{sign}int{bits}") for sign in ("", "u")]
    else:
        choices = [f"{sign}{size}" for sign in ("ui" if element.startswith("u") else "iu")]
    return [np.dtype(choice) for choice in choices if choice] or [np.dtype(f"V{size}")]


def takes_any_array(parameter: Parameter) -> bool:
    """Whether it is only an address: a pointer, or a memref of rank 0."""
    return parameter.kind == "pointer" or (parameter.kind == "memref" and not parameter.shape)
