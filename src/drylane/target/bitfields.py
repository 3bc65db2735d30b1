"""Named runs of bits. One declaration packs and unpacks."""

from __future__ import annotations

from typing import TYPE_CHECKING

from drylane.support.diagnostics import DrylaneError, nearest

if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence
    from typing import Any, TypeAlias

    Integers: TypeAlias = Any
    """An int, or a NumPy array of them. This module never imports NumPy."""


class BitFields:
    """`BitFields(format=(12, 17), add_tid=23)`: each field's lowest and highest bit, or its bit."""

    __slots__ = ("spans",)

    def __init__(self, **fields: int | tuple[int, int]) -> None:
        self.spans = {
            name: (bits, 1) if isinstance(bits, int) else (bits[0], bits[1] - bits[0] + 1)
            for name, bits in fields.items()
        }
        """Each field's lowest bit and width."""

    def __contains__(self, name: str) -> bool:
        return name in self.spans

    def largest(self, name: str) -> int:
        return (1 << self.spans[name][1]) - 1

    def mask(self, *names: str) -> int:
        """The bits of those of the named fields that exist."""
        bits = 0
        for name in names:
            low, width = self.spans.get(name, (0, 0))
            bits |= (1 << width) - 1 << low
        return bits

    def pack(self, /, **values: int) -> int:
        bits = 0
        for name, value in values.items():
            if name not in self.spans:
                raise DrylaneError(f"there is no field '{name}'", notes=nearest(name, self.spans))
            low, width = self.spans[name]
            if not 0 <= value < 1 << width:
                raise DrylaneError(f"{name} must be from 0 to {self.largest(name)}, not {value}")
            bits |= value << low
        return bits

    def unpack(self, bits: int) -> dict[str, int]:
        return {name: bits >> low & (1 << width) - 1 for name, (low, width) in self.spans.items()}

    def pieces(self, name: str) -> Iterator[tuple[int, int, int, int]]:
        """The field cut at 32-bit words: (word, shift in the word, shift in the value, width)."""
        low, width = self.spans[name]
        done = 0
        while done < width:
            word, shift = divmod(low + done, 32)
            taken = min(32 - shift, width - done)
            yield word, shift, done, taken
            done += taken

    def extract(self, name: str, words: Sequence[Integers]) -> Integers:
        """The field's value in 32-bit `words`, lowest first. Arrays give a uint64 array."""
        value = 0
        for word, shift, place, width in self.pieces(name):
            value = value | (widened(words[word]) >> shift & (1 << width) - 1) << place
        return value

    def to_words(self, count: int, **values: Integers) -> list[Integers]:
        """`count` 32-bit words holding `values`, each cut to its field. Arrays give uint64."""
        words: list[Integers] = [0] * count
        for name, value in values.items():
            for word, shift, place, width in self.pieces(name):
                words[word] = words[word] | (widened(value) >> place & (1 << width) - 1) << shift
        return words


def widened(value: Integers) -> Integers:
    """An array as uint64, so that sums and shifts of 32-bit values cannot wrap."""
    return value if isinstance(value, int) else value.astype("uint64", copy=False)
