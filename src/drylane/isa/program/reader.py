"""Runs the macro language, and hands on each statement that it leaves."""

from __future__ import annotations

import re
from collections.abc import Callable, Container, Iterator
from typing import Protocol

from drylane.isa.lexer import Refusal, Tokens, is_name
from drylane.isa.program import conditions
from drylane.isa.program.growth import Growth
from drylane.isa.program.includes import Includes
from drylane.isa.program.macros import Body, Evaluate, Macro, read_list, read_parameters
from drylane.isa.program.symbols import SymbolTable
from drylane.isa.program.text import (
    NAME,
    Frame,
    Log,
    Place,
    Stop,
    Undecided,
    string_text,
)
from drylane.support import limits
from drylane.support.diagnostics import Source

_HEAD = re.compile(rf"\s*+(?:({NAME}|\d++)(?:\s*+(:|=(?!=)))?|\S)", re.ASCII)
_WORD = re.compile(r"\s*+(\.[\w$.?@]++)", re.ASCII)
_REPEATS = (".rept", ".rep", ".irp", ".irpc")
_MACRO_ENDS = (".endm", ".endmacro")
# Directives whose lines, up to `.end_NAME`, are no statements.
_BLOCKS = (
    ".amdgpu_metadata",
    ".amdgpu_pal_metadata",
    ".amd_amdgpu_hsa_metadata",
    ".amd_kernel_code_t",
)
_PREPROCESSOR_ADVICE = "give what `clang -E -P -x assembler-with-cpp` makes of the file"


class Listener(Protocol):
    """`at` is where a name starts in the line, and `start` where what follows it does."""

    def plain_instructions(self, frame: Frame, macros: Container[str]) -> None:
        """Take the frame's next lines while each is only an instruction, as most are."""

    def blank(self, place: Place) -> None: ...
    def label(self, name: str, place: Place, at: int) -> None: ...
    def assignment(self, name: str, place: Place, at: int, start: int) -> None: ...
    def instruction(self, place: Place, at: int) -> None: ...
    def directive(self, name: str, place: Place, at: int, start: int) -> None: ...
    def block(self, name: str, place: Place, lines: list[str]) -> None: ...


class Reader:
    def __init__(
        self, listener: Listener, symbols: SymbolTable, includes: Includes, log: Log
    ) -> None:
        self._listener, self._symbols, self._includes, self._log = listener, symbols, includes, log
        self._frames: list[Frame] = []
        self._macros: dict[str, Macro] = {}
        self._evaluate: Evaluate | None = None  # for `%` in arguments, after `.altmacro`
        self._macro_uses = 0
        self._growth = Growth()
        self._directives: dict[str, Callable[[str, Place, int], None]] = {
            ".macro": self._define,
            ".purgem": self._purge,
            ".exitm": self._exit,
            ".altmacro": self._set_style,
            ".noaltmacro": self._set_style,
            ".include": self._include,
            **dict.fromkeys(_REPEATS, self._repeat),
            **dict.fromkeys(_BLOCKS, self._block),
            **dict.fromkeys((*_MACRO_ENDS, ".endr"), self._stray_end),
        }

    def read(self, source: Source, lines: list[str]) -> bool:
        """Whether the file was read to its end, or to `.end`."""
        frames = self._frames = [Frame(source, source.first_line, lines)]
        place = Place(frames[0], 0, "")
        while frames:
            frame = frames[-1]
            try:
                self._listener.plain_instructions(frame, self._macros)
                if (row := frame.next) < len(frame.lines):
                    frame.next += 1
                    place = Place(frame, row, frame.lines[row])
                    self._statement(place)
                else:
                    place = frame.opened_at or Place(frame, 0, "")
                    self._finish_turn(frame)
            except Stop:
                break
            except Refusal as refusal:
                self._log.refuse(refusal, place)
                if self._log.is_full or isinstance(refusal, Undecided):
                    return False
        return True

    def _statement(self, place: Place) -> None:
        code, start = place.code, 0
        if len(code) > limits.STATEMENT_CHARACTERS and not code.lstrip().startswith(".asci"):
            limit = limits.STATEMENT_CHARACTERS
            raise Refusal(f"the statement is longer than the limit of {limit} characters")
        while (match := _HEAD.match(code, start)) and match[2] == ":":
            self._listener.label(match[1].strip('"'), place, match.start(1))
            start = match.end()
        if not match:
            if not start:
                self._listener.blank(place)
            return
        name, at, end = match[1], match.start(1), match.end()
        if name is None:
            self._unnamed(place, end - 1, after_label=bool(start))
        elif match[2]:
            self._listener.assignment(name.strip('"'), place, at, end)
        elif name in self._macros:
            self._expand(self._macros[name], place, end)
        elif name[0] != ".":
            self._listener.instruction(place, at)
        elif (name := name.lower()) in conditions.CONDITIONALS:
            self._growth.choices += 1
            conditions.follow(name, place, end, self._symbols)
        elif name in self._directives:
            self._directives[name](name, place, end)
        else:
            self._listener.directive(name, place, at, end)

    def _unnamed(self, place: Place, at: int, after_label: bool) -> None:
        if place.code.startswith("/*", at):
            raise Refusal("this comment has no '*/'", at)
        if place.code[at] != "#":
            raise Tokens(place.code, at).unexpected("an instruction, a directive or a label")
        if not after_label:
            raise Undecided("this line is for the C preprocessor", at, [_PREPROCESSOR_ADVICE])

    def _finish_turn(self, frame: Frame) -> None:
        while frame.conditions:
            self._log.refuse(Refusal("this .if has no .endif"), frame.conditions.pop()[0])
        lines = next(frame.turns, None) if frame.turns else None
        if lines is None:
            self._frames.pop()
        else:
            frame.lines, frame.next = lines, 0

    def _open(self, frame: Frame, lines: int) -> None:
        self._growth.open(frame, lines, self._frames)
        self._frames.append(frame)

    def _filled(self, body: Body, values: dict[str, str]) -> list[str]:
        pieces = body.pieces(values, bool(self._evaluate))
        self._growth.charge(0, sum(map(len, pieces)) + len(pieces))
        return "".join(pieces).split("\n")

    def _body(
        self, name: str, place: Place, starts: tuple[str, ...], ends: tuple[str, ...]
    ) -> list[str]:
        """Take the lines up to the matching end."""
        frame, depth = place.frame, 0
        for row in range(frame.next, len(frame.lines)):
            if match := _WORD.match(frame.lines[row]):
                word = match[1].lower()
                if word in ends and not depth:
                    lines, frame.next = frame.lines[frame.next : row], row + 1
                    return lines
                depth += (word in starts) - (word in ends)
        frame.next = len(frame.lines)
        raise Refusal(f"this {name} has no {ends[0]}", place.code.lower().find(name))

    def _define(self, name: str, place: Place, start: int) -> None:
        lines = self._body(name, place, (name,), _MACRO_ENDS)
        tokens = Tokens(place.code, start)
        if not is_name(tokens.peek()):
            raise tokens.unexpected("the name of the macro")
        at, name = tokens.at, tokens.take()
        if name in self._macros:
            raise Refusal(f"the macro {name} is already defined", at)
        parameters = read_parameters(place.code, tokens.at)
        body = Body(place.frame.source, place.line + 1, lines, list(parameters))
        self._macros[name] = Macro(name, parameters, body)

    def _expand(self, macro: Macro, place: Place, start: int) -> None:
        values = macro.values(place.code, start, self._evaluate)
        values["@"] = str(self._macro_uses)
        self._macro_uses += 1
        body, title = macro.body, f"in the macro {macro.name}, used at"
        lines = self._filled(body, values)
        self._open(Frame(body.source, body.first, lines, "macro", place, title), len(body.lines))

    def _repeat(self, name: str, place: Place, start: int) -> None:
        lines = self._body(name, place, _REPEATS, (".endr",))
        tokens, parameter, items = Tokens(place.code, start), "", [""]
        if name in (".rept", ".rep"):
            at, count = tokens.at, self._symbols.absolute(tokens)
            tokens.expect("")
            if count < 0:
                raise Refusal(f"the count is {count}, which is negative", at)
        else:
            if not is_name(tokens.peek()):
                raise tokens.unexpected("the name of a parameter")
            parameter = tokens.take()
            tokens.expect(",")
            items = read_list(place.code, tokens.at, self._evaluate)
            items = list("".join(items)) if name == ".irpc" else items
            count = len(items)
        body = Body(place.frame.source, place.line + 1, lines, [parameter])

        def turns() -> Iterator[list[str]]:
            for turn in range(count):
                self._growth.begin_turn(frame)
                self._growth.choices += bool(parameter)
                values = {parameter: items[turn], "@": str(self._macro_uses)} if parameter else {}
                yield self._filled(body, values)

        frame = Frame(body.source, body.first, [], "repeat", place)
        frame.turns, frame.turn_count, frame.turns_left = turns(), count, count
        self._growth.note_count(place, count)
        self._open(frame, count * max(len(lines), 1))

    def _purge(self, name: str, place: Place, start: int) -> None:
        tokens = Tokens(place.code, start)
        if not self._macros.pop(tokens.peek(), None):
            raise tokens.unexpected("the name of a macro")

    def _exit(self, name: str, place: Place, start: int) -> None:
        if place.frame.kind == "file":
            raise Refusal("this .exitm is in no macro", start - len(name))
        self._frames.pop()

    def _set_style(self, name: str, place: Place, start: int) -> None:
        self._evaluate = self._symbols.absolute if name == ".altmacro" else None

    def _stray_end(self, name: str, place: Place, start: int) -> None:
        opener = ".rept" if name == ".endr" else ".macro"
        raise Refusal(f"this {name} has no {opener}", start - len(name))

    def _include(self, name: str, place: Place, start: int) -> None:
        tokens = Tokens(place.code, start)
        at, wanted = tokens.at, string_text(tokens)
        tokens.expect("")
        source, lines, is_new = self._includes.read(wanted, place.frame.source, at)
        self._growth.charge(0, 0 if is_new else len(source.text))
        frame = Frame(source, 1, lines, "file", place, "in the file included at")
        self._open(frame, 0 if is_new else len(lines))

    def _block(self, name: str, place: Place, start: int) -> None:
        self._listener.block(name, place, self._body(name, place, (), (f".end_{name[1:]}",)))
