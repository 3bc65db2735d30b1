"""LLVM IR of a release after 22, such as Triton's: what can be spelt as 22 has it."""

from __future__ import annotations

import math
import re
import struct

# The triple names the chip from release 23 on, as in amdgpu9.42-amd-amdhsa.
TRIPLE = re.compile(r"amdgpu(?:(\d+)\.([0-9a-f]{2}))?[\w.]*")
_SIGNS = re.compile(
    r'^target triple = "amdgpu|[ (]f0x[0-9A-F]{4}|\bdenormal_fpenv\(|[ (][-+](?:inf|[qs]?nan)\b',
    re.M,
)
_PRODUCER = re.compile(r"\b(?:clang|LLVM) version (\d+)")
_TOKEN = re.compile(
    r'"[^"]*+"|;.*+|[%@!#$][-\w$.]*+|\b(half|bfloat|float|double)\b|'
    r"(?<=[ (])(f0x[0-9A-Fa-f]++|[-+](?:inf\b|qnan\b|s?nan\(0x[0-9A-Fa-f]{1,13}\))|"
    r"-?\d++\.\d*+(?:e[-+]\d++)?)"
)
_FORMATS = {"half": (16, 10), "bfloat": (16, 7), "float": (32, 23), "double": (64, 52)}
"""The bits of each type, and those of its fraction."""
_RELEASE = 22


def is_newer(text: str) -> bool:
    return bool(_SIGNS.search(text)) or any(
        len(release) > 2 or int(release) > _RELEASE for release in _PRODUCER.findall(text)
    )


def respelt(text: str) -> str:
    """Each line stays where it is."""
    kind = "double"

    def token(match: re.Match[str]) -> str:
        nonlocal kind
        kind = match[1] or kind  # a constant's type is the last one before it
        return _constant(match[2], kind) if match[2] else match[0]

    text = re.sub(r'("uniform-work-group-size")(?!=)', r'\1="true"', text)
    text = re.sub(r", target_mem\d*: \w+(?=[,)])", "", text)  # AMD's chips have no such memory
    return _TOKEN.sub(token, text)


def _constant(spelling: str, kind: str) -> str:
    """Release 22 writes a `float` as the `double` of the same value, and takes no inexact one."""
    try:
        if spelling.startswith("f0x"):
            bits = bytes.fromhex(spelling[3:])
        elif "nan" in spelling:
            bits = _nan(spelling, *_FORMATS[kind])
        else:
            value = float(spelling)
            bits = struct.pack({"half": ">e", "double": ">d"}.get(kind, ">f"), value)
            if kind == "bfloat":
                word = int.from_bytes(bits)
                bits = (word + 0x7FFF + (word >> 16 & 1) >> 16).to_bytes(2)
        if kind == "float":
            bits = _widened(bits)
    except (ValueError, OverflowError, struct.error):
        return spelling
    return {"half": "0xH", "bfloat": "0xR"}.get(kind, "0x") + bits.hex().upper()


def _nan(spelling: str, width: int, fraction: int) -> bytes:
    payload = int(spelling.partition("(")[2].rstrip(")") or "0", 16)
    exponent, quiet = (1 << width - 1) - (1 << fraction), ("snan" not in spelling) << fraction - 1
    return ((spelling[0] == "-") << width - 1 | exponent | quiet | payload).to_bytes(width // 8)


def _widened(single: bytes) -> bytes:
    (value,), word = struct.unpack(">f", single), int.from_bytes(single)
    if math.isnan(value):  # a conversion would make it quiet
        return (word >> 31 << 63 | 0x7FF << 52 | (word & 0x7FFFFF) << 29).to_bytes(8)
    return struct.pack(">d", value)
