"""Holds the results of the machine code to those of its source."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from drylane.simulator.checks.findings import Culprits
from drylane.simulator.checks.journal import Journal
from drylane.simulator.checks.sites import Site
from drylane.simulator.host.arguments import Pointer
from drylane.simulator.host.arrays import Array, Span

_CLOSE = 1 / 64
"""Of an array's largest value, which is a few roundings of a bf16."""
_MARGIN = 8
"""How many times as far as any run with noise a wrong value lies from the source's."""


class Snapshot:
    """The bytes of the arguments that a kernel can change, by their labels."""

    def __init__(self, slots: Iterable[Pointer | bytes]) -> None:
        arrays = {slot.label: slot.array for slot in slots if isinstance(slot, Pointer)}
        self.spans = {label: Span(a) for label, a in arrays.items() if a.flags.writeable and a.size}
        self.data = {label: span.data.copy() for label, span in self.spans.items()}

    def changed(self) -> list[str]:
        """The arguments that now differ from it."""
        return [name for name, span in self.spans.items() if not _same(span.data, self.data[name])]

    def exchange(self) -> dict[str, Array]:
        """Put its bytes back, and return those that they replace."""
        replaced = {name: self.spans[name].data.copy() for name in self.changed()}
        self.write({name: self.data[name] for name in replaced})
        return self.data | replaced

    def write(self, data: dict[str, Array]) -> None:
        for name, octets in data.items():
            span = self.spans[name]
            np.copyto(span.data, octets, where=span.owned if span.axes else True)


def _same(a: Array, b: Array) -> bool:
    whole = len(a) // 8 * 8
    return np.array_equal(a[:whole].view("u8"), b[:whole].view("u8")) and (
        a[whole:].tobytes() == b[whole:].tobytes()
    )


class Difference(NamedTuple):
    """An argument's bytes as the source left them, and as the machine code did."""

    label: str
    span: Span
    source: Array
    machine: Array

    def elements(self, octets: Array) -> Array:
        array = self.span.array
        return np.ndarray(array.shape, array.dtype, octets, self.span.origin, array.strides)

    @property
    def holds_floats(self) -> bool:
        dtype = self.span.array.dtype
        return "float" in dtype.name and dtype.itemsize <= 8

    @property
    def is_in_nans(self) -> bool:
        """Whether only the bits of NaNs differ."""
        if not self.holds_floats or not (nans := np.isnan(self._numbers(self.source))).any():
            return False
        nans = nans & np.isnan(self._numbers(self.machine))
        return bool((nans | (self._bits(self.source) == self._bits(self.machine))).all())

    @property
    def is_slight(self) -> bool:
        """Whether they are floats that differ as approximations do."""
        return self.holds_floats and not (self._distances(self.machine) > self._slight).any()

    @property
    def _slight(self) -> float:
        sizes = np.abs(self._numbers(self.source))
        return _CLOSE * float(sizes.max(initial=0, where=np.isfinite(sizes)))

    def _bits(self, octets: Array) -> Array:
        return self.elements(octets).view(f"u{self.span.array.itemsize}")

    def _numbers(self, octets: Array) -> Array:
        elements = self.elements(octets)
        with np.errstate(all="ignore"):
            return elements.astype(np.float64 if elements.itemsize > 4 else np.float32, copy=False)

    def _distances(self, octets: Array) -> Array:
        """From the source's floats. One NaN is as good as another."""
        a, b = self._numbers(self.source), self._numbers(octets)
        with np.errstate(all="ignore"):
            apart = np.abs(a - b)
            if not (is_odd := np.isnan(apart)).any():
                return apart
            is_same = (a == b) | (np.isnan(a) & np.isnan(b))
        return np.where(is_same, 0, np.where(is_odd, np.inf, apart))

    def first_beyond(self, noisy: list[Array], loose: Array) -> int | None:
        """The first byte of a float that is far further from the source's than any of `noisy`."""
        is_held = self._bits(loose) == 0
        spread = max(self._distances(each).max(initial=0, where=is_held) for each in noisy)
        limit = np.float64(max(self._slight, _MARGIN * float(spread)))
        wrong = np.argwhere(is_held & (self._distances(self.machine) > limit))
        return self.span.origin + int(wrong[0] @ self.span.array.strides) if len(wrong) else None

    def first_fixed(self, loose: Array) -> int | None:
        """The first byte that differs in bits which the source fixes."""
        wrong = (self.source ^ self.machine) & ~loose != 0
        return int(wrong.argmax()) if wrong.any() else None

    def report(self, journal: Journal, offset: int, store: Site | None, kernel: Site) -> None:
        index = self.span.element_at(offset) or ()
        want, got = (_spelled(self.elements(each)[index]) for each in (self.source, self.machine))
        place = f"element {list(index)} of {self.label}"
        if store:
            message = f"the machine code leaves {got} in {place}, where this store gives {want}"
        else:
            message = (
                f"the machine code changes {place} from {want} to {got}, and the source does not"
            )
        note = (
            "unless the kernel has a false alias scope or a false attribute on a call, the fault is"
            " in the compiler or in a simulator: try another -O"
        )
        start = offset - self.span.origin - (offset - self.span.origin) % self.span.array.itemsize
        who = Culprits((0, 0, 0), [])
        journal.add("miscompile", [store or kernel], message, who, self.label, start, [note])


def differences(snapshot: Snapshot, source: dict[str, Array]) -> Iterator[Difference]:
    """Between what the source left, and what the arguments hold now."""
    for label, span in snapshot.spans.items():
        if not _same(span.data, source[label]):
            difference = Difference(label, span, source[label], span.data.copy())
            if not difference.is_in_nans:
                yield difference


def _spelled(element: Array) -> str:
    bits = int.from_bytes(element.tobytes(), "little")
    return f"{element} ({bits:#0{2 + 2 * element.nbytes}x})"
