"""Buffer intrinsics in the input: the types that they move, and descriptors built by hand."""

from __future__ import annotations

from collections.abc import Sequence

from drylane.dialects.intrinsics import integer_of, intrinsic_call
from drylane.dialects.rocdl.removed import present_call
from drylane.ir.core import Operation, Value, types_of
from drylane.ir.spec import build
from drylane.ir.types import I8, I32, Type, integer, vector
from drylane.lowering.builder import Builder
from drylane.lowering.folding import Constant, constant_of, trace_element
from drylane.lowering.rules.llvm.forms import check_descriptor
from drylane.target import Target
from drylane.target.descriptor import layout_of
from drylane.target.descriptor_problems import descriptor_problems, operand_problems

_FOUR_WORDS = vector(4, I32)


def removed_access(op: Operation, b: Builder) -> Value | None:
    name, arguments = present_call(op, b.each(op.operands))
    call = build("llvm.call_intrinsic", arguments, to=types_of(op.results), loc=op.loc, intrin=name)
    return admit_buffer_op(call, b, used=True)


def admit_buffer_op(op: Operation, b: Builder, used: bool) -> Value | None:
    """Append `op`, which is new and has lowered operands, and return its result."""
    name, arguments = intrinsic_call(op) or ("", ())
    wanted = op.results[0].type if op.results else None
    if name.endswith("buffer.load") and wanted:
        op = op.like(op.operands, [_carrier(wanted)])
    elif name.endswith("buffer.store") and op.operands:
        data, *rest = op.operands
        op.operands = [b.bitcast(data, _carrier(data.type)), *rest]
    b.admit(op, used)
    _warn_of_descriptor(name, arguments, b)
    if name.endswith("make.buffer.rsrc"):
        check_descriptor(op)
        size = integer_of(arguments[2]) or 0
        if size > 0 and b.ask(_cuts_size, size):
            raise b.refusal(f"a descriptor on {{chip}} cannot hold the size {size}")
    if wanted is None:
        return None
    return op.result if op.result.type is wanted else b.bitcast(op.result, wanted)


def _carrier(type: Type) -> Type:
    """The same bits as a type that the back end moves. It fails on bytes, and on vectors of one."""
    if not type.is_vector or not (type.element is I8 or type.count == 1):
        return type
    if type.count == 1:
        return type.element
    return integer(type.bits) if type.bits <= 32 or type.bits % 32 else vector(type.bits // 32, I32)


def _warn_of_descriptor(name: str, arguments: Sequence[Value], b: Builder) -> None:
    problems: Sequence[str] = ()
    if name.endswith("make.buffer.rsrc"):
        stride, flags = integer_of(arguments[1]), integer_of(arguments[3])
        if flags is not None:
            problems = b.ask(_operand_problems, flags, stride and stride & 0xFFFF)
    elif ".ptr." not in name and (".raw." in name or ".struct." in name):
        descriptor = [value for value in arguments if value.type is _FOUR_WORDS][-1]
        if ("checked descriptor", descriptor) not in b.known:
            b.known["checked descriptor", descriptor] = True
            problems = b.ask(_word_problems, _known_words(descriptor), ".struct." in name)
    if problems:
        b.warn(f"buffer descriptor on {{chip}}: {problems[0]}", problems[1:])


def _known_words(descriptor: Value) -> tuple[int | None, ...]:
    """The words that are constants, of a descriptor put together from pieces of any size."""
    if descriptor.op and descriptor.op.name == "llvm.bitcast":
        descriptor = descriptor.op.operands[0]
    type = descriptor.type
    bits = unknown = 0
    for i in range(type.count):
        source, index = trace_element(descriptor, i)
        number = constant_of(source)
        if index is not None and isinstance(source, Constant) and isinstance(source.value, tuple):
            number = source.value[index]
        mask = (1 << type.width) - 1
        bits |= ((number or 0) & mask) << i * type.width
        unknown |= (mask if number is None else 0) << i * type.width
    shifts = range(0, 128, 32)
    return tuple([None if unknown >> at & 0xFFFFFFFF else bits >> at & 0xFFFFFFFF for at in shifts])


def _cuts_size(target: Target, size: int) -> bool:
    """A size whose low bits are all set becomes the largest, which is what it asks for."""
    most = layout_of(target.chip).max_num_records
    return size & most not in (size, most)


def _operand_problems(target: Target, flags: int, stride: int | None) -> list[str]:
    return operand_problems(layout_of(target.chip), flags, stride)


def _word_problems(target: Target, words: tuple[int | None, ...], indexed: bool) -> list[str]:
    return descriptor_problems(layout_of(target.chip), words, indexed)
