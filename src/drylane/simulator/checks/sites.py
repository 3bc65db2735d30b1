"""The places in a program that findings name."""

from __future__ import annotations

from functools import cached_property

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

    @cached_property
    def place(self) -> object:
        """What findings fold by: the file and the line, or else the site itself."""
        return (self.location.file, self.location.line) if self.location else self

    def __str__(self) -> str:
        return f"line {self.location.line}" if self.location else f"address {self.address or 0:#x}"
