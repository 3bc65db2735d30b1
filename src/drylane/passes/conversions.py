"""The passes that are the lowering's own rules, restricted to some dialects."""

from __future__ import annotations

from functools import partial

from drylane.dialects.data_layout import index_bits_in
from drylane.ir.attributes import StringAttr
from drylane.ir.registry import op_names
from drylane.llvmir.module import DATA_LAYOUTS
from drylane.lowering.options import Options
from drylane.passes.manager import Run, lowering_where
from drylane.support.diagnostics import DrylaneError, nearest

_TO_LLVM = ("amdgpu", "arith", "cf", "func", "index", "math", "memref", "ub", "vector")


def _index_bits(run: Run) -> int:
    given: int = run.options["index-bitwidth"]
    if given not in (0, 32, 64):
        raise DrylaneError(f"index-bitwidth must be 32 or 64, not {given}")
    return given or run.index_bits


def amdgpu_to_rocdl(run: Run) -> None:
    options = Options(memref_abi="descriptor", descriptor=run.options["descriptor"])
    run.convert(lambda name: name.startswith("amdgpu."), options=options)


def gpu_to_rocdl(run: Run) -> None:
    given = run.options
    dialects = given["allowed-dialects"].split(",") if given["allowed-dialects"] else _TO_LLVM
    for dialect in dialects:
        if dialect not in _TO_LLVM:
            message = f"the dialect '{dialect}' cannot be among the allowed-dialects"
            raise DrylaneError(message, notes=nearest(dialect, _TO_LLVM))
    options = Options(
        index_bits=_index_bits(run),
        memref_abi="bare" if given["use-bare-ptr-memref-call-conv"] else "descriptor",
        runtime=given["runtime"],
    )
    run.convert(
        lambda name: name.partition(".")[0] in (*dialects, "gpu", "amdgpu"), options=options
    )
    for op in run.op.walk()[1:]:
        if op.name.startswith("gpu."):
            raise op.error("cannot be lowered to rocdl")
    layout = DATA_LAYOUTS[22].replace("-m:e", "")  # upstream's pass leaves out the mangling
    run.op.attrs = {"llvm.data_layout": StringAttr(layout), **run.op.attrs}


def _to_llvm(dialect: str, run: Run) -> None:
    # Each gpu.module goes first, since its data layout may give `index` another width.
    for module in [op for op in run.op.walk() if op.name == "gpu.module"]:
        inner = Run(
            module, module, run.options, run.warnings, index_bits_in(module, run.index_bits)
        )
        options = Options(index_bits=_index_bits(inner), memref_abi="descriptor")
        inner.convert(lambda name: name.startswith(f"{dialect}."), options=options)
    rules = lowering_where(lambda op: op.name != "vector.print", op_names(dialect))  # a host call
    if any(op.name in rules for op in run.op.walk()):
        run.convert(
            rules=rules, options=Options(index_bits=_index_bits(run), memref_abi="descriptor")
        )


arith_to_llvm = partial(_to_llvm, "arith")
index_to_llvm = partial(_to_llvm, "index")
ub_to_llvm = partial(_to_llvm, "ub")
vector_to_llvm = partial(_to_llvm, "vector")


def scf_to_cf(run: Run) -> None:
    run.convert(lambda name: name.startswith("scf."))


def lower_affine(run: Run) -> None:
    run.convert(lambda name: name.startswith("affine."))
