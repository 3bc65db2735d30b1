"""What the runtime and the hardware give a kernel: its kernarg segment, and its first registers."""

from __future__ import annotations

import struct
from collections.abc import Sequence
from math import prod
from typing import NamedTuple

import numpy as np

from drylane.objects.kernel_descriptor import KernelDescriptor
from drylane.objects.loader import LoadedKernel
from drylane.objects.metadata import Slot
from drylane.simulator.checks.journal import NotModelled
from drylane.simulator.host.arguments import Pointer
from drylane.simulator.host.arrays import Array
from drylane.simulator.host.geometry import Geometry
from drylane.simulator.machine.arguments import kernarg_bytes
from drylane.simulator.machine.checks.definedness import UNDEFINED
from drylane.simulator.machine.device import DeviceMemory
from drylane.simulator.machine.modes import Mode
from drylane.simulator.machine.state import (
    AGPR,
    EXEC,
    FIRST_ROW,
    FLAT_SCRATCH,
    IMAGE_BASE,
    LDS_APERTURE,
    MOST_NAMED_BARRIERS,
    PRIVATE_APERTURE,
    SCRATCH_BASE,
    SLOTS,
    TTMP,
    VGPR,
    ZERO,
)
from drylane.support.diagnostics import DrylaneError
from drylane.target import Target
from drylane.target.descriptor import layout_of

_DYNAMIC_STACK_BYTES = 16 << 10
_MOST_PRIVATE_BYTES = 256 << 10
_KERNARG_SLACK = 256
"""The runtime rounds the segment up, and compilers load whole blocks of it."""
_PRELOAD_PROLOGUE = 256
_KERNEL_DISPATCH = 2
_DISPATCH_PACKET = struct.Struct("<2H4H3I2I4Q")
_QUEUE_APERTURES, _QUEUE_BYTES = 0x40, 0x100


class Launch(NamedTuple):
    """`slots` has a value for each explicit argument."""

    geometry: Geometry
    arguments: Sequence[Slot]
    slots: Sequence[Pointer | bytes]
    dynamic_lds: int


def first_mode(descriptor: KernelDescriptor, target: Target) -> Mode:
    has_ecc = "sramecc" in target.chip.settings and ":sramecc-" not in target.id
    return Mode(0).changed(
        loads_clear_halves=has_ecc,
        round_32=descriptor.float_round_mode_32,
        round_16_64=descriptor.float_round_mode_16_64,
        denorm_32=descriptor.float_denorm_mode_32,
        denorm_16_64=descriptor.float_denorm_mode_16_64,
        dx10_clamp=descriptor.dx10_clamp,
        ieee=descriptor.ieee_mode,
        fp16_overflow=descriptor.fp16_overflow,
    )


def entry_of(kernel: LoadedKernel) -> int:
    """Firmware that preloads arguments skips the code that does it for firmware that cannot."""
    descriptor = kernel.descriptor
    skips = descriptor.user_sgpr_kernarg_preload_length and not descriptor.chip.has("gfx1250-insts")
    return kernel.entry + _PRELOAD_PROLOGUE * bool(skips)


def private_bytes(descriptor: KernelDescriptor) -> int:
    """For each lane."""
    size = (
        descriptor.private_segment_fixed_size + _DYNAMIC_STACK_BYTES * descriptor.uses_dynamic_stack
    )
    if size > _MOST_PRIVATE_BYTES:
        raise DrylaneError(f"the kernel asks for {size} bytes of scratch a lane, which no chip has")
    return size


def register_counts(descriptor: KernelDescriptor) -> tuple[int, int]:
    """The VGPRs and AGPRs that a wave can name. Past `accum_offset`, a register has both names."""
    chip, total = descriptor.chip, descriptor.vgprs
    if descriptor.accum_offset:
        return min(256, total), min(256, max(0, total - descriptor.accum_offset))
    total = min(total, 1024 if chip.has("1024-addressable-vgprs") else 256)
    return total, total * chip.has("mai-insts")


class Setup:
    """Maps the runtime's own buffers into `memory`, and holds each wave's first registers."""

    def __init__(
        self, kernel: LoadedKernel, launch: Launch, memory: DeviceMemory, services: dict[str, int]
    ) -> None:
        """`services` has the hidden arguments that lead to the host."""
        self._services = services
        self._kernel, self._launch, self._memory = kernel, launch, memory
        descriptor = self._descriptor = kernel.descriptor
        self.lds_bytes = descriptor.group_segment_fixed_size + launch.dynamic_lds
        self.lacks_dynamic_lds = not launch.dynamic_lds
        self.private_bytes = private_bytes(descriptor)
        self.vgprs, self.agprs = register_counts(descriptor)
        self.named_barriers = min(4 * descriptor.named_barrier_count, MOST_NAMED_BARRIERS)
        if self.lds_bytes > descriptor.chip.lds_bytes:
            has = f"{descriptor.chip} has {descriptor.chip.lds_bytes}"
            raise DrylaneError(f"{kernel.name} needs {self.lds_bytes} bytes of LDS, and {has}")
        if kernel.info and prod(kernel.info.cluster) > 1:
            raise NotModelled("the simulator does not model clusters of several workgroups")
        self.scalars = np.zeros((launch.geometry.waves, FIRST_ROW), np.uint32)
        self.statuses = np.zeros(SLOTS, np.uint16)
        for first, count in ((0, ZERO), (VGPR, self.vgprs), (AGPR, self.agprs)):
            self.statuses[first : first + count] = UNDEFINED
        self.id_places: list[tuple[int, int, int]] = []
        self._set_user_sgprs(self._kernarg())
        self._set_system_sgprs()
        self.thread_ids = self._thread_ids()

    def _map(self, label: str, data: bytes | bytearray) -> int:
        return self._memory.map(np.frombuffer(bytes(data), np.uint8), label).address

    def _queue(self) -> int:
        queue = bytearray(_QUEUE_BYTES)
        struct.pack_into("<2I", queue, _QUEUE_APERTURES, LDS_APERTURE >> 32, PRIVATE_APERTURE >> 32)
        return self._map("the queue", queue)

    def _kernarg(self) -> bytes:
        slots = self._launch.arguments
        segment, given = bytearray(kernarg_bytes(self._kernel, slots)), iter(self._launch.slots)
        hidden = self._hidden()
        for slot in slots:
            value: Pointer | bytes | int
            if slot.hidden:
                kind = slot.kind.removeprefix("hidden_")
                value = self._queue() if kind == "queue_ptr" else hidden.get(kind, 0)
            else:
                value = next(given)
            segment[slot.offset : slot.offset + slot.size] = self._bytes_of(value, slot.size)
        return bytes(segment) + bytes(_KERNARG_SLACK)

    def _bytes_of(self, value: Pointer | bytes | int, size: int) -> bytes:
        if isinstance(value, Pointer):
            value = self._memory.map(value.array, value.label).address + value.offset
        if isinstance(value, int):
            return (value % (1 << 8 * size)).to_bytes(size, "little")
        return value[:size].ljust(size, b"\0")

    def _dimensions(self) -> int:
        geometry = self._launch.geometry
        return max(
            axis + 1
            for axis in range(3)
            if not axis or geometry.grid[axis] * geometry.block[axis] > 1
        )

    def _hidden(self) -> dict[str, int]:
        geometry = self._launch.geometry
        return {
            **{f"block_count_{axis}": n for axis, n in zip("xyz", geometry.grid, strict=True)},
            **{f"group_size_{axis}": n for axis, n in zip("xyz", geometry.block, strict=True)},
            **self._services,
            "grid_dims": self._dimensions(),
            "dynamic_lds_size": self._launch.dynamic_lds,
            "private_base": PRIVATE_APERTURE >> 32,
            "shared_base": LDS_APERTURE >> 32,
        }

    def _put(self, slot: int, words: Sequence[int] | Array) -> None:
        """The same words for every wave, or a column of them."""
        count = np.shape(words)[-1]
        self.scalars[:, slot : slot + count] = words
        self.statuses[slot : slot + count] = 0

    def _set_user_sgprs(self, kernarg: bytes) -> None:
        descriptor, geometry = self._descriptor, self._launch.geometry
        address = self._map("the kernarg segment", kernarg)
        for name, registers in descriptor.user_sgprs.items():
            value = 0
            if name == "kernarg_segment_ptr":
                value = address
            elif name == "kernarg_preload":
                start = 4 * descriptor.user_sgpr_kernarg_preload_offset
                value = int.from_bytes(kernarg[start : start + 4 * len(registers)], "little")
            elif name == "private_segment_buffer":
                fields = layout_of(descriptor.chip).fields
                value = fields.pack(base=SCRATCH_BASE, num_records=0xFFFFFFFF, swizzle=1, add_tid=1)
            elif name == "dispatch_ptr":
                threads = [
                    groups * size
                    for groups, size in zip(geometry.grid, geometry.block, strict=True)
                ]
                sizes = *geometry.block, 0, *threads, self.private_bytes, self.lds_bytes
                own = IMAGE_BASE + self._kernel.descriptor_address
                packet = _DISPATCH_PACKET.pack(
                    _KERNEL_DISPATCH, self._dimensions(), *sizes, own, address, 0, 0
                )
                value = self._map("the dispatch packet", packet)
            elif name == "queue_ptr":
                value = self._queue()
            elif name == "flat_scratch_init":
                value = SCRATCH_BASE
            elif name == "private_segment_size":
                value = self.private_bytes
            self._put(
                registers.start, [value >> 32 * n & 0xFFFFFFFF for n in range(len(registers))]
            )

    def _set_system_sgprs(self) -> None:
        descriptor, geometry = self._descriptor, self._launch.geometry
        chip, slot = descriptor.chip, descriptor.user_sgpr_count
        numbers = np.arange(geometry.waves).reshape(-1, 1)
        for axis, name in enumerate("xyz"):
            if getattr(descriptor, f"system_sgpr_workgroup_id_{name}") and not chip.has(
                "gfx12-insts"
            ):
                self._put(slot, [0])
                self.id_places.append((axis, slot, 0))
                slot += 1
        if descriptor.system_sgpr_workgroup_info:
            self._put(
                slot,
                (numbers == 0) << 31
                | numbers << (20 if chip.has("gfx10-insts") else 6)
                | geometry.waves,
            )
            slot += 1
        if descriptor.system_sgpr_private_segment_wavefront_offset:
            self._put(slot, [0])
        self._put(TTMP + 6, [0] * 6)
        if chip.has("gfx12-insts"):
            self._put(TTMP + 8, numbers << 25 | 1 << 30)
            self.id_places += [(0, TTMP + 9, 0), (1, TTMP + 7, 0), (2, TTMP + 7, 16)]
        elif chip.has("gfx940-insts"):
            self._put(TTMP + 11, numbers)
            self.id_places += [(axis, TTMP + 8 + axis, 0) for axis in range(3)]
        self._put(FLAT_SCRATCH, [0, 0])
        self.existing = [
            (1 << min(geometry.wave, prod(geometry.block) - first)) - 1
            for first in range(0, geometry.width, geometry.wave)
        ]
        self._put(EXEC, [[mask & 0xFFFFFFFF, mask >> 32] for mask in self.existing])

    def _thread_ids(self) -> Array:
        """As (waves, 3, lanes)."""
        geometry, count = (
            self._launch.geometry,
            min(self._descriptor.system_vgpr_workitem_id + 1, 3),
        )
        ids = np.zeros((3, geometry.width), np.uint32)
        is_packed = self._descriptor.chip.has("packed-tid")
        for axis in range(count):
            ids[0 if is_packed else axis] |= (
                geometry.thread_ids[axis].reshape(-1) << 10 * axis * is_packed
            )
        self.statuses[VGPR : VGPR + (1 if is_packed else count)] = 0
        return np.ascontiguousarray(ids.reshape(3, geometry.waves, geometry.wave).swapaxes(0, 1))
