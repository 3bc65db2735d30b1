"""The f32 instructions under the built-in functions. Each may be 1 ULP off."""

from __future__ import annotations

from drylane.ir.spec import build
from drylane.ir.types import F32
from drylane.lowering.expressions import Expr

SMALLEST_NORMAL = 2.0**-126


def log2(x: Expr) -> Expr:
    return x.op("intr.log2")


# These take subnormal operands for zero, and give zero for subnormal results.


def exp2(x: Expr) -> Expr:
    return Expr(x.b, x.b.rocdl("exp2", x.value, to=F32))


def reciprocal(x: Expr) -> Expr:
    return Expr(x.b, x.b.rocdl("rcp", x.value, to=F32))


def reciprocal_root(x: Expr) -> Expr:
    b = x.b
    op = build("llvm.call_intrinsic", [x.value], to=F32, loc=b.loc, intrin="llvm.amdgcn.rsq")
    return Expr(b, b.admit(op).result)
