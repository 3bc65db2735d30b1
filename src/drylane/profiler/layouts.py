"""Tries other layouts of LDS on the recorded addresses, for one without bank conflicts."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np

from drylane.profiler.measurement import Traffic
from drylane.profiler.records import share
from drylane.simulator.host.arrays import Array
from drylane.simulator.machine.observers.counting import banking_of
from drylane.target.memory_system import BANK_BYTES, Banking

_MOST_PADDING = 128
_MOST_SAMPLES = 1024
_WORTHWHILE = 0.75
"""A layout that leaves more of the conflicts than this is no remedy."""


class Rows(NamedTuple):
    """What the source says of a buffer: its name, and the bytes of a row and of an element."""

    name: str
    pitch: int
    element: int


class _Layout(NamedTuple):
    """`place` is from rows and columns, in bytes, to new offsets."""

    text: str
    pitch: int
    place: Callable[[Array, Array], Array]


def lanes_of(banking: Banking) -> list[list[int]]:
    return [[n for n in range(mask.bit_length()) if mask >> n & 1] for mask in banking.phases]


def conflict_cycles(offsets: Array, size: int, banking: Banking) -> Array:
    """For each row of the lanes' offsets, where -1 is an idle lane."""
    offsets = offsets[:, lanes_of(banking), None]
    is_aligned = not (offsets[offsets >= 0] % min(size, BANK_BYTES)).any()
    dwords = offsets // BANK_BYTES + np.arange(-(-size // BANK_BYTES) + (not is_aligned))
    dwords = np.where((offsets >= 0) & (dwords * BANK_BYTES < offsets + size), dwords, -1)
    dwords = np.sort(dwords.reshape(len(offsets) * len(banking.phases), -1))
    slots = dwords % banking.banks + banking.banks * np.arange(len(dwords))[:, None]
    is_new = np.diff(dwords, prepend=-1) != 0
    depths = np.bincount(slots[is_new], minlength=len(dwords) * banking.banks)
    return (depths.reshape(len(offsets), -1, banking.banks).max(2).clip(1) - 1).sum(1)


def buffers_in(traffic: Iterable[Traffic]) -> list[list[Traffic]]:
    """Accesses whose ranges overlap share a layout, so a remedy must suit them all."""
    buffers: list[list[Traffic]] = []
    end = -1
    for each in sorted(traffic, key=_low):
        if _low(each) >= end:
            buffers.append([])
        buffers[-1].append(each)
        end = max(end, each.tally["high"])
    return buffers


def _low(traffic: Traffic) -> int:
    return ~traffic.tally["not_low"] % (1 << 64)


class Buffer:
    """`room` is the bytes of LDS that are free."""

    def __init__(self, traffic: list[Traffic], rows: Rows | None, room: int) -> None:
        self._traffic, self._rows, self._room = traffic, rows, room
        self._start = _low(traffic[0])
        self._length = max(each.tally["high"] for each in traffic) - self._start
        self._unit = 1 << (max(BANK_BYTES, *(t.access.size for t in traffic)) - 1).bit_length()
        weights: dict[tuple[int, Banking], Counter[bytes]] = defaultdict(Counter)
        for each in traffic:
            found = weights[each.access.size, banking_of(each.plan, each.access)]
            for number, sample in enumerate(each.recorded):  # the first is there as the worst
                share = each.tally["lds_accesses"] if number else 1
                found[sample.addresses.tobytes()] += share // max(1, len(each.recorded) - 1) or 1
        self._samples = []
        for (size, banking), found in weights.items():
            if kept := found.most_common(_MOST_SAMPLES):
                offsets = np.array([np.frombuffer(key, np.int64) for key, _ in kept])
                self._samples.append((size, banking, offsets, np.array([n for _, n in kept])))

    def remedy(self) -> str:
        before = self._cycles(_Layout("", 1 << 32, lambda _, columns: columns))
        best, least = None, _WORTHWHILE * before
        for layout in self._layouts() if before else ():
            if (cycles := self._cycles(layout)) < least:
                best, least = layout, cycles
            if not cycles:
                break
        if best is None:
            return ""
        where = f" in {self._rows.name}" if self._rows and self._rows.name else ""
        left = f"leave {share(least, before)} of the conflicts" if least else "have none"
        return f"{best.text} would {left}{where}"

    def _cycles(self, layout: _Layout) -> float:
        """Infinite if the layout would tear a lane's bytes apart."""
        total = 0
        for size, banking, offsets, weights in self._samples:
            is_active = offsets >= 0
            rows, columns = np.divmod(offsets - self._start, layout.pitch)
            first, last = layout.place(rows, columns), layout.place(rows, columns + size - 1)
            if (is_active & ((columns + size > layout.pitch) | (last - first != size - 1))).any():
                return np.inf
            moved = np.where(is_active, first + self._start, -1)
            total += int(conflict_cycles(moved, size, banking) @ weights)
        return total

    def _layouts(self) -> Iterator[_Layout]:
        """The simplest first."""
        pitches = [self._rows.pitch] if self._rows else self._guessed_pitches()
        # A load to LDS writes a wave's bytes one after the other, so it can leave no gaps.
        if all(each.access.addressing[0].is_vector for each in self._traffic):
            for pitch in pitches:
                yield from self._padded(pitch)
        for pitch in pitches:
            yield from self._swizzled(pitch, pitch)
        if self._rows and (pitch := self._unpadded(self._rows)) != self._rows.pitch:
            yield from self._swizzled(self._rows.pitch, pitch)

    def _unpadded(self, rows: Rows) -> int:
        """The least power of two of bytes that holds the columns in use."""
        ends = (
            ((at[at >= 0] - self._start) % rows.pitch).max() + size
            for size, _, at, _ in self._samples
        )
        return 1 << int(max(ends) - 1).bit_length()

    def _fits(self, pitch: int, wider: int) -> bool:
        return -(-self._length // pitch) * (wider - pitch) <= self._room

    def _guessed_pitches(self) -> list[int]:
        """Lanes that conflict are most often a row apart."""
        worst = max(self._traffic, key=lambda each: each.tally["conflict_cycles"])
        steps: Counter[int] = Counter()
        for sample in worst.recorded:
            steps.update(np.diff(np.unique(sample.addresses[sample.addresses >= 0])).tolist())
        sweep = banking_of(worst.plan, worst.access).banks * BANK_BYTES
        lanes = worst.recorded[0].addresses if worst.recorded else np.zeros(1, int)
        apart = Counter(np.abs(np.diff(lanes[lanes >= 0])).tolist())
        likely = [
            step for step, _ in apart.most_common() + steps.most_common() if step >= sweep // 4
        ]
        return list(dict.fromkeys([*likely[:2], sweep, 2 * sweep]))

    def _padded(self, pitch: int) -> Iterator[_Layout]:
        unit = max(self._unit, self._rows.element if self._rows else 1)
        for wider in range(pitch - pitch % unit + unit, pitch + _MOST_PADDING + 1, unit):
            if not self._fits(pitch, wider):
                return
            text = (
                f"rows of {wider // self._rows.element} elements"
                if self._rows
                else f"{wider - pitch} bytes of padding after every {pitch}"
            )
            yield _Layout(text, pitch, lambda rows, columns, n=wider: rows * n + columns)  # type: ignore[misc]

    def _swizzled(self, old_pitch: int, pitch: int) -> Iterator[_Layout]:
        unit = max(self._unit, self._rows.element if self._rows else 1)
        counts = (
            n
            for n in (2, 4, 8, 16, 32, 64)
            if pitch % (n * unit) == 0 and self._fits(old_pitch, pitch)
        )
        for count, period in ((count, 1 << shift) for count in counts for shift in range(4)):
            key = f"row{f' / {period}' * (period > 1)} % {count}"
            if self._rows:
                scale = unit // self._rows.element
                text = f"a swizzle to column ^ ({key}{f' * {scale}' * (scale > 1)})"
                if pitch != old_pitch:
                    text = f"rows of {pitch // self._rows.element} elements and {text}"
            else:
                text = f"in rows of {pitch} bytes, a swizzle to byte ^ ({key} * {unit})"

            def place(rows: Array, columns: Array, count: int = count, by: int = period) -> Array:
                return rows * pitch + (columns ^ rows // by % count * unit)

            yield _Layout(text, old_pitch, place)
