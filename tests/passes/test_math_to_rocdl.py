"""The passes call AMD's device library where upstream's do."""

import re

import pytest

from support.arith import (
    module_text,
)
from support.mlir import upstream_reprint


def every_math_function():
    unary = "absf acos asinh cbrt ceil cos erf exp exp2 expm1 floor log log10 log1p log2 round rsqrt sin sqrt tan tanh trunc"
    uses = [f"math.{name} %x : T" for name in unary.split()]
    uses += [f"{name} %x, %x : T" for name in ("math.atan2", "math.powf", "arith.remf")]
    uses += ["math.fpowi %x, %n : T, i32", "math.clampf %x to [%x, %x] : T"]
    functions = [
        f"func.func @f{i}_{type}(%x: T, %n: i32) -> T {{\n%y = {use}\nreturn %y : T\n}}".replace(
            "T", type
        )
        for i, use in enumerate(uses)
        for type in ("bf16", "f16", "f32", "f64")
    ]
    return module_text(*functions)


@pytest.mark.parametrize("name", ["convert-math-to-rocdl", "convert-gpu-to-rocdl"])
def test_the_same_library_calls_as_upstream(opt, name):
    source, flag = every_math_function(), f"--{name}=chipset=gfx942"
    ours, theirs = upstream_reprint(opt(source, flag)), upstream_reprint(source, flag)
    calls = re.compile(r"llvm\.call @__ocml\w+|rocdl\.fmed3").findall
    assert calls(ours) == calls(theirs)
    if name == "convert-math-to-rocdl":
        assert re.findall(r"= math\.\w+", ours) == re.findall(r"= math\.\w+", theirs)
