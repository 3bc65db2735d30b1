"""Finds the `llvm.inline_asm` that an error of LLVM or of the assembler is about."""

import re

from drylane.ir.core import Operation

_OPERAND = re.compile(r"\$\d+|\$\{[^}]*\}")


def quoted_in(message: str, module: Operation) -> Operation | None:
    """The first op with a statement or a constraint that `message` quotes, or else the only op."""
    ops = [op for op in module.walk() if op.name == "llvm.inline_asm"]
    lines = [" ".join(line.removeprefix("note: ").split()) for line in message.split("\n")]
    for op in ops:
        statements = filter(None, (" ".join(line.split()) for line in op["asm_string"].split("\n")))
        if any(_is_instance(line, statement) for statement in statements for line in lines):
            return op
        if any(f"'{code.lstrip('=&~')}'" in message for code in op["constraints"].split(",")):
            return op
    return ops[0] if len(ops) == 1 else None


def _is_instance(line: str, statement: str) -> bool:
    """Whether `line` is `statement`, with registers in the place of its operands."""
    first, *rest = _OPERAND.split(statement)
    if not rest:
        return line == first
    if not first or not line.startswith(first):
        return False
    at = len(first)
    for piece in rest:
        if (at := line.find(piece, at)) < 0:
            return False
        at += len(piece)
    return line.endswith(rest[-1])
