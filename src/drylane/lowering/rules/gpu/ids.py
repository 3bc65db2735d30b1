"""Where a thread is in its launch. The functions give `i32`s, which are constants where known."""

from __future__ import annotations

from collections.abc import Callable

from drylane.dialects.gpu.kernels import known_size
from drylane.ir.core import Operation, Value
from drylane.ir.types import I32
from drylane.lowering.builder import Builder
from drylane.lowering.rules import lowers

AXES = "xyz"
# For each op: the rocdl op, and the level whose known size bounds it.
_IDS = {
    "gpu.thread_id": ("workitem.id", "block"),
    "gpu.block_id": ("workgroup.id", "grid"),
    "gpu.cluster_id": ("cluster.id", ""),
}
_SIZES = {"gpu.block_dim": ("workgroup.dim", "block"), "gpu.grid_dim": ("grid.dim", "grid")}
_I32_LIMIT = 1 << 31


def _known(b: Builder, level: str, axis: str) -> int | None:
    size = known_size(b.function, level) if level else None
    return size[AXES.index(axis)] if size else None


def _range(low: int, end: int | None) -> tuple[object, ...] | None:
    return (I32, low, end) if end is not None and low < end < _I32_LIMIT else None


def _id(b: Builder, name: str, axis: str, bound: int | None = None) -> Value:
    register, level = _IDS[name]
    bound = min(filter(None, (bound, _known(b, level, axis))), default=None)
    if bound == 1 and not b.is_partial:
        return b.i32(0)
    return b.rocdl(f"{register}.{axis}", to=I32, range=_range(0, bound))


def _size(b: Builder, name: str, axis: str, bound: int | None = None) -> Value:
    query, level = _SIZES[name]
    if known := _known(b, level, axis):
        return b.i32(known)
    # As an op of the input, since it is no intrinsic: its own rule finds the size.
    return b[b.op(f"rocdl.{query}.{axis}", to=I32, range=_range(1, bound and bound + 1)).result]


def thread_id(b: Builder, axis: str) -> Value:
    return _id(b, "gpu.thread_id", axis)


def block_size(b: Builder, axis: str) -> Value:
    return _size(b, "gpu.block_dim", axis)


def linear_thread_id(b: Builder) -> Value:
    x, y, z = (thread_id(b, axis) for axis in AXES)
    return b.add(b.mul(b.add(b.mul(z, block_size(b, "y")), y), block_size(b, "x")), x)


def block_threads(b: Builder) -> Value:
    return b.mul(b.mul(block_size(b, "x"), block_size(b, "y")), block_size(b, "z"))


def wave_size(b: Builder) -> Value:
    """A named pass leaves it open, since the wave size is chosen later."""
    return b.rocdl("wavefrontsize", to=I32) if b.is_partial else b.i32(b.wave)


def lane_id(b: Builder) -> Value:
    """Count the lanes below this one."""
    lane = b.rocdl("mbcnt.lo", b.i32(-1), b.i32(0), to=I32)
    return b.rocdl("mbcnt.hi", b.i32(-1), lane, to=I32) if b.is_partial or b.wave == 64 else lane


def _subgroup_id(b: Builder) -> Value:
    # All lanes agree on it, and saying so keeps it in a scalar register.
    return b.rocdl("readfirstlane", b.udiv(linear_thread_id(b), wave_size(b)), to=I32)


_OF_WAVES: dict[str, Callable[[Builder], Value]] = {
    "gpu.lane_id": lane_id,
    "gpu.subgroup_size": wave_size,
    "gpu.subgroup_id": _subgroup_id,
    "gpu.num_subgroups": lambda b: b.add(b.udiv(b.sub(block_threads(b), 1), wave_size(b)), 1),
}


def _as_index(b: Builder, value: Value) -> Value:
    return b.resize(value, b.index_type, signed=b.is_partial)  # upstream's spelling of the same


@lowers(*_IDS, *_SIZES)
def id_or_size(op: Operation, b: Builder) -> Value:
    read = _id if op.name in _IDS else _size
    return _as_index(b, read(b, op.name, op["dimension"], op["upper_bound"]))


@lowers("gpu.global_id")
def global_id(op: Operation, b: Builder) -> Value:
    axis = op["dimension"]
    parts = _id(b, "gpu.block_id", axis), block_size(b, axis), thread_id(b, axis)
    block, size, thread = (_as_index(b, part) for part in parts)
    return b.add(b.mul(block, size), thread)


@lowers(*_OF_WAVES)
def wave_id_or_size(op: Operation, b: Builder) -> Value:
    if b.is_partial and op.name == "gpu.subgroup_size" and (bound := op["upper_bound"]):
        return _as_index(b, b.rocdl("wavefrontsize", to=I32, range=_range(1, bound + 1)))
    return _as_index(b, _OF_WAVES[op.name](b))
