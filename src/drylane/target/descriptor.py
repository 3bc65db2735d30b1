"""The fields of the buffer descriptor (V#) of every generation.

A descriptor is four 32-bit words, lowest first. Where a parameter is `Integers`, it may be a
NumPy array, and the result is computed for each element. `range_check.py` says which accesses a
descriptor lets through, and `descriptor_problems.py` what is wrong with one.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from drylane.target.bitfields import BitFields

if TYPE_CHECKING:
    from collections.abc import Sequence

    from drylane.target import Chip
    from drylane.target.bitfields import Integers

WORDS = 4
_STRIDE_SCALE_LOG2 = 0x5320  # a digit for each value of stride_scale: times 1, 4, 8 and 32

FIELD_MEANINGS = {
    **dict.fromkeys(
        ("dst_sel_x", "dst_sel_y", "dst_sel_z", "dst_sel_w"),
        ("zero", "one", "reserved", "reserved", "x", "y", "z", "w"),
    ),
    "index_stride": ("8", "16", "32", "64"),
    "stride_scale": ("times 1", "times 4", "times 8", "times 32"),
    "type": ("buffer",),
}
"""What each value of a field stands for, from 0 up."""


class DescriptorLayout:
    """One generation's descriptor.

    `fields` are the hardware's. `operands` says where `llvm.amdgcn.make.buffer.rsrc` puts its
    `base`, `stride`, `num_records` and `flags`.
    """

    __slots__ = (
        "_raw_flags", "cache_swizzle", "disputes", "fields", "name", "operands", "requires",
        "soffset_counts",
    )  # fmt: skip

    def __init__(
        self,
        name: str,
        requires: str,
        fields: BitFields,
        operands: BitFields,
        raw_flags: tuple[int, int],
        *,
        soffset_counts: bool = False,
        cache_swizzle: int = 0,
        disputes: tuple[str, ...] = (),
    ) -> None:
        self.name = name
        self.requires = requires
        self.fields = fields
        self.operands = operands
        self._raw_flags = raw_flags
        self.soffset_counts = soffset_counts
        """Whether soffset is part of an offset that is held against num_records."""
        self.cache_swizzle = cache_swizzle
        """What to OR into the `stride` operand to make it a cache swizzle stride; 0 if unable."""
        self.disputes = disputes
        """On which points of the range check sources disagree: `soffset`, `straddle`, `atomic`."""

    def __repr__(self) -> str:
        return f"<DescriptorLayout {self.name}>"

    @property
    def is_wide(self) -> bool:
        """Whether it is gfx1250's, with 45 bits of num_records and the stride in word 3."""
        return self.operands is _WIDE_OPERANDS

    @property
    def max_num_records(self) -> int:
        return self.fields.largest("num_records")

    @property
    def unchecked_num_records(self) -> int | None:
        """The num_records that an unchecked buffer needs, where no flag turns the check off."""
        return self.max_num_records if self.is_wide else None

    def raw_flags(self, checked: bool = True) -> int:
        """The `flags` operand of a raw buffer, which is also what it sets in word 3."""
        return self._raw_flags[0 if checked else 1]

    def raw_fields(self, checked: bool = True) -> dict[str, int]:
        """The fields of a raw buffer at address 0. A checked one is empty."""
        size = 0 if checked else self.unchecked_num_records or 0
        return self.fields.unpack(
            self.operands.pack(flags=self.raw_flags(checked), num_records=size)
        )

    def stride_bytes(self, words: Sequence[Integers]) -> Integers:
        stride = self.fields.extract("stride", words)
        if "stride_scale" not in self.fields:
            return stride
        return stride << (_STRIDE_SCALE_LOG2 >> 4 * self.fields.extract("stride_scale", words) & 15)

    def known_fields(self, words: Sequence[int | None]) -> dict[str, int]:
        """The value of each field that lies wholly in words that are not None."""
        fields = self.fields
        return {
            name: int(fields.extract(name, words))
            for name in fields.spans
            if all(words[word] is not None for word, *_ in fields.pieces(name))
        }


def lacks_format(field: dict[str, int]) -> bool:
    """A format of 0 unbinds a buffer, except that add_tid makes those bits part of the stride."""
    return field.get("format", field.get("data_format")) == 0 and not field["add_tid"]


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
_DISPUTES = ("soffset", "straddle")

LAYOUTS = (
    DescriptorLayout("gfx1250", "45-bit-num-records-buffer-resource", _GFX1250, _WIDE_OPERANDS,
                     (0, 0), soffset_counts=True),
    DescriptorLayout("gfx12.0", "gfx12-insts", _GFX12, _OPERANDS, _RDNA_RAW, soffset_counts=True),
    DescriptorLayout("gfx11", "gfx11-insts", _GFX11, _OPERANDS, _RDNA_RAW, soffset_counts=True),
    DescriptorLayout("gfx10", "gfx10-insts", _GFX10, _OPERANDS, _RDNA_RAW, soffset_counts=True,
                     disputes=_DISPUTES),
    DescriptorLayout("gfx9", "gfx950-insts", _GFX9, _OPERANDS, _GCN_RAW,
                     cache_swizzle=_CACHE_SWIZZLE, disputes=(*_DISPUTES, "atomic")),
    DescriptorLayout("gfx9", "gfx940-insts", _GFX9, _OPERANDS, _GCN_RAW,
                     cache_swizzle=_CACHE_SWIZZLE, disputes=_DISPUTES),
    DescriptorLayout("gfx9", "gfx9-insts", _GFX9, _OPERANDS, _GCN_RAW, disputes=_DISPUTES),
    DescriptorLayout("gfx8", "gfx8-insts", _GFX6, _OPERANDS, _GCN_RAW, disputes=_DISPUTES),
    DescriptorLayout("gfx6/7", "!gfx8-insts", _GFX6, _OPERANDS, _GCN_RAW, disputes=_DISPUTES),
)
"""Newest first. A chip has the first whose features it has."""
# fmt: on


def layout_of(chip: Chip) -> DescriptorLayout:
    return next(layout for layout in LAYOUTS if chip.has(layout.requires))
