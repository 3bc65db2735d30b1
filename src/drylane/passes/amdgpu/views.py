"""`amdgpu-fold-memrefs-ops`: `gather_to_lds` reaches through subviews and reshapes."""

from __future__ import annotations

from collections.abc import Sequence

from drylane.dialects.memref.views import subview_dimensions
from drylane.dialects.shared import mixed, unmixed
from drylane.ir.core import Operation, Value
from drylane.ir.spec import build
from drylane.ir.types import INDEX
from drylane.lowering.builder import Builder
from drylane.lowering.rules import as_rule
from drylane.passes.amdgpu.indices import arithmetic, as_value, sizes_and_strides
from drylane.passes.manager import Run


def fold_memrefs_ops(run: Run) -> None:
    run.convert(rules={"amdgpu.gather_to_lds": as_rule(_fold_views)})


def _fold_views(op: Operation, b: Builder) -> None:
    source = _through_views(b, op["src"], op["srcIndices"])
    target = _through_views(b, op["dst"], op["dstIndices"])
    new = build(op.name, *source, *target, loc=op.loc, transferType=op["transferType"])
    new.attrs = op.attrs
    has_fault = new.spec.verify and new.spec.verify(new)
    b.keep(op if has_fault else new)


def _through_views(
    b: Builder, view: Value, indices: Sequence[Value]
) -> tuple[Value, Sequence[Value]]:
    """The same element, as one of the memref that the views were taken of."""
    while view.op and view.op.name in _SOURCE_INDICES and len(indices) == view.type.rank:
        found = _SOURCE_INDICES[view.op.name](b, view.op, indices)
        view, indices = view.op.operands[0], [as_value(b, entry) for entry in found]
    return view, indices


def _in_subview(b: Builder, op: Operation, indices: Sequence[Value]) -> Sequence[Value | int]:
    found, steps = (mixed(op[name], op[f"static_{name}"]) for name in ("offsets", "strides"))
    for d, index in zip(subview_dimensions(op) or (), indices, strict=True):
        found[d] = arithmetic(b, "addi", arithmetic(b, "muli", index, steps[d]), found[d])
    return found


def _in_expanded(b: Builder, op: Operation, indices: Sequence[Value]) -> Sequence[Value | int]:
    sizes = mixed(op["output_shape"], op["static_output_shape"])
    found = []
    for group in op["reassociation"]:
        values, basis = unmixed([sizes[d] for d in group])
        parts = [indices[d] for d in group]
        if len(parts) > 1:
            parts = [b.op("affine.linearize_index", parts, values, static_basis=basis).result]
        found += parts
    return found


def _in_collapsed(b: Builder, op: Operation, indices: Sequence[Value]) -> Sequence[Value | int]:
    sizes = sizes_and_strides(b, op["src"])[0]
    found: list[Value | int] = []
    for group, index in zip(op["reassociation"], indices, strict=True):
        values, basis = unmixed([sizes[d] for d in group])
        if len(group) > 1:
            types = [INDEX] * len(group)
            split = b.op("affine.delinearize_index", index, values, to=types, static_basis=basis)
            found += split.results
        else:
            found.append(index)
    return found or [0] * len(sizes)


_SOURCE_INDICES = {
    "memref.subview": _in_subview,
    "memref.expand_shape": _in_expanded,
    "memref.collapse_shape": _in_collapsed,
}
