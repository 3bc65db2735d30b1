"""`drylane.ir`, as a user calls it."""

import subprocess
import sys

import pytest

from drylane import DrylaneError, ir

X = ir.Value(ir.parse_type("i32"))


def test_it_knows_the_dialects_before_anything_is_parsed():
    script = """
from drylane.ir import Value, build, parse_type
pointer = Value(parse_type("!llvm.ptr<3>"))
op = build("llvm.load", pointer, to=parse_type("f32"))
print(pointer.type.space, op["addr"] is pointer, build("arith.negf", op.result).result.type)
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("3 True f32\n", "")


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: ir.parse_type("i32 f32"), "expected the end of the type"),
        (lambda: ir.parse_attribute("1 : i8]"), "expected the end of the attribute"),
        (lambda: ir.build("arith.adi", X, X), "did you mean .*arith.addi"),
        (lambda: ir.build("arith.addi", X, X, overflow=("nsw",)), "did you mean overflowFlags"),
        (lambda: ir.build("arith.addi", X, X, X), r"takes only the operands \(lhs, rhs\)"),
        (lambda: ir.build("arith.extsi", X), "needs `to=`"),
        (lambda: ir.verify(ir.build("arith.addi", X)), "requires 2 operands"),
    ],
)
def test_a_wrong_call_says_what_is_wrong(call, words):
    with pytest.raises(DrylaneError, match=words):
        call()
