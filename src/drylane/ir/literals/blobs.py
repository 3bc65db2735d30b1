"""Reads constants that are given as bytes: `dense<"0x0100">`, and `dense_resource<name>`."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from drylane.ir.attributes import OpaqueAttr, ResourceAttr, wrap
from drylane.ir.types import I1, INDEX_ATTRIBUTE_BITS

if TYPE_CHECKING:
    from drylane.ir.attributes import Attribute
    from drylane.ir.literals.scanner import Scanner
    from drylane.ir.types import Type

# `name: "0x..."`. The first four bytes are the alignment, and no part of the data.
_RESOURCE = r'(?<![\w$.-])([\w$.-]++|"[^"]*+")\s*+:\s*+"0x\w{8}(\w*+)"'


class Resources:
    """The named blobs in the `{-# ... #-}` at the end of a file."""

    def __init__(self, scanner: Scanner) -> None:
        self._scanner = scanner
        start = scanner.text.rfind("{-#")
        entries = re.compile(_RESOURCE).finditer(scanner.text, start) if start >= 0 else ()
        self._entries = {entry[1]: entry for entry in entries}

    def constant(self, name: str, type: Type) -> Attribute:
        """It is opaque if the file lacks its bytes, or if they are no numbers."""
        entry, element = self._entries.get(name), type.element
        has_numbers = (element.width or element.is_index) and element is not type
        if entry is None or not has_numbers or type.count < 0:
            return OpaqueAttr(f"dense_resource<{name}> : {type}")
        return ResourceAttr(name, type, unpack(self._scanner, f"0x{entry[2]}", type, entry.start()))


def unpack(scanner: Scanner, blob: str, type: Type, start: int) -> list[int]:
    """The elements in `0x...`, or the one element of a splat. An error points at `start`."""
    element = type.element
    try:
        data = bytes.fromhex(blob[2:]) if blob[:2] == "0x" else None
    except ValueError:
        data = None
    if data is None:
        raise scanner.error('expected bytes in hexadecimal, as in "0x0100"', start)
    if element is I1 and data in (b"\0", b"\xff"):
        return [data[0] & 1]
    if element is I1 and len(data) == (type.count + 7) // 8:
        return [data[i // 8] >> i % 8 & 1 for i in range(type.count)]
    size = ((element.width or INDEX_ATTRIBUTE_BITS) + 7) // 8
    if len(data) not in (size, size * type.count) or element.element is not element:
        raise scanner.error(f"{len(data)} bytes are no constant of type {type}", start)
    values = [int.from_bytes(data[i : i + size], "little") for i in range(0, len(data), size)]
    if element.is_float:
        return [value & (1 << element.width) - 1 for value in values]
    return [wrap(value, element) for value in values]
