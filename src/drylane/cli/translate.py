"""Translate the llvm and rocdl dialects to LLVM IR, as mlir-translate does.

Flags take one dash or two. It knows no chip: `drylane compile --emit llvm` lowers the other
dialects too, and checks each op against one.
"""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

from drylane.cli import flags, mlir_flags
from drylane.ir.reading import read_module
from drylane.llvmir import LLVM_VERSIONS, translate
from drylane.support.diagnostics import Diagnostic, Source


def configure(parser: ArgumentParser) -> None:
    mlir_flags.add_common_flags(parser)
    mlir_flags.add_flag(parser, "mlir-to-llvmir", "the one translation, and so the default")
    mlir_flags.add_flag(
        parser,
        "llvm-version",
        "the release of LLVM that is to read it (default: %(default)s)",
        type=int,
        choices=LLVM_VERSIONS,
        default=max(LLVM_VERSIONS),
    )
    parser.add_argument("-g", dest="debug", action="store_true", help="add line tables")
    flags.add_output(parser, "--o")


def run(args: Namespace) -> int:
    def convert(source: Source, warnings: list[Diagnostic]) -> str:
        unknown_ops = "generic" if args.allow_unregistered_dialect else "refuse"
        module, found = read_module(source, unknown_ops)
        warnings += found
        return translate(module, llvm_version=args.llvm_version, debug=args.debug)

    return mlir_flags.process(args, convert)
