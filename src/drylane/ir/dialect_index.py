"""Where each dialect is declared, and which of upstream's ops are not.

It names modules and imports none, so that `ir` can load a dialect without depending on one.
"""

_PACKAGE = "drylane.dialects"

# A dialect's modules are imported in this order until one declares the op, so the rare come last.
_MODULES = {
    "affine": "affine affine_parallel",
    "amdgpu": "amdgpu.sync amdgpu.matrix amdgpu.buffers amdgpu.lds amdgpu.conversions amdgpu.lanes"
    " amdgpu.tensors",
    "arith": "arith",
    "builtin": "builtin",
    "cf": "cf",
    "func": "func",
    "gpu": "gpu.kernels gpu.device gpu.lanes gpu.host",
    "index": "index",
    "llvm": "llvm.values llvm.memory llvm.control llvm.symbols llvm.intr",
    "math": "math",
    "memref": "memref.access memref.views memref.storage memref.reshapes",
    "rocdl": "rocdl.waves rocdl.mfma rocdl.math rocdl.memory rocdl.wmma rocdl.conversions",
    "scf": "scf scf_parallel",
    "stream": "stream",
    "ub": "ub",
    "vector": "vector.memory vector.shapes vector.transfers vector.combining vector.masks",
}
DIALECT_MODULES = {
    dialect: [f"{_PACKAGE}.{module}" for module in modules.split()]
    for dialect, modules in _MODULES.items()
}
DIALECTS = tuple(_MODULES)

TYPE_MODULES = {"amdgpu": f"{_PACKAGE}.amdgpu.tensors", "llvm": f"{_PACKAGE}.llvm.type_readers"}
"""For each dialect whose types have structure, the module that fills in `TYPE_PARSERS`."""

OLDER_FORM_MODULES = {
    dialect: f"{_PACKAGE}.spellings.{dialect}"
    for dialect in ("amdgpu", "arith", "gpu", "llvm", "memref", "rocdl", "scf", "vector")
} | {"math": f"{_PACKAGE}.spellings.arith"}
"""The modules that declare older spellings. One is imported only when today's fails."""

ATTRIBUTE_OWNERS = {"rocdl.kernel": "llvm.func"}
"""The dialect attributes that only one op may carry, and that op."""

UNSUPPORTED_OPS = {
    r"gpu\.subgroup_mma_\w+": "use amdgpu.mfma or amdgpu.wmma; upstream has no lowering to rocdl",
    r"gpu\.(create_\w+|destroy_\w+|sddmm\w*|sp(gemm|mat|mm|mv)\w*|set_csr_pointers)": (
        "it calls a sparse library from the host"
    ),
    r"gpu\.warp_execute_on_lane_0": "distribute the vectors over the lanes first",
    r"memref\.dma_(start|wait)|affine\.dma_(start|wait)": (
        "use memref.copy, or amdgpu.gather_to_lds for a copy that does not wait"
    ),
    r"memref\.realloc": "a kernel has no heap",
    r"vector\.(vscale|scalable\.\w+)|llvm\.intr\.vscale": "AMD GPUs have no scalable vectors",
    r"llvm\.(invoke|landingpad|resume|intr\.eh\..*)": "AMD GPUs have no exceptions",
    r"llvm\.intr\.coro\.\w+": "drylane has no coroutines",
    r"llvm\.(va_arg|intr\.va(start|copy|end))": "drylane has no `va_list`",
    r"llvm\.mlir\.global_[cd]tors": "drylane has no constructors or destructors of globals",
    r"llvm\.mlir\.(alias|ifunc)": "name the function or the global itself",
}
"""Patterns of the names of ops that are left out on purpose, each with the reason."""
