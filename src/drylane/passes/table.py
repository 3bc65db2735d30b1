"""Every pass, with its options. A pass's module is imported only to run it."""

from __future__ import annotations

from typing import Any, NamedTuple

from drylane.target import DEFAULT_ROCDL_CHIP, NO_CHIP


class Pass(NamedTuple):
    function: str
    """`module.name` in this package: it takes a `manager.Run`, and changes the IR in place."""
    summary: str
    options: dict[str, Any] = {}  # noqa: RUF012
    """Each with its default, which gives its type. A tuple lists choices, the default first."""
    anchor: str = ""
    """The op that it runs on, if not on any."""


_CHIPSET = {"chipset": NO_CHIP.name}
# Upstream's greedy driver has these; ours walks once, so they are accepted and change nothing.
_DRIVER = {
    "top-down": True,
    "region-simplify": ("normal", "disabled", "aggressive"),
    "max-iterations": 10,
    "max-num-rewrites": -1,
    "test-convergence": False,
}
_FORMATS = ("fatbin", "fatbinary", "bin", "binary", "isa", "assembly", "llvm", "offloading")
OPTION_ALIASES = {"arch": "chipset"}

PASSES = {
    "amdgpu-emulate-atomics": Pass(
        "amdgpu.atomics.emulate_atomics",
        "turn the buffer atomics that the chip lacks into compare-and-swap loops",
        _CHIPSET,
    ),
    "amdgpu-fold-memrefs-ops": Pass(
        "amdgpu.views.fold_memrefs_ops",
        "fold subviews and reshapes into the amdgpu ops that use them",
    ),
    "amdgpu-maskedload-to-load": Pass(
        "amdgpu.masked_loads.maskedload_to_load",
        "turn masked loads from buffers into loads and selects",
    ),
    "amdgpu-resolve-strided-metadata": Pass(
        "amdgpu.strided_metadata.resolve_strided_metadata",
        "resolve the strided metadata of fat buffer casts",
    ),
    "canonicalize": Pass("canonicalize.canonicalize", "fold, simplify and drop dead ops", _DRIVER),
    "convert-amdgpu-to-rocdl": Pass(
        "conversions.amdgpu_to_rocdl",
        "lower the amdgpu dialect",
        {**_CHIPSET, "descriptor": ("pointer", "words")},
    ),
    "convert-arith-to-amdgpu": Pass(
        "arith.arith_to_amdgpu",
        "use the chip's instructions for conversions of small floats",
        {**_CHIPSET, "saturate-fp8-truncf": False, "allow-packed-f16-round-to-zero": False},
    ),
    "convert-gpu-to-rocdl": Pass(
        "conversions.gpu_to_rocdl",
        "lower all of a gpu.module but its scf and affine ops",
        {
            **_CHIPSET,
            "index-bitwidth": 0,
            "runtime": ("unknown", "HIP", "OpenCL"),
            "use-bare-ptr-memref-call-conv": False,
            "allowed-dialects": "",
        },
        anchor="gpu.module",
    ),
    "convert-math-to-rocdl": Pass(
        "math.math_to_rocdl", "turn math ops into calls to AMD's device library", _CHIPSET
    ),
    "convert-scf-to-cf": Pass("conversions.scf_to_cf", "turn loops and ifs into branches"),
    **{
        f"convert-{dialect}-to-llvm": Pass(
            f"conversions.{dialect}_to_llvm",
            f"lower the {dialect} dialect",
            {"index-bitwidth": 0},
        )
        for dialect in ("arith", "index", "ub", "vector")
    },
    "arith-expand": Pass(
        "expansions.arith.expand",
        "turn rounded divisions, minima, maxima and scalings into simpler ops",
        dict.fromkeys(("include-bf16", "include-f8e8m0", "include-f4e2m1"), False),
    ),
    "convert-vector-to-scf": Pass(
        "expansions.vector.to_scf",
        "unroll transfers into rows or elements, and prints into scalars",
        {"full-unroll": False, "target-rank": 1},
    ),
    "expand-strided-metadata": Pass(
        "expansions.memref.expand", "turn subviews and reshapes into reinterpret_cast"
    ),
    "cse": Pass("cleanup.cse", "merge equal ops, and drop dead ones"),
    "gpu-kernel-outlining": Pass(
        "kernels.outline", "turn each gpu.launch into a kernel", anchor="builtin.module"
    ),
    "gpu-module-to-binary": Pass(
        "kernels.to_binary",
        "compile each gpu.module for its targets, into a gpu.binary",
        {"format": _FORMATS, "toolkit": ""},
        anchor="builtin.module",
    ),
    "lower-affine": Pass("conversions.lower_affine", "turn affine ops into arith, scf and memref"),
    "reconcile-unrealized-casts": Pass("cleanup.reconcile_casts", "drop casts that cancel out"),
    "rocdl-attach-target": Pass(
        "kernels.attach_target",
        "give each gpu.module a #rocdl.target",
        {
            "module": "",
            "triple": "amdgcn-amd-amdhsa",
            "chip": DEFAULT_ROCDL_CHIP,
            "features": "",
            "abi": "600",
            "O": 2,
            "wave64": True,
            "fast": False,
            "daz": False,
            "finite-only": False,
            "unsafe-math": False,
            "correct-sqrt": True,
        },
    ),
    "strip-debuginfo": Pass("cleanup.strip_debuginfo", "drop the loc(...) of every op"),
}
