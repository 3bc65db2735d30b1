"""The ops whose value is known before the kernel starts."""

from __future__ import annotations

import numpy as np

from drylane.ir.attributes import ArrayAttr, Attribute, StringAttr, string_bytes
from drylane.ir.core import Operation
from drylane.ir.types import Type
from drylane.simulator.encoding import from_bytes, literal_bytes, zero
from drylane.simulator.sites import Site, Step, models
from drylane.simulator.values import ALL, Held, Partial, all_bits, dtype_of, uniform

_PREFIX = "llvm.mlir."
CONSTANTS = {_PREFIX + name for name in ("constant", "zero", "undef", "poison", "addressof")}


@models(_PREFIX, "constant")
def constant(site: Site) -> Step:
    value = _literal(site.op["value"], site.type)
    return lambda: value


def _literal(attribute: Attribute, type: Type) -> Held:
    if isinstance(attribute, ArrayAttr):
        members = getattr(type, "fields", None) or [type.item] * len(attribute.items)  # type: ignore[attr-defined]
        return tuple(map(_literal, attribute.items, members))
    if isinstance(attribute, StringAttr):
        return from_bytes(uniform(list(string_bytes(attribute.value)), np.uint8), type)
    return from_bytes(literal_bytes(attribute, type), type)


@models(_PREFIX, "zero undef poison")
def blank(site: Site) -> Step:
    value = zero(site.type)
    if site.machine.sanitize and site.name != "llvm.mlir.zero":
        value = undefined(value, site.op)
    return lambda: value


def undefined(value: Held, op: Operation) -> Held:
    if type(value) is tuple:
        return tuple(undefined(member, op) for member in value)
    return Partial(value, all_bits(value, ALL), {op: None})


@models(_PREFIX, "addressof")
def address_of(site: Site) -> Step:
    region = site.machine.globals.get(site.op["global_name"])
    if region is None:
        raise site.unmodelled("of a function")
    value = uniform(region.base, dtype_of(site.type))
    return lambda: value
