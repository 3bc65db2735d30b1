"""The arrays that a kernel can reach, and their addresses on the device."""

from __future__ import annotations

from typing import Any, NamedTuple

from drylane.simulator.host.arrays import Array, Span, as_array, described
from drylane.support.diagnostics import DrylaneError

_FIRST_ADDRESS, _LAST_ADDRESS = 4 << 40, 1 << 46
_DISTANCE = 1 << 33
"""Between arrays, so that no offset of 32 bits leads from one into the next."""


def stagger(number: int) -> int:
    """Or the distance between two arrays, cut to 32 bits, would lead back into the first."""
    return number % 64 << 22


class Mapping(NamedTuple):
    """`start` is the address of the array's lowest byte. What `is_checked` can have races."""

    label: str
    span: Span
    start: int
    is_checked: bool = True

    @property
    def address(self) -> int:
        """That of element 0."""
        return self.start + self.span.origin


class DeviceMemory:
    """Arrays that a kernel may reach besides its arguments, through addresses that it is given."""

    def __init__(self) -> None:
        self._mappings: dict[object, Mapping] = {}
        self._end = _FIRST_ADDRESS

    def add(self, array: Any, name: str | None = None) -> int:
        """The device address of the array's first element. Findings call the array `name`."""
        try:
            view = as_array(array)
        except ValueError as error:
            raise DrylaneError(f"device memory takes {error}, but got {described(array)}") from None
        return self.map(view, name or f"array {len(self._mappings)} of the device memory").address

    def map(
        self, array: Array, label: str, start: int | None = None, is_checked: bool = True
    ) -> Mapping:
        """One view has one address, however often it is given."""
        key = (
            array.ctypes.data,
            array.shape,
            array.strides,
            array.itemsize,
            array.flags.writeable,
            start,
        )
        if key not in self._mappings:
            span = Span(array)
            if start is None:
                start = -(-self._end // _DISTANCE) * _DISTANCE + _DISTANCE + span.page_offset
                start += stagger(len(self._mappings))
                self._end = start + span.size
                if self._end > _LAST_ADDRESS:
                    raise DrylaneError(
                        f"the device has no room for more than {len(self._mappings)} arrays"
                    )
            self._mappings[key] = Mapping(label, span, start, is_checked)
        return self._mappings[key]

    def copy(self) -> DeviceMemory:
        other = DeviceMemory()
        other._mappings, other._end = dict(self._mappings), self._end
        return other

    def mappings(self) -> list[Mapping]:
        return sorted(
            self._mappings.values(), key=lambda mapping: (mapping.start, mapping.span.size)
        )
