"""Compile the kernels of MLIR files to code objects."""

from __future__ import annotations

import os
import sys

from drylane.cli.dispatch import UsageError
from drylane.cli.plain_flags import PlainFlags
from drylane.diagnostics import DrylaneError, printable
from drylane.driver.compiler import serve
from drylane.driver.request import CHOICES, Request
from drylane.files import read_source, write_output

TYPE_CHECKING = False
if TYPE_CHECKING:
    from argparse import ArgumentParser, Namespace

    from drylane.driver.code import Code

_SUFFIXES = {"hsaco": ".hsaco", "obj": ".o", "asm": ".s", "llvm": ".ll", "mlir": ".llvm.mlir"}
_BINARY = ("hsaco", "obj")


def configure(parser: ArgumentParser | PlainFlags) -> None:
    add = parser.add_argument
    add("files", nargs="+", metavar="FILE", help="MLIR text; - is standard input")
    add(
        "--chipset",
        action="append",
        metavar="CHIP",
        help="a chip, a target ID or a product; A,B,... writes a bundle "
        "(default: the file's #rocdl.target)",
    )
    add(
        "-o",
        dest="output",
        metavar="OUT",
        help="a file, - for standard output, or a folder (default: NAME.hsaco or NAME.o here; "
        "the text of one file goes to standard output)",
    )
    add("--emit", choices=CHOICES["emit"], default="hsaco", help="what to write (default: hsaco)")
    add(
        "-O", dest="opt_level", type=int, choices=CHOICES["opt_level"], default=2, help="default: 2"
    )
    add(
        "-g",
        dest="debug",
        action="store_true",
        help="line tables, and in assembly the source lines",
    )
    add("--wave", type=int, choices=(32, 64), help="lanes in a wave (default: the chip's usual)")
    add(
        "--memref-abi",
        choices=CHOICES["memref_abi"],
        default="auto",
        help="auto passes a static memref as one pointer; descriptor expands all (default: auto)",
    )
    add("--index-bits", type=int, choices=CHOICES["index_bits"], default=64, help="default: 64")
    add(
        "--code-object-version",
        type=int,
        choices=CHOICES["code_object_version"],
        default=6,
        help="5 for ROCm before 6.3 (default: 6)",
    )
    add("--device-libs", metavar="PATH", help="ocml.bc, or its folder, for f64 and rare math")
    add("--no-cache", action="store_true", help="neither read nor write the compile cache")


def parse_plainly(arguments: list[str]) -> object:
    flags = PlainFlags()
    configure(flags)
    return flags.parse(arguments)


def run(args: Namespace) -> int:
    request = Request(
        args.chipset,
        **{name: getattr(args, name) for name in (*CHOICES, "device_libs", "debug")},
    )
    outputs = _output_paths(args.files, args.output, args.emit)
    if len(outputs) > 1:
        from drylane.cli.compile_batch import compile_files

        return compile_files(args.files, outputs, request, not args.no_cache)
    code = serve(read_source(args.files[0]), request, not args.no_cache, may_fork=True)
    deliver(code, outputs[0])
    return 0


def deliver(code: Code, output: str) -> None:
    for warning in code.warnings:
        print(warning, file=sys.stderr)
    write_output(output, code.output)
    stream = sys.stderr if output == "-" else sys.stdout
    if code.emit in _BINARY and stream.isatty():
        for chipset in code.chipsets:
            for kernel in code.kernels_for(chipset).values():
                line = (
                    f"{output}: {kernel.name} ({chipset}): {kernel.vgprs} VGPRs, "
                    f"{kernel.sgprs} SGPRs, {kernel.lds} B LDS, {kernel.scratch} B scratch, "
                    f"{kernel.vgpr_spills + kernel.sgpr_spills} spills"
                )
                print(printable(line), file=stream)


def _output_paths(files: list[str], output: str | None, emit: str) -> list[str]:
    in_folder = len(files) > 1 or (output and (os.path.isdir(output) or output[-1] in "/" + os.sep))
    if in_folder and (output == "-" or "-" in files):
        raise UsageError("with several files or a folder, - cannot be an input or the output")
    if not in_folder and (output or files[0] == "-" or emit not in _BINARY):
        paths = [output or "-"]
    else:
        stems = [os.path.splitext(os.path.basename(file))[0] for file in files]
        paths = [os.path.join(output or "", stem + _SUFFIXES[emit]) for stem in stems]
    if paths == ["-"] and not output and emit in _BINARY and sys.stdout.isatty():
        raise UsageError("name the output with -o; a code object does not go to a terminal")
    inputs = {os.path.realpath(file): file for file in files if file != "-"}
    written: dict[str, str] = {}
    for file, path in zip(files, paths, strict=True):
        if path in written:
            raise UsageError(printable(f"{written[path]} and {file} would both go to {path}"))
        if path != "-" and os.path.realpath(path) in inputs and os.path.isfile(path):
            raise UsageError(printable(f"the output would overwrite the input {path}"))
        written[path] = file
    if in_folder and output:
        try:
            os.makedirs(output, exist_ok=True)
        except OSError as error:
            raise DrylaneError(f"cannot make the folder {output}: {error.strerror}") from None
    return paths
