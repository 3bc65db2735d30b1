"""HIP's printf and assert, whose messages come in pieces of up to seven words."""

from __future__ import annotations

import struct
from itertools import count

from drylane.simulator.host.printf import MOST_PRINTED_BYTES, argument_kinds, formatted
from drylane.support.diagnostics import DrylaneError

_BEGIN, _END, _LENGTH_SHIFT, _NUMBER_SHIFT = 1, 2, 5, 8
_TO_STANDARD_ERROR = 1


class Messages:
    """`complaint` is the first that failed an assertion."""

    def __init__(self, output: list[str]) -> None:
        self.complaint: str | None = None
        self._output = output
        self._open: dict[int, bytearray] = {}
        self._numbers, self._size = count(), 0

    def add(self, descriptor: int, *words: int) -> int:
        """The answer is the descriptor for the next piece, and at the end what printf returns."""
        number = next(self._numbers) if descriptor & _BEGIN else descriptor >> _NUMBER_SHIFT
        words = words[: descriptor >> _LENGTH_SHIFT & 7]
        message = self._open.setdefault(number, bytearray())
        message += struct.pack(f"<{len(words)}Q", *words)
        self._spend(64)
        if not descriptor & _END:
            return number << _NUMBER_SHIFT | descriptor & 0xFF & ~_BEGIN
        del self._open[number]
        template, start = string_at(message, 8)
        text = formatted(template, arguments_at(message, start, template))
        self._spend(len(text))
        self._output.append(text)
        is_complaint = message[:1] == bytes([_TO_STANDARD_ERROR]) or "device assertion" in text
        if is_complaint and not self.complaint:
            self.complaint = text.strip()
        return len(text.encode())

    def _spend(self, size: int) -> None:
        self._size += size
        if self._size > MOST_PRINTED_BYTES:
            limit = f"{MOST_PRINTED_BYTES >> 20} MiB"
            raise DrylaneError(f"the kernel prints more than the limit of {limit}")


def string_at(data: bytes | bytearray, start: int) -> tuple[bytes, int]:
    """And where the next word starts."""
    end = data.find(0, start)
    end = len(data) if end < 0 else end
    return bytes(data[start:end]), start + (end - start) // 8 * 8 + 8


def arguments_at(data: bytes | bytearray, start: int, template: bytes) -> list[int | bytes]:
    arguments: list[int | bytes] = []
    for kind in argument_kinds(template):
        value: int | bytes
        if kind == "s":
            value, start = string_at(data, start)
        else:
            value, start = int.from_bytes(data[start : start + 8], "little"), start + 8
        arguments.append(value)
    return arguments
