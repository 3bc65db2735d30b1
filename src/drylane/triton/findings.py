"""Findings in the words of a Triton kernel: its parameters, and their elements."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from drylane.simulator.checks.findings import Culprits, Finding
from drylane.simulator.checks.journal import Journal
from drylane.simulator.checks.sites import Site
from drylane.simulator.host.arrays import Span
from drylane.support.diagnostics import DrylaneError

_COMPILERS_FAULT = (
    "unless one is inline assembly, the fault is in Triton's compiler, not the kernel"
)
_NO_OTHER = "a masked tl.load without `other` may leave such values"
_IN_STORAGE = (
    "that lies in the storage of which it is a view; if the kernel is meant to reach it,"
    ' use --drylane-bounds storage, or bounds="storage"'
)


class Tensor(NamedTuple):
    """What a parameter points to. `element` is Triton's name for the type."""

    element: str
    span: Span
    storage: range
    """The bytes of its storage, counted from its first element."""

    def place(self, offset: int) -> str:
        """By the number that the kernel added to the pointer, and by the index if it has one."""
        number, index = offset // self.span.array.itemsize, self.span.element_at(offset)
        return f"element {number}" + (f" (index {list(index)})" if index and index[1:] else "")

    def __str__(self) -> str:
        array = self.span.array
        strides = tuple(stride // array.itemsize for stride in array.strides)
        layout = "" if array.flags.c_contiguous else f" and strides {strides}"
        return f"a tensor of {self.element} with shape {array.shape}{layout}"


class TensorJournal(Journal):
    """It counts elements where a plain one counts bytes."""

    def __init__(self) -> None:
        super().__init__()
        self.tensors: dict[str | None, Tensor] = {}

    def add(
        self,
        kind: str,
        sites: Sequence[Site],
        message: str,
        who: Culprits,
        buffer: str | None = None,
        offset: int | None = None,
        notes: Iterable[str] = (),
    ) -> None:
        if kind == "hazard":
            notes = [*notes, _COMPILERS_FAULT]
        if kind == "uninitialized" and "from LDS" in message:
            notes = [*notes, _NO_OTHER]
        if tensor := self.tensors.get(buffer):
            notes = [*notes, f"{buffer} is {tensor}"]
            span = tensor.span
            if (
                kind == "out-of-bounds"
                and offset is not None
                and offset in tensor.storage
                and span.size < len(tensor.storage)
            ):
                notes.append(_IN_STORAGE)
            if offset is not None and offset % span.array.itemsize == 0:
                count = span.size // span.array.itemsize
                extent = f"{'spans' if span.axes else 'has'} {count} element{'s' * (count != 1)}"
                message = message.replace(f"at byte {offset}", f"at {tensor.place(offset)}", 1)
                message = message.replace(f"has {span.size} bytes", extent, 1)
        super().add(kind, sites, message, who, buffer, offset, notes)


def error_of(findings: Iterable[Finding]) -> DrylaneError:
    return DrylaneError.of(diagnostic for finding in findings for diagnostic in finding.diagnostics)
