"""Which accesses through a buffer descriptor are out of range, and where sources disagree on it.

Where a parameter is `Integers`, it may be a NumPy array, and the result is computed for each
element.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING

from drylane.target.bitfields import widened
from drylane.target.descriptor import DescriptorLayout, lacks_format

if TYPE_CHECKING:
    from drylane.target.bitfields import Integers

MODES = {
    "unbound": "every access is out of range",
    "none": "nothing is checked",
    "empty": "out of range only if num_records is 0",
    "bytes": "out of range if offset + size > num_records",
    "linear": "out of range if index * stride + offset + size > num_records",
    "index": "out of range if index >= num_records",
    "record": "out of range if index >= num_records or offset + size > stride",
    "linear-record": (
        "out of range if index * stride + offset + size > num_records or offset + size > stride"
    ),
}

_SOFFSET_LEFT_OUT = (
    "soffset is left out of the range check, as the gfx9 manuals and LLVM say; "
    "gfx950 hardware is reported to count it"
)
_SOFFSET_COUNTED = (
    "soffset is counted in the range check, as the RDNA manuals say; LLVM says that it is not"
)
_STRADDLE = (
    "an access that starts inside a buffer and ends past it is taken as out of range; "
    "the manuals before RDNA3 compare only where it starts"
)
_ATOMIC = "an out-of-range atomic is dropped; one report says that it faults on gfx950"


def _gfx6_mode(field: dict[str, int], indexed: bool) -> str:
    if not field["stride"]:
        return "bytes"
    return "record" if indexed or field["add_tid"] else "index"


def _gfx8_mode(field: dict[str, int], indexed: bool) -> str:
    """gfx8 alone counts a buffer of unswizzled records in bytes."""
    return "linear" if field["stride"] and not field["swizzle"] else _gfx6_mode(field, indexed)


def _gfx9_mode(field: dict[str, int], indexed: bool) -> str:
    if field["add_tid"] and not indexed:
        return "none"
    return "index" if indexed and field["stride"] else "bytes"


def _rdna_mode(field: dict[str, int], indexed: bool) -> str:
    mode = ("record", "index", "empty", "bytes")[field["oob_select"]]
    return "record" if mode == "bytes" and field["swizzle"] and field["stride"] else mode


def _gfx1250_mode(field: dict[str, int], indexed: bool) -> str:
    if field["swizzle"]:
        return "none"
    return "linear-record" if field["oob_select"] else "linear"


# By the name of the layout
_MODE_OF: dict[str, Callable[[dict[str, int], bool], str]] = {
    "gfx6/7": _gfx6_mode,
    "gfx8": _gfx8_mode,
    "gfx9": _gfx9_mode,
    "gfx10": _rdna_mode,
    "gfx11": _rdna_mode,
    "gfx12.0": _rdna_mode,
    "gfx1250": _gfx1250_mode,
}


class RangeCheck:
    """How accesses through the descriptor `words` are checked; `indexed` is their idxen.

    `mode` is a key of `MODES`. It rests only on word 3's flags, the swizzle bits and whether the
    stride is 0, so one object serves every descriptor that agrees with `words` in those.

    In the methods, `offset` is the vector offset plus the instruction's, already wrapped to 32
    bits. `size` is in bytes: at most 4 for a plain access, which is checked dword by dword, and the
    whole of an atomic or format access. `index` includes the lane where add_tid is set.
    """

    __slots__ = ("_disputes", "layout", "mode")

    def __init__(
        self, layout: DescriptorLayout, words: Sequence[int], indexed: bool = False
    ) -> None:
        self.layout = layout
        field = layout.known_fields(words)
        is_unbound = field["type"] or lacks_format(field)
        self.mode = "unbound" if is_unbound else _MODE_OF[layout.name](field, indexed)
        notes = {
            "soffset": _SOFFSET_COUNTED if layout.soffset_counts else _SOFFSET_LEFT_OUT,
            "straddle": _STRADDLE,
            "atomic": _ATOMIC,
        }
        self._disputes = {topic: notes[topic] for topic in layout.disputes}

    def __str__(self) -> str:
        return MODES[self.mode]

    @property
    def soffset_counts(self) -> bool:
        """Whether soffset is added to the offset before the check."""
        return self.layout.soffset_counts and self.mode in ("bytes", "linear", "linear-record")

    @property
    def guards_bytes(self) -> bool:
        """Whether a raw access past num_records bytes is stopped."""
        return self.mode not in ("none", "empty", "index")

    @property
    def disputed(self) -> list[str]:
        """The points of this check on which sources disagree."""
        applies = {"soffset": self.mode == "bytes", "straddle": self.guards_bytes}
        disputes = self._disputes if self.mode not in ("unbound", "none") else {}
        return [note for topic, note in disputes.items() if applies.get(topic, True)]

    def out_of_range(
        self,
        words: Sequence[Integers],
        offset: Integers,
        size: int,
        index: Integers = 0,
        soffset: Integers = 0,
    ) -> Integers:
        """True where the access is out of range. The result broadcasts against the arguments."""
        end = widened(offset) + size
        return self._beyond(words, end + widened(soffset) if self.soffset_counts else end, index)

    def doubts(
        self,
        words: Sequence[Integers],
        offset: Integers,
        size: int,
        index: Integers = 0,
        soffset: Integers = 0,
        atomic: bool = False,
    ) -> Iterator[tuple[str, Integers]]:
        """For each point that sources dispute: a note, and where the outcome depends on it."""
        disputes = self._disputes
        if "soffset" in disputes and self.mode == "bytes":
            end = widened(offset) + size
            counted = self._beyond(words, end + widened(soffset), index)
            yield disputes["soffset"], counted != self._beyond(words, end, index)
        if "straddle" in disputes and size > 1:
            whole = self.out_of_range(words, offset, size, index, soffset)
            yield disputes["straddle"], whole != self.out_of_range(words, offset, 1, index, soffset)
        if "atomic" in disputes and atomic:
            yield disputes["atomic"], self.out_of_range(words, offset, size, index, soffset)

    def _beyond(self, words: Sequence[Integers], end: Integers, index: Integers) -> Integers:
        mode = self.mode
        if mode in ("unbound", "none"):
            return mode == "unbound"
        records = self.layout.fields.extract("num_records", words)
        if mode == "empty":
            return records == 0
        if mode == "bytes":
            return end > records
        index, stride = widened(index), self.layout.stride_bytes(words)
        beyond = index * stride + end > records if mode.startswith("linear") else index >= records
        return beyond | (end > stride) if mode.endswith("record") else beyond
