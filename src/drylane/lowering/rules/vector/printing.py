"""`vector.print`, as one `gpu.printf`."""

from __future__ import annotations

from drylane.ir.core import Operation, Value
from drylane.ir.types import F32, I1, I64, Type
from drylane.lowering.builder import Builder
from drylane.lowering.rules import lowers

_PUNCTUATION = {"no_punctuation": "", "newline": "\n", "comma": ", ", "open": "( ", "close": " )"}


@lowers("vector.print")
def print_(op: Operation, b: Builder) -> None:
    source, text = op["source"], op["stringLiteral"]
    arguments = []
    if text is not None:
        format = text.replace("%", "%%")
    elif source is None:
        format = _PUNCTUATION[op["punctuation"]]
    else:
        type = source.type
        format = "%g" if type.element.is_float else "%ld" if _is_signed(type.element) else "%lu"
        for size in reversed(type.shape or (1,)) if type.is_vector else ():
            format = f"( {', '.join([format] * size)} )"
        format += _PUNCTUATION[op["punctuation"]]
        elements = [element for row in b.rows(source) for element in b.elements(row)]
        arguments = [_printable(op, b, type.element, element) for element in elements]
    b.op("gpu.printf", arguments, format=format)


def _is_signed(type: Type) -> bool:
    return type.is_integer and type is not I1 and type.text[0] != "u"


def _printable(op: Operation, b: Builder, type: Type, lowered: Value) -> Value:
    if not (type.is_float or type.is_integer or type.is_index):
        raise op.error(f"cannot print {type}, which is no number")
    if type.width > 64:
        raise op.error(f"cannot print {type}, which is wider than 64 bits")
    if not type.is_float:
        return b.source(I64, b.resize(lowered, I64, _is_signed(type)))
    value = b.source(type, lowered)
    return b.op("arith.extf", value, to=F32).result if type.width < 32 else value
