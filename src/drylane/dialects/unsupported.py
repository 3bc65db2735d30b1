"""The ops of upstream's dialects that are left out on purpose, each with the reason."""

from drylane.ir.registry import UNSUPPORTED_OPS

UNSUPPORTED_OPS |= {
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
