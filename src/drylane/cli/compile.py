"""Compile the kernels of MLIR, LLVM IR or assembly files to code objects."""

from __future__ import annotations

from typing import TYPE_CHECKING

from drylane.cli.compile_outputs import deliver, output_paths
from drylane.driver.compiler import serve
from drylane.driver.request import CHOICES, DEFAULT, LISTS, SWITCHES, Request
from drylane.frontend.kinds import read_input

if TYPE_CHECKING:
    from argparse import ArgumentParser, Namespace
    from typing import Any


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("files", nargs="+", metavar="FILE", help="MLIR, LLVM IR or assembly; - is standard input")
    add(
        "--chipset",
        action="append",
        metavar="CHIP",
        help="a chip, a target ID or a product; A,B,... writes a bundle "
        "(default: the one that the file names)",
    )
    add(
        "-o",
        dest="output",
        metavar="OUT",
        help="a file, - for standard output, or a folder (default: NAME.hsaco or NAME.o here; "
        "the text of one file goes to standard output)",
    )
    add("--emit", **_choice("emit", "what to write"))
    add("-O", **_choice("opt_level", "LLVM's effort"))
    add("-g", dest="debug", action="store_true", help="line tables; in assembly, the source lines")
    add("--wave", type=int, choices=(32, 64), help="lanes in a wave (default: the chip's usual)")
    abi = "auto passes a static memref as one pointer; descriptor expands all"
    add("--memref-abi", **_choice("memref_abi", abi))
    add("--index-bits", **_choice("index_bits", "the width of index"))
    add("--code-object-version", **_choice("code_object_version", "5 for ROCm before 6.3"))
    add("--device-libs", metavar="PATH", help="ocml.bc, or its folder, for f64 and rare math")
    add(
        "--unsafe-fp-atomics",
        action="store_true",
        help="let float atomics assume coarse-grained, local memory and flush subnormals",
    )
    add("-I", dest="include_dirs", action="append", default=[], metavar="DIR",
        help="a folder for the .include of assembly")  # fmt: skip
    add("-D", "--defsym", dest="defines", action="append", default=[], metavar="NAME=VALUE",
        help="a symbol of assembly")  # fmt: skip
    add("--no-cache", action="store_true", help="neither read nor write the compile cache")


def _choice(option: str, help: str) -> dict[str, Any]:
    """The details of a flag that sets this option of `Request`."""
    default = getattr(DEFAULT, option)
    details = {"dest": option, "type": type(default), "choices": CHOICES[option]}
    return {**details, "default": default, "help": f"{help} (default: {default})"}


def run(args: Namespace) -> int:
    request = Request(
        args.chipset,
        **{name: getattr(args, name) for name in (*CHOICES, "device_libs", *SWITCHES, *LISTS)},
    )
    outputs = output_paths(args.files, args.output, args.emit)
    if len(outputs) > 1:
        from drylane.cli.compile_batch import compile_files

        return compile_files(args.files, outputs, request, not args.no_cache)
    code = serve(read_input(args.files[0]), request, not args.no_cache, may_fork=True)
    deliver(code, outputs[0])
    return 0
