"""arith ops that have been renamed."""

from __future__ import annotations

from drylane.dialects.shared import FAST_MATH
from drylane.ir.core import Operation, types_of
from drylane.ir.older import older_form

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

_RENAMED = {
    "arith.maxf": "arith.maximumf",  # until MLIR 17; both give NaN if either operand is one
    "arith.minf": "arith.minimumf",
    "arith.addui_carry": "arith.addui_extended",
    "math.abs": "math.absf",
}


def _rename(op: Operation, fields: dict[str, Any], warn: Callable[[str], None]) -> list[Operation]:
    name = _RENAMED[op.name]
    return [Operation(name, op.operands, types_of(op.results), op.props, attrs=op.attrs)]


for _name in ("arith.maxf", "arith.minf"):
    older_form(
        _name,
        "lhs, rhs -> result",
        "$lhs, $rhs {fastmath<$fastmath>}? attr-dict : type($result)",
        props={"fastmath": FAST_MATH},
        same="lhs rhs result",
    )(_rename)
older_form(
    "arith.addui_carry",
    "lhs, rhs -> sum, carry",
    "$lhs, $rhs attr-dict : type($sum), type($carry)",
    same="lhs rhs sum",
)(_rename)
older_form(
    "math.abs", "operand -> result", "$operand attr-dict : type($result)", same="operand result"
)(_rename)
