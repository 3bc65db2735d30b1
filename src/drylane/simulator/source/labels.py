"""What a kernel says of its buffers beyond their types: their names, and their elements."""

from __future__ import annotations

import re

from drylane.ir.core import Operation
from drylane.ir.types import Type
from drylane.lowering.annotations import LABEL
from drylane.objects.signature import Signature


def name_buffers(kernel: Operation, lowered: Operation) -> list[str]:
    """Returns a label for each argument, and gives the lowered attributions their names."""
    names = [value.name for value in kernel.body.arguments]
    count = len(kernel["function_type"].inputs)
    attributions = {f"workgroup attribution {i}": name for i, name in enumerate(names[count:])}
    for op in lowered.body.ops:
        if name := attributions.get(op.annotation(LABEL) or ""):
            op.annotate(LABEL, name)
    labels = [f"argument {i}" for i in range(count)]
    for i, name in enumerate(names[:count]):
        if name and not re.fullmatch(r"%(arg)?\d+", name):
            labels[i] += f" ({name})"
    return labels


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
