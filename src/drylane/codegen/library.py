"""Where llvmlite keeps LLVM, found without importing it."""

from __future__ import annotations

import os
import sys
from importlib.util import find_spec

from drylane.support.diagnostics import DrylaneError

_FILE_NAMES = {"win32": "llvmlite.dll", "darwin": "libllvmlite.dylib"}


def llvm_library() -> str:
    if (spec := find_spec("llvmlite")) and spec.origin:
        name = _FILE_NAMES.get(sys.platform, "libllvmlite.so")
        return os.path.join(os.path.dirname(os.path.abspath(spec.origin)), "binding", name)
    raise DrylaneError(
        "code generation needs the package llvmlite, which is not installed",
        notes=["installing drylane with pip brings the right release of it"],
    )
