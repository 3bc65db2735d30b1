"""The grid, the block and the chosen workgroups of a run, from the caller or else from the file."""

from __future__ import annotations

import operator
from collections.abc import Iterable, Sequence
from math import prod
from typing import Any

from drylane.objects.signature import Signature
from drylane.simulator.host.geometry import Triple
from drylane.support.diagnostics import DrylaneError
from drylane.target import Chip

Size = int | Sequence[int]

_GRID_THREADS = 1 << 32
"""The dispatch packet counts the threads along each axis in 32 bits."""


def grid_size(signature: Signature, given: Size | None, arguments: Sequence[Any]) -> Triple:
    """The file's grid may depend on the arguments, and be empty for some."""
    if given is None:
        own = signature.grid_for(arguments)
        if own and 0 in own:
            return 0, 1, 1
        given = own or 1
    return _checked_size(signature, "grid", given, signature.known_grid)


def block_size(signature: Signature, given: Size | None, chip: Chip, limit: int | None) -> Triple:
    """`limit` is the most threads that the kernel says it is for."""
    given = signature.block if given is None else given
    if given is None:
        note = "give one with block= or --block; in MLIR, the kernel may have a known_block_size"
        raise DrylaneError(f"kernel @{signature.name} has no block size", notes=[note])
    block = _checked_size(signature, "block", given, signature.known_block)
    too_many = f"the block {block} has {prod(block)} threads, but"
    if prod(block) > chip.max_workgroup_size:
        raise DrylaneError(f"{too_many} {chip.name} allows at most {chip.max_workgroup_size}")
    if limit and prod(block) > limit:
        raise DrylaneError(f"{too_many} kernel @{signature.name} is compiled for at most {limit}")
    return block


def check_threads(grid: Triple, block: Triple) -> None:
    for axis, groups, threads in zip("xyz", grid, block, strict=True):
        if groups * threads >= _GRID_THREADS:
            count = f"{groups * threads} threads along {axis}"
            raise DrylaneError(f"the grid {grid} has {count}, but must have fewer than 2^32")


def chosen_workgroups(workgroups: Iterable[Size], grid: Triple) -> list[Triple]:
    if not isinstance(workgroups, Iterable):
        raise DrylaneError(f"workgroups must be a list of them, but got {workgroups!r:.60}")
    chosen = dict.fromkeys(_position(entry, grid) for entry in workgroups)
    if not chosen:
        raise DrylaneError("workgroups is empty, so nothing would run")
    return list(chosen)


def checked_count(what: str, value: Any) -> int:
    numbers = _integers([value])
    if not numbers or numbers[0] < 0:
        raise DrylaneError(f"{what} must be an integer of 0 or more, but got {value!r:.60}")
    return numbers[0]


def _position(entry: Size, grid: Triple) -> Triple:
    ids = _integers(entry)
    if ids and not hasattr(entry, "__len__") and grid[0]:  # a number, which counts x fastest
        rows, x = divmod(ids[0], grid[0])
        ids = [x, rows % grid[1], rows // grid[1]]
    x, y, z, *_ = *ids, 0, 0, 0
    inside = all(0 <= i < size for i, size in zip((x, y, z), grid, strict=True))
    if not 1 <= len(ids) <= 3 or not inside:
        raise DrylaneError(f"the grid {grid} has no workgroup {entry!r:.60}")
    return x, y, z


def _checked_size(
    signature: Signature, what: str, given: Size, known: Sequence[int] | None
) -> Triple:
    sizes = _integers(given)
    if not 1 <= len(sizes) <= 3 or min(sizes) < 1:
        raise DrylaneError(f"the {what} must be 1 to 3 positive integers, but got {given!r:.60}")
    x, y, z, *_ = *sizes, 1, 1
    if known and tuple(known) != (x, y, z):
        raise DrylaneError(
            f"kernel @{signature.name} needs the {what} {tuple(known)}, but got {(x, y, z)}"
        )
    return x, y, z


def _integers(value: Any) -> list[int]:
    """Empty if it is neither an integer nor a sequence of them."""
    try:
        return [*map(operator.index, value if hasattr(value, "__len__") else [value])]
    except TypeError:
        return []
