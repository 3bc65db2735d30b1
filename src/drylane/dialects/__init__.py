"""Op declarations, a module or package for each dialect. Each is imported when first met."""

from drylane.ir import registry

DIALECTS = (
    "affine",
    "amdgpu",
    "arith",
    "builtin",
    "cf",
    "func",
    "gpu",
    "index",
    "llvm",
    "math",
    "memref",
    "rocdl",
    "scf",
    "stream",
    "ub",
    "vector",
)

registry.DIALECT_MODULES.update({name: f"{__name__}.{name}" for name in DIALECTS})
registry.TYPE_MODULES["amdgpu"] = f"{__name__}.amdgpu.tensors"
registry.TYPE_MODULES["llvm"] = f"{__name__}.llvm_types"
registry.ATTRIBUTE_OWNERS["rocdl.kernel"] = "llvm.func"
registry.OLDER_FORM_MODULES.append(f"{__name__}.older")
