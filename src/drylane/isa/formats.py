"""The data formats of typed instructions, by number and by name."""

from __future__ import annotations

from collections.abc import Callable
from itertools import count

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
