"""The flags that change the machine code, which every command that compiles has."""

from __future__ import annotations

from typing import TYPE_CHECKING

from drylane.driver.request import CHOICES, DEFAULT

if TYPE_CHECKING:
    from argparse import ArgumentParser
    from typing import Any

CODE_OPTIONS = (
    "opt_level", "wave", "memref_abi", "index_bits", "code_object_version", "device_libs",
    "llvm", "unsafe_fp_atomics", "include_dirs", "defines",
)  # fmt: skip


def add_code_flags(parser: ArgumentParser) -> None:
    """All but `--wave`, which stands beside the chip."""
    add = parser.add_argument_group("how it is compiled").add_argument
    add("-O", **choice("opt_level", "LLVM's effort"))
    abi = "auto passes a static memref as one pointer; descriptor expands all"
    add("--memref-abi", **choice("memref_abi", abi))
    add("--index-bits", **choice("index_bits", "the width of index"))
    add("--code-object-version", **choice("code_object_version", "5 for ROCm before 6.3"))
    add(
        "--device-libs",
        metavar="PATH",
        help="AMD's device libraries, for f64 math and printf (default: the usual places)",
    )
    add(
        "--llvm",
        metavar="PATH",
        help="compile with this libLLVM (default: $DRYLANE_LLVM, or llvmlite's)",
    )
    add(
        "--unsafe-fp-atomics",
        action="store_true",
        help="let float atomics assume coarse-grained, local memory and flush subnormals",
    )
    repeated: dict[str, Any] = {"action": "append", "default": []}
    add(
        "-I",
        dest="include_dirs",
        metavar="DIR",
        help="a folder that assembly's .include searches",
        **repeated,
    )
    add(
        "-D",
        "--defsym",
        dest="defines",
        metavar="NAME=VALUE",
        help="set a symbol of assembly",
        **repeated,
    )


def choice(option: str, help: str) -> dict[str, Any]:
    """The details of a flag that sets this option of `Request`."""
    default = getattr(DEFAULT, option)
    details = {"dest": option, "type": type(default), "choices": CHOICES[option]}
    return {**details, "default": default, "help": f"{help} (default: {default})"}
