"""How many waves of a kernel a SIMD can hold at once, and which resource stops it holding more."""

from __future__ import annotations

from math import prod
from typing import NamedTuple

from drylane.objects.elf import align_up
from drylane.objects.metadata import KernelInfo
from drylane.target import Chip, Target
from drylane.target.capacity import capacity

RESOURCES = {
    "vgprs": "VGPRs",
    "sgprs": "SGPRs",
    "lds": "LDS",
    "workgroup_size": "the workgroup size",
}
"""What may limit it, each with its name in a sentence."""


class Occupancy(NamedTuple):
    """`limited_by` has keys of RESOURCES; none at full occupancy."""

    waves: int
    max_waves: int
    workgroup_size: int
    limited_by: tuple[str, ...]


def occupancy(kernel: KernelInfo, chip: Chip, dynamic_lds: int = 0) -> Occupancy:
    """Of whole workgroups, at the kernel's required workgroup size, or else its largest."""
    room = capacity(Target(chip, kernel.wave), cu_mode=kernel.wgp_mode is False)
    size = prod(kernel.required_workgroup_size or [kernel.max_workgroup_size])
    group_waves = max(-(-size // kernel.wave), 1)

    def groups_in(waves_per_simd: int) -> int:
        return waves_per_simd * room.simds_per_unit // group_waves

    def on_fullest_simd(groups: int) -> int:
        return -(-groups * group_waves // room.simds_per_unit)

    groups = {
        "vgprs": groups_in(room.vgprs_per_simd // align_up(kernel.vgprs or 1, room.vgpr_granule))
    }
    if room.waves_by_sgprs:
        fitting = (waves for most, waves in room.waves_by_sgprs if kernel.sgprs <= most)
        groups["sgprs"] = groups_in(next(fitting, room.waves_by_sgprs[-1][1]))
    if lds := align_up(kernel.lds + dynamic_lds, room.lds_granule):
        groups["lds"] = room.lds_bytes_per_unit // lds if lds <= chip.lds_bytes else 0
    slots = groups_in(room.waves_per_simd)
    slots = min(slots, room.workgroups_per_unit) if group_waves > 1 else slots

    waves = on_fullest_simd(min(slots, *groups.values()))
    limits = [name for name, n in groups.items() if on_fullest_simd(n) == waves and n < slots]
    if waves == on_fullest_simd(slots):
        limits = ["workgroup_size"] * (waves < room.waves_per_simd)
    return Occupancy(waves, room.waves_per_simd, size, tuple(sorted(limits)))
