"""Reads a plain, correct command line without argparse, which takes 5 ms to load and set up.

It takes the same declarations. Anything else, help and every error included, is left to argparse.
"""

from __future__ import annotations

from types import SimpleNamespace
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from typing import Any


class PlainFlags:
    """For one positional of one or more words, and flags that store, append or switch on."""

    def __init__(self) -> None:
        self._positional = ""
        self._flags: dict[str, dict[str, Any]] = {}

    def add_argument(self, name: str, **details: Any) -> None:
        if name[0] == "-":
            self._flags[name] = {"dest": name.lstrip("-").replace("-", "_"), **details}
        else:
            self._positional = name

    def parse(self, arguments: list[str]) -> SimpleNamespace | None:
        values: dict[str, Any] = {
            flag["dest"]: False if flag.get("action") == "store_true" else flag.get("default")
            for flag in self._flags.values()
        }
        words = values[self._positional] = []
        rest = iter([part for argument in arguments for part in self._parts(argument)])
        for argument in rest:
            flag = self._flags.get(argument)
            if flag is None:
                if _is_flag(argument):
                    return None
                words.append(argument)
            elif flag.get("action") == "store_true":
                values[flag["dest"]] = True
            elif (value := _value(flag, next(rest, None))) is None:
                return None
            elif flag.get("action") == "append":
                values[flag["dest"]] = [*(values[flag["dest"]] or ()), value]
            else:
                values[flag["dest"]] = value
        return SimpleNamespace(**values) if words else None

    def _parts(self, argument: str) -> tuple[str, ...]:
        """`--flag=value` and `-O2` are two words."""
        flag, _, value = (
            argument.partition("=") if argument[:2] == "--" else (argument[:2], "", argument[2:])
        )
        takes_value = flag in self._flags and self._flags[flag].get("action") != "store_true"
        return (flag, value) if takes_value and value and value[0] != "=" else (argument,)


def _is_flag(argument: str) -> bool:
    return argument.startswith("-") and argument != "-"


def _value(flag: dict[str, Any], text: str | None) -> object:
    if text is None or _is_flag(text):
        return None
    if "choices" not in flag:
        return text
    return next((choice for choice in flag["choices"] if str(choice) == text), None)
