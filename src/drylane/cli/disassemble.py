"""List the machine code of any compiler's code object."""

from __future__ import annotations

import argparse
from collections.abc import Iterator

from drylane.cli import flags
from drylane.cli.compile_outputs import refuse_clashes
from drylane.frontend.kinds import Kind, read_input
from drylane.isa.program.disassembly import Disassembly
from drylane.objects.bundle import code_objects
from drylane.support.diagnostics import DrylaneError, listed, nearest
from drylane.support.files import start_of, write_output

_NAMES_SHOWN = 8


def configure(parser: argparse.ArgumentParser) -> None:
    flags.add_file(parser, "a code object, an object file or a bundle")
    parser.add_argument("--kernel", metavar="NAME", help="only this kernel or function")
    flags.add_output(parser)


def run(args: argparse.Namespace) -> int:
    refuse_clashes([args.file], [args.output])
    file = read_input(args.file).expect("disassemble", Kind.CODE_OBJECT, Kind.BUNDLE)
    try:
        found = [Disassembly(data) for data in code_objects(file.data)]
        if args.kernel is not None:
            found = _having(args.kernel, found)
        write_output(args.output, _chunks(found, args.kernel))
    except DrylaneError as error:
        raise error.located(start_of(file.name)) from None
    return 0


def _having(name: str, found: list[Disassembly]) -> list[Disassembly]:
    if having := [each for each in found if name in each.functions()]:
        return having
    names = list(dict.fromkeys(known for each in found for known in each.functions()))
    shown = names[:_NAMES_SHOWN] + ["others"] * (len(names) > _NAMES_SHOWN)
    notes = nearest(name, names) or [f"it has {listed(shown) or 'none'}"]
    raise DrylaneError(f"this file has no kernel named '{name}'", notes=notes)


def _chunks(found: list[Disassembly], only: str | None) -> Iterator[bytes]:
    for number, each in enumerate(found):
        yield ("\n" * bool(number) + "\n".join(each.listing(only)) + "\n").encode()
