"""Movement between lanes. The instructions move a dword, so other widths are padded or split."""

from __future__ import annotations

from collections.abc import Callable

from drylane.dialects.llvm_types import struct
from drylane.ir.core import Operation, Value
from drylane.ir.types import F32, F64, I32, I64, Type
from drylane.lowering import bits
from drylane.lowering.builder import Builder
from drylane.lowering.representation import Lowered
from drylane.lowering.rules import lowers
from drylane.lowering.rules.amdgpu.shared import bounded

# The value of dpp_ctrl, to which the argument is added, and the feature that it needs
_DPP = {
    "quad_perm": (0x000, "dpp"),
    "row_shl": (0x100, "dpp"),
    "row_shr": (0x110, "dpp"),
    "row_ror": (0x120, "dpp"),
    "wave_shl": (0x130, "dpp-wave-insts"),
    "wave_rol": (0x134, "dpp-wave-insts"),
    "wave_shr": (0x138, "dpp-wave-insts"),
    "wave_ror": (0x13C, "dpp-wave-insts"),
    "row_mirror": (0x140, "dpp"),
    "row_half_mirror": (0x141, "dpp"),
    "row_bcast_15": (0x142, "dpp-wave-insts"),
    "row_bcast_31": (0x143, "dpp-wave-insts"),
}
_SHUFFLE_INSTEAD = ("gpu.shuffle moves values between lanes, and gpu.subgroup_reduce sums them",)
_OPS_PER_DWORD = 8


def _moved(
    op: Operation, b: Builder, move: Callable[..., Value], as_they_are: tuple[Type, ...] = ()
) -> Lowered:
    type = op.result.type
    if (type.shape and not type.is_vector) or not b.type(type).width:
        raise op.error(f"moves numbers and vectors of them, not {type}")
    b.check_unrolling(_OPS_PER_DWORD * type.count * b.type(type).width // 32)
    if b.type(type) in as_they_are:
        return move(*b.each(op.operands))
    return b.elementwise(op, lambda *rows: bits.per_dword(b, move, *rows))


@lowers("amdgpu.dpp")
def dpp(op: Operation, b: Builder) -> Lowered:
    kind, argument = op["kind"], op["permArgument"]
    control, needs = _DPP[kind]
    if b.has_chip:
        b.require(needs, kind, _SHUFFLE_INSTEAD)
    if kind == "quad_perm":
        control = sum(lane.value << 2 * i for i, lane in enumerate(argument.items))
    else:
        control += getattr(argument, "value", 0)
    settings = {
        "dppCtrl": control,
        "rowMask": bounded(op, "row_mask", 16),
        "bankMask": bounded(op, "bank_mask", 16),
        "boundCtrl": op["bound_ctrl"],
    }

    def move(old: Value, source: Value) -> Value:
        return b.rocdl("update.dpp", old, source, to=source.type, **settings)

    return _moved(op, b, move, as_they_are=(F32, F64, I64))


@lowers("amdgpu.swizzle_bitmode")
def swizzle(op: Operation, b: Builder) -> Lowered:
    masks = [bounded(op, name, 32) for name in ("and_mask", "or_mask", "xor_mask")]
    if b.options.will_link:  # of the masks with this effect, assembly can spell only these
        and_mask, or_mask, xor_mask = masks
        kept = and_mask & ~or_mask
        masks = [kept, (or_mask ^ xor_mask) & ~kept, xor_mask & kept]
    pattern = b.i32(sum(mask << 5 * i for i, mask in enumerate(masks)))
    return _moved(op, b, lambda word: b.rocdl("ds_swizzle", word, pattern, to=I32))


@lowers("amdgpu.permlane_swap")
def permlane_swap(op: Operation, b: Builder) -> Lowered:
    length = op["row_length"]
    b.require(
        f"permlane{length}-swap",
        f"of rows of {length}",
        [f"gpu.shuffle xor by {length} does the same"],
    )
    settings = {"fi": op["fetch_inactive"], "boundControl": op["bound_ctrl"]}

    def move(word: Value) -> Value:
        # Each lane keeps its own word in one half of the pair, and has its partner's in the other.
        pair = b.rocdl(f"permlane{length}.swap", word, word, to=struct((I32, I32)), **settings)
        first, second = (b.extract_value(pair, (i,), I32) for i in range(2))
        return b.select(b.icmp("eq", first, word), second, first)

    return _moved(op, b, move)
