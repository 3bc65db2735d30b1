"""Where the results of `drylane compile` go, and what the user is told of them."""

from __future__ import annotations

import os
import sys
from typing import TYPE_CHECKING

from drylane.cli.usage import UsageError
from drylane.support.diagnostics import DrylaneError, printable
from drylane.support.files import write_output

if TYPE_CHECKING:
    from drylane.driver.code import Code

_SUFFIXES = {"hsaco": ".hsaco", "obj": ".o", "asm": ".s", "llvm": ".ll", "mlir": ".llvm.mlir"}
_BINARY = ("hsaco", "obj")


def output_paths(files: list[str], output: str | None, emit: str) -> list[str]:
    """One for each of `files`. A folder that `output` names is made."""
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
    refuse_clashes(files, paths)
    if in_folder and output:
        try:
            os.makedirs(output, exist_ok=True)
        except OSError as error:
            raise DrylaneError(f"cannot make the folder {output}: {error.strerror}") from None
    return paths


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


def refuse_clashes(files: list[str], paths: list[str]) -> None:
    inputs = {os.path.realpath(file): file for file in files if file != "-"}
    written: dict[str, str] = {}
    for file, path in zip(files, paths, strict=True):
        if path in written:
            raise UsageError(printable(f"{written[path]} and {file} would both go to {path}"))
        if path != "-" and os.path.realpath(path) in inputs and os.path.isfile(path):
            raise UsageError(printable(f"the output would overwrite the input {path}"))
        written[path] = file
