"""math ops that have been renamed."""

from drylane.dialects.spellings.shared import renamed
from drylane.ir.parsing.spellings import other_spelling

other_spelling(
    "math.abs", "operand -> result", "$operand attr-dict : type($result)", same="operand result"
)(renamed("math.absf"))
