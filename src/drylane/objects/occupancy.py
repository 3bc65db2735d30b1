"""How many waves of a kernel a SIMD can hold at once, and which resource stops it holding more."""

from __future__ import annotations

from math import prod
from typing import NamedTuple

from drylane.objects.elf import align_up
from drylane.objects.metadata import KernelInfo
from drylane.target import Chip, Target
from drylane.target.capacity import Capacity, capacity


class Occupancy(NamedTuple):
    """`limited_by` names `vgprs`, `sgprs`, `lds` or `workgroup_size`; none at full occupancy."""

    waves: int
    max_waves: int
    workgroup_size: int
    limited_by: tuple[str, ...]


def occupancy(kernel: KernelInfo, chip: Chip) -> Occupancy:
    """At the kernel's required workgroup size, or else its largest, and with no dynamic LDS."""
    room = capacity(Target(chip, kernel.wave), cu_mode=kernel.wgp_mode is False)
    size = prod(kernel.required_workgroup_size or [kernel.max_workgroup_size])
    group_waves = max(-(-size // kernel.wave), 1)
    groups = room.waves_per_simd * room.simds_per_unit // group_waves
    if group_waves > 1:
        groups = min(groups, room.workgroups_per_unit)

    bounds = {
        "vgprs": room.vgprs_per_simd // align_up(max(kernel.vgprs, 1), room.vgpr_granule),
        "workgroup_size": _on_fullest_simd(groups * group_waves, room),
    }
    if room.waves_by_sgprs:
        fitting = (waves for most, waves in room.waves_by_sgprs if kernel.sgprs <= most)
        bounds["sgprs"] = next(fitting, room.waves_by_sgprs[-1][1])
    if kernel.lds:
        groups = room.lds_bytes_per_unit // kernel.lds
        bounds["lds"] = _on_fullest_simd(groups * group_waves, room)
    waves = min(room.waves_per_simd, *bounds.values())
    limits = [name for name, bound in bounds.items() if bound == waves < room.waves_per_simd]
    return Occupancy(waves, room.waves_per_simd, size, tuple(sorted(limits)))


def _on_fullest_simd(waves_per_unit: int, room: Capacity) -> int:
    return -(-waves_per_unit // room.simds_per_unit)
