"""Compile the kernels of MLIR, LLVM IR or assembly files to code objects."""

from __future__ import annotations

from typing import TYPE_CHECKING

from drylane.cli.code_flags import CODE_OPTIONS, add_code_flags, choice
from drylane.cli.compile_outputs import deliver, output_paths
from drylane.driver.compiler import serve
from drylane.driver.request import Request
from drylane.frontend.kinds import read_input

if TYPE_CHECKING:
    from argparse import ArgumentParser, Namespace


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
    add("--emit", **choice("emit", "what to write"))
    add("-g", dest="debug", action="store_true", help="line tables; in assembly, the source lines")
    add_code_flags(parser)
    add("--no-cache", action="store_true", help="neither read nor write the compile cache")


def run(args: Namespace) -> int:
    options = {name: getattr(args, name) for name in ("emit", "debug", *CODE_OPTIONS)}
    request = Request(args.chipset, **options)
    outputs = output_paths(args.files, args.output, args.emit)
    if len(outputs) > 1:
        from drylane.cli.compile_batch import compile_files

        return compile_files(args.files, outputs, request, not args.no_cache)
    code = serve(read_input(args.files[0]), request, not args.no_cache, may_fork=True)
    deliver(code, outputs[0])
    return 0
