"""The floats of 8 bits or fewer, and the chips that have instructions for them."""

from __future__ import annotations

from collections.abc import Callable


class SmallFloat:
    """A float of 8 bits or fewer, as the instructions know it.

    name    AMD's name for it.
    family  The feature of the chips that mean this type by that name, and convert it unscaled.
    scaled  The feature of the conversions that take a scale.
    """

    __slots__ = ("family", "name", "scaled")

    def __init__(self, name: str, family: str = "", scaled: str = "") -> None:
        self.name = name
        self.family = family
        self.scaled = scaled


SMALL_FLOATS = {
    "f8E4M3FN": SmallFloat("fp8", "fp8-ocp", "fp8-cvt-scale-insts"),
    "f8E5M2": SmallFloat("bf8", "fp8-ocp", "bf8-cvt-scale-insts"),
    "f8E4M3FNUZ": SmallFloat("fp8", "fp8-fnuz"),
    "f8E5M2FNUZ": SmallFloat("bf8", "fp8-fnuz"),
    "f6E2M3FN": SmallFloat("fp6", scaled="fp6bf6-cvt-scale-insts"),
    "f6E3M2FN": SmallFloat("bf6", scaled="fp6bf6-cvt-scale-insts"),
    "f4E2M1FN": SmallFloat("fp4", scaled="fp4-cvt-scale-insts"),
}


def own_types(name: str, has: Callable[[str], bool]) -> list[str]:
    """The type, if any, that a chip means by `fp8` or `bf8`."""
    rows = SMALL_FLOATS.items()
    return [text for text, row in rows if row.name == name and row.family and has(row.family)]
