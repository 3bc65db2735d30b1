"""The llvm and rocdl dialects to the text of LLVM IR."""

from drylane.llvmir.module import LLVM_VERSIONS, translate

__all__ = ["LLVM_VERSIONS", "translate"]
