"""llvm ops in the input, as upstream's lowering prints them or as people write them.

Most stay as they are. The rest are those that fold, and those that LLVM would refuse without saying
where, or would get wrong.
"""

from __future__ import annotations

from drylane.dialects.intrinsics import DEBUG_OPS
from drylane.dialects.llvm_types import PointerType
from drylane.ir.attributes import DenseAttr, FloatAttr, IntegerAttr
from drylane.ir.core import Operation, Value
from drylane.lowering.builder import Builder
from drylane.lowering.folding import Constant
from drylane.lowering.rules import lowers


def full_names(short_names: str) -> list[str]:
    return [f"llvm.{name}" for name in short_names.split()]


@lowers("llvm.*")
def keep(op: Operation, b: Builder) -> None:
    for result in op.results:
        b.type(result.type)  # refuses the floats that no GPU has
    b.keep(op)


@lowers("llvm.mlir.constant")
def constant(op: Operation, b: Builder) -> Value | None:
    type, value = b.type(op.results[0].type), op.props["value"]
    if isinstance(value, IntegerAttr | FloatAttr):
        return b.const_bits(type, value.value if isinstance(value, IntegerAttr) else value.bits)
    if isinstance(value, DenseAttr) and type.is_vector:
        return b.const_bits(type, value.values[0] if value.is_splat else value.values)
    b.keep(op)
    return None


@lowers("llvm.mlir.zero")
def zero(op: Operation, b: Builder) -> Value:
    return b.zero(b.type(op.results[0].type))


@lowers("llvm.mlir.poison")
def poison(op: Operation, b: Builder) -> Value:
    return b.poison(b.type(op.results[0].type))


# Integer ops fold, so that what an intrinsic needs as a constant may be computed from constants.


@lowers(*full_names("add sub mul and or xor shl lshr ashr udiv urem sdiv srem"))
def integer_op(op: Operation, b: Builder) -> Value | None:
    if op.attrs or op.props.keys() - {"overflowFlags"}:
        b.keep(op)
        return None
    left, right = b.each(op.operands)
    return b.binary(op.name, left, right, op.props.get("overflowFlags", ()))


@lowers(*full_names("trunc zext sext"))
def resize(op: Operation, b: Builder) -> Value | None:
    value = b[op.operands[0]]
    if isinstance(value, Constant) and value.value is not None:
        return b.resize(value, op.results[0].type, signed=op.name == "llvm.sext")
    b.keep(op)
    return None


@lowers("llvm.bitcast")
def bitcast(op: Operation, b: Builder) -> Value:
    value, type = b[op.operands[0]], b.type(op.results[0].type)
    if isinstance(type.element, PointerType):
        return b.cast(op.name, value, type)
    return b.bitcast(value, type)


@lowers("llvm.extractvalue")
def extract_value(op: Operation, b: Builder) -> Value:
    """This sees through the memref descriptors that upstream builds and takes apart."""
    return b.extract_value(b[op.operands[0]], op.props["position"], op.results[0].type)


@lowers("llvm.intr.vector.extract")
def extract_part(op: Operation, b: Builder) -> Value:
    start = op["pos"]
    return b.shuffle(b[op["srcvec"]], None, range(start, start + op.result.type.count))


@lowers("llvm.intr.vector.insert")
def insert_part(op: Operation, b: Builder) -> Value:
    whole, part = b.each(op.operands)
    start, length, count = op["pos"], part.type.count, whole.type.count
    widened = b.shuffle(part, None, [min(i, length - 1) for i in range(count)])
    mask = [count + i - start if start <= i < start + length else i for i in range(count)]
    return b.shuffle(whole, widened, mask)


@lowers(*DEBUG_OPS)
def debug_variable(op: Operation, b: Builder) -> None:
    """`-g` gives line tables only."""
