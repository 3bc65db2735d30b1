"""Functions, and calls: of the module's own, of intrinsics, and of AMD's device libraries."""

from __future__ import annotations

from drylane.codegen.device_libs import library_of
from drylane.dialects.gpu.kernels import is_kernel
from drylane.dialects.llvm_types import VOID
from drylane.dialects.signatures import base_name, checked_form
from drylane.ir.attributes import UNIT
from drylane.ir.core import Operation, Value, types_of
from drylane.ir.spec import build
from drylane.ir.types import integer
from drylane.lowering.builder import Builder
from drylane.lowering.calls import require_library
from drylane.lowering.libm.functions import expand
from drylane.lowering.rules import lowers
from drylane.lowering.rules.llvm import full_names, keep, launch
from drylane.lowering.rules.llvm.intrinsics import admit_written
from drylane.lowering.rules.llvm.math import MATH, OWN_RULES, accurate
from drylane.support.diagnostics import DrylaneError, nearest

_HIGH_PRODUCTS = {f"__ockl_mul_hi_{sign}{width}": width for sign in "iu" for width in (32, 64)}


@lowers("llvm.func")
def function(op: Operation, b: Builder) -> None:
    kept = b.keep(op)
    kept["comdat"] = None  # a code object is linked with nothing that could define it again
    if is_kernel(op):
        # The host finds a kernel by its name, and LLVM would drop one that nobody can see.
        kept["linkage"], kept["visibility_"] = "external", "default"
        kept.attrs = {**op.attrs, "rocdl.kernel": UNIT} if op["CConv"] == "ccc" else op.attrs
    elif op.regions[0].blocks:  # nothing outside a code object can call into it
        kept["linkage"], kept["visibility_"] = "internal", "default"


@lowers("llvm.call")
def call(op: Operation, b: Builder) -> Value | None:
    name = op["callee"]
    callee = b.symbols.source.get(name)
    if callee is None or callee.regions[0].blocks:
        if callee and is_kernel(callee):
            raise op.error(f"calls the kernel @{name}, which only the host can launch")
        kept = b.keep(op)
        if callee:  # where the two differ, LLVM takes the call for unreachable
            kept["CConv"] = callee.props.get("CConv", "ccc")
        return None
    if name.startswith("llvm."):
        return _intrinsic(op, b, name)
    if (value := _without_library(op, b, name)) is not None:
        return value
    if library_of(name):
        require_library(b, name)
    elif name != "printf":  # LLVM has OpenCL's
        defined = [
            known
            for known, symbol in b.symbols.source.items()
            if symbol.regions and symbol is not callee
        ]
        notes = [f"it is declared at {callee.loc}; a code object is linked with nothing else"]
        notes += nearest(name, defined)
        raise b.current.error(f"calls @{name}, which is not defined", notes)
    b.keep(op)
    return None


def _without_library(op: Operation, b: Builder, name: str) -> Value | None:
    """What a function of the device libraries gives, if drylane has its own code for it."""
    if len(op.results) != 1 or not op.operands:
        return None
    arguments = b.each(op.operands)
    if name in launch.OCKL_QUERIES:
        return launch.ockl_query(b, name, arguments, op.result.type)
    if width := _HIGH_PRODUCTS.get(name):
        if types_of([*arguments, op.result]) != [integer(width)] * 3:
            return None
        product = "arith.mulsi_extended" if "_i" in name else "arith.mului_extended"
        return b[b.op(product, *op.operands).results[1]]
    if name.startswith("__ocml_") and op.result.type is arguments[0].type:
        return expand(b, name, arguments, op["fastmathFlags"])
    return None


@lowers("llvm.inline_asm")
def inline_assembly(op: Operation, b: Builder) -> None:
    """Triton gives assembly without outputs a result of type void, which nothing can use."""
    if op.results and op.result.type is VOID:
        b.ops.append(op.like(b.each(op.operands), []))
    else:
        keep(op, b)


@lowers("llvm.call_intrinsic")
def call_intrinsic(op: Operation, b: Builder) -> Value | None:
    return _intrinsic(op, b, op["intrin"])


def _intrinsic(op: Operation, b: Builder, name: str) -> Value | None:
    try:
        name = base_name(name)
    except DrylaneError as error:
        raise op.error(error.diagnostics[0].message, error.diagnostics[0].notes) from None
    details = {key: op[key] for key in ("fastmathFlags", "arg_attrs", "res_attrs")}
    types = [result.type for result in op.results]
    new = build(
        "llvm.call_intrinsic", b.each(op.operands), to=types, loc=op.loc, intrin=name, **details
    )
    new.attrs = op.attrs
    if (as_op := name.replace("llvm.", "llvm.intr.", 1)) in full_names(MATH):
        checked_form(new, name, new.operands)
        return accurate(b, as_op, new.operands, op["fastmathFlags"])
    if as_op in full_names(OWN_RULES):
        checked_form(new, name, new.operands)
        flags = {} if "lr" in name else {"fastmathFlags": op["fastmathFlags"]}
        return b[b.op(as_op, *op.operands, to=types[0], **flags).result]
    return admit_written(new, b, used=any(map(b.is_used, op.results)))
