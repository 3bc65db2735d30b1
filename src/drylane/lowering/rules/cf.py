"""The cf dialect. A block takes each of its arguments as that value's parts."""

from __future__ import annotations

from drylane.ir.attributes import DenseAttr
from drylane.ir.core import Block, Operation, Value
from drylane.ir.spec import build
from drylane.lowering import control
from drylane.lowering.builder import Builder
from drylane.lowering.rules import lowers


def _edges(op: Operation, b: Builder) -> list[tuple[Block, list[Value]]]:
    return [(b.blocks.get(block, block), b.parts(values)) for block, values in op.edges()]


def _keep_hints(op: Operation, b: Builder) -> None:
    """Give the llvm branch the weights and the loop annotation."""
    branch = b.ops[-1]
    if op.props.get("branch_weights"):
        branch["branch_weights"] = op["branch_weights"]
    for attribute in op.attrs.values():
        if attribute.text.startswith("#llvm.loop_annotation<"):
            branch["loop_annotation"] = attribute


@lowers("cf.br")
def branch(op: Operation, b: Builder) -> None:
    b.branch(*_edges(op, b)[0])
    _keep_hints(op, b)


@lowers("cf.cond_br")
def branch_if(op: Operation, b: Builder) -> None:
    (then, then_values), (otherwise, otherwise_values) = _edges(op, b)
    b.branch_if(b[op.operands[0]], then, otherwise, then_values, otherwise_values)
    _keep_hints(op, b)


@lowers("cf.switch")
def switch(op: Operation, b: Builder) -> None:
    flag, edges, values = b[op.operands[0]], _edges(op, b), op["case_values"]
    (_, default), *cases = edges
    lowered = build(
        "llvm.switch",
        flag,
        default,
        [value for _, passed in cases for value in passed],
        loc=op.loc,
        successors=[block for block, _ in edges],
        case_values=values and DenseAttr(values.type.with_element(flag.type), values.values),
        case_operand_segments=tuple(len(passed) for _, passed in cases),
    )
    b.ops.append(lowered)


@lowers("cf.assert")
def assertion(op: Operation, b: Builder) -> None:
    control.trap_unless(b, b[op.operands[0]], op["msg"])
