"""C's formatting. Python's `%` differs in too many corners to stand in for it."""

from __future__ import annotations

import math
import re
import struct
from collections.abc import Iterator, Sequence

from drylane.support.diagnostics import DrylaneError

_CONVERSION = re.compile(
    r"%(?P<flags>[-+ #0]*)(?P<width>\*|\d{0,4})(?:\.(?P<precision>\*|\d{0,4}))?"
    r"(?P<length>hh|h|ll|l|z|t|j|L)?(?P<kind>[diuxXofFeEgGaAscp%])"
)
_INTEGER_BITS = {"hh": 8, "h": 16, None: 32}
_WIDEST, _MOST_CONVERSIONS = 9999, 1024
MOST_PRINTED_BYTES = 1 << 28
_FRACTION_DIGITS = 13
"""Of a double, in hexadecimal."""

Arguments = Iterator[int | bytes]


def formatted(template: bytes, arguments: Sequence[int | bytes]) -> str:
    """A number comes as 64 bits, which for a float are those of a double."""
    check_size(template)
    rest = iter(arguments)
    text = _CONVERSION.sub(lambda match: _converted(match, rest), template.decode("latin-1"))
    return text.encode("latin-1").decode(errors="replace")


def check_size(template: bytes) -> None:
    """Six bytes of a template can print ten thousand."""
    if template.count(b"%") - 2 * template.count(b"%%") > _MOST_CONVERSIONS:
        raise DrylaneError(f"a printf has more than the limit of {_MOST_CONVERSIONS} conversions")


def argument_kinds(template: bytes) -> list[str]:
    """For each argument that the template takes, the letter of its conversion, or `*`."""
    return [
        kind
        for match in _CONVERSION.finditer(template.decode("latin-1"))
        for kind in "*" * match[0].count("*") + match["kind"].strip("%")
    ]


def _converted(match: re.Match[str], rest: Arguments) -> str:
    flags, kind = match["flags"], match["kind"]
    if kind == "%":
        return "%"
    width = _field(match["width"], rest)
    precision = -1 if match["precision"] is None else _field(match["precision"], rest)
    if kind in "diuxXo":
        number = _integer(rest, _INTEGER_BITS.get(match["length"], 64), is_signed=kind in "di")
        prefix, body = _spell_integer(number, kind, flags, precision)
        may_fill = precision < 0
    elif kind in "scp":
        prefix, body, may_fill = "", _spell_other(rest, kind, precision), False
    else:
        (real,) = struct.unpack("<d", struct.pack("<Q", _integer(rest, 64)))
        prefix, body = _spell_float(real, kind, flags, precision)
        may_fill = math.isfinite(real)
    if "-" in flags or width < 0:
        return (prefix + body).ljust(abs(width))
    if "0" in flags and may_fill:
        return prefix + body.rjust(width - len(prefix), "0")
    return (prefix + body).rjust(width)


def _integer(rest: Arguments, bits: int, is_signed: bool = False) -> int:
    value = next(rest, 0)
    value = value % (1 << bits) if isinstance(value, int) else 0
    return value - (value >> bits - 1 << bits) if is_signed else value


def _field(text: str, rest: Arguments) -> int:
    """A width or a precision."""
    if text == "*":
        return max(-_WIDEST, min(_integer(rest, 32, is_signed=True), _WIDEST))
    return int(text or 0)


def _sign(is_negative: bool, flags: str) -> str:
    return "-" if is_negative else "+" if "+" in flags else " " if " " in flags else ""


def _spell_integer(number: int, kind: str, flags: str, precision: int) -> tuple[str, str]:
    """What goes before any zeros that fill the width, and what goes after them."""
    digits = format(abs(number), kind if kind in "xXo" else "d") if number else ""
    digits = digits.zfill(1 if precision < 0 else precision)
    if kind in "di":
        return _sign(number < 0, flags), digits
    if "#" in flags and kind == "o" and not digits.startswith("0"):
        return "", "0" + digits
    return ("0" + kind if "#" in flags and kind in "xX" and number else ""), digits


def _spell_float(real: float, kind: str, flags: str, precision: int) -> tuple[str, str]:
    prefix, size = _sign(math.copysign(1, real) < 0, flags), abs(real)
    if not math.isfinite(size):
        body = str(size)
    elif kind in "aA":
        prefix, body = prefix + "0x", _hexadecimal(size, precision, "#" in flags)
    else:
        body = format(size, f"{'#' * ('#' in flags)}.{6 if precision < 0 else precision}{kind}")
    return (prefix.upper(), body.upper()) if kind.isupper() else (prefix, body)


def _hexadecimal(size: float, precision: int, keeps_point: bool) -> str:
    digits, exponent = size.hex().removeprefix("0x").split("p")
    whole, fraction = digits.split(".")
    if precision < 0:
        fraction = fraction.rstrip("0")
    elif precision < _FRACTION_DIGITS:
        kept = round(int(whole + fraction, 16) / 16 ** (len(fraction) - precision))
        digits = f"{kept:0{precision + 1}x}"
        whole, fraction = digits[0], digits[1:]
    point = "." if fraction or precision > 0 or keeps_point else ""
    return f"{whole}{point}{fraction.ljust(precision, '0')}p{exponent}"


def _spell_other(rest: Arguments, kind: str, precision: int) -> str:
    if kind == "c":
        return chr(_integer(rest, 8))
    if kind == "p":
        return hex(_integer(rest, 64))
    string = next(rest, b"")
    text = string.decode("latin-1") if isinstance(string, bytes) else "?"
    return text if precision < 0 else text[:precision]
