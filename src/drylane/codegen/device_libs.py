"""AMD's device libraries: where they are, when they are needed, and the constants they read."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING, TypeAlias

from drylane.support.diagnostics import DrylaneError

if TYPE_CHECKING:
    from drylane.target import Target

Place: TypeAlias = str | os.PathLike[str] | None

# In the order of linking, with the prefixes of the functions that each defines.
LIBRARIES = {"ocml": ("__ocml_",), "ockl": ("__ockl_",)}

_ROOT_VARIABLES = ("ROCM_PATH", "ROCM_ROOT", "ROCM_HOME", "HIP_PATH")
_BELOW_A_ROOT = ("", "amdgcn/bitcode", "lib/llvm/lib/clang/*/lib/amdgcn/bitcode")
_USUAL_ROOTS = (
    "/opt/rocm",
    "/opt/rocm-*",
    "/usr/lib/x86_64-linux-gnu",  # Debian 12
    "/usr/lib/aarch64-linux-gnu",
    "/usr/lib/llvm-*/lib/clang/*",  # later Debian, Ubuntu
    "/usr/lib64/rocm/llvm/lib/clang/*",  # Fedora
    "/usr/lib/clang/*",
)


def library_of(symbol: str) -> str | None:
    return next((name for name, starts in LIBRARIES.items() if symbol.startswith(starts)), None)


def find(library: str, device_libs: Place = None) -> str | None:
    """The path of `library`. Where the user names a place, no other is searched."""
    if device_libs is not None and os.path.isfile(device_libs):
        given = os.path.abspath(device_libs)
        folder, name = os.path.split(given)
        # A file that is named after neither library is taken for ocml.
        if library == next((known for known in LIBRARIES if known in name), "ocml"):
            return given
        device_libs = folder
    paths = (os.path.join(folder, f"{library}.bc") for folder in _folders(device_libs))
    return next((os.path.abspath(path) for path in paths if os.path.isfile(path)), None)


def require(symbol: str, device_libs: Place = None) -> str:
    """The path of the library that defines `symbol`, or an error that says how to get it."""
    library = library_of(symbol) or "ocml"
    if path := find(library, device_libs):
        return path
    where = "was not found" if device_libs is None else f"is not in {os.fspath(device_libs)}"
    raise DrylaneError(
        f"'{symbol}' needs AMD's device library {library}.bc, which {where}",
        notes=[
            "it comes with ROCm, and alone in the package rocm-device-libs of Debian, Ubuntu, "
            "Fedora and conda-forge",
            "name its folder with --device-libs, or set ROCM_PATH",
        ],
    )


def needed_by(llvm_ir: str, device_libs: Place = None) -> tuple[str, ...]:
    """The paths of the libraries whose functions `llvm_ir` declares."""
    paths: dict[str | None, str] = {}
    for rest in f"\n{llvm_ir}".split("\ndeclare ")[1:]:
        symbol = rest.partition("@")[2].partition("(")[0].strip('"')
        if (library := library_of(symbol)) and library not in paths:
            paths[library] = require(symbol, device_libs)
    return tuple(paths[library] for library in LIBRARIES if library in paths)


def constants_for(target: Target, code_object_version: int) -> bytes:
    """LLVM IR that defines the libraries' switches: IEEE behaviour, on this chip."""
    values = {
        "finite_only_opt": "i8 0",
        "unsafe_math_opt": "i8 0",
        "daz_opt": "i8 0",
        "correctly_rounded_sqrt32": "i8 1",
        "wavefrontsize64": f"i8 {int(target.wave == 64)}",
        "wavefrontsize_log2": f"i32 {target.wave.bit_length() - 1}",
        "ISA_version": f"i32 {target.chip.isa_version}",
        "ABI_version": f"i32 {code_object_version * 100}",
    }
    return "".join(
        f"@__oclc_{name} = linkonce_odr hidden addrspace(4) constant {value}\n"
        for name, value in values.items()
    ).encode()


def _folders(device_libs: Place) -> Iterator[str]:
    if device_libs is not None:
        yield from _below([os.fspath(device_libs)])
        return
    yield from _below([root for name in _ROOT_VARIABLES if (root := os.environ.get(name))])
    yield from _usual_folders(_USUAL_ROOTS)
    if prefix := os.environ.get("CONDA_PREFIX"):
        yield from _below([os.path.join(prefix, "lib")])


@cache
def _usual_folders(patterns: tuple[str, ...]) -> list[str]:
    """Each compile asks, and the search takes a millisecond."""
    return [*_below([root for pattern in patterns for root in _matches("/", pattern[1:])])]


def _below(roots: list[str]) -> Iterator[str]:
    for root in roots:
        for pattern in _BELOW_A_ROOT:
            yield from _matches(root, pattern)


def _matches(root: str, pattern: str) -> list[str]:
    """Paths below `root`, the highest version first."""
    import glob

    found = glob.glob(pattern, root_dir=root) if "*" in pattern else [pattern]
    found.sort(key=lambda path: re.sub(r"\d+", lambda digits: digits[0].zfill(9), path))
    return [os.path.join(root, path) for path in reversed(found)]
