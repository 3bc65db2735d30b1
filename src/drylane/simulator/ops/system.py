"""A lane's place in the launch, barriers, traps, and the hints that change nothing."""

from __future__ import annotations

import struct
from collections.abc import Callable
from functools import partial

import numpy as np

from drylane.diagnostics import DrylaneError
from drylane.dialects.llvm_types import GLOBAL
from drylane.dialects.rocdl.waves import SIZE_QUERIES
from drylane.simulator.machine import Machine
from drylane.simulator.regions import Region
from drylane.simulator.sites import Site, Step, models
from drylane.simulator.values import Array, Held, known, uniform, wrapped

_PREFIX = "llvm.amdgcn."
_WORKGROUP_BARRIER = -1

_QUERIES: dict[str, Callable[[Machine, int], Array | int]] = {
    "local_id": lambda machine, axis: machine.geometry.thread_ids[axis],
    "group_id": lambda machine, axis: machine.batch.group_ids[axis],
    "local_size": lambda machine, axis: machine.geometry.block[axis],
    "num_groups": lambda machine, axis: machine.geometry.grid[axis],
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


def _query(site: Site, name: str, axis: int) -> Array:
    found = _QUERIES[name](site.machine, axis)
    return wrapped(uniform(found, np.uint64) if isinstance(found, int) else found, site.type.width)


@models("", " ".join(_REGISTERS))
def register(site: Site) -> Step:
    return partial(_query, site, *_REGISTERS[site.name])


@models("__ockl_get_", " ".join(_QUERIES))
def ockl_query(site: Site) -> Step:
    name = site.name.removeprefix("__ockl_get_")

    def step(axis: Held) -> Array:
        found = [_query(site, name, each) for each in range(3)]
        return np.select([known(axis) == each for each in range(3)], found, int("id" not in name))

    return step


@models(_PREFIX, "wavefrontsize wave.id groupstaticsize")
def wave_constant(site: Site) -> Step:
    machine, geometry = site.machine, site.machine.geometry
    values: dict[str, Array | int] = {
        "wavefrontsize": geometry.wave,
        "wave.id": geometry.threads // geometry.wave,
        "groupstaticsize": machine.static_lds,
    }
    held = wrapped(np.atleast_3d(values[site.name.removeprefix(_PREFIX)]), site.type.width)
    return lambda: held


@models(_PREFIX, "implicitarg.ptr dispatch.ptr")
def launch_record(site: Site) -> Step:
    machine = site.machine
    grid, block = machine.geometry.grid, machine.geometry.block
    threads = [groups * size for groups, size in zip(grid, block, strict=True)]
    rank = max([1, *(axis + 1 for axis in range(3) if threads[axis] > 1)])
    if "dispatch" in site.name:
        lds = machine.static_lds + machine.dynamic_lds
        label = "the dispatch packet"
        data = struct.pack("<2xH3H2x3I4xI32x", rank, *block, *threads, lds)
    else:
        label = "the implicit arguments"
        data = struct.pack("<3I3H46xH54xI132x", *grid, *block, rank, machine.dynamic_lds)
    if label not in machine.globals:
        region = Region(label, len(data), GLOBAL, np.frombuffer(data, np.uint8))
        machine.globals[label] = machine.memory.spaces[GLOBAL].place(region)
    address = uniform(machine.globals[label].base, np.uint64)
    return lambda: address


@models("", f"rocdl.barrier {_PREFIX}s.barrier")
def barrier(site: Site) -> Step:
    site.may_block, machine = True, site.machine
    return lambda: machine.batch.barriers.meet(site.op, machine.mask)


@models(_PREFIX + "s.barrier.", "signal signal.isfirst wait")
def split_barrier(site: Site) -> Step:
    if site.immediate(0) != _WORKGROUP_BARRIER % (1 << site.operands[0].type.width):
        raise site.unmodelled("on a named or cluster barrier")
    machine = site.machine
    site.may_block = site.name.endswith("wait")
    if site.may_block:
        return lambda _: machine.batch.barriers.wait(site.op, machine.mask)
    return lambda _: machine.geometry.lanes_of(machine.batch.barriers.signal(site.op, machine.mask))


_IDLE_INSTRUCTIONS = ("s_wait", "s_nop", "s_sleep", "s_setprio", "v_nop", ";")


@models("llvm.", "inline_asm")
def inline_assembly(site: Site) -> Step | None:
    """Only what upstream writes for a barrier, and text that does nothing."""
    lines = [line.strip() for line in site.op["asm_string"].splitlines()]
    work = [line for line in lines if line and not line.startswith(_IDLE_INSTRUCTIONS)]
    if not site.op.results and work in ([], ["s_barrier"]):
        site.operands = []
        return barrier(site) if work else None
    if not work and len(site.operands) == 1 and site.op["constraints"].endswith(",0"):
        return lambda value: value
    raise site.unmodelled()


@models("llvm.", "trap debugtrap ubsantrap")
def trap(site: Site) -> Step:
    def step(*_: Held) -> None:
        who, label = site.machine.culprits(site.machine.mask), site.op.annotations.get("label")
        message = "the kernel traps" if label is None else f"assertion failed: {label}"
        raise DrylaneError(f"{message}, in {who}")

    return step


@models("llvm.", "is.constant stacksave")
def nothing_known(site: Site) -> Step:
    value = wrapped(uniform(0, np.uint8), site.type.width)
    return lambda *_: value


@models(
    "llvm.",
    "fence intr.assume assume lifetime.start lifetime.end stackrestore prefetch donothing "
    "sideeffect intr.experimental.noalias.scope.decl",
)
@models(
    _PREFIX,
    "s.waitcnt s.sleep s.nop s.setprio iglp.opt sched.barrier sched.group.barrier wave.barrier "
    "s.wait.asynccnt s.wait.dscnt s.wait.expcnt s.wait.loadcnt s.wait.storecnt s.wait.tensorcnt "
    "s.wait.kmcnt s.dcache.inv s.dcache.wb buffer.wbinvl1 buffer.wbinvl1.vol flat.prefetch "
    "global.prefetch s.prefetch.data",
)
def hint(site: Site) -> None:
    """Every access is complete at once here, so there is nothing to wait for."""
