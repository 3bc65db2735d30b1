"""The options `watch`, `who` and `first_nan`, checked."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from drylane.objects.signature import Signature
from drylane.simulator.host.arguments import Pointer
from drylane.simulator.host.arrays import spell_shape
from drylane.simulator.host.sizes import Size
from drylane.support.diagnostics import DrylaneError, Location, listed

MOST_ELEMENTS = 64
_PLACE = re.compile(r"(0x[0-9a-fA-F]{1,16})|(?:(.+):)?([0-9]{1,9})")
_ELEMENT = re.compile(r"\s*([^\s\[]+)\s*\[(\s*-?[0-9]{1,18}\s*(?:,\s*-?[0-9]{1,18}\s*)*|)\]\s*")
_LABEL = re.compile(r"argument (\d+)(?: \(%?(.*)\))?")


class Place(NamedTuple):
    """A line, perhaps of the file whose path ends in `file`; or an instruction's address."""

    line: int = 0
    file: str = ""
    address: int | None = None

    def holds(self, location: Location | None, main_file: str) -> bool:
        if location is None or location.line != self.line:
            return False
        path = "/" + location.file.replace("\\", "/")
        wanted = "/" + self.file.replace("\\", "/").removeprefix("./").lstrip("/")
        return path.endswith(wanted) if self.file else location.file == main_file

    def __str__(self) -> str:
        if self.address is not None:
            return f"address {self.address:#x}"
        return f"line {self.line}" + (f" of {self.file}" if self.file else "")


class Element(NamedTuple):
    """One of an argument, which lies at `start` in the host's memory."""

    label: str
    position: tuple[int, ...]
    start: int
    size: int


class Questions(NamedTuple):
    """`who` has an argument's number or name, and an index."""

    watch: list[Place]
    workgroup: Size | None
    lanes: Iterable[int] | None
    who: list[tuple[str, tuple[int, ...]]]
    first_nan: bool

    @classmethod
    def of(
        cls, watch: Any, workgroup: Any, lanes: Any, who: Any, first_nan: Any
    ) -> Questions | None:
        """From the options of `run`. None if nothing is asked."""
        places = list(dict.fromkeys(map(_place, _several(watch))))
        is_pair = isinstance(who, tuple) and len(who) == 2 and not isinstance(who[1], str)
        is_pair = is_pair and isinstance(who[0], str | Integral)
        elements = list(map(_element, [who] if is_pair else _several(who)))
        if not places and (workgroup is not None or lanes is not None):
            raise DrylaneError("a workgroup or lanes to watch were given, but no line")
        if len(elements) > MOST_ELEMENTS:
            raise DrylaneError(f"who takes at most {MOST_ELEMENTS} elements")
        is_asked = places or elements or first_nan
        return cls(places, workgroup, lanes, elements, bool(first_nan)) if is_asked else None

    def chosen_lanes(self, threads: int) -> list[int]:
        found: set[int] = set()
        for lane in range(threads) if self.lanes is None else _several(self.lanes):
            if not isinstance(lane, Integral) or not 0 <= int(lane) < threads:
                raise DrylaneError(f"a workgroup of {threads} threads has no lane {lane!r:.60}")
            found.add(int(lane))
        return sorted(found)

    def elements(self, slots: Sequence[Pointer | bytes], signature: Signature) -> list[Element]:
        pointers = {slot.label: slot for slot in slots if isinstance(slot, Pointer)}
        known: dict[str, tuple[int, Pointer]] = {}
        for label, pointer in pointers.items():
            if match := _LABEL.fullmatch(label):
                names = match[2], f"arg{match[1]}", match[1]
                known |= dict.fromkeys(filter(None, names), (int(match[1]), pointer))
        found = []
        for name, index in self.who:
            if name not in known:
                notes = [f"the arrays are {listed(pointers)}"] if pointers else []
                if known and name.isidentifier() and not any("(" in each for each in pointers):
                    notes.append("the file does not name its arguments, so give the number")
                raise DrylaneError(f"no argument {name} is an array", notes=notes)
            number, pointer = known[name]
            if any(1 < each.element_bits < 8 for each in signature.parameters[number:][:1]):
                raise DrylaneError(
                    f"who needs elements of whole bytes, which {pointer.label} lacks"
                )
            found.append(_located(pointer, index))
        return found


def _several(given: Any) -> Iterable[Any]:
    if isinstance(given, Iterable) and not isinstance(given, str | bytes):
        return given
    return [] if given is None else [given]


def _place(given: Any) -> Place:
    match = _PLACE.fullmatch(str(given).strip()) if isinstance(given, str | Integral) else None
    if match is None:
        raise DrylaneError(f"watch takes LINE, FILE:LINE or 0xADDRESS, but got {given!r:.60}")
    return Place(address=int(match[1], 16)) if match[1] else Place(int(match[3]), match[2] or "")


def _element(given: Any) -> tuple[str, tuple[int, ...]]:
    text = given
    if isinstance(given, tuple | list) and len(given) == 2:
        text = f"{given[0]}[{','.join(map(str, _several(given[1])))}]"
    match = _ELEMENT.fullmatch(text) if isinstance(text, str) else None
    if match is None:
        note = "an argument's number or name, and an index: 2[5,3] or c[5,3]"
        raise DrylaneError(f"who takes ARG[INDEX], but got {given!r:.60}", notes=[note])
    return match[1].removeprefix("%"), tuple(int(n) for n in match[2].split(",") if n)


def _located(pointer: Pointer, index: tuple[int, ...]) -> Element:
    """One number counts through an array of any rank, in C's order."""
    array = pointer.array
    if len(index) == 1 != array.ndim and -array.size <= index[0] < array.size:
        index = tuple(map(int, np.unravel_index(index[0] % array.size, array.shape)))
    pairs = list(zip(index, array.shape, strict=False))
    if len(index) != array.ndim or not all(-size <= n < size for n, size in pairs):
        shape = spell_shape(array.shape)
        raise DrylaneError(
            f"{pointer.label} has the shape {shape}, and so no element {list(index)}"
        )
    index = tuple(n % size for n, size in pairs)
    offset = sum(n * stride for n, stride in zip(index, array.strides, strict=True))
    return Element(pointer.label, index, array.ctypes.data + offset, array.itemsize)
