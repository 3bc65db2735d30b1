"""The options of a compile."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from drylane.support.diagnostics import DrylaneError, listed

if TYPE_CHECKING:
    from collections.abc import Sequence

CHOICES: dict[str, tuple[object, ...]] = {
    "emit": ("hsaco", "obj", "asm", "llvm", "mlir"),
    "opt_level": (0, 1, 2, 3),
    "wave": (None, 32, 64),
    "memref_abi": ("auto", "descriptor"),
    "index_bits": (32, 64),
    "code_object_version": (5, 6),
}
MACHINE_CODE = ("hsaco", "obj", "asm")


class Request:
    """Everything but the source that shapes the output."""

    def __init__(
        self,
        chipset: str | Sequence[str] | None = None,
        *,
        emit: str = "hsaco",
        opt_level: int = 2,
        wave: int | None = None,
        memref_abi: str = "auto",
        index_bits: int = 64,
        code_object_version: int = 6,
        device_libs: str | os.PathLike[str] | None = None,
        llvm: str | os.PathLike[str] | None = None,
        debug: bool = False,
        unsafe_fp_atomics: bool = False,
        include_dirs: Sequence[str | os.PathLike[str]] = (),
        defines: Sequence[str] = (),
    ) -> None:
        names = [chipset] if isinstance(chipset, str) else [] if chipset is None else chipset
        if not isinstance(names, list | tuple) or not all(isinstance(n, str) for n in names):
            raise DrylaneError(f"the chipset must be a str or a list of them, not {chipset!r:.60}")
        for name, path in (("device_libs", device_libs), ("llvm", llvm)):
            if not isinstance(path, str | os.PathLike | None) or "\0" in str(path):
                raise DrylaneError(f"{name} must be a path, not {path!r:.60}")
        self.chipsets = [name.strip() for given in names for name in given.split(",")]
        self.emit = emit
        self.opt_level = opt_level
        self.wave = wave
        self.memref_abi = memref_abi
        self.index_bits = index_bits
        self.code_object_version = code_object_version
        self.device_libs = None if device_libs is None else os.fspath(device_libs)
        library = os.environ.get("DRYLANE_LLVM", "") if llvm is None else os.fspath(llvm)
        self.llvm = library and os.path.abspath(library)  # empty for llvmlite's
        self.debug = bool(debug)
        self.unsafe_fp_atomics = bool(unsafe_fp_atomics)
        self.include_dirs = _texts("include_dirs", include_dirs)
        self.defines = _texts("defines", defines)
        for name, allowed in CHOICES.items():
            value = getattr(self, name)
            if not any(value == choice and type(value) is type(choice) for choice in allowed):
                choices = listed(map(repr, allowed), "or")
                raise DrylaneError(f"{name} must be {choices}, not {value!r:.60}")


def _texts(name: str, given: Sequence[str | os.PathLike[str]]) -> list[str]:
    if not isinstance(given, list | tuple) or not all(
        isinstance(x, str | os.PathLike) for x in given
    ):
        raise DrylaneError(f"{name} must be a list of str, not {given!r:.60}")
    return [os.fspath(item) for item in given]


DEFAULT = Request()
