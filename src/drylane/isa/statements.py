"""What surrounds the instructions of a file: comments, labels, symbols and conditions."""

from __future__ import annotations

import re
from collections.abc import Iterable

from drylane.isa import messages
from drylane.isa.encoder import Encoded, Encoder
from drylane.isa.instruction_set import InstructionSet
from drylane.isa.source import STATEMENT_CHARACTERS, diagnostic_at
from drylane.isa.tokens import Refusal, Symbols, Tokens, Unresolved, is_symbol
from drylane.support.diagnostics import Diagnostic

_COMMENT = re.compile(r"""//|;|/\*|"(?:[^\\"]|\\.)*+"?|'(?:[^\\']|\\.)'""")
_NAME = r"""[A-Za-z_.][\w$.?@]*+|"(?:[^\\"]|\\.)*+\""""
_LABEL = re.compile(rf"\s*+({_NAME}|\d++)\s*+:", re.ASCII)
_ASSIGNMENT = re.compile(rf"\s*+({_NAME})\s*+=(?!=)", re.ASCII)
_SPACES = re.compile(r"[^\S \t]")
_ASSIGNING = (".set", ".equ", ".equiv")
_TESTS = {
    ".if": lambda value: value != 0,
    ".ifne": lambda value: value != 0,
    ".elseif": lambda value: value != 0,
    ".ifeq": lambda value: value == 0,
    ".iflt": lambda value: value < 0,
    ".ifle": lambda value: value <= 0,
    ".ifgt": lambda value: value > 0,
    ".ifge": lambda value: value >= 0,
}
VERSION_SYMBOLS = (
    (".option.machine_version_major", ".amdgcn.gfx_generation_number"),
    (".option.machine_version_minor", ".amdgcn.gfx_generation_minor"),
    (".option.machine_version_stepping", ".amdgcn.gfx_generation_stepping"),
)


class _Condition:
    """An open `.if`. Each field is None where that cannot be known."""

    def __init__(self, outer: bool | None, line: int) -> None:
        self.outer = outer
        """Whether the conditions around this one hold."""
        self.line = line
        self.taken: bool | None = False
        """Whether this branch or an earlier one was taken."""
        self.holds: bool | None = False

    def enter_branch(self, test: bool | None) -> None:
        if self.outer is False or self.taken or test is False:
            self.holds = False
        else:
            self.holds = None if None in (self.outer, self.taken, test) else True
            self.taken = test


class StatementReader:
    """Walks a file for one chip. A subclass says what becomes of each statement."""

    def __init__(self, isa: InstructionSet, name: str) -> None:
        self.isa = isa
        self.name = name
        self.diagnostics: list[Diagnostic] = []
        self.symbols = Symbols()
        self.encoder = Encoder(isa, self.symbols)
        chip = isa.chip
        for names, value in zip(
            VERSION_SYMBOLS, (chip.major, chip.minor, chip.stepping), strict=True
        ):
            self.symbols.update(dict.fromkeys(names, value))
        self.line_number = 0
        self.line = ""
        self.active: bool | None = True
        """Whether the conditions around the line hold; None where that cannot be known."""
        self._conditions: list[_Condition] = []
        self._labels: set[str] = set()
        self._open_comment = 0
        """The line on which an unclosed block comment starts, or 0."""

    def on_instruction(self, code: str, start: int) -> None:
        raise NotImplementedError

    def on_directive(self, name: str, tokens: Tokens, at: int) -> None:
        raise NotImplementedError

    def on_label(self, name: str) -> None:
        """A label was defined."""

    def on_assignment(self, name: str, directive: str) -> None:
        """A symbol was given a value; `directive` is `=` or one such as `.set`."""

    def on_blank(self) -> None:
        """A line was empty."""

    def read(self, lines: Iterable[str]) -> None:
        for line in lines:
            self.line_number += 1
            self.read_line(line)

    def read_line(self, line: str) -> None:
        self.line = line
        code, commented = self._without_comments(line)
        try:
            if code and not code.isspace():
                self.read_statement(code)
            elif not commented:
                self.on_blank()
        except Refusal as refusal:
            self.on_refusal(refusal)

    def finish(self) -> None:
        self.line = ""
        if self._open_comment:
            self.line_number = self._open_comment
            self.on_refusal(Refusal("this comment has no '*/'"))
        elif self._conditions:
            self.line_number = self._conditions[-1].line
            self.on_refusal(Refusal("this .if has no .endif"))

    def on_refusal(self, refusal: Refusal) -> None:
        self.diagnostics.append(self.located(refusal))

    def located(self, refusal: Refusal, severity: str = "error") -> Diagnostic:
        where = (self.name, self.line_number, refusal.at, self.line)
        return diagnostic_at(*where, refusal.message, refusal.notes, severity)

    def encode(self, code: str, start: int) -> Encoded:
        if encoded := self.encoder.encode_plain(code[start:]):
            return encoded
        encoded, warnings = self.encoder.encode(self.tokens(code, start))
        self.diagnostics += [self.located(warning, "warning") for warning in warnings]
        return encoded

    def tokens(self, code: str, start: int) -> Tokens:
        return Tokens(code, start, self.symbols)

    def _without_comments(self, line: str) -> tuple[str, bool]:
        """The code, in its columns, and whether a comment runs to the end of the line."""
        if not self._open_comment and line.lstrip().startswith("#"):
            return "", True
        pieces: list[str] = []
        start = position = 0
        while True:
            if self._open_comment:
                end = line.find("*/", position)
                if end < 0:
                    return "".join(pieces), True
                self._open_comment = 0
                pieces.append(" " * (end + 2 - start))
                start = position = end + 2
            match = _COMMENT.search(line, position)
            if not match or match[0] in ("//", ";"):
                pieces.append(line[start : match.start() if match else None])
                return "".join(pieces), bool(match)
            position = match.end()
            if match[0] == "/*":
                pieces.append(line[start : match.start()])
                start, self._open_comment = match.start(), self.line_number

    def read_statement(self, code: str) -> None:
        if len(code) > STATEMENT_CHARACTERS:
            raise Refusal(f"the statement is longer than the limit of {STATEMENT_CHARACTERS}")
        code = _SPACES.sub(" ", code)  # such as the no-break spaces of text copied from a manual
        start = 0
        while match := _LABEL.match(code, start):
            if self.active is not False:
                self._label(match[1].strip('"'), match.start(1))
            start = match.end()
        rest = code[start:].lstrip()
        if not rest or (start and rest[0] == "#"):
            return
        if match := _ASSIGNMENT.match(code, start):
            if self.active is not False:
                self.assign(match[1].strip('"'), "=", code, match.end(), match.start(1))
        elif rest[0] == ".":
            self._directive(code, start)
        elif self.active is not False:
            self.on_instruction(code, start)

    def _label(self, name: str, at: int) -> None:
        if not name.isdigit():
            if name in self._labels or name in self.symbols:
                self.on_refusal(Refusal(f"'{name[:100]}' is already defined", at))
            self._labels.add(name)
        self.on_label(name)

    def _directive(self, code: str, start: int) -> None:
        tokens = self.tokens(code, start)
        at, name = tokens.at, tokens.take().lower()
        if name.startswith(".if") or name in (".elseif", ".else", ".endif"):
            self.condition(name, tokens, at)
        elif self.active is False:
            return
        elif name in _ASSIGNING:
            at = tokens.at
            symbol = symbol_name(tokens)
            tokens.expect(",")
            self.assign(symbol, name, code, tokens.at, at)
        else:
            self.on_directive(name, tokens, at)

    def assign(self, name: str, directive: str, code: str, start: int, at: int) -> None:
        if name in self._labels or (directive == ".equiv" and name in self.symbols):
            raise Refusal(f"'{name[:100]}' is already defined", at)
        tokens = self.tokens(code, start)
        value: int | str | None
        try:
            value = tokens.expression()
            tokens.expect("")
        except Unresolved:
            value = code[start:].strip()
        self.symbols[name] = value if self.active else None
        self.on_assignment(name, directive)

    def condition(self, name: str, tokens: Tokens | None, at: int) -> None:
        """Without `tokens`, the test has an unknown outcome."""
        if name.startswith(".if"):
            self._conditions.append(_Condition(self.active, self.line_number))
        elif not self._conditions:
            raise Refusal(f"this {name} has no .if", at)
        condition = self._conditions[-1]
        if name == ".endif":
            self.active = self._conditions.pop().outer
            return
        test: bool | None = None
        try:
            if name == ".else" or condition.outer is False or condition.taken:
                test = True
            elif tokens:
                test = self._test(name, tokens, at)
        finally:
            condition.enter_branch(test)
            self.active = condition.holds

    def _test(self, name: str, tokens: Tokens, at: int) -> bool | None:
        if name in (".ifdef", ".ifndef", ".ifnotdef"):
            defined = self.is_defined(symbol_name(tokens))
            return None if defined is None else defined == (name == ".ifdef")
        if name not in _TESTS:
            raise unsupported_directive(name, at)
        value = tokens.expression()
        tokens.expect("")
        return bool(_TESTS[name](value))

    def is_defined(self, symbol: str) -> bool | None:
        return symbol in self.symbols or symbol in self._labels


def symbol_name(tokens: Tokens) -> str:
    if not is_symbol(tokens.peek()):
        raise tokens.unexpected("the name of a symbol")
    return tokens.take().strip('"')


def unsupported_directive(name: str, at: int) -> Refusal:
    note = "it reads labels, symbols, conditions, .text, .globl and .p2align; llvm-mc reads all"
    return Refusal(f"the directive {name[:100]} is outside drylane mc", at, [note])


def with_chip_name(diagnostic: Diagnostic, chip_name: str) -> Diagnostic:
    """A copy with the chip's name filled in."""
    message, *notes = (
        t.replace(messages.CHIP, chip_name) for t in (diagnostic.message, *diagnostic.notes)
    )
    place = (diagnostic.file, diagnostic.line, diagnostic.column - 1, diagnostic.excerpt)
    return diagnostic_at(*place, message, notes, diagnostic.severity)
