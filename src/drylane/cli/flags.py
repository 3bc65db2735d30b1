"""The flags that several commands have, so that each reads the same in all of them.

A command lists its inputs, the chip and the wave size, its own flags, and then where output goes.
"""

from __future__ import annotations

from argparse import ArgumentParser
from typing import Any

CHIP = "a chip, a target ID or a product"


def add_file(parser: ArgumentParser, kinds: str, name: str = "file", **details: Any) -> None:
    default = " (the default)" if details.get("default") == "-" else ""
    help = f"{kinds}; - is standard input{default}"
    parser.add_argument(name, metavar="FILE", help=help, **details)


def add_chipset(parser: ArgumentParser, otherwise: str = "", several: str = "") -> None:
    """It is required unless `otherwise` names the default. `several` says what a list means."""
    help = CHIP + (several and f"; {several}") + (otherwise and f" (default: {otherwise})")
    action, metavar = ("append", "CHIP[,CHIP...]") if several else ("store", "CHIP")
    parser.add_argument(
        "--chipset", action=action, metavar=metavar, required=not otherwise, help=help
    )


def add_wave(parser: ArgumentParser, otherwise: str = "the chip's usual") -> None:
    help = f"lanes in a wave (default: {otherwise})"
    parser.add_argument("--wave", type=int, choices=(32, 64), help=help)


def add_dynamic_lds(parser: ArgumentParser) -> None:
    help = "the LDS that the launch adds for a workgroup"
    parser.add_argument("--dynamic-lds", type=int, metavar="BYTES", help=help)


def add_max_steps(parser: ArgumentParser, default: int) -> None:
    help = f"steps that a wave may take before it is said to hang (default: {default})"
    parser.add_argument("--max-steps", type=int, default=default, metavar="N", help=help)


def add_no_sanitize(parser: ArgumentParser) -> None:
    parser.add_argument("--no-sanitize", action="store_true", help="only compute, which is faster")


def add_output(parser: ArgumentParser, *other_names: str) -> None:
    help = "a file; - is standard output (the default)"
    parser.add_argument("-o", *other_names, dest="output", default="-", metavar="OUT", help=help)


def add_json(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON")
