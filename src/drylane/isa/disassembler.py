"""Disassembles bytes written as text, in llvm-mc's syntax.

Bytes are numbers with spaces or commas between them, and `#` starts a comment. An instruction
may span lines. Square brackets make a block, in which decoding stops at the first bad word.
"""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterable
from functools import lru_cache

from drylane.diagnostics import Diagnostic
from drylane.isa.decoder import LONGEST_INSTRUCTION, WORD_BYTES, Decoder
from drylane.isa.encoder import Encoded
from drylane.isa.instruction_set import InstructionSet
from drylane.isa.source import diagnostic_at

_TOKEN = re.compile(r"[\[\]]|[^\s,\[\]]+")
_PLAIN_LINE = re.compile(r"[ \t,]*+(?:0x[0-9a-fA-F]{2}(?:[ \t,]++|$))*+")
_NUMBER = re.compile(r"0[xX][0-9a-fA-F]+|0[bB][01]+|0o?[0-7]+|0|[1-9][0-9]*")
_PIECE = re.compile(r".{1,4000}[^\s,\[\]]*+", re.DOTALL)
_PENDING_BYTES = 1 << 14


class Disassembler:
    def __init__(self, isa: InstructionSet, name: str) -> None:
        self.output: list[Encoded] = []
        self.diagnostics: list[Diagnostic] = []
        self.failed = False
        """Whether a block held a bad word, which to llvm-mc is a warning and yet a failure."""
        self._decoder = Decoder(isa)
        self._name = name
        self._number = 0
        self._in_block = self._block_failed = False
        self._data = bytearray()
        # For each run of pending bytes: where it starts in them, and where it is written.
        self._starts: list[int] = []
        self._places: list[tuple[int, str, int, int]] = []

    def read(self, lines: Iterable[str]) -> None:
        for line in lines:
            self._number += 1
            if len(line) < 4000 and _PLAIN_LINE.fullmatch(line):
                if data := bytes.fromhex(line.replace("0x", "").replace(",", " ")):
                    self._add(data, line, 0, len(line))
            else:
                self._read_tokens(line)
        self._decode(everything=False)

    def finish(self) -> None:
        self._decode(everything=True)
        if self._in_block:
            self._report("", 0, "the last '[' has no ']'")

    def _read_tokens(self, line: str) -> None:
        # A piece at a time, so that finding a byte's column never costs a whole long line.
        for piece in _PIECE.finditer(line.partition("#")[0]):
            values, start = bytearray(), piece.start()
            for token in _TOKEN.finditer(line, *piece.span()):
                value = _byte(token[0][:40])
                if value is not None:
                    values.append(value)
                    continue
                self._add(values, line, start, token.start())
                values, start = bytearray(), token.end()
                if token[0] not in ("[", "]"):
                    self._report(line, token.start(), f"'{token[0][:40]}' is not a byte")
                    return
                self._bracket(token[0] == "[", line, token.start())
            self._add(values, line, start, piece.end())
            if len(self._data) > _PENDING_BYTES:
                self._decode(everything=False)

    def _bracket(self, opens: bool, line: str, at: int) -> None:
        self._decode(everything=True)
        if opens == self._in_block:
            self._report(line, at, "blocks cannot nest" if opens else "this ']' has no '['")
        self._in_block, self._block_failed = opens, False

    def _add(self, data: bytes | bytearray, line: str, start: int, end: int) -> None:
        if data and not self._block_failed:
            self._starts.append(len(self._data))
            self._places.append((self._number, line, start, end))
            self._data += data

    def _decode(self, everything: bool) -> None:
        data, position = bytes(self._data), 0
        stop = len(data) if everything else len(data) - LONGEST_INSTRUCTION
        while (position := self._decoder.decode(data, position, stop, self.output)) < stop:
            self._warn(data, position)
            position += WORD_BYTES
            if self._in_block:
                self.failed = self._block_failed = True
                position = len(data)
        del self._data[:position]
        first = bisect_right(self._starts, position) - 1 if self._data else len(self._starts)
        self._starts = [start - position for start in self._starts[first:]]
        del self._places[:first]

    def _warn(self, data: bytes, position: int) -> None:
        run = bisect_right(self._starts, position) - 1
        number, line, start, end = self._places[run]
        at = start + _columns(line[start:end])[position - self._starts[run]]
        message, notes = self._decoder.complaint(data, position)
        self.diagnostics.append(
            diagnostic_at(self._name, number, at, line, message, notes, "warning")
        )

    def _report(self, line: str, at: int, message: str) -> None:
        self.diagnostics.append(diagnostic_at(self._name, self._number, at, line, message))


@lru_cache(maxsize=2048)
def _byte(token: str) -> int | None:
    if len(token) >= 40 or not _NUMBER.fullmatch(token):
        return None
    value = int(token, 8 if token[0] == "0" and token.isdigit() else 0)
    return value if value < 256 else None


@lru_cache(maxsize=1)
def _columns(run: str) -> list[int]:
    return [token.start() for token in _TOKEN.finditer(run)]
