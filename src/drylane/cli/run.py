"""Run a kernel on the CPU as a given chip would, and report its races and other faults.

There is one ARG for each argument of the kernel:

  a.npy, data.npz:NAME          an array, or for a scalar an array of rank 0
  data.npz                      its arrays arg0, arg1, ..., as -o writes them
  1000, -0.5, 0x10, 1,2,3,4     a scalar, or a vector that is passed by value
  zeros, random                 a new array of the argument's shape and type
  zeros:64x64, random:256:f16   the same where the type leaves them open

The exit status is 1 if there is a finding.
"""

from __future__ import annotations

import argparse
import json
import os
import re
import sys
import time
from itertools import chain

from drylane.cli import run_arguments
from drylane.cli.code_flags import CODE_OPTIONS, add_code_flags
from drylane.cli.usage import UsageError
from drylane.driver.launching import MAX_STEPS, LaunchOptions
from drylane.driver.running import LEVELS, prepare
from drylane.frontend.kinds import read_input
from drylane.simulator.checks.findings import Report
from drylane.simulator.host.sizes import Size
from drylane.support.diagnostics import DrylaneError, printable
from drylane.support.files import write_output

_NEGATIVE_NUMBER = re.compile(r"-(\.?\d|inf$|nan$)")
_FINDING_KEYS = ("kind", "lines", "message", "workgroup", "lanes", "buffer", "offset")
_MACHINE_KEYS = ("instruction", "address")
_QUIET_SECONDS = 2
_SECONDS_BETWEEN_LINES = 10


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "file", metavar="FILE", help="MLIR, LLVM IR, assembly or a code object; - is standard input"
    )
    add("arguments", nargs="*", metavar="ARG")
    add("--chipset", metavar="CHIP", help="default: the file's own")
    add("--grid", type=_size, metavar="X[,Y[,Z]]", help="workgroups (default: the file's, or 1)")
    add("--block", type=_size, metavar="X[,Y[,Z]]", help="threads in each (default: the file's)")
    add("--kernel", metavar="NAME", help="which one, if the file has several")
    add("--level", choices=LEVELS, help="run only that (default for MLIR: both, and compare them)")
    add(
        "--workgroups",
        type=_workgroups,
        action="append",
        metavar="LIST",
        help="run only these: numbers (x fastest), ranges and positions, as in 0,8-15,3:1:0",
    )
    add("--dynamic-lds", type=int, metavar="BYTES", help="the size of dynamic shared memory")
    add(
        "--max-steps",
        type=int,
        default=MAX_STEPS,
        metavar="N",
        help=f"steps that a wave may take before it is said to hang (default: {MAX_STEPS})",
    )
    add("--no-sanitize", action="store_true", help="only compute, which is faster")
    add("--seed", type=int, default=0, help="of the random arguments (default: 0)")
    add("-o", dest="output", metavar="OUT.npz", help="write the arguments as the kernel left them")
    add_code_flags(parser)
    add("--json", action="store_true", help="print JSON")


def parse(parser: argparse.ArgumentParser, arguments: list[str]) -> argparse.Namespace:
    # argparse would take -1e3 for a flag, but not with a space before it.
    spaced = [f" {text}" if _NEGATIVE_NUMBER.match(text) else text for text in arguments]
    return parser.parse_intermixed_args(spaced)


def run(args: argparse.Namespace) -> int:
    _check_output(args)
    compiling = {name: getattr(args, name) for name in ("chipset", *CODE_OPTIONS)}
    simulation = prepare(read_input(args.file), args.kernel, args.level, **compiling)
    try:
        arguments = run_arguments.read(args.arguments, simulation.signature, args.seed)
    except DrylaneError as error:
        raise error.located(simulation.location) from None
    with _Progress() as progress:
        options = LaunchOptions(
            grid=args.grid,
            block=args.block,
            sanitize=not args.no_sanitize,
            workgroups=args.workgroups and chain.from_iterable(chain(*args.workgroups)),
            dynamic_lds=args.dynamic_lds,
            max_steps=args.max_steps,
            echo=None if args.json else sys.stdout,
            progress=progress.show,
        )
        report = simulation.run(arguments, options)
    if args.json:
        print(
            json.dumps(_as_json(simulation.signature.name, simulation.target.id, report), indent=2)
        )
    else:
        sys.stdout.flush()
        if report.findings or report.notes:
            print(report, file=sys.stderr)
        print(_summary(report, checked=not args.no_sanitize), file=sys.stderr)
    if args.output:
        write_output(args.output, run_arguments.archive(arguments))
    return 1 if report.findings else 0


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


def _check_output(args: argparse.Namespace) -> None:
    if args.output == "-":
        raise UsageError("-o needs a file, since standard output has what the kernel prints")
    if args.output and os.path.isfile(args.output):
        for path in (args.file, *map(run_arguments.path_in, args.arguments)):
            if os.path.exists(path) and os.path.samefile(path, args.output):
                raise UsageError(printable(f"the output would overwrite the input {path}"))


def _as_json(kernel: str, chipset: str, report: Report) -> dict[str, object]:
    return {
        "kernel": kernel,
        "chipset": chipset,
        "findings": [
            {key: getattr(f, key) for key in _FINDING_KEYS + _MACHINE_KEYS * bool(f.instruction)}
            for f in report.findings
        ],
        "notes": report.notes,
        "output": report.output,
    }


def _summary(report: Report, checked: bool) -> str:
    count = len(report.findings)
    return f"{count or 'no'} finding{'s' * (count != 1)}" if checked else "done, without checks"


class _Progress:
    """Silent for a short run. A terminal gets one line that changes, a log an occasional one."""

    def __init__(self) -> None:
        self._start = time.monotonic()
        self._due = self._start + _QUIET_SECONDS
        self._is_drawn = False

    def __enter__(self) -> _Progress:
        return self

    def __exit__(self, *_: object) -> None:
        self._erase()

    def show(self, done: int, total: int) -> None:
        now = time.monotonic()
        self._erase()
        if now >= self._due and done < total:
            self._is_drawn = sys.stderr.isatty()
            line = f"{done} of {total} workgroups done after {now - self._start:.0f} s"
            print(line, end="" if self._is_drawn else "\n", file=sys.stderr, flush=True)
            self._due = now if self._is_drawn else now + _SECONDS_BETWEEN_LINES

    def _erase(self) -> None:
        if self._is_drawn:
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)
            self._is_drawn = False
