"""The printf that fills a buffer for the host to read afterwards: OpenCL's, and on request HIP's.

The formats are in the metadata. OpenCL's are `NUMBER:COUNT:SIZE:...:TEXT`, and a record is the
number and the arguments. HIP's are `0:0:HASH,TEXT`, and a record starts with its own size.
"""

from __future__ import annotations

import re
import struct
from collections.abc import Iterator, Sequence

import numpy as np

from drylane.simulator.host.printf import MOST_PRINTED_BYTES, check_size, formatted
from drylane.simulator.machine.device import DeviceMemory
from drylane.simulator.machine.services.messages import arguments_at, string_at

_BYTES, _HEADER = 16 << 20, 8
_HAS_HASH = 2
_OPENCL_FORMAT = re.compile(r"([1-9]\d{0,8}):(\d{1,4}):(.*)", re.DOTALL)
_HIP_FORMAT = re.compile(r"0:0:([0-9a-f]{1,16}),(.*)", re.DOTALL)
_CONVERSION = re.compile(
    r"(%[-+ #0]*(?:[1-9]\d*)?(?:\.\d*)?)(?:v(16|\d))?(hh|hl|h|ll?)?([diuxXofFeEgGaAscp%])"
)
_ESCAPES = {"a": "\a", "b": "\b", "f": "\f", "n": "\n", "r": "\r", "v": "\v", "72": ":"}
_FLOATS = {2: "<e", 4: "<f", 8: "<d"}


class PrintfBuffer:
    """It starts with the bytes in use and the bytes that there are."""

    def __init__(self, memory: DeviceMemory, formats: Sequence[str]) -> None:
        self._formats = formats
        self._data = np.zeros(_BYTES, np.uint8)
        self._data.view("<u4")[1] = _BYTES - _HEADER
        self.address = memory.map(self._data, "the printf buffer", is_checked=False).address

    def texts(self) -> list[str]:
        used = int(self._data.view("<u4")[0])
        records = self._data[_HEADER:][:used].tobytes()
        hashed = {int(m[1], 16): m[2] for m in map(_HIP_FORMAT.fullmatch, self._formats) if m}
        texts, room = list[str](), MOST_PRINTED_BYTES
        for text in _hip(records, hashed) if hashed else _opencl(records, self._formats):
            if (room := room - len(text)) < 0:
                return [*texts, f"[nothing is kept after {MOST_PRINTED_BYTES >> 20} MiB]\n"]
            texts.append(text)
        if used > _BYTES - 4096:
            texts.append(f"[the printf buffer is full after {_BYTES >> 20} MiB]\n")
        return texts


def _word(data: bytes, start: int, size: int = 4) -> int:
    return int.from_bytes(data[start : start + size], "little")


def _hip(records: bytes, formats: dict[int, str]) -> Iterator[str]:
    start = 0
    while (size := _word(records, start) >> 2) > 4:
        record = records[start + 4 : start + size]
        if _word(records, start) & _HAS_HASH:
            template, rest = formats.get(_word(record, 0, 8), "").encode(), 8
        else:
            template, rest = string_at(record, 0)
        yield formatted(template, arguments_at(record, rest, template))
        start += size


def _opencl(records: bytes, formats: Sequence[str]) -> Iterator[str]:
    known = {}
    for match in filter(None, map(_OPENCL_FORMAT.fullmatch, formats)):
        *sizes, text = match[3].split(":", int(match[2]))
        if all(re.fullmatch("[0-9]{1,9}", size) for size in sizes):
            text = re.sub(r"\\([abfnrv]|72)", lambda escape: _ESCAPES[escape[1]], text)
            known[int(match[1])] = [*map(int, sizes)], text
    start = 0
    while (number := _word(records, start)) in known:
        sizes_, text = known[number]
        start, arguments = start + 4, []
        for size in sizes_:
            arguments.append(records[start : start + size])
            start += size
        yield _spelled(text, iter(arguments))


def _spelled(template: str, arguments: Iterator[bytes]) -> str:
    def converted(match: re.Match[str]) -> str:
        options, lanes, length, kind = match.groups()
        data, count = b"" if kind == "%" else next(arguments, b""), int(lanes or 1)
        size = len(data) // max(1, 4 if count == 3 else count)
        conversion = f"{options}{(length or '').replace('hl', '')}{kind}".encode()
        elements = (data[n * size : (n + 1) * size] for n in range(count))
        return ",".join(formatted(conversion, [_value(each, kind)]) for each in elements)

    check_size(template.encode())
    return _CONVERSION.sub(converted, template)


def _value(data: bytes, kind: str) -> int | bytes:
    if kind == "s":
        return data.partition(b"\0")[0]
    if kind in "fFeEgGaA" and len(data) in _FLOATS:
        data = struct.pack("<d", *struct.unpack(_FLOATS[len(data)], data))
    return int.from_bytes(data, "little", signed=kind in "di")
