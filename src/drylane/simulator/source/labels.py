"""What findings call a kernel's buffers. The IR keeps no names, so they come from the text."""

from __future__ import annotations

import re
from itertools import islice

from drylane.ir.core import Operation
from drylane.lowering.annotations import LABEL

_FUNCTION = re.compile(r'"?(?:gpu|func|llvm)\.func\b')
_ARGUMENT = re.compile(r'//.*|"(?:[^"\\\n]|\\.)*"|(%[\w$.-]+)\s*:')


def name_buffers(kernel: Operation, lowered: Operation) -> list[str]:
    """Returns a label for each argument, and gives the lowered attributions their names."""
    text, start = kernel.loc.source.text, kernel.loc.offset
    found = (match[1] for match in _ARGUMENT.finditer(text, start) if match[1])
    names = list(islice(found, len(kernel.body.arguments))) if _FUNCTION.match(text, start) else []
    count = len(kernel["function_type"].inputs)
    attributions = {f"workgroup attribution {i}": name for i, name in enumerate(names[count:])}
    for op in lowered.body.ops:
        if name := attributions.get(op.annotation(LABEL) or ""):
            op.annotate(LABEL, name)
    labels = [f"argument {i}" for i in range(count)]
    for i, name in enumerate(names[:count]):
        if not re.fullmatch(r"%(arg)?\d+", name):
            labels[i] += f" ({name})"
    return labels
