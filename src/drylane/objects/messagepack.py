"""Reads MessagePack, the encoding of code object metadata.

Importing the msgpack package takes many times as long as decoding a kernel's metadata here.
"""

from __future__ import annotations

from struct import unpack as unpack_struct

from drylane.objects.elf import damaged
from drylane.support import limits

_CONSTANTS = {0xC0: None, 0xC2: False, 0xC3: True}
# By first byte: the kind of value, and the bytes that hold it or its length.
_FORMATS = {
    **{0xC4 + i: ("bytes", 1 << i) for i in range(3)},
    **{0xCA + i: ("float", 4 << i) for i in range(2)},
    **{0xCC + i: ("unsigned", 1 << i) for i in range(4)},
    **{0xD0 + i: ("signed", 1 << i) for i in range(4)},
    **{0xD9 + i: ("string", 1 << i) for i in range(3)},
    **{0xDC + i: ("array", 2 << i) for i in range(2)},
    **{0xDE + i: ("map", 2 << i) for i in range(2)},
}


def unpack(data: bytes) -> object:
    try:
        return _value(data, 0, 0)[0]
    except IndexError:
        raise damaged("the metadata ends within a value") from None


def _value(data: bytes, at: int, depth: int) -> tuple[object, int]:
    """The value that starts `at`, and where it ends."""
    first = data[at]
    at += 1
    if first < 0x80 or first >= 0xE0:
        return first - 256 * (first >= 0xE0), at
    if first < 0xA0:
        kind, count = "map" if first < 0x90 else "array", first & 15
    elif first < 0xC0:
        kind, count = "string", first & 31
    elif first in _CONSTANTS:
        return _CONSTANTS[first], at
    elif first in _FORMATS:
        kind, size = _FORMATS[first]
        field, at = _take(data, at, size)
        if kind == "float":
            return unpack_struct(">f" if size == 4 else ">d", field)[0], at
        count = int.from_bytes(field, signed=kind == "signed")
        if kind in ("signed", "unsigned"):
            return count, at
    else:
        raise damaged(f"the metadata has a value of unknown type {first:#x}")

    if kind in ("string", "bytes"):
        field, at = _take(data, at, count)
        return field.decode(errors="backslashreplace") if kind == "string" else field, at
    if depth >= limits.NESTING:
        raise damaged("the metadata is nested too deeply")
    items = []
    for _ in range(count * 2 if kind == "map" else count):
        item, at = _value(data, at, depth + 1)
        items.append(item)
    if kind == "array":
        return items, at
    try:
        return dict(zip(items[::2], items[1::2], strict=True)), at
    except TypeError:
        raise damaged("the metadata has a list or map as a key") from None


def _take(data: bytes, at: int, size: int) -> tuple[bytes, int]:
    if at + size > len(data):
        raise IndexError
    return data[at : at + size], at + size
