"""Moving values between the lanes of a wave: shuffles, rotations and broadcasts."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from drylane.ir.core import Operation, Value
from drylane.ir.spec import build
from drylane.ir.types import I1, I32, integer
from drylane.lowering import control
from drylane.lowering.bits import per_dword
from drylane.lowering.builder import Builder
from drylane.lowering.folding import constant_of
from drylane.lowering.representation import Lowered
from drylane.lowering.rules import lowers
from drylane.lowering.rules.gpu.ids import lane_id
from drylane.target import Target
from drylane.target.intrinsics import requirement

HALF = 32
"""The lanes of a wave32, and of half a wave64."""

_BPERMUTE, _PERMLANE64 = "llvm.amdgcn.ds.bpermute", "llvm.amdgcn.permlane64"
_SPANS_WAVE = "bpermute-spans-wave64"
# The DPP controls that read lane `id ^ key`: three quad_perms, row_half_mirror, row_ror:8 and
# row_mirror.
_DPP_FOR_XOR = {1: 0b10110001, 2: 0b01001110, 3: 0b00011011, 7: 0x141, 8: 0x128, 15: 0x140}


@lowers("gpu.shuffle")
def shuffle(op: Operation, b: Builder) -> tuple[Value, Value]:
    """Only the lanes below `width` are valid, but kernels rely on what upstream gives the others:
    `idx` counts from the wave's first lane, and otherwise each later group of `width` lanes acts
    like the first. With `xor` and `down`, a lane without a source keeps its own value.
    """
    value, offset, width = b.each(op.operands)
    mode, distance, span = op.props["mode"], constant_of(offset), constant_of(width)
    if span is not None:
        check_fits(b, span, f"of width {span}")
    is_aligned = span is not None and not span & span - 1
    is_static = b.has_chip and span is not None and distance is not None and 0 <= distance < span
    takes_part = _takes_part(b, width)
    if mode == "idx":
        moved = read_lane(b, value, offset) if is_static else permute(b, value, offset, width)
        return moved, b.select(takes_part, b.icmp("ult", offset, width), takes_part)
    if mode == "xor" and is_static and is_aligned and distance is not None:
        return exchange(b, value, distance, width), takes_part
    lane = lane_id(b)
    source = {"xor": b.xor, "up": b.sub, "down": b.add}[mode](lane, offset)
    valid = b.select(takes_part, b.icmp("ult", source, width), takes_part)
    if mode == "up":
        return permute(b, value, source, width), valid
    in_reach = valid
    if not constant_of(takes_part):
        in_group = b.icmp("ult", b.xor(source, lane), width)
        in_reach = in_group if is_aligned else b.select(takes_part, valid, in_group)
    return permute(b, value, b.select(in_reach, source, lane), width), valid


@lowers("gpu.rotate")
def rotate(op: Operation, b: Builder) -> tuple[Value, Value]:
    span, lane = op["width"], lane_id(b)
    check_fits(b, span, f"of width {span}")
    source = b.or_(b.and_(b.add(lane, op["offset"]), span - 1), b.and_(lane, -span))
    return permute(b, b[op["value"]], source, b.i32(span)), _takes_part(b, b.i32(span))


@lowers("gpu.subgroup_broadcast")
def broadcast(op: Operation, b: Builder) -> Lowered:
    lane = b[op["lane"]] if op["lane"] else None
    parts = [read_lane(b, part, lane) for part in b.parts([op["src"]])]
    return b.types.from_parts(op.result.type, parts)


def most_lanes(b: Builder) -> int:
    """The wave size. A named pass cannot know which one will be chosen, so it allows for both."""
    if not b.has_chip:
        return 2 * HALF
    return b.ask(_widest_wave) if b.is_partial else b.wave


def check_fits(b: Builder, span: int, what: str) -> None:
    if span > (wave := most_lanes(b)):
        message = f"'{b.current.name}' {what} is wider than the wave of {wave} lanes on {{chip}}"
        raise b.refusal(message, lambda target: _wider_wave_notes(target, span))


def read_lane(b: Builder, value: Value, lane: Value | None) -> Value:
    """The value in one lane, the same for all; without `lane`, the first that is active."""

    def read(part: Value) -> Value:
        if lane is None:
            return b.rocdl("readfirstlane", part, to=part.type)
        return b.rocdl("readlane", part, lane, to=part.type)

    type = value.type
    is_whole = type.width in (32, 64) and (type.is_integer or type.is_float)
    return read(value) if is_whole else per_dword(b, read, value)


def exchange(b: Builder, value: Value, mask: int, width: Value) -> Value:
    """The value in lane `id ^ mask`."""
    if not mask:
        return value
    if b.has_chip and mask in _DPP_FOR_XOR and b.has("dpp"):
        controls: dict[str, Any] = {
            "dppCtrl": _DPP_FOR_XOR[mask],
            "rowMask": 15,
            "bankMask": 15,
            "boundCtrl": True,
        }
        unused = b.poison(I32)
        return per_dword(b, lambda w: b.rocdl("update.dpp", unused, w, to=I32, **controls), value)
    if b.has_chip and mask < HALF:
        pattern = b.i32(mask << 10 | HALF - 1)  # lane = (id & bits 4:0) ^ bits 14:10
        return per_dword(b, lambda word: b.rocdl("ds_swizzle", word, pattern, to=I32), value)
    if b.has_chip and _has(b, _PERMLANE64):
        return _swap_halves(b, exchange(b, value, mask - HALF, width))
    return permute(b, value, b.xor(lane_id(b), mask), width)


def permute(b: Builder, value: Value, source: Value, width: Value) -> Value:
    """The value in lane `source`. Both lanes are in one group of `width` active lanes."""

    def within_reach(value: Value) -> Value:
        address = b.shl(source, 2)
        return per_dword(b, lambda word: b.rocdl("ds_bpermute", address, word, to=I32), value)

    def across_halves() -> list[Value]:
        # With fewer lanes, those that would pass a value on to their own half may be inactive.
        if constant_of(width) != 2 * HALF or not _has(b, _PERMLANE64):
            return [_permute_by_loop(b, value, source, _SPANS_WAVE)]
        is_near = b.icmp("ult", b.xor(source, lane_id(b)), HALF)
        return [b.select(is_near, within_reach(value), within_reach(_swap_halves(b, value)))]

    if b.has_chip and not _has(b, _BPERMUTE):
        return _permute_by_loop(b, value, source, requirement(_BPERMUTE) or "")
    if not b.has_chip or most_lanes(b) == HALF or b.has(_SPANS_WAVE):
        return within_reach(value)
    is_narrow = b.icmp("ule", width, HALF)
    return control.if_else(b, is_narrow, lambda: [within_reach(value)], across_halves)[0]


def active_lanes(b: Builder) -> Value:
    return b.rocdl("ballot", b.const_bits(I1, 1), to=integer(most_lanes(b)))


def over_lanes(
    b: Builder,
    lanes: Value,
    initial: Sequence[Value],
    body: Callable[[Value, Sequence[Value]], Sequence[Value]],
) -> Sequence[Value]:
    """A loop over the bits set in `lanes`. `body` takes the lane and the carried values."""

    def visit(carried: Sequence[Value]) -> tuple[Value, Sequence[Value]]:
        left, *values = carried
        lane = b.resize(b.emit("llvm.intr.cttz", (left,), left.type, is_zero_poison=True), I32)
        results = body(lane, values)
        left = b.and_(left, b.sub(left, 1))
        return b.icmp("ne", left, 0), [left, *results]

    return control.do_while(b, [lanes, *initial], visit)[1:]


def _permute_by_loop(b: Builder, value: Value, source: Value, needs: str) -> Value:
    def take(lane: Value, found: Sequence[Value]) -> list[Value]:
        return [b.select(b.icmp("eq", source, lane), read_lane(b, value, lane), found[0])]

    b.emulated("a loop over the lanes", needs)
    return over_lanes(b, active_lanes(b), [value], take)[0]


def _swap_halves(b: Builder, value: Value) -> Value:
    def swap(word: Value) -> Value:
        call = build("llvm.call_intrinsic", [word], to=I32, loc=b.loc, intrin=_PERMLANE64)
        return b.admit(call).result

    return per_dword(b, swap, value)


def _takes_part(b: Builder, width: Value) -> Value:
    if constant_of(width) == most_lanes(b):
        return b.const_bits(I1, 1)
    return b.icmp("slt", lane_id(b), width)


def _has(b: Builder, intrinsic: str) -> bool:
    needs = requirement(intrinsic, "i32", ["i32"])
    return needs is not None and b.has(needs)


def _widest_wave(target: Target) -> int:
    return max(target.chip.wave_sizes)


def _wider_wave_notes(target: Target, span: int) -> list[str]:
    widest = _widest_wave(target)
    if span <= widest:
        return [f"{target.chip.name} also runs waves of {widest}: pass --wave {widest}"]
    return ["gpu.subgroup_size gives the width of the wave"]
