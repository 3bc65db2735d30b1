"""Makes the parts of a shadow as native code asks for them."""

from __future__ import annotations

import numpy as np

from drylane.simulator.host.arrays import Array
from drylane.simulator.machine.allocation import Block
from drylane.simulator.machine.state import Shadow

_LARGEST_SHIFT = 8


class HostShadow:
    """For `length` bytes. `number` is that of the launch's cluster of overlapping arrays."""

    def __init__(
        self, number: int, length: int, racy: int, is_watched: bool, shift: int = _LARGEST_SHIFT
    ) -> None:
        self._block = Block(Shadow.size)
        self.address = self._block.address
        self.record = Shadow.at(self.address)
        self.record.number, self.record.length, self.record.shift = number, length, shift
        self.record.racy, self.record.is_watched = racy, is_watched
        self.parts: dict[str, Array] = {}

    def _keep(self, name: str, array: Array) -> None:
        self.parts[name] = array
        setattr(self.record, name, array.ctypes.data)

    def provide_cells(self, edges: int, writes: bool) -> None:
        """Cells at whose edges an access starts and ends, whose offsets are OR-ed in `edges`."""
        record = self.record
        edges |= 1 << record.shift
        record.is_watched = True
        shift = (edges & -edges).bit_length() - 1
        if shift < record.shift:
            for name in self.parts.keys() & {"readers", "writers"}:
                self._keep(name, _split(self.parts[name], 1 << record.shift - shift))
            record.shift = shift
        if (name := "writers" if writes else "readers") not in self.parts:
            self._keep(name, np.zeros(((record.length >> shift) + 1, 2), np.uint64))

    @property
    def has_lost_reads(self) -> bool:
        """Whether a write now could race with a read that left no stamp."""
        return bool(self.record.was_read)

    def provide_footprint(self, writes: bool) -> None:
        self._keep("bytes_written" if writes else "bytes_read", np.zeros(self._words(), np.uint64))

    def _words(self) -> int:
        return int(self.record.length) // 64 + 1

    def footprint(self, writes: bool) -> Array | None:
        """A bit for each byte that was touched: as it was kept, or else as the stamps tell."""
        kept = self.parts.get("bytes_written" if writes else "bytes_read")
        stamps = self.parts.get("writers" if writes else "readers")
        if kept is not None or stamps is None:
            return kept
        bits = np.zeros(8 * self._words(), np.uint8)
        shift, touched = self.record.shift, stamps[:, 0] != 0
        if shift >= 3:
            packed = np.repeat(touched * np.uint8(0xFF), 1 << shift - 3)
        else:
            packed = np.packbits(np.repeat(touched, 1 << shift), bitorder="little")
        bits[: len(packed)] = packed[: len(bits)]
        return bits.view(np.uint64)


def _split(cells: Array, factor: int) -> Array:
    """Only the cells in use are copied, so that the pages of the others stay untouched."""
    finer = np.zeros((len(cells), factor, 2), np.uint64)
    used = np.flatnonzero(cells[:, 0])
    finer[used] = cells[used, None]
    return finer.reshape(-1, 2)
