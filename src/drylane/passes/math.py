"""`convert-math-to-rocdl`: the math ops that upstream gives to AMD's device library."""

from __future__ import annotations

from drylane.ir.core import Operation
from drylane.ir.types import BF16, F16, F32, F64, TensorType
from drylane.lowering.builder import Builder
from drylane.lowering.libm.functions import (
    FUNCTION_OF_OP,
    call_function,
    upstream_calls_library,
)
from drylane.lowering.representation import Lowered
from drylane.lowering.rules.math import clamp, has_median
from drylane.passes.manager import Run

_FUNCTIONS = ("func.func", "gpu.func", "llvm.func")


def math_to_rocdl(run: Run) -> None:
    # A call can stand only in a function.
    in_functions = {inner for op in run.op.walk() if op.name in _FUNCTIONS for inner in op.walk()}

    def rule(op: Operation, b: Builder) -> Lowered | None:
        type = op.result.type
        is_callable = op in in_functions and not isinstance(type, TensorType)
        if is_callable and type.element in (BF16, F16, F32, F64):
            if op.name == "math.clampf":
                if has_median(op, b):
                    return clamp(op, b)
            elif upstream_calls_library(FUNCTION_OF_OP[op.name], type.element):
                return call_function(op, b)
        b.keep(op)
        return None

    run.convert(rules=dict.fromkeys([*FUNCTION_OF_OP, "math.clampf"], rule))
