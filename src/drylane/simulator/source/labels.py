"""What findings call a kernel's buffers."""

from __future__ import annotations

import re

from drylane.ir.core import Operation
from drylane.lowering.annotations import LABEL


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
