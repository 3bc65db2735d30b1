"""The part of the command line that says what to launch and how, for `run` and `profile`."""

from __future__ import annotations

import argparse
import os
import re
import sys
from itertools import chain
from typing import TYPE_CHECKING, Any

from drylane.cli import flags, run_arguments
from drylane.cli.code_flags import CODE_OPTIONS, add_code_flags
from drylane.cli.progress import Progress
from drylane.cli.usage import UsageError
from drylane.driver.launching import MAX_STEPS, LaunchOptions
from drylane.driver.running import prepare
from drylane.frontend.kinds import Input, read_input
from drylane.simulator.host.sizes import Size
from drylane.support.diagnostics import DrylaneError, printable

if TYPE_CHECKING:
    from drylane.driver.binaries import BinarySimulation
    from drylane.driver.simulation import Simulation

_NEGATIVE_NUMBER = re.compile(r"-(\.?\d|inf$|nan$)")


def add_to(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    flags.add_file(parser, "MLIR, LLVM IR, assembly, a code object or a bundle")
    add("arguments", nargs="*", metavar="ARG", help="one for each argument of the kernel")
    flags.add_chipset(parser, "the file's")
    flags.add_wave(parser, "the file's, or the chip's usual")
    add("--kernel", metavar="NAME", help="which one, if the file has several")
    add("--grid", type=_size, metavar="X[,Y[,Z]]", help="workgroups (default: the file's, or 1)")
    add("--block", type=_size, metavar="X[,Y[,Z]]", help="threads in each (default: the file's)")
    add(
        "--workgroups",
        type=_workgroups,
        action="append",
        metavar="LIST",
        help="run only these: numbers (x fastest), ranges and positions, as in 0,8-15,3:1:0",
    )
    flags.add_dynamic_lds(parser)
    flags.add_max_steps(parser, MAX_STEPS)
    add("--seed", type=int, default=0, metavar="N", help="of the random arguments (default: 0)")
    add_code_flags(parser)


def parse(parser: argparse.ArgumentParser, arguments: list[str]) -> argparse.Namespace:
    # argparse would take -1e3 for a flag, but not with a space before it.
    spaced = [f" {text}" if _NEGATIVE_NUMBER.match(text) else text for text in arguments]
    return parser.parse_intermixed_args(spaced)


def read(
    args: argparse.Namespace, level: str | None
) -> tuple[Input, Simulation | BinarySimulation, list[Any]]:
    """The file, its kernel, and the arguments."""
    file = read_input(args.file)
    compiling = {name: getattr(args, name) for name in ("chipset", *CODE_OPTIONS)}
    simulation = prepare(file, args.kernel, level, **compiling)
    try:
        return file, simulation, run_arguments.read(args.arguments, simulation.signature, args.seed)
    except DrylaneError as error:
        raise error.located(simulation.location) from None


def options_of(args: argparse.Namespace, sanitize: bool, progress: Progress) -> LaunchOptions:
    return LaunchOptions(
        grid=args.grid,
        block=args.block,
        sanitize=sanitize,
        workgroups=args.workgroups and chain.from_iterable(chain(*args.workgroups)),
        dynamic_lds=args.dynamic_lds,
        max_steps=args.max_steps,
        echo=None if args.json else sys.stdout,
        progress=progress.show,
    )


def check_output(args: argparse.Namespace, flag: str, output: str | None, *inputs: str) -> None:
    """`inputs` are besides the file and the arguments."""
    if output == "-":
        raise UsageError(f"{flag} needs a file, since standard output has what the kernel prints")
    if output and os.path.isfile(output):
        for path in (args.file, *inputs, *map(run_arguments.path_in, args.arguments)):
            if os.path.exists(path) and os.path.samefile(path, output):
                raise UsageError(printable(f"the output would overwrite the input {path}"))


def _size(text: str) -> list[int]:
    if not re.fullmatch(r"\d{1,12}([,x]\d{1,12}){0,2}", text):
        raise argparse.ArgumentTypeError(f"expected X, X,Y or X,Y,Z, but got {text.strip()!r}")
    return [*map(int, re.split("[,x]", text))]


def _workgroups(text: str) -> list[range | list[Size]]:
    chosen: list[range | list[Size]] = []
    for item in text.split(","):
        match = re.fullmatch(r"(\d{1,12})(?:-(\d{1,12}))?", item)
        if match and (numbers := range(int(match[1]), int(match[2] or match[1]) + 1)):
            chosen.append(numbers)
        elif re.fullmatch(r"\d{1,12}(:\d{1,12}){1,2}", item):
            chosen.append([tuple(map(int, item.split(":")))])
        else:
            raise argparse.ArgumentTypeError(f"expected N, FIRST-LAST or X:Y:Z, but got {item!r}")
    return chosen
