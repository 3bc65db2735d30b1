"""Finds the declaration of an op, and imports its dialect when that is first needed."""

from __future__ import annotations

import re
from collections.abc import Callable

from drylane.ir.declaration import UNDECLARED, OpSpec
from drylane.ir.loading import DIALECTS, import_family, import_usual, modules_of
from drylane.support.diagnostics import DrylaneError, Location, listed, nearest

DECLARATIONS: dict[str, Callable[[], OpSpec]] = {}
"""For each op of the dialects imported so far, what makes its spec."""
SPECS: dict[str, OpSpec] = {}
"""The specs that `find_spec` has made. A hot loop may look here first."""
ATTRIBUTE_OWNERS: dict[str, str] = {}
"""The dialect attributes that only one op may carry, and that op. USUAL modules add them."""
UNSUPPORTED_OPS: dict[str, str] = {}
"""Patterns of the names of ops that are left out on purpose, each with the reason."""


def find_spec(name: str) -> OpSpec:
    """The op's declaration, or `UNDECLARED`, which says nothing, if it has none."""
    if spec := SPECS.get(name):
        return spec
    for load in (import_usual, import_family):
        if name not in DECLARATIONS:
            load(DIALECTS, name.partition(".")[0])
    return SPECS.setdefault(name, DECLARATIONS[name]()) if name in DECLARATIONS else UNDECLARED


def owner_of(attribute: str) -> str | None:
    import_usual(DIALECTS, attribute.partition(".")[0])
    return ATTRIBUTE_OWNERS.get(attribute)


def op_names(*dialects: str) -> list[str]:
    """The declared ops of the given dialects, or of all."""
    dialects = dialects or tuple(module.partition("_")[0] for module in modules_of(DIALECTS))
    for dialect in dialects:
        import_family(DIALECTS, dialect)
    return sorted(name for name in list(DECLARATIONS) if name.partition(".")[0] in dialects)


def dialects() -> list[str]:
    """The name of each. This imports them all."""
    return sorted({name.partition(".")[0] for name in op_names()})


def unknown_op(name: str, location: Location | None = None) -> DrylaneError:
    """The error for an op that has no declaration."""
    import_family(DIALECTS, "unsupported")
    for pattern, reason in UNSUPPORTED_OPS.items():
        if re.fullmatch(pattern, name):
            return DrylaneError(f"'{name}' op is not supported", location, [reason])
    dialect = name.partition(".")[0]
    if names := op_names(dialect):
        return DrylaneError(f"unknown or unsupported op '{name}'", location, nearest(name, names))
    if "." not in name:
        return DrylaneError(f"expected an operation, found '{name[:40]}'", location)
    notes = nearest(dialect, dialects()) or [
        f"drylane lowers {listed(dialects())}",
        "in the generic form, --allow-unregistered-dialect lets such ops through `drylane opt`",
    ]
    return DrylaneError(f"unknown op '{name}': there is no dialect '{dialect}'", location, notes)
