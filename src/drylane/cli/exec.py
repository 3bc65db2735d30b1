"""Run a Python script with a simulated AMD chip as its "cuda" device, for its Triton kernels.

The flags go before SCRIPT. The exit status is 1 if there is a finding.
"""

from __future__ import annotations

import argparse
import os
import runpy
import sys
import traceback
from unittest import mock

from drylane.cli import flags
from drylane.driver.launching import MAX_STEPS
from drylane.support.diagnostics import DrylaneError
from drylane.support.files import read_bytes
from drylane.triton.session import AUTOTUNING, BOUNDS, KINDS
from drylane.triton.simulation import simulate


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("script", metavar="SCRIPT", help="a Python file")
    add("arguments", nargs=argparse.REMAINDER, metavar="...", help="the script's own arguments")
    flags.add_chipset(parser)
    flags.add_max_steps(parser, MAX_STEPS)
    flags.add_no_sanitize(parser)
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
        help="which to run of the configurations that fit the chip (default: first)",
    )
    add(
        "--bounds",
        choices=BOUNDS,
        default="view",
        help="how much of a tensor a kernel may touch (default: view)",
    )


def run(args: argparse.Namespace) -> int:
    read_bytes(args.script)  # before torch takes seconds to load
    path = os.path.abspath(args.script)
    options = {name: getattr(args, name) for name in ("allow", "autotune", "bounds", "max_steps")}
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
