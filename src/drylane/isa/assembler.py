"""Assembles a file, and lists it as llvm-mc does."""

from __future__ import annotations

import re
from collections.abc import Iterable

from drylane.isa.encoder import Encoded
from drylane.isa.instruction_set import InstructionSet
from drylane.isa.statements import (
    StatementReader,
    symbol_name,
    unsupported_directive,
    with_chip_name,
)
from drylane.isa.tokens import Refusal, Tokens
from drylane.support.diagnostics import Diagnostic, printable

_PLAIN_NAME = re.compile(r"[A-Za-z_.$][\w.$]*", re.ASCII)
_TEXT_WIDTH = 39
"""llvm-mc pads an instruction to this before its encoding."""


class Assembler(StatementReader):
    """`output` gathers instructions, and other lines of the listing with no bytes."""

    def __init__(self, isa: InstructionSet, name: str) -> None:
        super().__init__(isa, name)
        self.output: list[Encoded] = []
        self._local_labels = 0
        self._in_text = False

    def read(self, lines: Iterable[str]) -> None:
        encode_plain, emit = self.encoder.encode_plain, self.output.append
        for line in lines:
            self.line_number += 1
            # A cut inside quotes or a block comment leaves text that `encode_plain` declines.
            code = line.partition("//")[0].partition(";")[0]
            encoded = self.active and not self._open_comment and encode_plain(code)
            if encoded:
                emit(encoded)
            else:
                self.read_line(line)

    def on_instruction(self, code: str, start: int) -> None:
        self.output.append(self.encode(code, start))

    def on_blank(self) -> None:
        self._echo("")

    def on_label(self, name: str) -> None:
        if name.isdigit():
            name = f".Ltmp{self._local_labels}"
            self._local_labels += 1
        self._echo(f"{quoted(name)}:")

    def on_assignment(self, name: str, directive: str) -> None:
        value = printable("".join(str(self.symbols[name]).split()))
        self._echo(f".set {quoted(name)}, {value}")
        if directive != "=":
            self._echo(f"\t.no_dead_strip\t{quoted(name)}")

    def on_directive(self, name: str, tokens: Tokens, at: int) -> None:
        if name == ".text":
            lines = [] if self._in_text else ["\t.text"]
            self._in_text = True
        elif name in (".globl", ".global"):
            lines = [f"\t.globl\t{quoted(symbol_name(tokens))}"]
            while tokens.accept(","):
                lines.append(f"\t.globl\t{quoted(symbol_name(tokens))}")
        elif name == ".p2align":
            power = tokens.expression()
            if not 0 <= power < 32:
                raise Refusal(f"the alignment must be from 0 to 31, not {power}", at)
            lines = [f"\t.p2align\t{power}"]
        else:
            raise unsupported_directive(name, at)
        tokens.expect("")
        for line in lines:
            self._echo(line)

    def located(self, refusal: Refusal, severity: str = "error") -> Diagnostic:
        return with_chip_name(super().located(refusal, severity), self.isa.chip.name)

    def _echo(self, line: str) -> None:
        self.output.append((line, b""))


def quoted(name: str) -> str:
    return name if _PLAIN_NAME.fullmatch(name) else f'"{printable(name)}"'


def listing(items: Iterable[Encoded], show_encoding: bool) -> str:
    if not show_encoding:
        return "".join([f"\t{text}\n" if data else f"{text}\n" for text, data in items])
    return "".join(
        [
            f"\t{text.ljust(_TEXT_WIDTH)} ; encoding: [0x{data.hex(',').replace(',', ',0x')}]\n"
            if data
            else f"{text}\n"
            for text, data in items
        ]
    )
