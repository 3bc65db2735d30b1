"""Compile the kernels of MLIR, LLVM IR or assembly files to code objects."""

from __future__ import annotations

from typing import TYPE_CHECKING

from drylane.cli import flags
from drylane.cli.code_flags import CODE_OPTIONS, add_code_flags, choice
from drylane.cli.compile_outputs import deliver, output_paths
from drylane.driver.compiler import serve
from drylane.driver.request import Request
from drylane.frontend.kinds import read_input

if TYPE_CHECKING:
    from argparse import ArgumentParser, Namespace


def configure(parser: ArgumentParser) -> None:
    flags.add_file(parser, "MLIR, LLVM IR or assembly", "files", nargs="+")
    flags.add_chipset(parser, "the file's", several="several make a bundle")
    flags.add_wave(parser, "the file's, or the chip's usual")
    add = parser.add_argument
    add("--no-cache", action="store_true", help="neither read nor write the compile cache")
    add("-g", dest="debug", action="store_true", help="add line tables, and to assembly the source")
    add("--emit", **choice("emit", "what to write"))
    add(
        "-o",
        dest="output",
        metavar="OUT",
        help="a file or a folder; - is standard output (default: NAME.hsaco or NAME.o here, "
        "and standard output for the text of one file)",
    )
    add_code_flags(parser)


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
