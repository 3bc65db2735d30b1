"""The ops that make masks, and `vector.mask`, which applies one to another op."""

from collections.abc import Callable

from drylane.dialects.shared import declare_terminator
from drylane.dialects.vector.checks import type_problem
from drylane.dialects.vector.combining import iteration_sizes
from drylane.dialects.vector.memory import moved_type
from drylane.dialects.vector.transfers import mask_type
from drylane.ir.core import Block, Operation, types_of
from drylane.ir.parsing.parser import Draft, Parser
from drylane.ir.printer import Printer
from drylane.ir.props import Ints
from drylane.ir.spec import declare
from drylane.ir.syntax import DIRECTIVES, Directive
from drylane.ir.types import I1, spell_results, vector
from drylane.ir.verifier import mismatch


def _transfer_mask_shape(op: Operation) -> tuple[int, ...]:
    return mask_type(moved_type(op), op["permutation_map"]).shape


_MASK_SHAPES: dict[str, Callable[[Operation], tuple[int, ...]]] = {
    "vector.contract": lambda op: tuple([size for _, size in sorted(iteration_sizes(op).items())]),
    "vector.gather": lambda op: op.result.type.shape,
    "vector.multi_reduction": lambda op: op.operands[0].type.shape,
    "vector.outerproduct": lambda op: op.result.type.shape,
    "vector.reduction": lambda op: op.operands[0].type.shape,
    "vector.transfer_read": _transfer_mask_shape,
    "vector.transfer_write": _transfer_mask_shape,
}


def _create_mask_problem(op: Operation) -> str | None:
    if len(op.operands) != max(op.result.type.rank, 1):
        return "needs a bound for each dimension, and one for a 0-D vector"
    return None


def _constant_mask_problem(op: Operation) -> str | None:
    sizes, shape = op["mask_dim_sizes"], op.result.type.shape or (1,)
    if len(sizes) != len(shape):
        return "needs a bound for each dimension"
    if not all(0 <= size <= bound for size, bound in zip(sizes, shape, strict=True)):
        return "has a bound that lies outside its dimension"
    if any(sizes) and not all(sizes):
        return "has a bound of 0, so the others must be 0 too"
    return None


def _mask_problem(op: Operation) -> str | None:
    if not op.regions[0].blocks or op.body.arguments:
        return "expects a region of one block, without arguments"
    *masked, end = op.body.ops
    if len(masked) > 1:
        return "holds a single op"
    results = types_of(op.results)
    if problem := mismatch("the yielded values", results, types_of(end.operands)):
        return problem
    if not masked:
        return None
    inner, passthru = masked[0], op["passthru"]
    if inner.name not in _MASK_SHAPES:
        return f"expects a maskable operation within the mask region, found '{inner.name}'"
    if list(inner.results) != list(end.operands):
        return "must yield what the masked op gives"
    if passthru and inner.name != "vector.transfer_read":
        return "takes no passthru for the op that it holds"
    if passthru and passthru.type is not results[0]:
        return "needs a passthru of its result's type"
    return type_problem("the mask", vector(_MASK_SHAPES[inner.name](inner), I1), op["mask"].type)


def _parse_masked(parser: Parser, draft: Draft) -> None:
    region = parser.region(draft)
    region.blocks = region.blocks or [Block()]
    ops = region.blocks[0].ops
    if not ops or ops[-1].name != "vector.yield":
        values = ops[-1].results if ops else ()
        ops.append(Operation("vector.yield", values, loc=parser.location(draft.position)))
    draft.regions["maskRegion"] = [region]


def _spell_masked(printer: Printer, op: Operation) -> str:
    inner = op.body.ops[0]
    text = printer.operation(inner)
    return f"{{ {text.partition(' = ')[2] if inner.results else text} }}"


def _parse_results(parser: Parser, draft: Draft) -> None:
    types = draft.types["results"] = parser.optional_result_types()
    if draft.operands.get("passthru"):
        draft.types["passthru"] = types[:1]


def _spell_results(printer: Printer, op: Operation) -> str:
    return f"-> {spell_results(types_of(op.results))}" if op.results else ""


DIRECTIVES["masked_op"] = Directive(_parse_masked, _spell_masked)
DIRECTIVES["masked_results"] = Directive(_parse_results, _spell_results)

declare(
    "vector.create_mask",
    "bounds*: index -> result: vector(i1)",
    "$bounds attr-dict : type($result)",
    verify=_create_mask_problem,
    effect="none",
    summary="A mask that is set below a bound in each dimension.",
)
declare(
    "vector.constant_mask",
    "-> result: vector(i1)",
    "$mask_dim_sizes attr-dict : type($result)",
    props={"mask_dim_sizes": Ints()},
    verify=_constant_mask_problem,
    effect="none",
    summary="A mask that is set below a constant bound in each dimension.",
)
declare(
    "vector.mask",
    "mask: mask, passthru? -> results*",
    "$mask{, $passthru}? @masked_op() attr-dict : type($mask) @masked_results()",
    verify=_mask_problem,
    regions="maskRegion",
    traits="single_block",
    ends_with="vector.yield",
    summary="Restricts a transfer, a gather, a reduction or a product to where the mask is set.",
)
declare_terminator("vector.yield", summary="Ends the region of a `vector.mask`.")
