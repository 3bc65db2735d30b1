"""What one stage tells a later one about an op. Annotations are never printed."""

from __future__ import annotations

from typing import Generic, TypeVar

from drylane.support.diagnostics import DrylaneError

T = TypeVar("T")


class Key(Generic[T]):
    """Names an annotation whose value is a `T`."""


PARSE_ERROR: Key[DrylaneError] = Key()
"""On an op that was skipped: why it could not be read."""
VERBATIM: Key[list[str]] = Key()
"""On an op of an unknown dialect: its text around its operands."""
GENERIC: Key[bool] = Key()
"""On an op that upstream lacks: it came in the generic form, the only one that mlir-opt reads."""
RESOURCES: Key[str] = Key()
"""On the top module: the text of the file's resource section."""
