"""Run a Python script with a simulated AMD chip as its "cuda" device, for its Triton kernels.

What follows SCRIPT is the script's own. The exit status is 1 if there is a finding.
"""

from __future__ import annotations

import argparse
import os
import runpy
import sys
import traceback
from unittest import mock

from drylane.support.diagnostics import DrylaneError
from drylane.support.files import read_bytes
from drylane.triton.session import AUTOTUNING, KINDS
from drylane.triton.simulation import simulate


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--chipset", metavar="CHIP", required=True)
    add("--no-sanitize", action="store_true", help="only compute, which is faster")
    add(
        "--allow",
        action="append",
        default=[],
        choices=KINDS,
        metavar="KIND",
        help="go on past findings of this kind",
    )
    add(
        "--autotune",
        choices=AUTOTUNING,
        default="first",
        help="run the first configuration that fits the chip (default), or all that do",
    )
    add("--max-steps", type=int, metavar="N", help="where a wave is said to hang")
    add("script", metavar="SCRIPT")
    add("arguments", nargs=argparse.REMAINDER, metavar="...")


def run(args: argparse.Namespace) -> int:
    read_bytes(args.script)  # before torch takes seconds to load
    path = os.path.abspath(args.script)
    options = {name: getattr(args, name) for name in ("allow", "autotune", "max_steps")}
    with (
        simulate(args.chipset, sanitize=not args.no_sanitize, **options) as session,
        mock.patch.multiple(
            sys, argv=[path, *args.arguments], path=[os.path.dirname(path), *sys.path]
        ),
    ):
        status = _run_script(path)
    if session.faults and not status:  # the script caught them
        raise DrylaneError.of(each for error in session.faults for each in error.diagnostics)
    for finding in dict.fromkeys(map(str, session.findings)):
        print(finding, file=sys.stderr)
    return status


def _run_script(path: str) -> int:
    """Its exit status. It ends as it would under `python`."""
    try:
        runpy.run_path(path, run_name="__main__")
    except SystemExit as stop:
        if stop.code is None or isinstance(stop.code, int):
            return stop.code or 0
        print(stop.code, file=sys.stderr)
    except DrylaneError as error:
        frames = traceback.extract_tb(error.__traceback__)
        if own := [frame for frame in frames if frame.filename == path]:
            error.diagnostics[-1].notes += (f"launched from {path}:{own[-1].lineno}",)
        raise
    except Exception as error:
        frame = error.__traceback__
        while frame and frame.tb_frame.f_code.co_filename != path:
            frame = frame.tb_next
        sys.stdout.flush()
        traceback.print_exception(type(error), error, frame)
    else:
        return 0
    return 1
