"""Only for `lowering.rules`."""

DIALECTS = [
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
]
