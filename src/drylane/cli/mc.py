"""Assemble or disassemble buffer instructions (MUBUF, MTBUF and VBUFFER), as llvm-mc does.

  drylane mc -mcpu=gfx942 -show-encoding loads.s
  echo 0x00 0x00 0x50 0xe0 0x00 0x01 0x01 0x80 | drylane mc -mcpu=gfx942 -disassemble

llvm-mc's flags take one dash or two. Other classes of instruction are outside this command.
"""

from __future__ import annotations

import argparse
import contextlib
import sys
from collections.abc import Iterator

from drylane.cli.usage import UsageError
from drylane.isa.assembler import Assembler, listing, quoted
from drylane.isa.disassembler import Disassembler
from drylane.isa.instruction_set import InstructionSet, instruction_set
from drylane.isa.source import read_batches
from drylane.support import files
from drylane.support.diagnostics import Diagnostic, nearest
from drylane.target import FEATURES, Target
from drylane.target.corrections import LLVM_MC_DEFAULTS
from drylane.target.target_id import SETTINGS

_DEFAULT_CHIP = LLVM_MC_DEFAULTS["generic"]


class _Failed(Exception):
    """Raised through the writer, so that it keeps the old output file."""


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", nargs="?", default="-", help="the input (default: standard input)")
    add("-o", dest="output", default="-", metavar="OUT", help="kept as it was if a line is bad")
    add("--chipset", "-mcpu", "--mcpu", default=_DEFAULT_CHIP, metavar="CHIP",
        help=f"such as gfx942 or tonga (default: {_DEFAULT_CHIP})")  # fmt: skip
    add("-triple", "--triple", "-arch", "--arch", default="amdgcn", help="amdgcn[-VENDOR-OS]")
    add("-mattr", "--mattr", action="append", default=[], metavar="+A,-B",
        help="features to add or take away")  # fmt: skip
    add("-show-encoding", "--show-encoding", action="store_true", help="print the bytes too")
    add("-disassemble", "--disassemble", action="store_true", help="read bytes written as text")
    add("-assemble", "--assemble", dest="disassemble", action="store_false", help="the default")
    add("-filetype", "--filetype", choices=("asm", "null"), default="asm",
        help="null prints only the diagnostics")  # fmt: skip


def run(args: argparse.Namespace) -> int:
    triple = args.triple.split("-", 3)
    if triple[0] != "amdgcn":
        raise UsageError(f"the triple must start with amdgcn, not {triple[0]!r}")
    target = Target.parse_real(LLVM_MC_DEFAULTS.get(args.chipset, args.chipset))
    changes = _feature_changes(args.mattr)
    isa = _instruction_set(target, changes)
    reader: Assembler | Disassembler
    reader = (Disassembler if args.disassemble else Assembler)(isa, files.display_name(args.file))
    if triple[2:3] == ["amdhsa"] and not args.disassemble:
        reader.output.append((_target_directive(triple, target, changes), b""))
    with contextlib.suppress(_Failed):
        files.write_output(args.output, _chunks(reader, args))
        return 0
    return 1


def _chunks(reader: Assembler | Disassembler, args: argparse.Namespace) -> Iterator[bytes]:
    failed = False
    for _ in _steps(reader, args.file):
        if args.filetype == "asm":
            yield listing(reader.output, args.show_encoding).encode()
        failed |= any(found.severity == "error" for found in reader.diagnostics)
        sys.stderr.write("".join(f"{found}\n" for found in reader.diagnostics))
        reader.output.clear()
        reader.diagnostics.clear()
    if failed or (isinstance(reader, Disassembler) and reader.failed):
        raise _Failed


def _steps(reader: Assembler | Disassembler, path: str) -> Iterator[None]:
    for lines in read_batches(path):
        reader.read(lines)
        yield
    reader.finish()
    yield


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


def _instruction_set(target: Target, changes: dict[str, bool]) -> InstructionSet:
    features = target.chip.features | {name for name, wanted in changes.items() if wanted}
    return instruction_set(target.chip, features - {n for n, on in changes.items() if not on})


def _target_directive(triple: list[str], target: Target, changes: dict[str, bool]) -> str:
    settings = {name: changes.get(name, getattr(target, name)) for name in target.chip.settings}
    architecture, vendor, system, environment = [*triple, ""][:4]
    parts = (architecture, vendor or "unknown", system, environment)
    name = "-".join([*parts, Target(target.chip, None, **settings).id])
    return f"\t.amdgcn_target {quoted(name)}"
