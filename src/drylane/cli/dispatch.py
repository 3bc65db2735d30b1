"""Picks the subcommand, and turns whatever goes wrong in it into a message and an exit status."""

from __future__ import annotations

import argparse
import os
import sys
from functools import partial

from drylane.cli.usage import UsageError
from drylane.support.diagnostics import DrylaneError, nearest, printable

COMMANDS = {
    "compile": "compile MLIR, LLVM IR or assembly to a code object",
    "run": "run a kernel on the CPU as a given chip would, and find its bugs",
    "profile": "count what a kernel's machine code does, and say what it wastes",
    "exec": "run a Python script whose Triton kernels go to a simulated chip",
    "check": "say which chips a kernel runs on, and why not the others",
    "inspect": "show the kernels and resources in a code object or bundle",
    "disassemble": "list the machine code of a code object or bundle",
    "opt": "run named passes on MLIR, as mlir-opt does",
    "translate": "translate the llvm and rocdl dialects to LLVM IR, as mlir-translate does",
    "mc": "assemble and disassemble instructions, as llvm-mc does",
    "chips": "list the chips",
    "features": "print a chip's target features, or how two chips differ",
    "explain": "say what a builtin, intrinsic, op, instruction or feature needs",
    "layout": "show which lane and register holds each element of a matrix instruction",
    "descriptor": "decode or encode a buffer descriptor",
    "cache": "show or clear the compile cache",
}


def dispatch(arguments: list[str]) -> int:
    if not arguments or arguments[0] not in COMMANDS:
        return _without_command(arguments)
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="backslashreplace")
    try:
        try:
            return _run(arguments[0], arguments[1:])
        finally:
            sys.stdout.flush()
    except DrylaneError as error:
        print(error, file=sys.stderr)
    except BrokenPipeError:
        _abandon_output("the output pipe was closed")
    except OSError as error:
        _abandon_output(
            ": ".join(map(str, filter(None, (error.filename, error.strerror or error))))
        )
    except MemoryError:
        print("drylane: error: out of memory", file=sys.stderr)
    except Exception as error:
        if os.environ.get("DRYLANE_TRACEBACK"):
            raise
        print(
            printable(f"drylane: error: internal error: {error!r}"),
            "note: this is a fault in drylane; DRYLANE_TRACEBACK=1 shows where",
            sep="\n",
            file=sys.stderr,
        )
    return 1


def _run(name: str, arguments: list[str]) -> int:
    command = __import__(f"drylane.cli.{name}", fromlist=["run"])
    parser = argparse.ArgumentParser(
        f"drylane {name}",
        description=command.__doc__,
        formatter_class=partial(
            argparse.RawDescriptionHelpFormatter, max_help_position=30, width=100
        ),
        allow_abbrev=False,
    )
    command.configure(parser)
    if hasattr(command, "parse"):  # its flags are open-ended, as opt's passes are
        args = command.parse(parser, arguments)
    else:
        args, left_over = parser.parse_known_args(arguments)
        if left_over:  # files may stand between flags
            args = parser.parse_intermixed_args(arguments)
    try:
        return int(command.run(args))
    except UsageError as error:
        parser.error(str(error))


def _abandon_output(reason: str) -> None:
    print(printable(f"drylane: error: {reason}"), file=sys.stderr)
    try:
        sys.stdout.flush()
    except OSError:  # Python would try once more at exit, and complain
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _without_command(arguments: list[str]) -> int:
    usage = "usage: drylane COMMAND [options]   (drylane COMMAND --help, drylane --version)"
    if arguments and arguments[0] not in ("-h", "--help", "help"):
        name = arguments[0]
        error = DrylaneError(f"unknown command '{name}'", notes=nearest(name, COMMANDS))
        print(usage, error, sep="\n", file=sys.stderr)
        return 2
    rows = [f"  {name:<13}{summary}" for name, summary in COMMANDS.items()]
    print(usage, "", *rows, sep="\n", file=sys.stdout if arguments else sys.stderr)
    return 0 if arguments else 2
