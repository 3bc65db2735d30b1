"""The buffer descriptor (V#) of every generation: its bits, its range check, and its mistakes.

A descriptor is four 32-bit words, lowest first. Where a parameter is `Integers`, it may be a
NumPy array, and the result is computed for each element.
"""

from __future__ import annotations

from drylane.diagnostics import listed
from drylane.target.bitfields import BitFields, widened

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

    from drylane.target import Chip
    from drylane.target.bitfields import Integers

RANGE_CHECKS = {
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
_BY_OOB_SELECT = ("record", "index", "empty", "bytes")
_STRIDE_SCALE_LOG2 = 0x5320  # a digit for each value of stride_scale: times 1, 4, 8 and 32

_SOFFSET_GFX9 = (
    "soffset is left out of the range check, as the gfx9 manuals and LLVM say; "
    "gfx950 hardware is reported to count it"
)
_SOFFSET_GFX10 = (
    "soffset is counted in the range check, as the RDNA manuals say; LLVM says that it is not"
)
_STRADDLE = (
    "an access that starts inside a buffer and ends past it is taken as out of range; "
    "the manuals before RDNA3 compare only where it starts"
)
_ATOMIC_GFX950 = "an out-of-range atomic is dropped; one report says that it faults on gfx950"


class Layout:
    """One generation's descriptor.

    `fields` are the hardware's. `operands` says where `llvm.amdgcn.make.buffer.rsrc` puts its
    `base`, `stride`, `num_records` and `flags`.
    """

    __slots__ = (
        "cache_swizzle",
        "disputes",
        "fields",
        "name",
        "operands",
        "raw",
        "requires",
        "soffset_counts",
    )

    def __init__(
        self,
        name: str,
        requires: str,
        fields: BitFields,
        operands: BitFields,
        raw: tuple[int, int],
        soffset_counts: bool = False,
        cache_swizzle: int = 0,
        disputes: dict[str, str] | None = None,
    ) -> None:
        self.name = name
        self.requires = requires
        self.fields = fields
        self.operands = operands
        self.raw = raw
        self.soffset_counts = soffset_counts
        self.cache_swizzle = cache_swizzle
        """What to OR into the `stride` operand to make it a cache swizzle stride; 0 if unable."""
        self.disputes = disputes or {}
        """Where sources disagree, by topic: `soffset`, `straddle` or `atomic`."""

    def __repr__(self) -> str:
        return f"<Layout {self.name}>"

    @property
    def max_num_records(self) -> int:
        return self.fields.largest("num_records")

    @property
    def unchecked_num_records(self) -> int | None:
        """The num_records that an unchecked buffer needs, where no flag turns the check off."""
        return self.max_num_records if self.fields is _GFX1250 else None

    def raw_flags(self, checked: bool = True) -> int:
        """The `flags` operand of a raw buffer, which is also what it sets in word 3."""
        return self.raw[0 if checked else 1]

    def stride_bytes(self, words: Sequence[Integers]) -> Integers:
        stride = self.fields.extract("stride", words)
        if "stride_scale" not in self.fields:
            return stride
        return stride << (_STRIDE_SCALE_LOG2 >> 4 * self.fields.extract("stride_scale", words) & 15)

    def range_check(self, words: Sequence[int], indexed: bool = False) -> RangeCheck:
        """How an access is checked; `indexed` is the instruction's idxen.

        The choice rests on word 3's flags, the swizzle bits and whether the stride is 0.
        """
        return RangeCheck(self, self._mode(self._known_fields(words), indexed))

    def _mode(self, field: dict[str, int], indexed: bool) -> str:
        if field["type"] or _lacks_format(field):
            return "unbound"
        strided, swizzled = field["stride"] != 0, field["swizzle"] != 0
        if self.fields is _GFX1250:
            return "none" if swizzled else "linear-record" if field["oob_select"] else "linear"
        if "oob_select" in field:
            mode = _BY_OOB_SELECT[field["oob_select"]]
            return "record" if mode == "bytes" and swizzled and strided else mode
        if self.fields is _GFX9:
            if field["add_tid"] and not indexed:
                return "none"
            return "index" if indexed and strided else "bytes"
        if not strided:
            return "bytes"
        if self is _GFX8_LAYOUT and not swizzled:  # gfx8 alone counts such a buffer in bytes
            return "linear"
        return "record" if indexed or field["add_tid"] else "index"

    def looks_indexed(self, words: Sequence[int | None]) -> bool:
        """Whether the descriptor has records, and so is probably for accesses with idxen."""
        field = self._known_fields(words)
        if self.cache_swizzle and field.get("cache_swizzle"):
            return False
        # gfx1250 keeps its stride where the others keep their format.
        foreign = self.fields is _GFX1250 and _is_well_known(words[3] or 0, besides=self)
        return bool(field.get("stride")) and not foreign

    def problems(self, words: Sequence[int | None], indexed: bool | None = None) -> list[str]:
        """What is wrong in these words on this generation. An unknown word is None.

        `indexed` is whether accesses use idxen; if None, a stride is taken to mean that they do.
        Where the bits suit another generation, the last entry says so.
        """
        found = list(self._faults(words, indexed))
        if found and words[3] is not None:
            found += self._meant_for(words[3] & 0xFFFFFFFF)
        return found

    def operand_problems(self, flags: int, stride: int | None = None) -> list[str]:
        """`problems` for the constant operands of `make.buffer.rsrc`."""
        flags &= 0xFFFFFFFF
        if flags > self.operands.largest("flags"):
            width = self.operands.spans["flags"][1]
            fault = f"{self.name} takes {width} bits of flags, and drops the rest of {flags:#010x}"
            return [fault, *self._meant_for(flags)]
        words = self.operands.to_words(4, flags=flags, stride=stride or 0)
        if stride is None:
            return self.problems((None, None, None, words[3]), not _is_well_known(flags, self))
        return self.problems((None, words[1], None, words[3]))

    def _known_fields(self, words: Sequence[int | None]) -> dict[str, int]:
        fields = self.fields
        return {
            name: int(fields.extract(name, words))
            for name in fields.spans
            if all(words[piece[0]] is not None for piece in fields.pieces(name))
        }

    def _faults(self, words: Sequence[int | None], indexed: bool | None) -> Iterator[str]:
        field = self._known_fields(words)
        if words[3] is None or all(word == 0 for word in words):  # all zero is the null buffer
            return
        stride = field.get("stride")
        if indexed is None:
            indexed = self.looks_indexed(words)
        if field["type"]:
            yield f"type is {field['type']}, not 0 for a buffer, so accesses are ignored"
        if _lacks_format(field) and field.get("num_records") != 0:
            yield "the format is 0, which unbinds the buffer: loads give 0 and stores are dropped"
        if any(value for name, value in field.items() if name.startswith("reserved")):
            reserved = self.fields.mask("reserved", "reserved_high") >> 96 & words[3]
            yield f"word 3 sets bits {reserved:#010x}, which are reserved on {self.name}"
        if field.get("resource_level") == 0:
            yield f"resource_level is 0, and {self.name} needs 1"
        if field.get("swizzle") == 2:
            yield f"swizzle is 2, which is reserved on {self.name}"
        if self.fields is _GFX1250:
            yield from _gfx1250_faults(field, indexed)
        elif field.get("oob_select") == 0 and (stride == 0 or not indexed):
            outcome = "every access is" if stride == 0 else "with a stride of 0 every access is"
            yield f"oob_select is 0, which holds offsets to the stride, so {outcome} out of range"
        elif field.get("oob_select") == 1 and not indexed and not field["add_tid"]:
            yield "oob_select is 1, which checks only the index, so a raw access goes unchecked"

    def _meant_for(self, word3: int) -> list[str]:
        suited = [
            layout.name
            for layout in reversed(LAYOUTS)
            if layout.fields not in (self.fields, _GFX6)  # gfx6 gives every bit a meaning
            and not any(layout._faults((None, None, None, word3), False))
        ]
        if not suited:
            return []
        return [
            f"{word3:#010x} is meant for {listed(dict.fromkeys(suited), 'or')}; "
            f"a checked raw buffer on {self.name} has {self.raw_flags():#010x}"
        ]


def _lacks_format(field: dict[str, int]) -> bool:
    return field.get("format", field.get("data_format")) == 0 and not field["add_tid"]


def _is_well_known(word3: int, besides: Layout) -> bool:
    return any(word3 in layout.raw for layout in LAYOUTS if layout.fields is not besides.fields)


def _gfx1250_faults(field: dict[str, int], indexed: bool) -> Iterator[str]:
    if not field["stride"] and not indexed and field["oob_select"] and not field["swizzle"]:
        yield "oob_select is 1 with a stride of 0, so every access is out of range"
    if not indexed and field["swizzle"]:
        yield "swizzle is set, which reorders a raw buffer and turns its range check off"
    if not indexed and field["stride"]:
        yield f"word 3 holds a stride of {field['stride']}, which a raw access has no use for"


class RangeCheck:
    """One way of checking. `mode` is a key of `RANGE_CHECKS`.

    `offset` is the vector offset plus the instruction's, already wrapped to 32 bits. `size` is in
    bytes: at most 4 for a plain access, which is checked dword by dword, and the whole of an
    atomic or format access. `index` includes the lane where add_tid is set.
    """

    __slots__ = ("layout", "mode")

    def __init__(self, layout: Layout, mode: str) -> None:
        self.layout = layout
        self.mode = mode

    def __str__(self) -> str:
        return RANGE_CHECKS[self.mode]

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
        disputes = self.layout.disputes if self.mode not in ("unbound", "none") else {}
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
        disputes = self.layout.disputes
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


def _before_gfx1250(**rest: int | tuple[int, int]) -> BitFields:
    return BitFields(
        base=(0, 47),
        stride=(48, 61),
        num_records=(64, 95),
        dst_sel_x=(96, 98),
        dst_sel_y=(99, 101),
        dst_sel_z=(102, 104),
        dst_sel_w=(105, 107),
        index_stride=(117, 118),
        add_tid=119,
        type=(126, 127),
        **rest,
    )


# fmt: off
_GFX6 = _before_gfx1250(
    cache_swizzle=62, swizzle=63, num_format=(108, 110), data_format=(111, 114),
    element_size=(115, 116), atc=120, hash_enable=121, heap=122, mtype=(123, 125),
)
_GFX9 = _before_gfx1250(
    cache_swizzle=62, swizzle=63, num_format=(108, 110), data_format=(111, 114),
    user_vm_enable=115, user_vm_mode=116, reserved=(120, 122), non_volatile=123,
    reserved_high=(124, 125),
)
_GFX10 = _before_gfx1250(
    cache_swizzle=62, swizzle=63, format=(108, 114), resource_level=120, oob_select=(124, 125),
)
_GFX11 = _before_gfx1250(
    swizzle=(62, 63), format=(108, 113), reserved=(122, 123), oob_select=(124, 125),
    unused=120,  # compilers still set gfx10's resource level
)
_GFX12 = _before_gfx1250(
    swizzle=(62, 63), format=(108, 113), stride_scale=(114, 115), write_compression=120,
    compression=121, compression_access=(122, 123), oob_select=(124, 125),
)
_GFX1250 = BitFields(
    base=(0, 56), num_records=(57, 101), reserved=(102, 107), stride=(108, 121),
    stride_scale=(122, 123), swizzle=124, oob_select=125, type=(126, 127),
)
_OPERANDS = BitFields(base=(0, 47), stride=(48, 63), num_records=(64, 95), flags=(96, 127))
_WIDE_OPERANDS = BitFields(base=(0, 56), num_records=(57, 101), stride=(108, 123), flags=(124, 127))

# A raw access ignores the format, but 0 would unbind the buffer: these say one 32-bit float, as
# gfx9 counts. RDNA adds resource level 1 and OOB_SELECT 3 (the byte offset) or 2 (no check).
_GCN_RAW = (0x00027000, 0x00027000)
_RDNA_RAW = (0x31027000, 0x21027000)
_CACHE_SWIZZLE = 1 << 14  # bit 62, seen from the stride operand
_GCN_DISPUTES = {"soffset": _SOFFSET_GFX9, "straddle": _STRADDLE}

_GFX8_LAYOUT = Layout("gfx8", "gfx8-insts", _GFX6, _OPERANDS, _GCN_RAW, disputes=_GCN_DISPUTES)
LAYOUTS = (
    Layout("gfx1250", "45-bit-num-records-buffer-resource", _GFX1250, _WIDE_OPERANDS, (0, 0), True),
    Layout("gfx12.0", "gfx12-insts", _GFX12, _OPERANDS, _RDNA_RAW, True),
    Layout("gfx11", "gfx11-insts", _GFX11, _OPERANDS, _RDNA_RAW, True),
    Layout("gfx10", "gfx10-insts", _GFX10, _OPERANDS, _RDNA_RAW, True,
           disputes={"soffset": _SOFFSET_GFX10, "straddle": _STRADDLE}),
    Layout("gfx9", "gfx950-insts", _GFX9, _OPERANDS, _GCN_RAW, cache_swizzle=_CACHE_SWIZZLE,
           disputes={**_GCN_DISPUTES, "atomic": _ATOMIC_GFX950}),
    Layout("gfx9", "gfx940-insts", _GFX9, _OPERANDS, _GCN_RAW, cache_swizzle=_CACHE_SWIZZLE,
           disputes=_GCN_DISPUTES),
    Layout("gfx9", "gfx9-insts", _GFX9, _OPERANDS, _GCN_RAW, disputes=_GCN_DISPUTES),
    _GFX8_LAYOUT,
    Layout("gfx6/7", "!gfx8-insts", _GFX6, _OPERANDS, _GCN_RAW, disputes=_GCN_DISPUTES),
)
"""Newest first. A chip has the first whose features it has."""
# fmt: on


def layout_of(chip: Chip) -> Layout:
    return next(layout for layout in LAYOUTS if chip.has(layout.requires))
