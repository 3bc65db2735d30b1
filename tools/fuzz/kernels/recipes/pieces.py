"""Nodes that several recipes use."""

from ..program import Node


def let(name, type, value):
    return f"${name} = arith.constant {type.literal(value)}"


def op(name, *operands):
    """Of a dialect that spells one type for all."""
    holes = ", ".join(f"${i}" for i in range(len(operands)))
    return Node(operands[0].type, f"$r = {name} {holes} : $T", operands)


def intrinsic(name, type, *operands):
    holes = ", ".join(f"${i}" for i in range(len(operands)))
    types = ", ".join(str(operand.type) for operand in operands)
    return Node(
        type, f'$r = llvm.call_intrinsic "llvm.{name}"({holes}) : ({types}) -> $T', operands
    )


def cast(name, value, type):
    return Node(type, f"$r = {name} $0 : {value.type} to $T", (value,))


def resized(value, type, is_signed=False):
    if value.type == type:
        return value
    extend = "arith.extsi" if is_signed else "arith.extui"
    return cast("arith.trunci" if value.type.bits > type.bits else extend, value, type)


def shifted(name, value, count):
    text = f"{let('n', value.type, count)}; $r = arith.{name} $0, $n : $T"
    return Node(value.type, text, (value,))


def compared(predicate, left, right):
    text = f"$r = arith.cmp{'f' if left.type.is_float else 'i'} {predicate}, $0, $1 : {left.type}"
    return Node(left.type.of(1), text, (left, right))


def selected(flag, yes, no):
    types = f"{flag.type}, $T" if flag.type.count else "$T"
    return Node(yes.type, f"$r = arith.select $0, $1, $2 : {types}", (flag, yes, no))


def element(vector, index):
    text = f"$r = vector.extract $0[{index}] : $T from {vector.type}"
    return Node(vector.type._replace(count=0), text, (vector,))
