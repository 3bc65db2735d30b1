"""Reductions over a wave and over a workgroup.

A full wave takes a butterfly of exchanges. One with inactive lanes, such as the last of a workgroup
of 160, loops over those that are active. Neither needs a neutral element, which a region lacks.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeAlias

from drylane.dialects import llvm_types as llvm
from drylane.dialects.gpu.kernels import is_kernel
from drylane.ir.core import Operation, Value
from drylane.ir.types import I1
from drylane.lowering import control, memory
from drylane.lowering.builder import Builder
from drylane.lowering.combining import combine
from drylane.lowering.folding import constant_of
from drylane.lowering.rules import lowers
from drylane.lowering.rules.gpu import ids, lanes
from drylane.lowering.rules.gpu.lanes import HALF
from drylane.lowering.rules.memref.storage import workgroup_buffer
from drylane.target import Target

Combine: TypeAlias = Callable[[Value, Value], Value]


@lowers("gpu.subgroup_reduce")
def subgroup_reduce(op: Operation, b: Builder) -> Value:
    size, stride = op["cluster_size"] or lanes.most_lanes(b), op["cluster_stride"]
    strided = f" with stride {stride}" if stride > 1 else ""
    lanes.check_fits(b, size * stride, f"over clusters of {size}{strided}")
    return _reduce_wave(op, b, _combiner(op, b), (size - 1) * stride)


@lowers("gpu.all_reduce")
def all_reduce(op: Operation, b: Builder) -> Value:
    """Each wave leaves its total in LDS. Every thread combines those in the same order; or if their
    number is not known, which would take a loop of loads, the first wave does it for all.
    """
    if not _is_uniform(op, b):
        note = "mark it `uniform` if all threads of the workgroup reach it together"
        raise op.error("has a barrier, so it cannot be in divergent control flow", [note])
    join = _combiner(op, b)
    total = _reduce_wave(op, b, join, lanes.most_lanes(b) - 1)
    wave_size = ids.wave_size(b)
    waves = b.udiv(b.add(ids.block_threads(b), b.sub(wave_size, 1)), wave_size)
    if constant_of(waves) == 1:
        return total
    type, is_known = total.type, constant_of(waves) is not None
    slots = constant_of(waves) or b.ask(_largest_workgroup) // (constant_of(wave_size) or HALF)
    label = f"the {op.name} at line {op.loc.line}"
    totals = workgroup_buffer(b, llvm.array(slots if is_known else slots + 1, type), label)

    def publish(value: Value, slot: Callable[[], Value]) -> None:
        def store() -> None:
            b.effect("llvm.store", (value, memory.advance(b, totals, slot(), type)))

        control.if_else(b, b.icmp("eq", ids.lane_id(b), 0), store)

    def total_of(wave: Value) -> Value:
        return b.emit("llvm.load", (memory.advance(b, totals, wave, type),), type)

    def fold_in_first_wave() -> None:
        lane = ids.lane_id(b)
        value = total_of(b.select(b.icmp("ult", lane, waves), lane, b.i32(0)))
        for step in (1 << n for n in range((slots - 1).bit_length())):
            joined = join(value, lanes.exchange(b, value, step, b.i32(2 * step)))
            value = b.select(b.icmp("ult", b.add(lane, step), waves), joined, value)
        publish(value, lambda: b.i32(slots))

    publish(total, lambda: b.udiv(ids.linear_thread_id(b), wave_size))
    b.op("gpu.barrier")
    if not is_known:
        control.if_else(b, b.icmp("ult", ids.linear_thread_id(b), wave_size), fold_in_first_wave)
        b.op("gpu.barrier")
        return total_of(b.i32(slots))
    (result,) = control.for_range(
        b,
        b.sub(waves, 1),
        lambda i, so_far: [join(so_far[0], total_of(b.add(i, 1)))],
        [total_of(b.i32(0))],
    )
    # In a loop, the next round would overwrite what a slower wave still reads.
    b.op("gpu.barrier")
    return result


def _reduce_wave(op: Operation, b: Builder, join: Combine, lane_bits: int) -> Value:
    """Combine the active lanes whose ids differ only in `lane_bits`."""
    value, wave_size = b[op["value"]], ids.wave_size(b)
    if not lane_bits:
        return value
    whole_waves = _is_uniform(op, b) and constant_of(b.urem(ids.block_threads(b), wave_size)) == 0
    if whole_waves:
        return _butterfly(b, join, value, lane_bits, wave_size)
    active = lanes.active_lanes(b)
    missing = b.resize(b.sub(b.i32(active.type.width), wave_size), active.type)
    is_full = b.icmp("eq", active, b.lshr(b.const_bits(active.type, -1), missing))
    return control.if_else(
        b,
        is_full,
        lambda: [_butterfly(b, join, value, lane_bits, wave_size)],
        lambda: [_lane_by_lane(b, join, value, lane_bits, active)],
    )[0]


def _butterfly(b: Builder, join: Combine, value: Value, lane_bits: int, wave_size: Value) -> Value:
    # Where the lower steps have made a group's lanes equal, any lane of the other group will do.
    is_contiguous = lane_bits & 1
    for step in (1, 2, 4, 8, 16, HALF):
        if step == HALF and lane_bits == 2 * HALF - 1:
            halves = partial(_join_halves, b, join, value)
            return control.if_else(b, b.icmp("ugt", wave_size, HALF), halves, [value])[0]
        if lane_bits & step:
            mask = 7 if is_contiguous and step == 4 else step  # a mirror, which DPP has
            value = join(value, lanes.exchange(b, value, mask, b.i32(2 * step)))
    return value


def _join_halves(b: Builder, join: Combine, value: Value) -> list[Value]:
    return [join(lanes.read_lane(b, value, b.i32(0)), lanes.read_lane(b, value, b.i32(HALF)))]


def _lane_by_lane(b: Builder, join: Combine, value: Value, lane_bits: int, active: Value) -> Value:
    others = (lanes.most_lanes(b) - 1) & ~lane_bits

    def take(lane: Value, carried: Sequence[Value]) -> list[Value]:
        started, total = carried
        theirs = lanes.read_lane(b, value, lane)
        counts = b.icmp("eq", b.and_(b.xor(lane, ids.lane_id(b)), others), 0)
        joined = b.select(started, join(total, theirs), theirs)
        return [b.or_(started, counts), b.select(counts, joined, total)]

    return lanes.over_lanes(b, active, [b.const_bits(I1, 0), value], take)[1]


def _combiner(op: Operation, b: Builder) -> Combine:
    type = op.result.type
    if op["op"]:
        return partial(combine, b, op["op"], type.element)

    def apply_region(x: Value, y: Value) -> Value:
        arguments = b.source(type, x), b.source(type, y)
        if len(op.regions[0].blocks) == 1:
            return b[b.inline(op.body, arguments)[0]]
        done, (result,) = b.source_block([type])

        def leave(end: Operation) -> None:
            b.op("cf.br", end.operands, successors=[done])

        b.alias(op.body.arguments, arguments)
        b.lower_blocks(op.regions[0], leave)
        b.enter(done)
        return b[result]

    return apply_region


def _is_uniform(op: Operation, b: Builder) -> bool:
    """Every thread reaches the ops of a kernel's first block."""
    function = b.function
    return bool(op["uniform"]) or (is_kernel(function) and op in function.body.ops)


def _largest_workgroup(target: Target) -> int:
    return target.chip.max_workgroup_size
