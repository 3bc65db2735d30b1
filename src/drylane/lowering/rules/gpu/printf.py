"""`gpu.printf`, for the HIP and the OpenCL runtime."""

from __future__ import annotations

from drylane.dialects import llvm_types as llvm
from drylane.ir.attributes import StringAttr, string_bytes
from drylane.ir.core import Operation, Value
from drylane.ir.types import F64, I8, I32, I64
from drylane.lowering import calls, memory
from drylane.lowering.builder import Builder
from drylane.lowering.rules import lowers

_ARGUMENTS_A_CALL = 7


@lowers("gpu.printf")
def printf(op: Operation, b: Builder) -> None:
    emit = {"HIP": _for_hip, "OpenCL": _for_opencl}.get(b.options.runtime)
    if emit is None:
        raise op.error(
            "needs a runtime", ["give convert-gpu-to-rocdl runtime=HIP or runtime=OpenCL"]
        )
    emit(b, op["format"] + "\0", [_promoted(b, value) for value in op.operands])


def _promoted(b: Builder, value: Value) -> Value:
    """As C passes it to a variadic function."""
    type = value.type
    if type.is_float:
        return b[value] if type is F64 else b[b.op("arith.extf", value, to=F64).result]
    if b[value].type.width > 64:
        raise b.current.error(f"cannot print {type}")
    is_signed = type.width > 1 and type.text[0] != "u"
    return b.resize(b[value], I32, is_signed) if 0 < type.width < 32 else b[value]


def _constant_string(b: Builder, text: str, space: int) -> Value:
    key = ("printf", text, space)
    if key not in b.symbols.names:
        type = llvm.array(len(string_bytes(text)), I8)
        made = calls.add_global(
            b, "printfFormat", type, space, constant=True, value=StringAttr(text)
        )
        b.symbols.names[key] = made["sym_name"]
    return calls.address_of(b, b.symbols.names[key], space)


def _for_opencl(b: Builder, format: str, arguments: list[Value]) -> None:
    text = _constant_string(b, format, llvm.CONSTANT)
    type = llvm.llvm_function(I32, [text.type], variadic=True)
    calls.declare(b, "printf", type)
    calls.call(b, "printf", [text, *arguments], I32, var_callee_type=type)


def _for_hip(b: Builder, format: str, arguments: list[Value]) -> None:
    """A message is begun, and then appended to until a piece says that it is the last."""
    text = memory.in_space(b, _constant_string(b, format, llvm.CONSTANT), llvm.pointer())
    length = b.const(I64, len(string_bytes(format)))
    message = calls.call_library(b, "__ockl_printf_begin", [b.zero(I64)], I64)
    piece = [message, text, length, b.i32(0 if arguments else 1)]
    message = calls.call_library(b, "__ockl_printf_append_string_n", piece, I64)
    words = [b.bitcast(v, I64) if v.type is F64 else b.resize(v, I64) for v in arguments]
    while words:
        group, words = words[:_ARGUMENTS_A_CALL], words[_ARGUMENTS_A_CALL:]
        padding = [b.zero(I64)] * (_ARGUMENTS_A_CALL - len(group))
        piece = [message, b.i32(len(group)), *group, *padding, b.i32(0 if words else 1)]
        message = calls.call_library(b, "__ockl_printf_append_args", piece, I64)
