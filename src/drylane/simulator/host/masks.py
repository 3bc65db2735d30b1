"""Masks of lanes. Arrays are (workgroups, threads, elements), with 1 for an axis that is alike."""

from __future__ import annotations

from typing import Any

import numpy as np

from drylane.simulator.host.arrays import Array

ALL = np.ones((1, 1, 1), bool)
"""The mask of every lane."""


def both(mask: Array, condition: Array) -> Array:
    """`mask & condition`, which is free where either is `ALL`."""
    return condition if mask is ALL else mask if condition is ALL else mask & condition


def either(a: Array | None, b: Array | None) -> Array | None:
    """The union of two masks, where None is an empty one."""
    return b if a is None else a if b is None else a | b


def for_pieces(x: Array, count: int) -> Array:
    """What each element has, for each of the `count` pieces that it is cut into."""
    return x.repeat(count, 2) if x.shape[2] > 1 and count > 1 else x


def first_lane(mask: Array) -> tuple[int, ...]:
    """The index of the first true entry."""
    return tuple(map(int, np.unravel_index(mask.argmax(), mask.shape)))


def item_at(x: Array, index: tuple[int, ...]) -> Any:
    """`x[index]` as a Python value, where `x` may be shared along any axis."""
    return x.item(*(i if size > 1 else 0 for i, size in zip(index, x.shape, strict=False)))


def active_entries(mask: Array, *arrays: Array) -> list[Array]:
    """The entries of each array that the mask picks, flat."""
    shape = np.broadcast_shapes(mask.shape, *(array.shape for array in arrays))
    spread = [x if x.shape == shape else np.broadcast_to(x, shape) for x in arrays]
    if mask.all():
        return [x.ravel() for x in spread]
    mask = np.broadcast_to(mask, shape)
    return [x[mask] for x in spread]
