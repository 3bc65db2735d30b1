"""The languages that `check` reads, and how a file's is told."""

from __future__ import annotations

import os
import re

from drylane.support.diagnostics import Source

# hipcc compiles C++ as HIP, and a header is most likely of HIP too.
SUFFIXES = {
    "mlir": ".mlir",
    "hip": ".hip .cu .cuh .cpp .cc .cxx .c++ .hpp .hh .hxx .h .inc .inl .ipp",
    "opencl": ".cl .clcpp .clh",
    "c": ".c",
    "asm": ".s .asm",
}
# For text without a telling name, the first of these that occurs in it decides.
_SIGNS = {
    "mlir": r"^[ \t]*\"?(module|(builtin|gpu|func|llvm)\.(module|func))\b",
    "opencl": r"\b(__kernel|kernel void|__global)\b",
    "hip": r"__builtin_amdgcn_|__global__|__device__|^[ \t]*#[ \t]*(include|define|if|ifn?def)\b",
    "asm": r"^[ \t]*(t?buffer_\w+|s_endpgm|\.amdgcn_target)\b",
}


def language_of(source: Source) -> str:
    suffix = os.path.splitext(source.name)[1].lower()
    for language, suffixes in SUFFIXES.items():
        if suffix in suffixes.split():
            return language
    found = (name for name, sign in _SIGNS.items() if re.search(sign, source.text, re.MULTILINE))
    return next(found, "mlir")
