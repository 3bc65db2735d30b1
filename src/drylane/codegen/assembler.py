"""Assembly text. llvmlite cannot parse it, so inline assembly takes an installed assembler."""

from __future__ import annotations

import os
import re
from typing import TYPE_CHECKING

from drylane.codegen.failures import failure
from drylane.support.diagnostics import DrylaneError

if TYPE_CHECKING:
    from drylane.target import Target

# The assembler reads all that LLVM 22 wrote, not only the inline part, so that release is best.
_PROGRAMS = ("llvm-mc-22", "clang-22", "llvm-mc", "clang")
_NAME = rb'("(?:[^"\\\n]|\\.)*"|[\w.$]+)'
_REFERENCE = re.compile(rb", " + _NAME + rb"@(?:gotpcrel|rel32|rel64|abs32|abs64)")
_DEFINITION = re.compile(rb"^(?:\t\.(?:set|comm) *\t?)?" + _NAME + rb"(?::|,| = )", re.MULTILINE)


def undefined_symbols(assembly: bytes) -> list[bytes]:
    missing = set(_REFERENCE.findall(assembly)) - set(_DEFINITION.findall(assembly))
    return sorted(name.strip(b'"') for name in missing)


def assemble(assembly: bytes, target: Target) -> bytes:
    import subprocess

    program = find_assembler()
    if program is None:
        raise DrylaneError(
            "a code object with inline assembly needs llvm-mc or clang, and neither was found",
            notes=[
                "put one from LLVM 22 on PATH, or set ROCM_PATH",
                "--emit asm and --emit llvm need neither",
            ],
        )
    try:
        done = subprocess.run(
            [program, *_arguments(program, target), "-o", "-", "-"],
            input=assembly,
            capture_output=True,
        )
    except OSError as error:
        raise DrylaneError(f"cannot run {program}: {error.strerror}") from None
    if done.returncode:
        words = done.stderr.decode(errors="replace").strip() or f"status {done.returncode}"
        words = re.sub(r"^<stdin>:\d+:\d+: error: ", "", words, flags=re.MULTILINE)
        raise failure(
            f"cannot assemble the inline assembly: {words}", f"the assembler is {program}"
        )
    return done.stdout


def find_assembler() -> str | None:
    from shutil import which

    folders = [None, os.path.join(os.environ.get("ROCM_PATH") or "/opt/rocm", "llvm", "bin")]
    for folder in folders:
        for name in _PROGRAMS:
            if program := which(name, path=folder):
                return program
    return None


def _arguments(program: str, target: Target) -> list[str]:
    if os.path.basename(program).startswith("llvm-mc"):
        machine = [f"-mcpu={target.chip.name}", f"-mattr={target.llvm_features}"]
        return ["-triple=amdgcn-amd-amdhsa", *machine, "-filetype=obj"]
    machine = ["-target-cpu", target.chip.name]
    for feature in filter(None, target.llvm_features.split(",")):
        machine += ["-target-feature", feature]
    return ["-cc1as", "-triple", "amdgcn-amd-amdhsa", *machine, "-filetype", "obj"]
