"""The rocdl ops for the fast, approximate math instructions."""

from drylane.dialects.rocdl.rows import pure

pure(
    "cos exp exp2 log rcp sin sqrt tanh",
    "arg: float -> res: float",
    "$arg type($arg) attr-dict -> type($res)",
    same="arg res",
)
pure(
    "fmed3",
    "src0, src1, src2 -> res: llvm_float",
    "$src0, $src1, $src2 attr-dict : type($res)",
    same="src0 src1 src2 res",
)
