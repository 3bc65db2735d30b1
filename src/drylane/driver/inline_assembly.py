"""Finds the `llvm.inline_asm` that an error of LLVM or of the assembler is about."""

import re
from collections.abc import Callable

from drylane.ir.core import Operation
from drylane.support.diagnostics import DrylaneError

_MARK = " ; drylane op "


def at_fault(
    message: str, module: Operation, compile_again: Callable[[], object]
) -> Operation | None:
    """Two ops may differ only in their registers, so the text does not tell which one failed.

    Each line gets a comment with its op's number instead, and the error then quotes that.
    """
    ops = [op for op in module.walk() if op.name == "llvm.inline_asm"]
    if len(ops) < 2:
        return next(iter(ops), None)
    if "constraint '" in message:
        codes = ((op, code.lstrip("=&~")) for op in ops for code in op["constraints"].split(","))
        return next((op for op, code in codes if f"'{code}'" in message), None)
    originals = [op.props for op in ops]
    try:
        for number, op in enumerate(ops):
            lines = (f"{line}{_MARK}{number}" for line in op["asm_string"].split("\n"))
            op.props = {**op.props, "asm_string": "\n".join(lines)}
        compile_again()
    except DrylaneError as error:
        numbers = re.findall(rf"{_MARK}(\d{{1,9}})", str(error))
        return ops[int(numbers[-1])] if numbers and int(numbers[-1]) < len(ops) else None
    finally:
        for op, props in zip(ops, originals, strict=True):
            op.props = props
    return None
