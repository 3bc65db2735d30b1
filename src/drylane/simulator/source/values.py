"""What a register holds, and how it is known to be uninitialised.

A scalar or a vector is an array of shape (workgroups, threads, elements). Either of the first two
axes has length 1 where the value is the same along it, so a loop counter costs one element.
Integers are unsigned: `bool` for i1, and Python ints beyond 64 bits. A struct, an array or a
buffer pointer is a tuple of such values. No array is changed once it is in a register.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from functools import cache, partial, reduce
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from drylane.dialects.llvm_types import PointerType
from drylane.ir.types import Type
from drylane.simulator.checks.journal import NotModelled
from drylane.simulator.checks.sites import Site
from drylane.simulator.host.arrays import Array
from drylane.simulator.host.bits import as_bits, integer_dtype
from drylane.simulator.host.elements import element_dtypes
from drylane.simulator.host.masks import ALL

Held: TypeAlias = Any
"""An `Array`, a `Partial`, or a tuple of either."""

Origins: TypeAlias = "Mapping[Site, Origin | Poison | None]"
"""The loads that read unwritten memory, the ops that made poison, and with None any undef."""

FLOATS = ("f16", "bf16", "f32", "f64")


@cache
def float_dtype(name: str) -> np.dtype[Any]:
    return element_dtypes(name, int(name[-2:]))[0]


class Origin(NamedTuple):
    """A load of memory that was never written: where each lane read, and which lanes it hit."""

    label: str
    offsets: Array
    lanes: Array
    poisoner: Site | None = None
    """An op whose poison was stored in that buffer, which is then the likelier cause."""


class Poison(NamedTuple):
    """An op that has no result in some lanes. `why` is what it does, as in "divides by zero"."""

    why: str
    lanes: Array


class Partial:
    """A value of which the bits set in `unknown` were never written. `origins` says where."""

    __slots__ = ("data", "origins", "unknown")

    def __init__(self, data: Array, unknown: Array, origins: Origins) -> None:
        self.data = data
        self.unknown = unknown
        self.origins = origins


def dtype_of(type: Type) -> np.dtype[Any]:
    element = type.element
    if element.text in FLOATS:
        return float_dtype(element.text)
    if element.is_integer or isinstance(element, PointerType):
        return integer_dtype(element.width)
    raise NotModelled(f"the simulator does not model values of type {type}")


def uniform(value: int | Iterable[int], dtype: Any) -> Array:
    """A scalar or a vector that all lanes share."""
    return np.array(value, dtype).reshape(1, 1, -1)


def data_of(value: Held) -> Array:
    """The data of an array or a `Partial`."""
    return value.data if type(value) is Partial else value


def unknown_bits(value: Held) -> Array:
    if type(value) is Partial:
        return value.unknown
    return np.zeros((1, 1, value.shape[-1]), as_bits(value).dtype)


def with_unknown(data: Array, unknown: Array, sources: Iterable[Held]) -> Held:
    """`data`, with those bits uninitialised for the reasons that `sources` have."""
    if not unknown.any():
        return data
    origins: dict[Site, Origin | Poison | None] = {}
    for source in sources:
        if type(source) is Partial:
            origins.update(source.origins)
    return Partial(data, unknown, origins)


def unknown_at(data: Array, where: Array) -> Array:
    """An `unknown` for `data` with every bit of the elements at `where`."""
    count = data.shape[-1]
    if where.shape[-1] != count:
        where = np.repeat(where.any(-1, keepdims=True), count, -1)
    return where if data.dtype == bool else -where.astype(as_bits(data).dtype)


def compute(function: Callable[..., Any], *values: Held) -> Held:
    """`function` of the values. An element of the result is unknown if one that it rests on is."""
    for value in values:
        if type(value) is Partial:
            break
    else:
        return function(*values)
    tainted_parts = [value.unknown != 0 for value in values if type(value) is Partial]
    if len({part.shape[-1] for part in tainted_parts}) > 1:
        tainted_parts = [part.any(-1, keepdims=True) for part in tainted_parts]
    tainted = reduce(np.logical_or, tainted_parts)

    def marked(data: Array) -> Held:
        return with_unknown(data, unknown_at(data, tainted), values)

    result = function(*map(data_of, values))
    return tuple(map(marked, result)) if type(result) is tuple else marked(result)


def move(function: Callable[..., Array], *values: Held) -> Held:
    """The same for a function that only moves bits about, and so takes any dtype."""
    for value in values:
        if type(value) is not np.ndarray:
            break
    else:
        return function(*values)
    if type(values[0]) is tuple:
        return tuple(move(function, *parts) for parts in zip(*values, strict=True))
    data = function(*map(data_of, values))
    return with_unknown(data, function(*map(unknown_bits, values)), values)


def choose(mask: Array, chosen: Held, otherwise: Held) -> Held:
    """`np.where` for anything that a register holds."""
    if chosen is otherwise or mask is ALL:
        return chosen
    if type(chosen) is tuple:
        return tuple(choose(mask, *parts) for parts in zip(chosen, otherwise, strict=True))
    return move(partial(np.where, mask), chosen, otherwise)


def depending_on(control: Held, value: Held) -> Held:
    """`value`, all unknown in the lanes where `control` is."""
    if type(control) is not Partial:
        return value
    if type(value) is tuple:
        return tuple(depending_on(control, member) for member in value)
    tainted = unknown_at(data_of(value), control.unknown.any(-1, keepdims=True))
    return with_unknown(data_of(value), unknown_bits(value) | tainted, (value, control))


def zero_outside(mask: Array, value: Held) -> Held:
    if mask is ALL:
        return value
    return move(lambda x: np.where(mask, x, np.zeros((), x.dtype)), value)


def viewed(value: Held, dtype: np.dtype[Any]) -> Held:
    """The same bits as elements of `dtype`, of the same size."""
    if type(value) is Partial:
        return Partial(viewed(value.data, dtype), value.unknown, value.origins)
    return value if value.dtype == dtype else value.view(dtype)


def concatenated(*parts: Array) -> Array:
    """One vector of the elements of all the parts."""
    lanes = np.broadcast_shapes(*(part.shape[:2] for part in parts))
    return np.concatenate([np.broadcast_to(p, (*lanes, p.shape[2])) for p in parts], -1)


def undefined(value: Held, site: Site) -> Held:
    """`value` with every bit unknown, as the undef or poison that `site` gives."""
    if type(value) is tuple:
        return tuple(undefined(member, site) for member in value)
    return Partial(value, unknown_at(value, ALL), {site: None})
