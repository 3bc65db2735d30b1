"""Run a kernel on the CPU as a given chip would, and report its races and other faults.

An ARG is one of these:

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
import math
import sys
from typing import Any

from drylane.cli import flags, launch_flags, question_flags, run_arguments
from drylane.cli.progress import Progress
from drylane.driver.running import LEVELS
from drylane.simulator.checks.findings import Report
from drylane.support.files import write_output

_FINDING_KEYS = ("kind", "lines", "message", "workgroup", "lanes", "buffer", "offset")
_WATCH_KEYS = ("file", "line", "name", "type", "workgroup", "lanes")
_WRITER_KEYS = ("buffer", "index", "writes", "line", "workgroup", "lane")
_MACHINE_KEYS = ("instruction", "address")


def configure(parser: argparse.ArgumentParser) -> None:
    launch_flags.add_to(parser)
    add = parser.add_argument
    add("--level", choices=LEVELS, help="run only that (default for MLIR: both, and compare them)")
    flags.add_no_sanitize(parser)
    add("-o", dest="output", metavar="OUT.npz", help="write the arguments as the kernel left them")
    flags.add_json(parser)
    question_flags.add_to(parser)


parse = launch_flags.parse


def run(args: argparse.Namespace) -> int:
    launch_flags.check_output(args, "-o", args.output)
    _, simulation, arguments = launch_flags.read(args, args.level)
    with Progress() as progress:
        options = launch_flags.options_of(args, not args.no_sanitize, progress)
        report = simulation.run(arguments, options._replace(questions=question_flags.read(args)))
    if args.json:
        print(
            json.dumps(_as_json(simulation.signature.name, simulation.target.id, report), indent=2)
        )
    else:
        print("".join(f"{answer}\n" for answer in report.answers), end="", flush=True)
        if report.findings or report.notes:
            print(Report(report.findings, report.notes, ""), file=sys.stderr)
        print(_summary(report, checked=not args.no_sanitize), file=sys.stderr)
    if args.output:
        write_output(args.output, run_arguments.archive(arguments))
    return 1 if report.findings else 0


def _as_json(kernel: str, chipset: str, report: Report) -> dict[str, object]:
    answers = {
        "watches": [
            _fields(w, _WATCH_KEYS) | {"values": _plain(w.values.tolist())} for w in report.watches
        ],
        "writers": [_fields(each, _WRITER_KEYS) for each in report.writers],
        "first_nan": report.first_nan and _fields(report.first_nan, _FINDING_KEYS),
    }
    return {
        "kernel": kernel,
        "chipset": chipset,
        "findings": [_fields(each, _FINDING_KEYS) for each in report.findings],
        "notes": report.notes,
        "output": report.output,
        **{name: answer for name, answer in answers.items() if answer},
    }


def _fields(item: Any, keys: tuple[str, ...]) -> dict[str, object]:
    return {key: getattr(item, key) for key in keys + _MACHINE_KEYS * bool(item.instruction)}


def _plain(values: Any) -> Any:
    """JSON has no NaN and no infinities, so they become strings."""
    if isinstance(values, list):
        return list(map(_plain, values))
    return str(values) if isinstance(values, float) and not math.isfinite(values) else values


def _summary(report: Report, checked: bool) -> str:
    count = len(report.findings)
    return f"{count or 'no'} finding{'s' * (count != 1)}" if checked else "done, without checks"
