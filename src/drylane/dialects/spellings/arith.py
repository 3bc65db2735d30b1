"""arith ops that have been renamed."""

from drylane.dialects.shared import FAST_MATH
from drylane.dialects.spellings.shared import renamed
from drylane.ir.parsing.spellings import other_spelling

# Until MLIR 17. Both names give NaN if either operand is one.
for _old, _new in (("arith.maxf", "arith.maximumf"), ("arith.minf", "arith.minimumf")):
    other_spelling(
        _old,
        "lhs, rhs -> result",
        "$lhs, $rhs {fastmath<$fastmath>}? attr-dict : type($result)",
        props={"fastmath": FAST_MATH},
        same="lhs rhs result",
    )(renamed(_new))
other_spelling(
    "arith.addui_carry",
    "lhs, rhs -> sum, carry",
    "$lhs, $rhs attr-dict : type($sum), type($carry)",
    same="lhs rhs sum",
)(renamed("arith.addui_extended"))
