"""Disassembles bytes written as text, in llvm-mc's syntax.

Bytes are numbers with spaces or commas between them, and `#` starts a comment. An instruction
may span lines. Square brackets make a block, in which decoding stops at the first bad word.
"""

from __future__ import annotations

import binascii
import io
import os
import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache

from drylane.isa.architecture import Architecture
from drylane.isa.decoding import LONGEST, row_finder
from drylane.isa.printing import Printed, printer_for
from drylane.isa.table import BUFFERS_ONLY
from drylane.support import files
from drylane.support.diagnostics import Diagnostic, DrylaneError

LINE_CHARACTERS = 8 << 20
_BATCH_CHARACTERS = 1 << 16
_LONGEST_EXCERPT = 1 << 12
_WORD_BYTES = 4

_TOKEN = re.compile(r"[\[\]]|[^\s,\[\]]+")
_COMMENT = re.compile(r"#.*")
# The two usual spellings, which are read without tokens: `0x12` throughout, and `[0x12,0x34]`
_PLAIN = re.compile(r"[ \t\n,]*+(?:0x[0-9a-fA-F][0-9a-fA-F](?:[ \t\n,]++|$))*+")
_PLAIN_BLOCK = re.compile(r"\s*+\[((?:0x[0-9a-fA-F][0-9a-fA-F](?:, ?|(?=\]))){1,20}+)\]\s*+")
_NUMBER = re.compile(r"0[xX][0-9a-fA-F]+|0[bB][01]+|0o?[0-7]+|0|[1-9][0-9]*")
_PIECE = re.compile(r".{1,4000}[^\s,\[\]]*+", re.DOTALL)
# These keep memory, and the cost of placing one bad word, from growing with the input.
_LONGEST_RUN = 1 << 17
_PENDING_BYTES = 1 << 14
_LONGEST_NUMBER = 40


class Disassembler:
    """Bytes wait in `_data` until enough are there for the longest instruction."""

    def __init__(self, isa: Architecture, name: str) -> None:
        self.output: list[Printed] = []
        self.diagnostics: list[Diagnostic] = []
        self.failed = False
        """Whether a block held a bad word, which to llvm-mc is a warning and yet a failure."""
        self._printer = printer_for(isa)
        self._name = name
        self._line_number = 0
        self._in_block = self._block_failed = False
        self._data = bytearray()
        # For each run of pending bytes: where it starts in them, and where it is written.
        self._starts: list[int] = []
        self._places: list[tuple[int, str, int, int]] = []

    def read_all(self, batches: Iterable[list[str]]) -> Iterator[None]:
        """Pauses after each batch, so that the caller can take `output` and `diagnostics`."""
        for lines in batches:
            self._read(lines)
            yield
        self._finish()
        yield

    def _read(self, lines: list[str]) -> None:
        text = "\n".join(lines)
        if "#" in text:
            text = _COMMENT.sub("", text)
        if len(text) < _LONGEST_RUN and (data := _plain_bytes(text)) is not None:
            self._line_number += 1
            self._add(data, text, 0, len(text))
            self._line_number += len(lines) - 1
        else:
            for line in lines:
                self._line_number += 1
                if not self._read_plain_block(line):
                    self._read_tokens(line)
        self._decode(everything=False)

    def _read_plain_block(self, line: str) -> bool:
        """The quick way for a faultless line such as -show-encoding prints."""
        if self._data or self._in_block or not (match := _PLAIN_BLOCK.fullmatch(line)):
            return False
        data = _from_hex(match[1])
        printed, end = self._printer.run(data, 0, len(data))
        if end == len(data):
            self.output += printed
        return end == len(data)

    def _finish(self) -> None:
        self._decode(everything=True)
        if self._in_block:
            self._report("", 0, "the last '[' has no ']'")

    def _read_tokens(self, line: str) -> None:
        # A piece at a time, so that finding a byte's column never costs a whole long line.
        for piece in _PIECE.finditer(line.partition("#")[0]):
            values, start = bytearray(), piece.start()
            for token in _TOKEN.finditer(line, *piece.span()):
                value = _byte(token[0][:_LONGEST_NUMBER])
                if value is not None:
                    values.append(value)
                    continue
                self._add(values, line, start, token.start())
                values, start = bytearray(), token.end()
                if token[0] not in ("[", "]"):
                    self._report(
                        line, token.start(), f"'{token[0][:_LONGEST_NUMBER]}' is not a byte"
                    )
                    return
                if not self._bracket(token[0] == "[", line, token.start()):
                    return
            self._add(values, line, start, piece.end())
            if len(self._data) > _PENDING_BYTES:
                self._decode(everything=False)

    def _bracket(self, opens: bool, line: str, at: int) -> bool:
        self._decode(everything=True)
        in_place = opens != self._in_block
        if not in_place:
            self._report(line, at, "blocks cannot nest" if opens else "this ']' has no '['")
        self._in_block, self._block_failed = opens, False
        return in_place

    def _add(self, data: bytes | bytearray, line: str, start: int, end: int) -> None:
        if data and not self._block_failed:
            self._starts.append(len(self._data))
            self._places.append((self._line_number, line, start, end))
            self._data += data

    def _decode(self, everything: bool) -> None:
        data, position = bytes(self._data), 0
        stop = len(data) if everything else len(data) - LONGEST
        while True:
            printed, position = self._printer.run(data, position, stop)
            self.output += printed
            if position >= stop:
                break
            self._warn(data, position)
            position += _WORD_BYTES
            if self._in_block:
                self.failed = self._block_failed = True
                position = len(data)
        del self._data[:position]
        first = bisect_right(self._starts, position) - 1 if self._data else len(self._starts)
        self._starts = [start - position for start in self._starts[first:]]
        del self._places[:first]

    def _warn(self, data: bytes, position: int) -> None:
        run = bisect_right(self._starts, position) - 1
        number, text, start, end = self._places[run]
        row, column, line = _byte_places(text, start, end)[position - self._starts[run]]
        message, notes = why_invalid(self._printer.isa, data, position)
        self.diagnostics.append(
            diagnostic_at(self._name, number + row, column, line, message, notes, "warning")
        )

    def _report(self, line: str, at: int, message: str) -> None:
        self.diagnostics.append(diagnostic_at(self._name, self._line_number, at, line, message))


def why_invalid(isa: Architecture, data: bytes, start: int) -> tuple[str, list[str]]:
    """The message and notes for bytes that are no instruction."""
    message, chip = "invalid instruction encoding", isa.chip
    word = int.from_bytes(data[start : start + LONGEST], "little")
    found = printer_for(isa).text_at(word.to_bytes(LONGEST, "little"))
    if found and start + found[1] > len(data):
        return f"{message}: the bytes end within an instruction", []
    for row in row_finder(isa).candidates(word):
        if not (word ^ row.bits) & row.shape.mask:
            return f"{message}: these are no operands of {row.name} on {chip}", []
    notes = [f"of {chip}, drylane knows only the buffer instructions"]
    return f"{message}: unknown opcode or form on {chip}", notes * (
        isa.table.family in BUFFERS_ONLY
    )


def read_batches(path: str | os.PathLike[str]) -> Iterator[list[str]]:
    """The file's lines without their ends, however it was saved; `-` is standard input."""
    name = files.display_name(path)
    try:
        with open(0 if path == "-" else path, "rb", closefd=path != "-") as file:
            codec = files.encoding_of(file.peek(4))
            errors = "surrogateescape" if codec == "utf-8" else "replace"
            text = io.TextIOWrapper(file, "utf-8-sig" if codec == "utf-8" else codec, errors)
            yield from _batches(iter(lambda: text.read(_BATCH_CHARACTERS), ""), name)
    except (OSError, ValueError) as error:
        raise files.unreadable(name, error) from None


def _batches(chunks: Iterable[str], name: str) -> Iterator[list[str]]:
    unfinished: list[str] = []
    count = 0
    for chunk in chunks:
        *lines, rest = chunk.split("\n")
        if lines:
            lines[0] = "".join([*unfinished, lines[0]])
            unfinished.clear()
            count += len(lines)
            yield lines
        unfinished.append(rest)
        if len(unfinished) * _BATCH_CHARACTERS > LINE_CHARACTERS:
            message = f"the line is longer than the limit of {LINE_CHARACTERS >> 20} MiB"
            raise DrylaneError.of([diagnostic_at(name, count + 1, 0, "", message)])
    last = "".join(unfinished)
    if last.strip():
        yield [last]


def diagnostic_at(
    name: str,
    number: int,
    offset: int,
    line: str,
    message: str,
    notes: Iterable[str] = (),
    severity: str = "error",
) -> Diagnostic:
    diagnostic = Diagnostic(message, None, notes, severity)
    diagnostic.file, diagnostic.line, diagnostic.column = name, number, offset + 1
    diagnostic.excerpt = line if len(line) <= _LONGEST_EXCERPT else ""
    return diagnostic


@lru_cache(maxsize=2048)
def _byte(token: str) -> int | None:
    if len(token) >= _LONGEST_NUMBER or not _NUMBER.fullmatch(token):
        return None
    value = int(token, 8 if token[0] == "0" and token.isdigit() else 0)
    return value if value < 256 else None


@lru_cache(maxsize=1)
def _byte_places(text: str, start: int, end: int) -> list[tuple[int, int, str]]:
    """The row, column and line of each byte in a run: part of one line, or several whole lines."""
    return [
        (row, token.start(), line)
        for row, line in enumerate(text.split("\n") if end - start == len(text) else [text])
        for token in _TOKEN.finditer(line, start, end)
    ]


def _plain_bytes(text: str) -> bytes | None:
    """The bytes, if each is written as `0x12` and there is nothing else but separators."""
    # With one separator each, they lie at fixed places, and slices check them many times sooner.
    count, rest = divmod(len(text) + 1, len("0x12,"))
    if not rest and text.isascii():
        raw = text.encode()
        prefixes_hold = raw[0::5] == b"0" * count and raw[1::5] == b"x" * count
        if prefixes_hold and not raw[4::5].translate(None, b" \t\n,"):
            digits = bytearray(2 * count)
            digits[0::2], digits[1::2] = raw[2::5], raw[3::5]
            with suppress(binascii.Error):
                return binascii.a2b_hex(digits)
    return _from_hex(text) if _PLAIN.fullmatch(text) else None


def _from_hex(text: str) -> bytes:
    return bytes.fromhex(text.replace("0x", "").replace(",", " "))
