"""What the rules of several dialects need for floats: conversions, rounding and flags."""

from __future__ import annotations

from typing import Any

from drylane.ir.core import Operation, Value
from drylane.lowering.builder import Builder
from drylane.lowering.representation import row_count


def fast_math(op: Operation) -> dict[str, Any]:
    """The op's flags as properties of an llvm op, which lists `reassoc` last."""
    flags = op.props.get("fastmath")
    if not flags:
        return {}
    return {"fastmathFlags": (*flags[1:], flags[0]) if flags[0] == "reassoc" else flags}


def check_row_unrolling(b: Builder, row: Value, *, per_row: int = 0, per_element: int = 0) -> None:
    """Call before emitting so many ops for `row`: the op's other rows will take as many."""
    rows = max([row_count(v.type) for v in b.current.results if v.type.is_vector], default=1)
    b.check_unrolling(rows * (per_row + per_element * row.type.count))
