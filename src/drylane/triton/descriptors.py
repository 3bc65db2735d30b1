"""The descriptor that Triton's launcher makes for the tensor data mover of gfx1250."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from drylane.target import tensor_descriptor as fields

_GROUPS = fields.ADDRESSES, fields.SHAPE, fields.FOURTH_DIMENSION, fields.FIFTH_DIMENSION


def encoded(
    address: int, shape: Sequence[int], strides: Sequence[int], layout: dict[str, Any], waves: int
) -> bytes:
    """The kernel fills in the place in LDS, and moves the address to each wave's tile."""
    bits = layout["elem_bits"]
    values = {"count": 1, "global_address": address, "type": fields.IMAGE_TYPE}
    values["log2_bytes"] = (bits // 8).bit_length() - 1
    for interval, amount in layout.get("interval_padding_pairs") or ():
        interval, amount = interval * bits // 32, amount * bits // 32
        if interval and amount:
            values |= {
                "pad": 1,
                "pad_interval": interval.bit_length() - 2,
                "pad_amount": amount - 1,
            }
    tile = _tile_of_a_wave(layout["block_size"], waves)
    for prefix, numbers in (("size", shape), ("tile", tile), ("stride", strides[:-1])):
        values |= {f"{prefix}{axis}": int(n) for axis, n in enumerate(reversed(numbers))}
    return b"".join(
        group.pack(**{name: n for name, n in values.items() if name in group}).to_bytes(
            4 * words, "little"
        )
        for group, words in zip(_GROUPS, fields.GROUP_WORDS, strict=True)
    )


def _tile_of_a_wave(block: Sequence[int], waves: int) -> list[int]:
    """The waves share out the block, along its outermost dimensions first."""
    tile = []
    for size in block:
        share = min(waves, 1 << size.bit_length() - 1)
        tile.append(-(-size // share))
        waves //= share
    return tile
