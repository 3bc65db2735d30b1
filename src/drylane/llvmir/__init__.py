"""The llvm and rocdl dialects to the text of LLVM IR.

`module` writes the symbols: `functions`, whose ops are `instructions` or `calls`, and `variables`.
`metadata`, `variables`, `debug` and `release18` are imported when a module needs them.
"""

from drylane.llvmir.module import LLVM_VERSIONS, translate

__all__ = ["LLVM_VERSIONS", "translate"]
