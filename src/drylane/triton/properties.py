"""What the HIP runtime says of a chip. Kernels size their grids and tiles by it."""

from __future__ import annotations

from functools import cache
from typing import NamedTuple

from drylane.target import Target
from drylane.target.capacity import capacity


class Board(NamedTuple):
    """On RDNA, HIP counts a pair of compute units as one multiprocessor."""

    multiprocessors: int
    memory_gib: int
    cache_mib: int


# Of the first product that has the chip. The others get `_PLAIN_BOARD`.
_BOARDS = {
    "gfx908": Board(120, 32, 8),
    "gfx90a": Board(110, 64, 8),
    "gfx942": Board(304, 192, 4),
    "gfx950": Board(256, 288, 4),
    "gfx1030": Board(40, 16, 4),
    "gfx1100": Board(48, 24, 6),
    "gfx1101": Board(30, 16, 4),
    "gfx1102": Board(16, 8, 2),
    "gfx1151": Board(20, 32, 2),
    "gfx1200": Board(16, 16, 4),
    "gfx1201": Board(32, 16, 8),
    "gfx1250": Board(256, 432, 4),
}
_PLAIN_BOARD = Board(16, 16, 2)
_CLOCK_KHZ = 2_000_000


class Properties(NamedTuple):
    """With the names of `torch.cuda.get_device_properties`."""

    name: str
    gcnArchName: str
    major: int
    minor: int
    total_memory: int
    multi_processor_count: int
    max_threads_per_multi_processor: int
    max_threads_per_block: int
    regs_per_multiprocessor: int
    shared_memory_per_block: int
    shared_memory_per_block_optin: int
    shared_memory_per_multiprocessor: int
    warp_size: int
    L2_cache_size: int
    clock_rate: int = _CLOCK_KHZ
    memory_clock_rate: int = _CLOCK_KHZ
    memory_bus_width: int = 256
    is_integrated: int = 0
    is_multi_gpu_board: int = 0
    pci_bus_id: int = 0
    pci_device_id: int = 0
    pci_domain_id: int = 0
    uuid: str = "00000000-0000-0000-0000-000000000000"


@cache
def properties_of(target: Target) -> Properties:
    chip, room = target.chip, capacity(target)
    board = _BOARDS.get(chip.name, _PLAIN_BOARD)
    product = next(iter(chip.products), chip.name).removeprefix("Radeon ")
    return Properties(
        name=f"AMD {'Instinct' if product.startswith('MI') else 'Radeon'} {product}",
        gcnArchName=target.id,
        major=chip.major,
        minor=chip.minor,
        total_memory=board.memory_gib << 30,
        multi_processor_count=board.multiprocessors,
        max_threads_per_multi_processor=room.waves_per_simd * room.simds_per_unit * target.wave,
        max_threads_per_block=chip.max_workgroup_size,
        regs_per_multiprocessor=room.vgprs_per_simd * room.simds_per_unit * target.wave,
        shared_memory_per_block=chip.lds_bytes,
        shared_memory_per_block_optin=chip.lds_bytes,
        shared_memory_per_multiprocessor=chip.lds_bytes,
        warp_size=target.wave,
        L2_cache_size=board.cache_mib << 20,
    )
