"""The 64 bytes from which the hardware sets up a kernel's waves."""

from __future__ import annotations

from functools import cache
from typing import NamedTuple

from drylane.objects import elf
from drylane.target import Chip, Target

SIZE = 64
# Where each word starts, in bits.
_RSRC3, _RSRC1, _RSRC2, _PROPERTIES, _PRELOAD = (8 * byte for byte in (44, 48, 52, 56, 58))
_GFX11 = "gfx11-insts,!gfx12-insts"
_GFX125 = "gfx1250-insts"
_SCRATCH_BY_SGPRS = "!architected-flat-scratch"


class Field(NamedTuple):
    """`.amdhsa_NAME` sets the field, unless `has_directive` is false."""

    name: str
    low: int
    width: int = 1
    requires: str = ""
    default: int = 0
    has_directive: bool = True

    @property
    def largest(self) -> int:
        return (1 << self.width) - 1


def _derived(name: str, low: int, width: int = 1, requires: str = "") -> Field:
    """A field that follows from other directives, or that the runtime sets."""
    return Field(name, low, width, requires, has_directive=False)


FIELDS = (
    Field("group_segment_fixed_size", 0, 32),
    Field("private_segment_fixed_size", 32, 32),
    Field("kernarg_size", 64, 32),
    _derived("kernel_code_entry_byte_offset", 128, 64),
    _derived("accum_offset_blocks", _RSRC3, 6, "gfx90a-insts"),
    Field("tg_split", _RSRC3 + 16, 1, "gfx90a-insts"),
    Field("shared_vgpr_count", _RSRC3, 4, "gfx10-insts,!gfx12-insts"),
    Field("inst_pref_size", _RSRC3 + 4, 6, _GFX11),
    Field("inst_pref_size", _RSRC3 + 4, 8, "gfx12-insts"),
    _derived("trap_on_start", _RSRC3 + 10, 1, _GFX11),
    _derived("trap_on_end", _RSRC3 + 11, 1, _GFX11),
    _derived("glg_en", _RSRC3 + 13, 1, "gfx12-insts"),
    Field("named_barrier_count", _RSRC3 + 14, 3, _GFX125),
    _derived("enable_dynamic_vgpr", _RSRC3 + 17, 1, _GFX125),
    _derived("tcp_split", _RSRC3 + 18, 3, _GFX125),
    _derived("enable_didt_throttle", _RSRC3 + 21, 1, _GFX125),
    _derived("image_op", _RSRC3 + 31, 1, "gfx11-insts"),
    _derived("vgpr_blocks", _RSRC1, 6),
    _derived("sgpr_blocks", _RSRC1 + 6, 4),
    _derived("priority", _RSRC1 + 10, 2),
    Field("float_round_mode_32", _RSRC1 + 12, 2),
    Field("float_round_mode_16_64", _RSRC1 + 14, 2),
    Field("float_denorm_mode_32", _RSRC1 + 16, 2),
    Field("float_denorm_mode_16_64", _RSRC1 + 18, 2, default=3),
    _derived("priv", _RSRC1 + 20),
    Field("dx10_clamp", _RSRC1 + 21, 1, "!gfx12-insts", 1),
    Field("round_robin_scheduling", _RSRC1 + 21, 1, "gfx12-insts"),
    _derived("debug_mode", _RSRC1 + 22),
    Field("ieee_mode", _RSRC1 + 23, 1, "!gfx12-insts", 1),
    _derived("disable_perf", _RSRC1 + 23, 1, "gfx12-insts"),
    _derived("bulky", _RSRC1 + 24),
    _derived("cdbg_user", _RSRC1 + 25),
    Field("fp16_overflow", _RSRC1 + 26, 1, "gfx9-insts"),
    _derived("flat_scratch_is_nv", _RSRC1 + 27, 1, _GFX125),
    Field("workgroup_processor_mode", _RSRC1 + 29, 1, "gfx10-insts,!cumode", 1),
    Field("memory_ordered", _RSRC1 + 30, 1, "gfx10-insts", 1),
    Field("forward_progress", _RSRC1 + 31, 1, "gfx10-insts", 1),
    Field("system_sgpr_private_segment_wavefront_offset", _RSRC2, 1, _SCRATCH_BY_SGPRS),
    Field("enable_private_segment", _RSRC2, 1, "architected-flat-scratch"),
    Field("user_sgpr_count", _RSRC2 + 1, 5, f"!{_GFX125}"),
    Field("user_sgpr_count", _RSRC2 + 1, 6, _GFX125),
    _derived("enable_trap_handler", _RSRC2 + 6, 1, "!gfx12-insts"),
    _derived("enable_dynamic_vgpr", _RSRC2 + 6, 1, f"gfx12-insts,!{_GFX125}"),
    Field("system_sgpr_workgroup_id_x", _RSRC2 + 7, default=1),
    Field("system_sgpr_workgroup_id_y", _RSRC2 + 8),
    Field("system_sgpr_workgroup_id_z", _RSRC2 + 9),
    Field("system_sgpr_workgroup_info", _RSRC2 + 10),
    Field("system_vgpr_workitem_id", _RSRC2 + 11, 2),
    _derived("exception_address_watch", _RSRC2 + 13),
    _derived("exception_memory", _RSRC2 + 14),
    _derived("lds_blocks", _RSRC2 + 15, 9),
    Field("exception_fp_ieee_invalid_op", _RSRC2 + 24),
    Field("exception_fp_denorm_src", _RSRC2 + 25),
    Field("exception_fp_ieee_div_zero", _RSRC2 + 26),
    Field("exception_fp_ieee_overflow", _RSRC2 + 27),
    Field("exception_fp_ieee_underflow", _RSRC2 + 28),
    Field("exception_fp_ieee_inexact", _RSRC2 + 29),
    Field("exception_int_div_zero", _RSRC2 + 30),
    Field("user_sgpr_private_segment_buffer", _PROPERTIES, 1, _SCRATCH_BY_SGPRS),
    Field("user_sgpr_dispatch_ptr", _PROPERTIES + 1),
    Field("user_sgpr_queue_ptr", _PROPERTIES + 2),
    Field("user_sgpr_kernarg_segment_ptr", _PROPERTIES + 3),
    Field("user_sgpr_dispatch_id", _PROPERTIES + 4),
    Field("user_sgpr_flat_scratch_init", _PROPERTIES + 5, 1, _SCRATCH_BY_SGPRS),
    Field("user_sgpr_private_segment_size", _PROPERTIES + 6),
    Field("wavefront_size32", _PROPERTIES + 10, 1, "gfx10-insts"),
    Field("uses_dynamic_stack", _PROPERTIES + 11),
    Field("user_sgpr_kernarg_preload_length", _PRELOAD, 7, "kernarg-preload"),
    Field("user_sgpr_kernarg_preload_offset", _PRELOAD + 7, 9, "kernarg-preload"),
)
_NAMES = frozenset(field.name for field in FIELDS)

USER_SGPRS = {
    "private_segment_buffer": 4,
    "dispatch_ptr": 2,
    "queue_ptr": 2,
    "kernarg_segment_ptr": 2,
    "dispatch_id": 2,
    "flat_scratch_init": 2,
    "private_segment_size": 1,
}
"""What `user_sgpr_NAME` puts in the first SGPRs, in their order, and how many each takes."""

SGPR_BLOCK = 8
ACCUM_BLOCK = 4
_VGPR_BLOCK = (
    ("gfx90a-insts", 8),
    ("1024-addressable-vgprs,wavefrontsize32", 16),
    ("1024-addressable-vgprs|wavefrontsize32", 8),
    ("", 4),
)


@cache
def fields_of(chip: Chip) -> dict[str, Field]:
    return {field.name: field for field in FIELDS if chip.has(field.requires)}


def vgpr_block(target: Target) -> int:
    """The unit in which the descriptor counts VGPRs."""
    return target.choose(_VGPR_BLOCK)


class KernelDescriptor:
    """Each of `FIELDS` is an attribute, which is 0 where the chip lacks the field."""

    def __init__(self, chip: Chip, values: dict[str, int]) -> None:
        self.chip = chip
        self.values = values

    @classmethod
    def unpack(cls, data: bytes, chip: Chip) -> KernelDescriptor:
        bits = int.from_bytes(elf.piece(data, 0, SIZE, "a kernel descriptor"), "little")
        return cls(chip, {f.name: bits >> f.low & f.largest for f in fields_of(chip).values()})

    def pack(self) -> bytes:
        fields = fields_of(self.chip)
        bits = sum(value << fields[name].low for name, value in self.values.items())
        return bits.to_bytes(SIZE, "little")

    def __getattr__(self, name: str) -> int:
        if name not in _NAMES:
            raise AttributeError(name)
        return self.values.get(name, 0)

    @property
    def entry_offset(self) -> int:
        """From the descriptor to the kernel's first instruction."""
        return (self.kernel_code_entry_byte_offset ^ 1 << 63) - (1 << 63)

    @property
    def wave(self) -> int:
        if len(self.chip.wave_sizes) == 1:
            return self.chip.default_wave
        return 32 if self.wavefront_size32 else 64

    @property
    def has_private_segment(self) -> bool:
        return bool(
            self.enable_private_segment or self.system_sgpr_private_segment_wavefront_offset
        )

    @property
    def vgprs(self) -> int:
        """How many a wave is given. Where AGPRs share the file, this counts them too."""
        return (self.vgpr_blocks + 1) * vgpr_block(Target(self.chip, self.wave))

    @property
    def sgprs(self) -> int:
        """How many a wave is given, with VCC and the like. From gfx10 on, it has all."""
        return 128 if self.chip.has("gfx10-insts") else (self.sgpr_blocks + 1) * SGPR_BLOCK

    @property
    def accum_offset(self) -> int:
        """The place of `a0` among the VGPRs, or 0 where they do not share a file."""
        return (self.accum_offset_blocks + 1) * ACCUM_BLOCK if self.chip.has("gfx90a-insts") else 0

    @property
    def user_sgprs(self) -> dict[str, range]:
        """The registers of each enabled entry of `USER_SGPRS`, and of `kernarg_preload`."""
        counts = {name: n * getattr(self, f"user_sgpr_{name}") for name, n in USER_SGPRS.items()}
        counts["kernarg_preload"] = self.user_sgpr_kernarg_preload_length
        registers, first = {}, 0
        for name, count in counts.items():
            if count:
                registers[name] = range(first, first + count)
                first += count
        return registers

    def directives(self) -> dict[str, int]:
        """The value of each `.amdhsa_NAME` that gives this descriptor."""
        fields = fields_of(self.chip).values()
        found = {field.name: getattr(self, field.name) for field in fields if field.has_directive}
        if self.accum_offset:
            found["accum_offset"] = self.accum_offset
        found["next_free_vgpr"] = self.vgprs
        # The most that fit the blocks beside VCC and its kin. From gfx10 on, they are not counted.
        is_counted = not self.chip.has("gfx10-insts")
        found["next_free_sgpr"] = min(self.sgprs - 6, 102 if is_counted else 106)
        return found
