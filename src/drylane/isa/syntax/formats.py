"""The data formats of typed instructions, by number and by name."""

from __future__ import annotations

from collections.abc import Callable
from itertools import count

from drylane.isa.lexer import Refusal
from drylane.isa.syntax.reader import Reader

DEFAULT_FORMAT = 1
LARGEST_FORMAT = 127
DATA_PREFIX, NUMBER_PREFIX, UNIFIED_PREFIX = "BUF_DATA_FORMAT_", "BUF_NUM_FORMAT_", "BUF_FMT_"

_INTEGERS = "UNORM SNORM USCALED SSCALED UINT SINT"
_ALL = f"{_INTEGERS} FLOAT"
_WIDE = "UINT SINT FLOAT"

# Each data format, with the number formats that gfx10 and that gfx11 pair it with. Before gfx10
# the two are separate fields; since then the pairs are numbered in this order.
_DATA_FORMATS = (
    ("INVALID", "UNORM", "UNORM"),
    ("8", _INTEGERS, _INTEGERS),
    ("16", _ALL, _ALL),
    ("8_8", _INTEGERS, _INTEGERS),
    ("32", _WIDE, _WIDE),
    ("16_16", _ALL, _ALL),
    ("10_11_11", _ALL, "FLOAT"),
    ("11_11_10", _ALL, "FLOAT"),
    ("10_10_10_2", _INTEGERS, "UNORM SNORM UINT SINT"),
    ("2_10_10_10", _INTEGERS, _INTEGERS),
    ("8_8_8_8", _INTEGERS, _INTEGERS),
    ("32_32", _WIDE, _WIDE),
    ("16_16_16_16", _ALL, _ALL),
    ("32_32_32", _WIDE, _WIDE),
    ("32_32_32_32", _WIDE, _WIDE),
    ("RESERVED_15", "", ""),
)


class Formats:
    """One chip's formats."""

    def __init__(self, has: Callable[[str], bool]) -> None:
        self.is_unified = has("gfx10-insts")
        numbers = [*_INTEGERS.split(), "RESERVED_6" if has("gfx8-insts") else "SNORM_OGL", "FLOAT"]
        self.data = {DATA_PREFIX + row[0]: value for value, row in enumerate(_DATA_FORMATS)}
        self.number = {NUMBER_PREFIX + name: value for value, name in enumerate(numbers)}
        self.unified: dict[str, int] = {}
        self.pairs: dict[tuple[int, int], int] = {}
        """The format for each pair of a data and a number format that the chip has."""
        if self.is_unified:
            self._number_the_pairs(numbers, column=2 if has("gfx11-insts") else 1)
            spellings = {value: f"[{name}]" for name, value in self.unified.items()}
        else:
            self.pairs = {(d, n): d | n << 4 for d in self.data.values() for n in range(8)}
            spellings = {value: self._pair_text(*pair) for pair, value in self.pairs.items()}
        self.texts = [f" format:{spellings.get(n, n)}" for n in range(LARGEST_FORMAT + 1)]
        self.texts[DEFAULT_FORMAT] = ""

    def _number_the_pairs(self, numbers: list[str], column: int) -> None:
        values = count()
        for data, row in enumerate(_DATA_FORMATS):
            for number in row[column].split():
                value = self.pairs[data, numbers.index(number)] = next(values)
                self.unified[UNIFIED_PREFIX + (f"{row[0]}_{number}" if data else row[0])] = value

    def _pair_text(self, data: int, number: int) -> str:
        names = [list(self.data)[data]] * (data != DEFAULT_FORMAT)
        names += [list(self.number)[number]] * (number != 0)
        return f"[{','.join(names)}]"


def read_format(reader: Reader, word: str, formats: Formats) -> int:
    """What follows `format:`, or `dfmt:` or `nfmt:` of the older syntax."""
    at = reader.at
    if word != "format":
        if formats.is_unified:
            raise Refusal(f"{word} is not available on {reader.isa.chip}; use format:", at)
        return _read_numbered_pair(reader, word)
    if not reader.accept("["):
        return reader.number("format", 0, LARGEST_FORMAT)
    if reader.peek().startswith(UNIFIED_PREFIX) and formats.is_unified:
        value = reader.choice("a format", formats.unified)
    else:
        pair = [DEFAULT_FORMAT, 0]
        left = {name: (0, n) for name, n in formats.data.items()}
        left |= {name: (1, n) for name, n in formats.number.items()}
        while True:
            index, pair[index] = reader.choice("a format", left)
            left = {name: place for name, place in left.items() if place[0] != index}
            if not left or not reader.accept(","):
                break
        if (pair[0], pair[1]) not in formats.pairs:
            raise Refusal(f"{reader.isa.chip} has no format with this pair of parts", at)
        value = formats.pairs[pair[0], pair[1]]
    reader.expect("]")
    return value


def _read_numbered_pair(reader: Reader, word: str) -> int:
    largest = {"dfmt": 15, "nfmt": 7}
    parts = {"dfmt": DEFAULT_FORMAT, "nfmt": 0, word: reader.number(word, 0, largest.pop(word))}
    [other] = largest
    comma = reader.peek() == ","
    if reader.peek(comma) == other:
        reader.position += comma + 1
        reader.expect(":")
        parts[other] = reader.number(other, 0, largest[other])
    return parts["dfmt"] | parts["nfmt"] << 4
