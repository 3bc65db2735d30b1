"""How many waves and registers fit on a chip: the figures that occupancy follows from."""

from __future__ import annotations

from typing import NamedTuple

from drylane.target.target_id import Target


class Capacity(NamedTuple):
    """A unit is what one workgroup runs on: a compute unit, or on RDNA a pair of them, a WGP."""

    waves_per_simd: int
    simds_per_unit: int
    workgroups_per_unit: int
    """Of those with several waves, since each of them takes a barrier."""
    lds_bytes_per_unit: int
    lds_granule: int
    vgprs_per_simd: int
    """Where AGPRs share the file, this counts them too."""
    vgpr_granule: int
    waves_by_sgprs: tuple[tuple[int, int], ...]
    """(most SGPRs, waves) from the fewest SGPRs up. Empty where SGPRs never limit the waves."""


# In each table, the first row whose requirement holds decides.
_WAVES_PER_SIMD = (("gfx90a-insts", 8), ("gfx10-3-insts", 16), ("gfx10-insts", 20), ("", 10))
# The file's size and granule in wave64. A wave32 has twice as many registers of half the width.
_VGPR_FILE = (
    ("gfx90a-insts", (512, 8)),
    ("allocate1_5xvgprs", (768, 12)),
    ("gfx10-3-insts", (512, 8)),
    ("gfx10-insts", (512, 4)),
    ("", (256, 4)),
)
_LDS_GRANULE = (  # bytes, from the ISA manuals
    ("gfx1250-insts", 2048),
    ("gfx10-3-insts", 1024),
    ("gfx950-insts", 1280),
    ("ci-insts", 512),
    ("", 256),
)
_WAVES_BY_SGPRS: tuple[tuple[str, tuple[tuple[int, int], ...]], ...] = (
    ("gfx10-insts", ()),
    ("gfx8-insts", ((80, 10), (88, 9), (100, 8), (112, 7))),
    ("", ((48, 10), (56, 9), (64, 8), (72, 7), (80, 6), (112, 5))),
)


def capacity(target: Target, cu_mode: bool = False) -> Capacity:
    """`cu_mode` is for a kernel that keeps each workgroup on one half of a WGP."""
    has_wgps = target.has("gfx10-insts,!cumode")
    spans_wgp = has_wgps and not cu_mode
    vgprs, granule = target.choose(_VGPR_FILE)
    scale = 64 // target.wave
    return Capacity(
        waves_per_simd=target.choose(_WAVES_PER_SIMD),
        simds_per_unit=2 if has_wgps and cu_mode else 4,
        workgroups_per_unit=32 if spans_wgp else 16,
        lds_bytes_per_unit=target.chip.lds_bytes * (2 if spans_wgp else 1),
        lds_granule=target.choose(_LDS_GRANULE),
        vgprs_per_simd=vgprs * scale,
        vgpr_granule=granule * scale,
        waves_by_sgprs=target.choose(_WAVES_BY_SGPRS),
    )
