"""What a kernel says of its buffers beyond their types: their names, and their elements."""

from __future__ import annotations

import re

from drylane.ir.core import Operation
from drylane.ir.types import Type
from drylane.objects.signature import Signature


def name_buffers(kernel: Operation) -> list[str]:
    """A label for each argument."""
    names = [value.name for value in kernel.body.arguments[: len(kernel["function_type"].inputs)]]
    return [
        f"argument {i} ({name})"
        if name and not re.fullmatch(r"%(arg)?\d+", name)
        else f"argument {i}"
        for i, name in enumerate(names)
    ]


def add_pointees(kernel: Operation, signature: Signature) -> None:
    """Triton's pointers say what they point to."""
    for parameter, given in zip(signature.parameters, kernel["arg_attrs"] or (), strict=False):
        type = getattr(given.entries.get("tt.pointee_type"), "value", None)
        if (
            parameter.kind == "pointer"
            and isinstance(type, Type)
            and (type.is_float or type.is_integer)
        ):
            parameter.element, parameter.element_bits = type.text, type.width
