"""The ops whose value is known before the kernel starts."""

from __future__ import annotations

import numpy as np

from drylane.dialects.llvm.values import member_type
from drylane.ir.attributes import ArrayAttr, Attribute, StringAttr, string_bytes
from drylane.ir.types import Type
from drylane.simulator.source.encoding import from_bytes, literal_bytes, zero
from drylane.simulator.source.sites import OpSite, Step, models
from drylane.simulator.source.values import Held, dtype_of, undefined, uniform

_PREFIX = "llvm.mlir."
CONSTANTS = {_PREFIX + name for name in ("constant", "zero", "undef", "poison", "addressof")}


@models(_PREFIX, "constant")
def constant(site: OpSite) -> Step:
    value = _literal(site.op["value"], site.type)
    return lambda: value


def _literal(attribute: Attribute, type: Type) -> Held:
    if isinstance(attribute, ArrayAttr):
        return tuple(_literal(x, member_type(type, [i])) for i, x in enumerate(attribute.items))
    if isinstance(attribute, StringAttr):
        return from_bytes(uniform(list(string_bytes(attribute.value)), np.uint8), type)
    return from_bytes(literal_bytes(attribute, type), type)


@models(_PREFIX, "zero undef poison")
def blank(site: OpSite) -> Step:
    value = zero(site.type)
    if site.state.sanitize and site.name != "llvm.mlir.zero":
        value = undefined(value, site)
    return lambda: value


@models(_PREFIX, "addressof")
def address_of(site: OpSite) -> Step:
    region = site.state.globals.get(site.op["global_name"])
    if region is None:
        raise site.unmodelled("of a function")
    value = uniform(region.base, dtype_of(site.type))
    return lambda: value
