"""The MODE register. Code is translated once for each value that it runs under."""

from __future__ import annotations

from typing import Self

from drylane.isa.table import Row
from drylane.target.bitfields import BitFields

FIELDS = BitFields(
    round_32=(0, 1),
    round_16_64=(2, 3),
    denorm_32=(4, 5),
    denorm_16_64=(6, 7),
    dx10_clamp=8,
    ieee=9,
    vgpr_msb=(12, 19),  # gfx1250: two bits each for the destination and sources 0, 1 and 2
    fp16_overflow=23,
    vskip=28,
    tensors_signal=29,  # not the chip's: a tensor copy was met that signals a barrier
    splits_buffers=30,  # nor this: a swizzled buffer was met, so each dword goes on its own
    loads_clear_halves=31,  # nor this: with ECC, a 16-bit load writes all 32
    gpr_index=(32, 35),  # of sources 0, 1, 2 and the destination; the chip keeps these in M0
)
KEPT_BITS = FIELDS.mask(*FIELDS.spans)
"""The other bits change no result."""
ROUND_NEAREST, ROUND_UP, ROUND_DOWN, ROUND_TO_ZERO = range(4)
KEEPS_INPUT_SUBNORMALS, KEEPS_OUTPUT_SUBNORMALS = 1, 2


class Mode(int):
    def get(self, field: str) -> int:
        return self >> FIELDS.spans[field][0] & FIELDS.largest(field)

    def skips(self, row: Row) -> bool:
        """Under `s_setvskip`, vector instructions are not issued, and enter no counter."""
        return bool(self.get("vskip")) and not row.name.startswith("s_")

    def changed(self, **fields: int) -> Self:
        return type(self)(self & ~FIELDS.mask(*fields) | FIELDS.pack(**fields))
