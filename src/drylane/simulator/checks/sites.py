"""The places in a program that findings name."""

from __future__ import annotations

from functools import cached_property

from drylane.objects.lines import SourceLine
from drylane.support.diagnostics import Location


class Site:
    """An op or a machine instruction, which is its own identity.

    Machine code gives the instruction's text and address, and may have no location.
    """

    def __init__(
        self, location: Location | None, instruction: str | None = None, address: int | None = None
    ) -> None:
        self.location = location
        self.instruction = instruction
        self.address = address
        origin = location.origin if location else None
        self.used_at = origin.used_at if isinstance(origin, SourceLine) else ()
        """For a line of an assembly macro, the places that expanded it."""

    @cached_property
    def place(self) -> object:
        """What findings fold by: the line and its macro's use, or else the site itself."""
        return (
            (self.location.file, self.location.line, *self.used_at[-1:]) if self.location else self
        )

    def __str__(self) -> str:
        return f"line {self.location.line}" if self.location else f"address {self.address or 0:#x}"
