"""The memref ops that regroup or reorder the dimensions of a view."""

from drylane.dialects.memref.views import ANY_MEMREF, declare_view, same_memory_problem, times
from drylane.dialects.shared import may_equal, mixed_problem
from drylane.ir.affine import AffineMap
from drylane.ir.core import Operation
from drylane.ir.literals.affine_parser import affine_map
from drylane.ir.parsing.parser import Draft, Parser
from drylane.ir.props import ArrayOf, Int, Ints, Prop
from drylane.ir.syntax import DIRECTIVES, Directive
from drylane.ir.types import I64, MemRefType


def _reshape_problem(op: Operation) -> str | None:
    source, result = op["src"].type, op["result"].type
    expands = op.name == "memref.expand_shape"
    collapsed, expanded = (source, result) if expands else (result, source)
    groups = op["reassociation"]
    if source.strides is None or result.strides is None:
        return "needs strided memrefs"
    covered = [i for group in groups for i in group]
    to_scalar = not groups and set(expanded.shape) <= {1}
    if len(groups) != collapsed.rank or not all(groups):
        return f"needs {collapsed.rank} groups of dimensions, none of them empty"
    if covered != list(range(expanded.rank)) and not to_scalar:
        return "needs groups that list each expanded dimension once, in order"
    for i, group in enumerate(groups):
        if times(*(expanded.shape[d] for d in group)) != collapsed.shape[i]:
            return f"needs size #{i} to be the product of its group"
        stride = collapsed.strides[i]
        for d in reversed(group):
            if expanded.shape[d] != 1 and not may_equal([stride], [expanded.strides[d]]):
                return "has a group whose dimensions do not follow each other in memory"
            stride = times(stride, expanded.shape[d])
    if not may_equal([source.offset], [result.offset]):
        return "must keep the offset"
    if expands and not may_equal(op["static_output_shape"], result.shape):
        return "has an output_shape that differs from its result"
    problem = mixed_problem(op, "output_shape", "static_output_shape") if expands else None
    return problem or same_memory_problem(op)


def _transpose_problem(op: Operation) -> str | None:
    source, result, order = op["in"].type, op["result"].type, op["permutation"].positions
    if len(order) != source.rank or set(order) != set(range(source.rank)):
        return "needs a map that names each dimension once"
    if source.strides is not None:
        shape = tuple([source.shape[i] for i in order])
        strides = tuple([source.strides[i] for i in order])
        if (shape, strides, source.offset) == (result.shape, result.strides, result.offset):
            return same_memory_problem(op)
    return f"result type {result} is not the transpose of {source}"


def _reshape_by_memref_problem(op: Operation) -> str | None:
    source, shape, result = op["source"].type, op["shape"].type, op.result.type
    if shape.rank != 1 or not (shape.element.is_index or shape.element.is_integer):
        return "needs its shape as a 1-D memref of integers"
    if source.element is not result.element:
        return f"cannot turn elements of {source.element} into {result.element}"
    if any(getattr(type, "layout", None) for type in (source, result)):
        return "needs the identity layout in its source and its result"
    if isinstance(result, MemRefType) and shape.shape[0] != result.rank:
        return f"needs {result.rank} sizes in its shape operand"
    return None


def _parse_permutation(parser: Parser, draft: Draft, name: str) -> None:
    draft.props[name] = affine_map(parser)


DIRECTIVES["bare_map"] = Directive(
    _parse_permutation, lambda printer, op, name: op[name].text.removeprefix("affine_map<")[:-1]
)


REASSOCIATION = {"reassociation": ArrayOf(ArrayOf(Int(I64)))}
declare_view(
    "expand_shape",
    "src: memref, output_shape*: index -> result: memref",
    "$src $reassociation output_shape @mixed($output_shape, $static_output_shape) attr-dict"
    " : type($src) into type($result)",
    props={**REASSOCIATION, "static_output_shape": Ints()},
    verify=_reshape_problem,
)
declare_view(
    "collapse_shape",
    "src: memref -> result: memref",
    "$src $reassociation attr-dict : type($src) into type($result)",
    props=REASSOCIATION,
    verify=_reshape_problem,
)
declare_view(
    "reshape",
    f"source: {ANY_MEMREF}, shape: memref -> result: {ANY_MEMREF}",
    "$source($shape) attr-dict : functional-type(operands, results)",
    effect="read",
    verify=_reshape_by_memref_problem,
)
declare_view(
    "transpose",
    "in: memref -> result: memref",
    "$in @bare_map($permutation) attr-dict : type($in) to type($result)",
    props={"permutation": Prop(AffineMap)},
    verify=_transpose_problem,
)
