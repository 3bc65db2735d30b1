"""A lane's place in the launch, and the sizes of the launch."""

from __future__ import annotations

import re
import struct
from collections.abc import Callable
from functools import partial

import numpy as np

from drylane.dialects.llvm_types import GLOBAL
from drylane.dialects.rocdl.waves import SIZE_QUERIES
from drylane.ir.core import Operation
from drylane.simulator.host.arrays import Array
from drylane.simulator.host.bits import wrapped
from drylane.simulator.source.regions import Region
from drylane.simulator.source.sites import OpSite, Step, models, models_matching
from drylane.simulator.source.state import State
from drylane.simulator.source.values import Held, data_of, uniform

_PREFIX = "llvm.amdgcn."
_CLUSTER_DIMS = re.compile(r'"amdgpu-cluster-dims", "(\d{1,9}),(\d{1,9}),(\d{1,9})"')
# The fields that a kernel reads. The others are zero.
_DISPATCH_PACKET = struct.Struct(
    "<2H3H2x3I4xI32x"
)  # its type, rank, block, threads in the grid, all LDS
_IMPLICIT_ARGUMENTS = struct.Struct("<3I3H46xH54xI132x")  # grid, block, rank, dynamic LDS

# By their names in ockl.
_QUERIES: dict[str, Callable[[State, int], Array | int]] = {
    "local_id": lambda state, axis: state.geometry.thread_ids[axis],
    "group_id": lambda state, axis: state.batch.group_ids[axis],
    "local_size": lambda state, axis: state.geometry.block[axis],
    "num_groups": lambda state, axis: state.geometry.grid[axis],
    "global_size": lambda m, axis: m.geometry.grid[axis] * m.geometry.block[axis],
    "global_id": lambda m, axis: (
        m.batch.group_ids[axis].astype(np.uint64) * m.geometry.block[axis]
        + m.geometry.thread_ids[axis]
    ),
}
_REGISTERS = {
    **{f"{_PREFIX}workitem.id.{name}": ("local_id", axis) for axis, name in enumerate("xyz")},
    **{f"{_PREFIX}workgroup.id.{name}": ("group_id", axis) for axis, name in enumerate("xyz")},
    **{op: (name.removeprefix("__ockl_get_"), axis) for op, (name, axis) in SIZE_QUERIES.items()},
}


def _query(site: OpSite, name: str, axis: int) -> Array:
    found = _QUERIES[name](site.state, axis)
    return wrapped(uniform(found, np.uint64) if isinstance(found, int) else found, site.type.width)


@models("", " ".join(_REGISTERS))
def register(site: OpSite) -> Step:
    query = partial(_query, site, *_REGISTERS[site.name])
    if not site.state.sanitize or not site.op.props.get("range"):
        return query
    _, low, end = site.op["range"]
    text = f"the launch makes this value leave its range of {low} to {end - 1}"

    def checked() -> Array:
        found = query()
        site.state.report_broken(site, (found < low) | (found >= end), text)
        return found

    return checked if 0 <= low < end else query


@models_matching(
    r"llvm\.amdgcn\.cluster\.(?:id\.([xyz])|workgroup\.(?:max\.)?(?:id\.[xyz]|flat\.id))"
)
def cluster_register(site: OpSite, axis: str | None) -> Step:
    """Without clusters, each workgroup is the only one in its own."""
    if _asks_for_clusters(site.state.kernel):
        raise site.unmodelled("in a kernel whose clusters have several workgroups")
    text = "the launch has no clusters, so each workgroup was taken as one"
    if axis:
        return site.noting(text, partial(_query, site, "group_id", "xyz".index(axis)))
    zero = wrapped(uniform(0, np.uint64), site.type.width)
    return site.noting(text, lambda: zero)


def _asks_for_clusters(kernel: Operation) -> bool:
    sizes = getattr(kernel.attrs.get("gpu.known_cluster_size"), "values", ())
    if passed := _CLUSTER_DIMS.search(str(kernel["passthrough"])):
        sizes = [int(size) for size in passed.groups()]
    return any(size > 1 for size in sizes)


@models("__ockl_get_", " ".join(_QUERIES))
def ockl_query(site: OpSite) -> Step:
    name = site.name.removeprefix("__ockl_get_")

    def step(axis: Held) -> Array:
        found = [_query(site, name, each) for each in range(3)]
        other_axes = 0 if name.endswith("id") else 1
        return np.select([data_of(axis) == each for each in range(3)], found, other_axes)

    return step


@models(_PREFIX, "wavefrontsize wave.id groupstaticsize")
def wave_constant(site: OpSite) -> Step:
    state, geometry = site.state, site.state.geometry
    values: dict[str, Array | int] = {
        "wavefrontsize": geometry.wave,
        "wave.id": geometry.threads // geometry.wave,
        "groupstaticsize": state.static_lds,
    }
    held = wrapped(np.atleast_3d(values[site.name.removeprefix(_PREFIX)]), site.type.width)
    return lambda: held


@models(_PREFIX, "implicitarg.ptr dispatch.ptr")
def launch_record(site: OpSite) -> Step:
    state = site.state
    grid, block = state.geometry.grid, state.geometry.block
    threads = [groups * size for groups, size in zip(grid, block, strict=True)]
    rank = max([1, *(axis + 1 for axis in range(3) if threads[axis] > 1)])
    if "dispatch" in site.name:
        lds = state.static_lds + state.dynamic_lds
        label = "the dispatch packet"
        data = _DISPATCH_PACKET.pack(2, rank, *block, *threads, lds)
    else:
        label = "the implicit arguments"
        data = _IMPLICIT_ARGUMENTS.pack(*grid, *block, rank, state.dynamic_lds)
    if label not in state.globals:
        region = Region(label, len(data), GLOBAL, np.frombuffer(data, np.uint8))
        state.globals[label] = site.memory.addresses.spaces[GLOBAL].place(region)
    address = uniform(state.globals[label].base, np.uint64)
    return lambda: address
