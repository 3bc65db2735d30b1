"""A file with its macros expanded, as llvm-mc prints it."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from drylane.isa.expressions import Expression, Operation, text_of
from drylane.isa.program.symbols import plain_name
from drylane.isa.program.text import Place
from drylane.support.diagnostics import printable

if TYPE_CHECKING:
    from drylane.isa.encoding import Encoded

_PLAIN_NAME = re.compile(r"[A-Za-z_.$][\w.$]*", re.ASCII)
_SILENT = (".warning", ".print", ".amdgcn_target")


def quoted(name: str) -> str:
    return name if _PLAIN_NAME.fullmatch(name) else f'"{printable(name)}"'


class Listing:
    """`lines` has finished lines, and instructions for the encoder to print."""

    def __init__(self) -> None:
        self.lines: list[str | Encoded] = []
        self._named_a_section = False

    def blank(self, place: Place) -> None:
        if not place.frame.source.line_text(place.line).strip():
            self.lines.append("")

    def label(self, key: str) -> None:
        self.lines.append(f"{quoted(plain_name(key))}:")

    def assignment(self, directive: str, name: str, value: Expression) -> None:
        self.lines.append(f".set {quoted(name)}, {printable(text_of(value))}")
        if directive != "=":
            self.lines.append(f"\t.no_dead_strip\t{quoted(name)}")

    def directive(self, name: str, arguments: str, changes_section: bool) -> None:
        if name in _SILENT or (name == ".text" and self._named_a_section and not changes_section):
            return
        self._named_a_section |= changes_section or name == ".text"
        arguments = printable(arguments.replace("\t", " ").strip())
        if name in (".globl", ".global"):
            self.lines += [f"\t.globl\t{symbol.strip()}" for symbol in arguments.split(",")]
        else:
            self.lines.append(f"\t{name}\t{arguments}".rstrip())

    def shown(self, expression: Expression) -> Expression:
        """A bound expression, with the names that its labels are listed under."""
        if isinstance(expression, Operation):
            return expression._replace(operands=tuple(map(self.shown, expression.operands)))
        if isinstance(expression, int):
            return expression
        return expression._replace(name=plain_name(expression.name))
