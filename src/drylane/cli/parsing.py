"""A command's flags, through argparse."""

from __future__ import annotations

import argparse
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from types import ModuleType


class _Formatter(argparse.RawDescriptionHelpFormatter):
    def __init__(self, prog: str) -> None:
        # Left to find the width itself, argparse imports shutil for every run.
        super().__init__(prog, max_help_position=30, width=100)


def parser_for(name: str, command: ModuleType) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        f"drylane {name}",
        description=command.__doc__,
        formatter_class=_Formatter,
        allow_abbrev=False,
    )
    command.configure(parser)
    return parser


def parse(name: str, command: ModuleType, arguments: list[str]) -> argparse.Namespace:
    parser = parser_for(name, command)
    if hasattr(command, "parse"):  # its flags are open-ended, as opt's passes are
        return command.parse(parser, arguments)  # type: ignore[no-any-return]
    # Files may stand between flags, but reading them that way is slow, so it is the second try.
    args, left_over = parser.parse_known_args(arguments)
    return parser.parse_intermixed_args(arguments) if left_over else args
