"""Assemble or disassemble instructions, as llvm-mc does.

  drylane mc -mcpu=gfx942 -show-encoding loop.s
  drylane mc -mcpu=gfx942 -filetype=obj -I include kernel.s -o kernel.o
  echo 0x01 0x05 0x00 0x02 | drylane mc -mcpu=gfx942 -disassemble

llvm-mc's flags take one dash or two.
"""

from __future__ import annotations

import argparse
import contextlib
import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING

from drylane.cli import flags
from drylane.cli.usage import UsageError
from drylane.isa import listing
from drylane.isa.architecture import Architecture, architecture
from drylane.isa.expressions import Unresolved
from drylane.support import files
from drylane.support.diagnostics import Diagnostic, nearest, printable
from drylane.target import FEATURES, Target
from drylane.target.chips import WAVE_FEATURES
from drylane.target.corrections import LLVM_MC_DEFAULTS
from drylane.target.target_id import SETTINGS

if TYPE_CHECKING:
    from drylane.isa.program import Program

_DEFAULT_CHIP = LLVM_MC_DEFAULTS["generic"]


class _Failed(Exception):
    """Raised through the writer, so that it keeps the old output file."""


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    flags.add_file(parser, "assembly, or bytes written as text", nargs="?", default="-")
    add("--chipset", "-mcpu", "--mcpu", default=_DEFAULT_CHIP, metavar="CHIP",
        help=f"{flags.CHIP} (default: {_DEFAULT_CHIP})")  # fmt: skip
    add("-triple", "--triple", "-arch", "--arch", default="amdgcn", metavar="TRIPLE",
        help="amdgcn[-VENDOR-OS] (default: amdgcn)")  # fmt: skip
    add("-mattr", "--mattr", action="append", default=[], metavar="+A,-B",
        help="features to add or take away, such as +wavefrontsize64")  # fmt: skip
    add("-show-encoding", "--show-encoding", action="store_true", help="print the bytes too")
    add("-disassemble", "--disassemble", action="store_true", help="turn bytes into assembly")
    add("-assemble", "--assemble", dest="disassemble", action="store_false", help="the default")
    add("-filetype", "--filetype", choices=("asm", "obj", "null"), default="asm",
        help="obj writes an ELF object, and null only the diagnostics (default: asm)")  # fmt: skip
    add("-I", dest="include_dirs", action="append", default=[], metavar="DIR",
        help="a folder that .include searches")  # fmt: skip
    add("-defsym", "--defsym", action="append", default=[], metavar="NAME=VALUE",
        help="set a symbol")  # fmt: skip
    flags.add_output(parser)


def run(args: argparse.Namespace) -> int:
    triple = args.triple.split("-", 3)
    if triple[0] != "amdgcn":
        raise UsageError(f"the triple must start with amdgcn, not {triple[0]!r}")
    if args.disassemble and args.filetype == "obj":
        raise UsageError("-filetype=obj does not go with -disassemble")
    changes = _feature_changes(args.mattr)
    waves = [size for size, name in WAVE_FEATURES.items() if changes.get(name)]
    if len(waves) > 1:
        raise UsageError("-mattr asks for both wave sizes")
    named = Target.parse_real(LLVM_MC_DEFAULTS.get(args.chipset, args.chipset))
    settings = {name: changes.get(name, getattr(named, name)) for name in named.chip.settings}
    target = Target(named.chip, waves[0] if waves else None, **settings)
    words = tuple(f"{'+' if wanted else '-'}{name}" for name, wanted in changes.items())
    if args.disassemble:
        chunks = _disassembly(args, architecture(target.chip.name, target.wave, words))
    else:
        chunks = _assembly(args, triple, target, target.wave if waves else None, words)
    with contextlib.suppress(_Failed):
        files.write_output(args.output, chunks)
        return 0
    return 1


def _assembly(
    args: argparse.Namespace,
    triple: list[str],
    target: Target,
    wave: int | None,
    changes: tuple[str, ...],
) -> Iterator[bytes]:
    from drylane.isa.program import assemble_program, parse_defines

    program = assemble_program(
        files.read_source(args.file), target, wave=wave, changes=changes,
        include_dirs=args.include_dirs,
        defines=parse_defines(args.defsym), listing=args.filetype != "obj",
    )  # fmt: skip
    if args.filetype == "asm":
        first = [_target_directive(triple, program.target)] if triple[2:3] == ["amdhsa"] else []
        lines = [*first, *program.listing]
        yield listing.assembled(program.encoder, lines, args.show_encoding).encode()
    if _report(program.diagnostics if args.filetype == "obj" else _but_unknown_labels(program)):
        raise _Failed
    if args.filetype == "obj":
        yield program.object_file()


def _but_unknown_labels(program: Program) -> list[Diagnostic]:
    """A listing shows a fixup as such, so a part of a file may name labels that it lacks."""
    if not program.diagnostics:
        return []
    places = (placed.place for placed in program.instructions if placed.encoded.fixups)
    waiting = {(place.frame.source.name, place.line) for place in places}
    return [
        found
        for found, cause in zip(program.diagnostics, program.refusals, strict=True)
        if not (isinstance(cause, Unresolved) and (found.file, found.line) in waiting)
    ]


def _disassembly(args: argparse.Namespace, isa: Architecture) -> Iterator[bytes]:
    from drylane.isa.byte_text import Disassembler, read_batches

    reader, failed = Disassembler(isa, files.display_name(args.file)), False
    for _ in reader.read_all(read_batches(args.file)):
        if args.filetype == "asm":
            yield listing.disassembled(reader.output, args.show_encoding).encode()
        failed |= _report(reader.diagnostics)
        reader.output.clear()
        reader.diagnostics.clear()
    if failed or reader.failed:
        raise _Failed


def _report(diagnostics: list[Diagnostic]) -> bool:
    """Whether one is an error."""
    sys.stderr.write("".join(f"{found}\n" for found in diagnostics))
    return any(found.severity == "error" for found in diagnostics)


def _feature_changes(lists: list[str]) -> dict[str, bool]:
    changes = {}
    for change in filter(None, ",".join(lists).lower().split(",")):
        name = change.lstrip("+-")
        if name in FEATURES or name in SETTINGS:
            changes[name] = not change.startswith("-")
        else:
            message = f"'{change}' is not a feature of these chips, and is ignored"
            print(Diagnostic(message, None, nearest(name, FEATURES), "warning"), file=sys.stderr)
    return changes


def _target_directive(triple: list[str], target: Target) -> str:
    machine, vendor, system, environment = [*triple, ""][:4]
    name = "-".join([machine, vendor or "unknown", system, environment, target.id])
    return f'\t.amdgcn_target "{printable(name)}"'
