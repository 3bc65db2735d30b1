"""Show where the compile cache is and how much it holds, or clear it."""

from __future__ import annotations

import argparse

from drylane.codegen import cache
from drylane.support.diagnostics import printable


def configure(parser: argparse.ArgumentParser) -> None:
    help = "what to do (default: show)"
    parser.add_argument("action", nargs="?", choices=["show", "clear"], default="show", help=help)


def run(args: argparse.Namespace) -> int:
    count, size = cache.usage()
    folder = printable(cache.folder())
    held = f"{count} {'entry' if count == 1 else 'entries'}, {size / 2**20:.1f} MiB"
    if args.action == "clear":
        cache.clear()
        print(f"{folder}: removed {held}")
    else:
        print(f"{folder}: {held} of at most {cache.LIMIT_BYTES >> 20} MiB")
    return 0
