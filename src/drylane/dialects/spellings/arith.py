"""arith and math ops that have been renamed."""

from __future__ import annotations

from drylane.dialects.shared import FAST_MATH
from drylane.dialects.spellings.shared import renamed
from drylane.ir.spellings import older_form

# Until MLIR 17. Both names give NaN if either operand is one.
for _old, _new in (("arith.maxf", "arith.maximumf"), ("arith.minf", "arith.minimumf")):
    older_form(
        _old,
        "lhs, rhs -> result",
        "$lhs, $rhs {fastmath<$fastmath>}? attr-dict : type($result)",
        props={"fastmath": FAST_MATH},
        same="lhs rhs result",
    )(renamed(_new))
older_form(
    "arith.addui_carry",
    "lhs, rhs -> sum, carry",
    "$lhs, $rhs attr-dict : type($sum), type($carry)",
    same="lhs rhs sum",
)(renamed("arith.addui_extended"))
older_form(
    "math.abs", "operand -> result", "$operand attr-dict : type($result)", same="operand result"
)(renamed("math.absf"))
