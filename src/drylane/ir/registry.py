"""Finds the declaration of an op, and imports its dialect when that is first needed."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from drylane.ir.dialect_index import DIALECT_MODULES, TYPE_MODULES, UNSUPPORTED_OPS
from drylane.support.diagnostics import DrylaneError, listed, nearest

if TYPE_CHECKING:
    from collections.abc import Callable

    from drylane.ir.spec import OpSpec
    from drylane.ir.text.literals import LiteralParser
    from drylane.ir.types import Type
    from drylane.support.diagnostics import Location

DECLARATIONS: dict[str, Callable[[], OpSpec]] = {}
"""For each op of the dialects imported so far, what makes its spec."""
SPECS: dict[str, OpSpec] = {}
"""The specs that `find_spec` has made. A hot loop may look here first."""
TYPE_PARSERS: dict[str, Callable[[LiteralParser], Type]] = {}


def find_spec(name: str) -> OpSpec:
    """The op's declaration, or `UNDECLARED`, which says nothing, if it has none."""
    if spec := SPECS.get(name):
        return spec
    if name not in DECLARATIONS:
        for module in DIALECT_MODULES.get(name.partition(".")[0], ()):
            __import__(module)
            if name in DECLARATIONS:
                break
        else:
            from drylane.ir.spec import UNDECLARED

            return UNDECLARED
    return SPECS.setdefault(name, DECLARATIONS[name]())


def find_type_parser(dialect: str) -> Callable[[LiteralParser], Type] | None:
    if dialect not in TYPE_PARSERS and dialect in TYPE_MODULES:
        __import__(TYPE_MODULES[dialect])
    return TYPE_PARSERS.get(dialect)


def op_names(*dialects: str) -> list[str]:
    """The declared ops of the given dialects, or of all."""
    dialects = dialects or tuple(DIALECT_MODULES)
    for dialect in dialects:
        for module in DIALECT_MODULES[dialect]:
            __import__(module)
    return sorted(name for name in list(DECLARATIONS) if name.partition(".")[0] in dialects)


def unknown_op(name: str, location: Location | None = None) -> DrylaneError:
    """The error for an op that has no declaration."""
    for pattern, reason in UNSUPPORTED_OPS.items():
        if re.fullmatch(pattern, name):
            return DrylaneError(f"'{name}' op is not supported", location, [reason])
    dialect = name.partition(".")[0]
    if dialect in DIALECT_MODULES:
        notes = nearest(name, op_names(dialect))
        return DrylaneError(f"unknown or unsupported op '{name}'", location, notes)
    if "." not in name:
        return DrylaneError(f"expected an operation, found '{name[:40]}'", location)
    notes = nearest(dialect, DIALECT_MODULES) or [
        f"drylane lowers {listed(sorted(DIALECT_MODULES))}",
        "in the generic form, --allow-unregistered-dialect lets such ops through `drylane opt`",
    ]
    return DrylaneError(f"unknown op '{name}': there is no dialect '{dialect}'", location, notes)
