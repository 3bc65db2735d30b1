"""The flags of `run` that ask where a value went wrong."""

from __future__ import annotations

import argparse
import re
from typing import Any

from drylane.simulator.debugging.questions import Questions


def add_to(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("where a value went wrong").add_argument
    many: dict[str, Any] = {"action": "append", "default": []}
    add("--watch", metavar="LINE", help="show its values; also FILE:LINE or 0xADDRESS", **many)
    add("--watch-workgroup", type=_workgroup, metavar="N|X:Y:Z", help="which (default: the first)")
    add("--watch-lanes", type=_lanes, metavar="LIST", help="which, as in 0-3,64 (default: all)")
    add("--who", metavar="ARG[INDEX]", help="name what wrote it, as in '2[5,3]'", **many)
    add("--first-nan", action="store_true", help="name what first made a NaN or an infinity")


def read(args: argparse.Namespace) -> Questions | None:
    watch = [line for given in args.watch for line in re.split(r"(?<=\d),", given)]
    return Questions.of(watch, args.watch_workgroup, args.watch_lanes, args.who, args.first_nan)


def _workgroup(text: str) -> int | tuple[int, ...]:
    if not re.fullmatch(r"\d{1,12}([:,]\d{1,12}){0,2}", text):
        raise argparse.ArgumentTypeError(f"expected N or X:Y:Z, but got {text.strip()!r}")
    return int(text) if text.isdecimal() else tuple(map(int, re.split("[:,]", text)))


def _lanes(text: str) -> list[int]:
    pairs = [re.fullmatch(r"(\d{1,4})(?:-(\d{1,4}))?", item) for item in text.split(",")]
    runs = [range(int(pair[1]), int(pair[2] or pair[1]) + 1) if pair else [] for pair in pairs]
    if not all(runs):
        raise argparse.ArgumentTypeError(f"expected lanes as in 0-3,64, but got {text.strip()!r}")
    return [lane for each in runs for lane in each]
