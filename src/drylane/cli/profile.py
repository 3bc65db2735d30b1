"""Count what a kernel's machine code does, and say which lines waste most and why.

The file and each ARG are as for `drylane run`. No time is predicted.

  drylane profile k.mlir --chipset gfx942 --grid 4,4 random random zeros --json > before.json
  drylane profile k.mlir --chipset gfx942 --grid 4,4 random random zeros --compare before.json
  drylane profile --compare before.json after.json
"""

from __future__ import annotations

import argparse
import json
import sys

from drylane.cli import flags, launch_flags
from drylane.cli.progress import Progress
from drylane.cli.usage import UsageError
from drylane.driver.profiling import profile_of
from drylane.profiler.comparison import changes, comparison, read_profile
from drylane.profiler.summary import Json, summary
from drylane.support.files import read_source, write_output


def configure(parser: argparse.ArgumentParser) -> None:
    launch_flags.add_to(parser)
    add = parser.add_argument
    add("--sanitize", action="store_true", help="run the checks of `drylane run` too")
    add("--compare", metavar="BEFORE.json", help="show what changed since this profile")
    add("--html", metavar="OUT.html", help="write a page with the source beside its assembly")
    flags.add_json(parser)


parse = launch_flags.parse


def run(args: argparse.Namespace) -> int:
    launch_flags.check_output(args, "--html", args.html, *filter(None, [args.compare]))
    before = read_profile(read_source(args.compare)) if args.compare else None
    if args.file.lower().endswith(".json"):
        if before is None or args.html or args.arguments:
            raise UsageError("a stored profile is only compared: --compare BEFORE.json AFTER.json")
        _show(args, before, read_profile(read_source(args.file)))
        return 0
    file, simulation, arguments = launch_flags.read(args, "machine")
    with Progress() as progress:
        options = launch_flags.options_of(args, args.sanitize, progress)
        profile = profile_of(file, simulation, arguments, options)
    _show(args, before, profile.as_json())
    if args.html:
        write_output(args.html, profile.html())
    sys.stdout.flush()
    for finding in profile.report.findings:
        print(finding, file=sys.stderr)
    return 1 if profile.report.findings else 0


def _show(args: argparse.Namespace, before: Json | None, after: Json) -> None:
    if args.json:
        print(json.dumps(changes(before, after) if before else after, indent=2))
    else:
        print(comparison(before, after) if before else summary(after))
